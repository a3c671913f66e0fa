"""Ranks, and the range of ranks that the paired bootstrap cannot rule out."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from harness.data.records import Flags
from harness.scoring.comparison.paired import Measured, Paired
from harness.scoring.statistics import ALPHA, student_t

_TIE = 1e-12


class Rank(NamedTuple):
    place: int
    """Equal scores share a place."""
    best: int
    """One more than the number of entries that are clearly better."""
    worst: int
    """The number of entries, less those that are clearly worse."""

    @property
    def span(self) -> str:
        return f"{self.best}–{self.worst}" if self.best < self.worst else ""


class Margin(NamedTuple):
    """Student's part of `Paired.interval` reaches hypot(stretch × the differences' deviation, floor) to each side."""

    stretch: float
    floor: float


@cache
def margin(groups: int, objects: float, resamples: int) -> Margin | None:
    """None where there are too few groups for an interval."""
    if (without_spread := Paired(0.0, np.zeros(resamples), groups, objects).interval()) is None:
        return None
    student = student_t(min(groups, resamples) - 1, 1 - ALPHA / 2)
    return Margin(student * math.sqrt(groups / (groups - 1)), without_spread[1])


def ranks(scores: Sequence[Measured]) -> list[Rank | None]:
    """All must come from the same resamples. An undefined score has no rank."""
    scored = [at for at, one in enumerate(scores) if not math.isnan(one.estimate.value)]
    if not scored:
        return [None] * len(scores)
    values = np.array([scores[at].estimate.value for at in scored])
    beats = clearly_better([scores[at] for at in scored])
    places = 1 + (values[:, None] > values + _TIE).sum(axis=0)
    found = np.column_stack([places, 1 + beats.sum(axis=0), len(scored) - beats.sum(axis=1)]).tolist()
    by_position = dict(zip(scored, map(Rank._make, found), strict=True))
    return [by_position.get(at) for at in range(len(scores))]


def clearly_better(scores: Sequence[Measured]) -> Flags:
    """Whether the `Paired.interval` of row minus column lies above zero, for all pairs at once.

    A hundred entries make half a million pairs over a benchmark's slices, too many to ask one by one.
    """
    values = np.array([one.estimate.value for one in scores])
    resampled = np.array([one.estimate.resampled for one in scores], np.float32)
    drawn = ~np.isnan(resampled)
    resampled = np.ascontiguousarray(resampled[:, drawn.all(axis=0)])
    count, ahead = resampled.shape[1], values[:, None] > values
    if len({(one.groups, one.objects) for one in scores}) > 1 or (drawn != drawn[0]).any():
        beats, unsure = np.zeros_like(ahead), ahead
    elif (own := margin(scores[0].groups, scores[0].objects, count)) is None:
        return np.zeros_like(ahead)
    else:
        covariance = np.atleast_2d(np.cov(resampled))
        variance = np.maximum(covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance, 0)
        steps = np.array([one.step for one in scores])
        grid = np.minimum((steps[:, None] + steps) / 2, 2 * np.sqrt(variance * (count - 1) / count))
        apart = values[:, None] - values > np.hypot(own.stretch * np.sqrt(variance), own.floor) + grid
        # The lower percentile lies between two sorted differences, and counting tells whether both are positive.
        upsets = np.array([(row <= resampled).sum(axis=1, dtype=np.int32) for row in resampled])
        allowed = math.floor(ALPHA / 2 * (count - 1))
        beats, unsure = apart & (upsets <= allowed), apart & (upsets == allowed + 1)
    for row, column in np.argwhere(unsure).tolist():
        beats[row, column] = (Paired.of(scores[column], scores[row]).interval() or (0, 0))[0] > 0
    return beats
