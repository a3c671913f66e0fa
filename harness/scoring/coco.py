"""COCO's twelve summary numbers."""

import numpy as np

from harness.data.geometry import areas
from harness.data.records import Floats
from harness.scoring.matching import UNMATCHED, Overlaps, flag_of_taken, match
from harness.scoring.ordering import split_by
from harness.scoring.precision import ranked_ap
from harness.scoring.protocols import Ranked, place_within

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
AREA_RANGES = {"": (0, 1e10), "s": (0, 32**2), "m": (32**2, 96**2), "l": (96**2, 1e10)}
CAPS = (1, 10, 100)


def coco_summary(ranked: Ranked, overlaps: Overlaps) -> dict[str, float | None]:
    detections = ranked.detections
    classes = np.unique(ranked.labels.category)
    rows = split_by(np.arange(len(detections)), detections.category, classes)
    place = place_within(detections.image * (detections.category.max(initial=0) + 1) + detections.category)
    size = areas(detections.boxes)

    ap, recall = {}, {}
    for name, (low, high) in AREA_RANGES.items():
        set_aside = ranked.labels.ignored | (ranked.labels.area < low) | (ranked.labels.area > high)
        labels = [int(np.sum(~set_aside & (ranked.labels.category == category))) for category in classes]
        ap[name] = np.full((len(IOU_THRESHOLDS), len(classes)), np.nan)
        recall[name] = np.full((len(IOU_THRESHOLDS), len(classes), len(CAPS)), np.nan)
        for step, threshold in enumerate(IOU_THRESHOLDS):
            taken = match(ranked, overlaps, threshold, set_aside)
            hit = flag_of_taken(~set_aside, taken)
            counts = hit | ((taken == UNMATCHED) & (size >= low) & (size <= high))
            for column in np.flatnonzero(labels):
                mine = rows[column][counts[rows[column]]]
                ap[name][step, column] = ranked_ap(hit[mine], mine, labels[column])
                recall[name][step, column] = (place[mine[hit[mine]], None] < CAPS).sum(axis=0) / labels[column]

    return {
        "AP": _mean(ap[""]),
        "AP50": _mean(ap[""][0]),
        "AP75": _mean(ap[""][5]),
        **{f"AP{name}": _mean(ap[name]) for name in "sml"},
        **{f"AR{cap}": _mean(recall[""][..., column]) for column, cap in enumerate(CAPS)},
        **{f"AR{name}": _mean(recall[name][..., -1]) for name in "sml"},
    }


def _mean(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))
