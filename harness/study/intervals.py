"""95% intervals over two sources of chance: the training seeds and the test groups."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from harness.data.records import Floats
from harness.scoring.bootstrap import Estimate
from harness.scoring.statistics import ALPHA, Interval, ap_interval, percentile_interval


def mean_over_seeds(estimates: Sequence[Estimate]) -> Estimate:
    return Estimate(float(np.mean([one.value for one in estimates])), np.mean([one.resampled for one in estimates], 0))


def gain_interval(gains: Sequence[Estimate], groups: int) -> Interval | None:
    """Of the mean of paired differences, one for each seed."""
    mean = mean_over_seeds(gains)
    if groups < 2 or (percentiles := percentile_interval(mean.resampled)) is None:
        return None
    # A bootstrap takes the groups' spread as known, which makes it too narrow where they are few.
    stretch = math.sqrt(groups / (groups - 1)) * _student_t(groups - 1) / _student_t(math.inf)
    low, high = (mean.value + stretch * (end - mean.value) for end in percentiles)
    return _widened(mean.value, (low, high), _values(gains), -1.0)


def score_interval(scores: Sequence[Estimate], labels: int, groups: int) -> Interval | None:
    mean = mean_over_seeds(scores)
    return _widened(mean.value, ap_interval(mean, labels, groups), _values(scores), 0.0)


def _widened(mean: float, over_groups: Interval | None, by_seed: Floats, least: float) -> Interval | None:
    """Adds Student's margin for the seeds to each of the groups' margins, as independent errors add.

    Pooling the variances first would lend three seeds the groups' degrees of freedom, and undercover.
    """
    if over_groups is None:
        return None
    seeds = len(by_seed)
    margin = _student_t(seeds - 1) * by_seed.std(ddof=1) / math.sqrt(seeds) if seeds > 1 else 0.0
    low, high = (math.hypot(end - mean, margin) for end in over_groups)
    return max(least, mean - low), min(1.0, mean + high)


def _student_t(freedom: float) -> float:
    return float(stdtrit(freedom, 1 - ALPHA / 2))


def _values(estimates: Sequence[Estimate]) -> Floats:
    return np.array([one.value for one in estimates])
