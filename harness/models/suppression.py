"""Non-maximum suppression."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness.data.geometry import iou, to_xywh, to_xyxy
from harness.data.records import Ints
from harness.models.detector import Found

_BLOCK = 256


def suppress(found: Found, most_overlap: float, most: int | None = None, source: Ints | None = None) -> Found:
    """Best first, keep each box unless a kept one of its class overlaps it by more than `most_overlap`.

    With `source`, boxes from the same source leave each other alone.
    """
    source = np.arange(len(found)) if source is None else source
    left, top, right, bottom = np.ascontiguousarray(to_xyxy(found.boxes).T)

    def clashes(rows: Ints, columns: Ints, within_block: bool) -> tuple[Ints, Ints]:
        """Positions in each, in the order of the rows. Few boxes touch, so only those are measured."""
        touch = (left[rows, None] < right[columns]) & (right[rows, None] > left[columns])
        touch &= (top[rows, None] < bottom[columns]) & (bottom[rows, None] > top[columns])
        first, second = np.divmod(np.flatnonzero(touch), max(len(columns), 1))
        if within_block:
            first, second = first[first < second], second[first < second]
        one, other = rows[first], columns[second]
        close = iou(found.boxes.take(one, axis=0), found.boxes.take(other, axis=0)) > most_overlap
        close &= (found.classes[one] == found.classes[other]) & (source[one] != source[other])
        return first[close], second[close]

    order = np.argsort(-found.scores, kind="stable")
    kept = order[:0]
    for start in range(0, len(order), _BLOCK):
        block = order[start : start + _BLOCK]
        if start:
            block = np.delete(block, clashes(kept, block, False)[1])
        alive = [True] * len(block)
        for better, worse in zip(*(side.tolist() for side in clashes(block, block, True)), strict=True):
            if alive[better]:
                alive[worse] = False
        kept = np.concatenate([kept, block[np.array(alive, bool)]])
        if most is not None and len(kept) >= most:
            break
    return found.take(kept[:most])


def best_anchors(
    output: NDArray[np.floating], wanted: Sequence[int], least_score: float, most_overlap: float, most: int
) -> Found:
    """The boxes in YOLO's raw output, of shape (4 + classes, anchors). Each anchor gives its best class only."""
    best = output[4:].max(axis=0)
    anchors = output[:, (best > least_score) & (output[4:][list(wanted)] == best).any(axis=0)].astype(np.float64)
    found = Found(to_xywh(anchors[:4].T, "cxcywh"), anchors[4:].max(axis=0), anchors[4:].argmax(axis=0))
    return suppress(found.take(np.isin(found.classes, wanted)), most_overlap, most)
