"""Cutting a large image into overlapping windows, and merging what was found in them."""

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from harness.data.geometry import iou, to_xywh, to_xyxy
from harness.data.rasters.records import Window
from harness.data.records import Flags, Floats, Ints
from harness.models.detector import Found

_SAME_OBJECT_IOU = 0.5
_EDGE_PX = 2
"""A box this close to a window's inner edge may be only a part of its object."""

Span = tuple[int, int]


def default_overlap(tile: tuple[int, int]) -> int:
    """A fifth of the tile, and more than a car's length at 12.5 cm/px where the tile allows."""
    return min(max(64, min(tile) // 5), min(tile) // 2)


@dataclass(frozen=True)
class Grid:
    columns: list[Span]
    rows: list[Span]

    @classmethod
    def over(cls, size: tuple[int, int], tile: tuple[int, int], overlap: int) -> Self:
        return cls(_spans(size[0], tile[0], overlap), _spans(size[1], tile[1], overlap))

    def grouped(self, longest: int) -> Self:
        """A coarser grid, each of whose windows is some of these. Cutting those again costs no further windows."""
        return type(self)(_grouped(self.columns, longest), _grouped(self.rows, longest))

    def __len__(self) -> int:
        return len(self.columns) * len(self.rows)

    @property
    def window_size(self) -> tuple[int, int]:
        return self.columns[0][1], self.rows[0][1]

    @property
    def windows(self) -> list[Window]:
        """Left, top, right and bottom of each window, row by row."""
        return [(left, top, right, bottom) for top, bottom in self.rows for left, right in self.columns]

    def merge(self, found: Sequence[Found]) -> Found:
        """One list of boxes in the image's pixels, from a list for each window in the window's pixels."""
        if len(found) == 1:
            return found[0]
        parts, cut = zip(*(self._placed(index, part) for index, part in enumerate(found)), strict=True)
        merged, is_cut = Found.joined(parts), np.concatenate(cut)
        corners = to_xyxy(merged.boxes)
        twins: dict[int, list[int]] = {}
        for one, other in self._seen_twice(parts, corners, merged.classes):
            twins.setdefault(one, []).append(other)
            twins.setdefault(other, []).append(one)

        keep = np.ones(len(merged), bool)
        window = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        for best in sorted(twins, key=lambda row: (-merged.scores[row], row)):
            if not keep[best]:
                continue
            same = [best]
            for member in same:  # grows, as an object longer than a window is followed through its parts
                if member == best or is_cut[member]:
                    same += [
                        row for row in twins[member] if keep[row] and row not in same and window[row] != window[best]
                    ]
            keep[same[1:]] = False
            if whole := [row for row in same if not is_cut[row]]:
                corners[best] = corners[max(whole, key=lambda row: merged.scores[row])]
            else:
                corners[best] = *corners[same, :2].min(axis=0), *corners[same, 2:].max(axis=0)
        return replace(merged, boxes=to_xywh(corners, "xyxy")).take(keep)

    def _placed(self, index: int, found: Found) -> tuple[Found, Flags]:
        """A window's boxes in image pixels, less those that a neighbour sees better, and which of them are cut."""
        row, column = divmod(index, len(self.columns))
        found = replace(found, boxes=found.boxes + np.array([self.columns[column][0], self.rows[row][0], 0, 0]))
        corners = to_xyxy(found.boxes)
        cut, fringe = np.zeros((2, len(found)), bool)
        for axis, (spans, at) in enumerate([(self.columns, column), (self.rows, row)]):
            start, end = spans[at]
            low, high = corners[:, axis], corners[:, axis + 2]
            edges = [(low - start, high - start, spans[at - 1][1] - start)] if at else []
            edges += [(end - high, end - low, end - spans[at + 1][0])] if at + 1 < len(spans) else []
            for near, far, overlap in edges:
                cut |= near < _EDGE_PX
                fringe |= (far < overlap - _EDGE_PX) & ((near < _EDGE_PX) | (near + far < overlap / 2))
        return found.take(~fringe), cut[~fringe]

    def _seen_twice(self, parts: Sequence[Found], corners: Floats, classes: Ints) -> Iterator[tuple[int, int]]:
        """Pairs of rows, from two windows, whose boxes agree within the ground that both windows cover."""
        first_row = np.cumsum([0, *map(len, parts)])

        def within(window: int, shared: Window) -> tuple[Ints, Floats]:
            own = corners[first_row[window] : first_row[window + 1]]
            start = np.maximum(own[:, :2], shared[:2])
            size = np.minimum(own[:, 2:], shared[2:]) - start
            rows = ((size[:, 0] > 0) & (size[:, 1] > 0)).nonzero()[0]
            return first_row[window] + rows, np.concatenate([start[rows], size[rows]], axis=1)

        for one, other, shared in self._overlaps():
            (rows, mine), (columns, theirs) = within(one, shared), within(other, shared)
            if len(rows) and len(columns):
                same = iou(mine[:, None], theirs[None]) > _SAME_OBJECT_IOU
                left, right = np.nonzero(same & (classes[rows, None] == classes[columns]))
                yield from zip(rows[left].tolist(), columns[right].tolist(), strict=True)

    def _overlaps(self) -> Iterator[tuple[int, int, Window]]:
        """Each two windows that overlap, and the ground that they share."""
        across, down, width = _neighbours(self.columns), _neighbours(self.rows), len(self.columns)
        for one in range(len(self)):
            for (row, top, bottom), (column, left, right) in itertools.product(down[one // width], across[one % width]):
                if (other := row * width + column) > one:
                    yield one, other, (left, top, right, bottom)


def _neighbours(spans: list[Span]) -> list[list[tuple[int, int, int]]]:
    """For each span, those that overlap it, itself included: their position, and the start and end of the overlap."""
    starts, ends = zip(*spans, strict=True)
    return [
        [
            (other, max(start, starts[other]), min(end, ends[other]))
            for other in range(bisect.bisect_right(ends, start), bisect.bisect_left(starts, end))
        ]
        for start, end in spans
    ]


def _grouped(spans: list[Span], longest: int) -> list[Span]:
    """Runs of about equally many spans, each as one span."""
    most = max(1, sum(end <= longest for _, end in spans))
    runs = np.array_split(np.array(spans), math.ceil(len(spans) / most))
    return [(int(run[0, 0]), int(run[-1, 1])) for run in runs]


def _spans(length: int, tile: int, overlap: int) -> list[Span]:
    """The fewest evenly spaced spans that cover the length and overlap by at least `overlap`."""
    if length <= tile:
        return [(0, length)]
    steps = math.ceil((length - tile) / (tile - overlap))
    starts = [step * (length - tile) // steps for step in range(steps + 1)]
    return [(start, start + tile) for start in starts]
