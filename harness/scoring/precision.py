"""The one AP routine: 101-point interpolated average precision, for many resamples at once."""

import itertools

import numpy as np
from numpy.typing import NDArray

from harness.data.records import Flags, Floats, Ints

GRID_POINTS = 101

MOST_LABELS_IN_FLOAT32 = 2**24 // GRID_POINTS
"""Up to here single precision finds the right step of the recall grid."""
_LIES_HIGH = np.linspace(0, 1, GRID_POINTS) > np.arange(GRID_POINTS) / (GRID_POINTS - 1)
"""Some steps of pycocotools' grid lie a hair above step / 100, so a recall of exactly that falls short of them."""

Reals = NDArray[np.floating]

FOLD = 16
"""Curves are folded into arrays of shape (FOLD or fewer, folds, columns), with point `i` at `[i % FOLD, i // FOLD]`.

Running totals then take a few passes over long rows of memory. NumPy's own go one number at a time.
"""


def folded_steps(points: int) -> Ints:
    """The point at each place of a folded curve. The last fold may run past the end."""
    return np.arange(min(points, FOLD))[:, None] + np.arange(0, points, FOLD)


def ranked_ap(hit: Flags, level: Ints, labels: int) -> float:
    """AP of one class's ranked detections, each counted once."""
    ends = curve_points(hit, level)
    ends = np.append(0, ends)[np.minimum(folded_steps(max(1, len(ends))) + 1, len(ends)), None]
    hits = np.searchsorted(np.flatnonzero(hit), ends)
    return float(average_precision(hits * 1.0, ends * 1.0, np.array([labels], np.float64))[0])


def curve_points(hit: Flags, level: Ints, firsts: Ints | None = None) -> Ints:
    """How many of the ranked detections lie at or before each point of the curve that can affect AP.

    A point can matter only if its level has a hit. Nor does it matter when the next level holds hits alone, since
    that one has both more recall and more precision, however the images are weighted. Where several curves follow one
    another, `firsts` are the rows at which they start.
    """
    hit_levels, hits = np.unique(level[hit], return_counts=True)
    starts, ends = np.searchsorted(level, hit_levels), np.searchsorted(level, hit_levels, "right")
    outdone = np.zeros(len(ends), bool)
    outdone[:-1] = (starts[1:] == ends[:-1]) & ((ends - starts)[1:] == hits[1:])
    if firsts is not None:
        outdone &= ~np.isin(ends, firsts, kind="table")
    return ends[~outdone]


def average_precision(hits: Reals, detections: Reals, labels: Reals) -> Floats:
    """AP of each column, and NaN for a column without labels. The arguments are used up as scratch space.

    `hits` and `detections` are folded running totals; `labels` has a count for each column.
    """
    envelope = np.divide(hits, np.maximum(detections, 1, out=detections), out=detections)
    run_down(np.maximum, envelope[::-1, ::-1])

    hits *= GRID_POINTS - 1
    percent = np.divide(hits, np.maximum(labels, 1), out=hits)
    step = np.floor(percent)
    on_a_step = np.flatnonzero(step == percent)
    step.ravel()[on_a_step] -= _LIES_HIGH[step.ravel()[on_a_step].astype(np.intp)]
    gained = percent
    gained[0, 0] = step[0, 0] + 1
    np.subtract(step[0, 1:], step[-1, :-1], out=gained[0, 1:])
    np.subtract(step[1:], step[:-1], out=gained[1:])
    area = np.einsum("pfc,pfc->fc", envelope, gained).sum(axis=0, dtype=np.float64)
    return np.where(labels > 0, area / GRID_POINTS, np.nan)


def run_down(operation: np.ufunc, folded: Reals) -> Reals:
    """`operation.accumulate` along folded curves, in place."""
    for earlier, later in itertools.pairwise(folded):
        operation(earlier, later, out=later)
    ends = folded[-1]
    for doubling in range((len(ends) - 1).bit_length()):
        ends[1 << doubling :] = operation(ends[1 << doubling :], ends[: -1 << doubling])
    operation(folded[:-1, 1:], ends[:-1], out=folded[:-1, 1:])
    return folded
