"""95% intervals over two sources of chance: the training seeds and the test groups."""

import math
from collections.abc import Sequence

import numpy as np

from harness.data.records import Floats
from harness.scoring.bootstrap import Estimate
from harness.scoring.comparison.paired import Measured, Paired
from harness.scoring.statistics import ALPHA, Interval, ap_interval, student_t


def values(by_seed: Sequence[Measured]) -> Floats:
    return np.array([one.estimate.value for one in by_seed])


def gain_interval(before: Sequence[Measured], after: Sequence[Measured]) -> Interval | None:
    """Of the mean difference, paired by seed. A lone `before` serves every seed."""
    return _widened(Paired.of(_mean(before), _mean(after)).interval(), values(after) - values(before), -1.0)


def score_interval(by_seed: Sequence[Measured], labels: int) -> Interval | None:
    mean = _mean(by_seed)
    return _widened(ap_interval(mean.estimate, labels, mean.groups), values(by_seed), 0.0)


def _mean(by_seed: Sequence[Measured]) -> Measured:
    resampled = np.mean([one.estimate.resampled for one in by_seed], axis=0)
    return by_seed[0]._replace(estimate=Estimate(float(values(by_seed).mean()), resampled))


def _widened(over_groups: Interval | None, by_seed: Floats, least: float) -> Interval | None:
    """Adds Student's margin for the seeds to each of the groups' margins, as independent errors add.

    Pooling the variances first would lend three seeds the groups' degrees of freedom, and undercover.
    """
    if over_groups is None:
        return None
    seeds, mean = len(by_seed), float(by_seed.mean())
    margin = student_t(seeds - 1, 1 - ALPHA / 2) * by_seed.std(ddof=1) / math.sqrt(seeds) if seeds > 1 else 0.0
    low, high = (math.hypot(end - mean, margin) for end in over_groups)
    return max(least, mean - low), min(1.0, mean + high)
