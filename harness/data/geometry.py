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
    """Batches of (outer row, inner row) with equal keys, in which the outer box spans the inner's centre in x.

    A box that is at least half covered by another has its centre inside it, so these pairs hold every match
    at an overlap of 0.5 or more, without the cost of comparing all boxes of an image with each other.
    """
    if not len(outer) or not len(inner):
        return
    centre = inner[:, 0] + inner[:, 2] / 2
    low, high = centre.min() - 1, centre.max() + 1
    stretch = high - low + 2
    position = inner_key * stretch + (centre - low)
    order = np.argsort(position)
    position = position[order]
    origin = outer_key * stretch
    slack = 1e-12 * (position[-1] + stretch)  # covers the rounding of the sums above
    first = np.searchsorted(position, origin + (np.clip(outer[:, 0], low, high) - low - slack))
    end = np.searchsorted(position, origin + (np.clip(outer[:, 0] + outer[:, 2], low, high) - low + slack), "right")
    rows = np.flatnonzero(end > first)
    if not len(rows):
        return
    counts = (end - first)[rows]
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_AT_ONCE)) + 1
    for batch, count in zip(np.split(rows, cuts), np.split(counts, cuts), strict=True):
        offset = np.repeat(first[batch] - (np.cumsum(count) - count), count)
        yield np.repeat(batch, count), order[np.arange(len(offset)) + offset]
