"""What sets the three protocols apart: the shape of boxes, the cap, and the order of equal scores."""

from dataclasses import dataclass, replace

import numpy as np

from harness.data.geometry import centres
from harness.data.records import SQUARE_METRES, Dataset, Detections, Flags, Floats, Ints, Labels, Rules
from harness.scoring.ordering import lexsort, stable_order

SQUARE_PX = 42.36
COCO_CAP = 100


@dataclass(frozen=True)
class Ranked:
    """Labels and detections as a protocol sees them, the detections best first."""

    labels: Labels
    detections: Detections
    level: Ints
    """Rises along the detections. Those on one level make a single point of the precision-recall curve."""
    ordered_ties: bool
    """Whether equal scores are already in the order in which they are matched."""
    cap: int | None
    over_cap: Detections
    """Those that the cap dropped."""


def shaped(boxes: Floats, rules: Rules, ignored: Flags | None = None) -> Floats:
    """Under `centre` a box becomes a square around its centre; an ignored one only grows."""
    if rules.protocol != "centre":
        return boxes
    side = SQUARE_METRES / rules.metres_per_px if rules.metres_per_px else SQUARE_PX
    sizes = np.full((len(boxes), 2), side)
    if ignored is not None:
        sizes[ignored] = np.maximum(boxes[ignored, 2:], side)
    return np.hstack([centres(boxes) - sizes / 2, sizes])


def coordinate_keys(boxes: Floats) -> tuple[Floats, ...]:
    """Keys that make `lexsort` order boxes by x, y, width and height."""
    return tuple(boxes.T[::-1])


def rank(data: Dataset, detections: Detections) -> Ranked:
    rules = data.rules
    labels = replace(data.labels, boxes=shaped(data.labels.boxes, rules, data.labels.ignored))
    detections = replace(detections, boxes=shaped(detections.boxes, rules))
    if rules.protocol == "coco":
        cap = None if data.is_cut else COCO_CAP  # a raster's block holds more than any photograph
        detections = detections.take(lexsort(_id_order(data)[detections.image], -detections.scores))
        over = place_within(detections.image * len(data.classes) + detections.category) >= (cap or np.inf)
    else:
        cap = rules.image_cap
        # Labels that a detection overlaps equally are told apart by position, so row order cannot matter.
        labels = labels.take(lexsort(labels.ignored, *coordinate_keys(labels.boxes)))
        detections = detections.take(np.argsort(-detections.scores))
        over = _over_image_cap(detections, cap)
    over_cap = detections.take(over)
    if len(over_cap):
        detections = detections.take(~over)
    if rules.protocol == "coco":
        level = np.arange(len(detections))
    else:
        level = np.cumsum(np.diff(detections.scores, prepend=np.inf) != 0)
    return Ranked(labels, detections, level, rules.protocol == "coco", cap, over_cap)


def place_within(keys: Ints) -> Ints:
    """For each row, how many earlier rows have its key."""
    order = stable_order(keys)
    position = np.arange(len(keys))
    run_start = np.maximum.accumulate(np.where(np.diff(keys[order], prepend=-1) != 0, position, 0))
    place = np.empty_like(position)
    place[order] = position - run_start
    return place


def _id_order(data: Dataset) -> Ints:
    """Each image's place among the sorted ids, which is how pycocotools orders equal scores."""
    ids = data.images.ids
    return np.argsort(sorted(range(len(ids)), key=lambda row: (isinstance(ids[row], str), ids[row])))


def _over_image_cap(detections: Detections, cap: int | None) -> Flags:
    over = np.zeros(len(detections), bool)
    if cap is not None:
        rows = np.flatnonzero((np.bincount(detections.image) > cap)[detections.image])
        crowded = detections.take(rows)
        order = lexsort(crowded.category, *coordinate_keys(crowded.boxes), -crowded.scores)
        over[rows[order]] = place_within(crowded.image[order]) >= cap
    return over
