"""One list of boxes from those of several annotators."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from harness.data.geometry import iou
from harness.data.records import Floats
from harness.models.detector import NMS_IOU, Found
from harness.models.suppression import suppress


@dataclass(frozen=True)
class Merged:
    category: int
    boxes: dict[str, Floats]
    """By annotator."""

    @property
    def mean(self) -> Floats:
        mean: Floats = np.mean(list(self.boxes.values()), axis=0)
        return mean


def merged(found: Mapping[str, Found], least_overlap: float) -> list[Merged]:
    """Boxes of one class that overlap are averaged, the closest first.

    An average takes one box from each annotator, so two cars side by side stay two. Scores play no part, since those
    of different models do not compare.
    """
    groups: list[Merged] = []
    for annotator, own in found.items():
        own = suppress(own, NMS_IOU)  # language models repeat themselves
        overlaps = iou(np.array([group.mean for group in groups]).reshape(-1, 1, 4), own.boxes[None])
        alike = np.array([group.category for group in groups], np.int64)[:, None] == own.classes
        pairs = np.argwhere(alike & (overlaps >= least_overlap)).tolist()
        alone = dict.fromkeys(range(len(own)))
        for group, row in sorted(pairs, key=lambda pair: -overlaps[pair[0], pair[1]]):
            if row in alone and annotator not in groups[group].boxes:
                groups[group].boxes[annotator] = own.boxes[row]
                del alone[row]
        groups += [Merged(int(own.classes[row]), {annotator: own.boxes[row]}) for row in alone]
    return groups
