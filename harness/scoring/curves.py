"""AP50 of many slices at once, as they are and under each resample.

Each class of each slice has a precision-recall curve. Curves with about as many labels are padded to one length and
scored side by side, so that 500 slices or 80 classes cost little more than one.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from harness.data.records import Floats, Ints
from harness.scoring.bootstrap import Estimate, Resamples, ratio
from harness.scoring.ordering import stable_order
from harness.scoring.outcomes import Outcomes
from harness.scoring.precision import MOST_LABELS_IN_FLOAT32, average_precision, curve_points, folded_steps, run_down
from harness.scoring.run_sums import Counts

_LABELS_AT_ONCE = 2048  # keeps the arrays of one batch in the processor's cache
_MOST_PADDING = 1.25


@dataclass(frozen=True)
class _Batch:
    """Its runs are the detections between the points of each curve, then the hits between them, then the labels."""

    curves: Ints
    shape: tuple[int, ...]
    """Of the folded points."""
    most_labels: int
    starts: Ints
    lengths: Ints

    def average_precision(self, counts: Counts | Ints, exact: bool) -> Floats:
        """From the size of each run (row) in each resample (column), the AP of each curve in each resample."""
        narrow = not exact and self.most_labels <= MOST_LABELS_IN_FLOAT32 // 2  # a resample can hold more labels
        kind: type[np.floating] = np.float32 if narrow else np.float64
        rows = counts.astype(kind).reshape(2 * math.prod(self.shape) + 1, -1)
        detections, hits = (run_down(np.add, half) for half in rows[:-1].reshape(2, *self.shape, -1))
        return average_precision(hits, detections, rows[-1]).reshape(len(self.curves), -1)


@dataclass(frozen=True)
class _Curves:
    slice: Ints
    """The slice of each curve, in rising order."""
    batches: list[_Batch]
    rows: tuple[Ints, Ints, Ints]
    """The detections, hits and labels, each by curve. Runs index these three lists joined."""

    @classmethod
    def of(cls, outcomes: Outcomes, key: Ints, label_key: Ints) -> Self:
        classes = 1 + max(outcomes.category.max(initial=0), outcomes.labels.category.max(initial=0))
        curve, label_curve = key * classes + outcomes.category, label_key * classes + outcomes.labels.category
        order, label_order = stable_order(curve), stable_order(label_curve)
        curve, hit = curve[order], outcomes.hit[order]
        curves, first_label, labels = np.unique(label_curve[label_order], return_index=True, return_counts=True)

        first = np.searchsorted(curve, curves)
        ends = curve_points(hit, curve * (outcomes.level.max(initial=0) + 1) + outcomes.level[order], first)
        first_point, last_point = (np.searchsorted(curve[ends - 1], curves, side) for side in ("left", "right"))
        hits = np.flatnonzero(hit)
        marks = np.append(0, ends)
        hit_marks, first_hit = np.searchsorted(hits, marks), np.searchsorted(hits, first)

        def batch(chosen: Ints) -> _Batch:
            points = (last_point - first_point)[chosen]
            folded = folded_steps(max(1, points.max()))
            steps = np.minimum(folded.reshape(-1, 1) + np.array([[[0]], [[1]]]), points)
            bounds = np.where(steps == 0, first[chosen], marks[first_point[chosen] + steps])
            hit_bounds = len(order) + np.where(steps == 0, first_hit[chosen], hit_marks[first_point[chosen] + steps])
            starts = np.vstack([bounds[0], hit_bounds[0], len(order) + len(hits) + first_label[chosen]])
            lengths = np.vstack([bounds[1] - bounds[0], hit_bounds[1] - hit_bounds[0], labels[chosen]])
            return _Batch(chosen, folded.shape, labels[chosen].max(), starts.ravel(), lengths.ravel())

        return cls(curves // classes, [*map(batch, _alike(labels))], (order, order[hits], label_order))

    def mean_ap(self, counts: Counts | Ints, exact: bool = False) -> Floats:
        """For each slice that has curves and each column, the mean over the classes that have labels there."""
        ap, done = np.empty((len(self.slice), counts.shape[1])), 0
        for batch in self.batches:
            ap[batch.curves] = batch.average_precision(counts[done : (done := done + len(batch.starts))], exact)
        first = np.flatnonzero(np.diff(self.slice, prepend=-1))
        if len(first) == len(ap):
            return ap
        undefined = np.isnan(ap)
        ap[undefined] = 0
        return ratio(np.add.reduceat(ap, first), np.add.reduceat(~undefined, first, dtype=np.int64))


def estimate_ap50s(outcomes: Outcomes, key: Ints, label_key: Ints, count: int, resamples: Resamples) -> list[Estimate]:
    """Mean AP50, over the classes that have labels, of the slices 0, 1, … `count` − 1.

    The keys give the slice of each detection and label.
    """
    values = np.full((count, 1 + len(resamples)), np.nan)
    curves = _Curves.of(outcomes, key, label_key)
    if curves.batches:
        labelled = curves.slice[np.diff(curves.slice, prepend=-1) > 0]
        lengths = np.concatenate([batch.lengths for batch in curves.batches])
        values[labelled, :1] = curves.mean_ap(lengths[:, None], exact=True)
        if len(resamples):
            detections, hits, labels = curves.rows
            image = np.concatenate([outcomes.image[detections], outcomes.image[hits], outcomes.labels.image[labels]])
            starts = np.concatenate([batch.starts for batch in curves.batches])
            values[labelled, 1:] = resamples.measure(image, starts, lengths, curves.mean_ap)
    return [*map(Estimate.of, values)]


def estimate_ap50(outcomes: Outcomes, resamples: Resamples) -> Estimate:
    """Mean AP50 of all the outcomes."""
    keys = np.zeros_like(outcomes.image), np.zeros_like(outcomes.labels.image)
    return estimate_ap50s(outcomes, *keys, 1, resamples)[0]


def _alike(labels: Ints) -> Iterator[Ints]:
    """Batches of curves. They depend on the labels alone, so that equal predictions get equal rounding."""
    order, start = np.argsort(labels, kind="stable"), 0
    rising = labels[order]
    while start < len(order):
        similar = int(np.searchsorted(rising, int(rising[start] * _MOST_PADDING), "right"))
        yield order[start : (start := min(similar, start + max(1, _LABELS_AT_ONCE // rising[start])))]
