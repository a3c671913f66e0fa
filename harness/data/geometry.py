"""Arithmetic on arrays of (x, y, width, height) boxes."""

from collections.abc import Iterator
from typing import Literal, get_args

import numpy as np

from harness.data.records import Floats, Ints

BoxFormat = Literal["xywh", "xyxy", "cxcywh", "xywhn", "xyxyn", "cxcywhn"]
"""Corner and size, two corners, or centre and size. A final n means fractions of the image's size."""
BOX_FORMATS: tuple[BoxFormat, ...] = get_args(BoxFormat)
LARGEST_FRACTION = 1.5  # boxes may overhang the image

_PAIRS_AT_ONCE = 1 << 18
_MOST_PAIRS_A_BOX = 4
_ROUNDING = 1e-12


def to_xywh(boxes: Floats, box_format: BoxFormat, image_sizes: Ints | None = None) -> Floats:
    if box_format.endswith("n"):
        assert image_sizes is not None
        boxes = boxes * np.tile(image_sizes, 2)
    first, second = boxes[:, :2], boxes[:, 2:]
    if box_format.startswith("xyxy"):
        return np.hstack([first, second - first])
    if box_format.startswith("cxcywh"):
        return np.hstack([first - second / 2, second])
    return boxes


def to_xyxy(boxes: Floats) -> Floats:
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def around(points: Floats) -> Floats:
    """The two corners of the upright box around each row of x, y, x, y…"""
    x, y = points[:, ::2], points[:, 1::2]
    return np.column_stack([x.min(axis=1), y.min(axis=1), x.max(axis=1), y.max(axis=1)])


def turned(boxes: Floats, radians: Floats) -> Floats:
    """The upright box around each box once it is turned about its centre. What is not finite is left to be refused."""
    with np.errstate(all="ignore"):
        cos, sin = np.abs(np.cos(radians))[:, None], np.abs(np.sin(radians))[:, None]
        sizes = boxes[:, 2:] * cos + boxes[:, :1:-1] * sin
        return np.where(radians[:, None] == 0, boxes, np.hstack([centres(boxes) - sizes / 2, sizes]))


def centres(boxes: Floats) -> Floats:
    return boxes[:, :2] + boxes[:, 2:] / 2


def areas(boxes: Floats) -> Floats:
    return boxes[..., 2] * boxes[..., 3]


def intersections(a: Floats, b: Floats) -> Floats:
    """The area that two boxes share. Leading axes broadcast."""
    width, height = (
        np.minimum(a[..., axis] + a[..., axis + 2], b[..., axis] + b[..., axis + 2])
        - np.maximum(a[..., axis], b[..., axis])
        for axis in (0, 1)
    )
    shared: Floats = np.maximum(width, 0) * np.maximum(height, 0)
    return shared


def iou(a: Floats, b: Floats) -> Floats:
    shared = intersections(a, b)
    return share(shared, areas(a) + areas(b) - shared)


def share(part: Floats, whole: Floats) -> Floats:
    """part / whole, and 0 where the whole is empty."""
    ratio: Floats = np.divide(part, whole, out=np.zeros_like(part), where=whole > 0)
    return ratio


def spanning_pairs(outer: Floats, outer_key: Ints, inner: Floats, inner_key: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Batches of (outer row, inner row) with equal keys, among them all where the inner's centre is in the outer.

    A box that is at least half covered by another has its centre inside it, so these pairs hold every match
    at an overlap of 0.5 or more, without the cost of comparing all boxes of an image with each other.
    """
    if not len(outer) or not len(inner):
        return
    source = np.arange(len(outer))
    order, first, end = _spanned_in_x(outer, outer_key, inner, inner_key)
    if (bands := int((end - first).sum()) // (_MOST_PAIRS_A_BOX * (len(outer) + len(inner)))) > 1:
        # Crowded images are cut into bands. An outer box is looked up in each band that it reaches.
        middle = inner[:, 1] + inner[:, 3] / 2
        edges = np.sort(middle)[np.arange(1, bands) * len(middle) // bands]
        slack = _ROUNDING * (np.abs(outer[:, 1]) + outer[:, 3])
        top, bottom = np.searchsorted(edges, [outer[:, 1] - slack, outer[:, 1] + outer[:, 3] + slack])
        source, band = np.repeat(source, bottom - top + 1), _ranges(top, bottom - top + 1)
        banded_key = inner_key * bands + np.searchsorted(edges, middle)
        order, first, end = _spanned_in_x(outer[source], outer_key[source] * bands + band, inner, banded_key)
    rows = np.flatnonzero(end > first)
    if not len(rows):
        return
    counts = (end - first)[rows]
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_AT_ONCE)) + 1
    for batch, count in zip(np.split(rows, cuts), np.split(counts, cuts), strict=True):
        yield np.repeat(source[batch], count), order[_ranges(first[batch], count)]


def _spanned_in_x(outer: Floats, outer_key: Ints, inner: Floats, inner_key: Ints) -> tuple[Ints, Ints, Ints]:
    """An order of the inner boxes, and for each outer one the stretch of it whose centres it spans."""
    centre = inner[:, 0] + inner[:, 2] / 2
    low, high = centre.min() - 1, centre.max() + 1
    stretch = high - low + 2
    position = inner_key * stretch + (centre - low)
    order = np.argsort(position)
    position = position[order]
    origin = outer_key * stretch
    slack = _ROUNDING * (position[-1] + stretch)
    left = origin + (np.clip(outer[:, 0], low, high) - low - slack)
    right = origin + (np.clip(outer[:, 0] + outer[:, 2], low, high) - low + slack)
    first, end = np.empty((2, len(outer)), np.int64)
    rising = np.argsort(left)  # searching in order stays in the processor's cache
    first[rising], end[rising] = (
        np.searchsorted(position, left[rising]),
        np.searchsorted(position, right[rising], "right"),
    )
    return order, first, end


def _ranges(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each, joined."""
    offset = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    ranges: Ints = offset + np.arange(len(offset))
    return ranges
