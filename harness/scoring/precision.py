"""The one AP routine: 101-point interpolated average precision, for many resamples at once."""

import numpy as np
from numpy.typing import NDArray

from harness.data.records import Flags, Floats, Ints

GRID_POINTS = 101

Counts = NDArray[np.integer]


def ranked_ap(hit: Flags, level: Ints, labels: int) -> float:
    """AP of one class's ranked detections, each counted once."""
    ends = curve_points(hit, level)
    hits = np.searchsorted(np.flatnonzero(hit), ends)
    return float(average_precision(hits[None], ends[None], np.array([labels]))[0])


def curve_points(hit: Flags, level: Ints) -> Ints:
    """How many of the ranked detections lie at or before each point of the curve that can affect AP.

    A point can matter only if its level has a hit. Nor does it matter when the next level holds hits alone, since
    that one has both more recall and more precision, however the images are weighted.
    """
    hit_levels, hits = np.unique(level[hit], return_counts=True)
    starts, ends = np.searchsorted(level, hit_levels), np.searchsorted(level, hit_levels, "right")
    outdone = np.zeros(len(ends), bool)
    outdone[:-1] = (starts[1:] == ends[:-1]) & ((ends - starts)[1:] == hits[1:])
    return ends[~outdone]


def average_precision(hits: Counts, detections: Counts, labels: Counts) -> Floats:
    """AP of each row, and NaN for a row without labels.

    `hits` and `detections` are running totals of shape (rows, points); `labels` has a count for each row.
    """
    envelope = hits / np.maximum(detections, 1)
    # Floats of one sign sort as their bits do, and the running maximum of integers is several times faster.
    backwards = envelope.view(np.int64)[:, ::-1]
    np.maximum.accumulate(backwards, axis=1, out=backwards)

    # The grid is step * 0.01, as in np.linspace. Some steps lie a hair above step / 100, which pycocotools feels.
    recall = hits / np.maximum(labels, 1)[:, None]
    reached = np.rint(recall * (GRID_POINTS - 1))
    reached += reached * (1 / (GRID_POINTS - 1)) <= recall
    reached[:, 1:] -= reached[:, :-1]
    return np.where(labels > 0, np.einsum("rp,rp->r", envelope, reached) / GRID_POINTS, np.nan)
