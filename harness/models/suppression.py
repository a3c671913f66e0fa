"""Non-maximum suppression."""

import numpy as np

from harness.data.geometry import iou
from harness.data.records import Flags, Ints
from harness.models.detector import Found

_BLOCK = 256


def suppress(found: Found, most_overlap: float, most: int | None = None, source: Ints | None = None) -> Found:
    """Best first, keep each box unless a kept one of its class overlaps it by more than `most_overlap`.

    With `source`, boxes from the same source leave each other alone.
    """
    source = np.arange(len(found)) if source is None else source

    def clashes(rows: Ints, columns: Ints) -> Flags:
        close = iou(found.boxes[rows, None], found.boxes[None, columns]) > most_overlap
        rivals = (found.classes[rows, None] == found.classes[columns]) & (source[rows, None] != source[columns])
        return np.asarray(close & rivals)

    order = np.argsort(-found.scores, kind="stable")
    kept = order[:0]
    for start in range(0, len(order), _BLOCK):
        block = order[start : start + _BLOCK]
        block = block[~clashes(kept, block).any(axis=0)]
        beats = np.triu(clashes(block, block), 1)
        alive = np.ones(len(block), bool)
        for row in np.flatnonzero(beats.any(axis=1)):
            if alive[row]:
                alive &= ~beats[row]
        kept = np.concatenate([kept, block[alive]])
        if most is not None and len(kept) >= most:
            break
    return found.take(kept[:most])
