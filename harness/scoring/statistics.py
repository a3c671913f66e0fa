"""From resampled values to 95% intervals and to the test behind a `weak` verdict."""

import math
from functools import cache

import numpy as np

from harness.data.records import Floats
from harness.scoring.bootstrap import Estimate
from harness.scoring.precision import GRID_POINTS

Interval = tuple[float, float]

ALPHA = 0.05
AP_GRID_VARIANCE = 1 / (6 * GRID_POINTS**2)
"""AP moves in steps of the recall grid, and near 1 the bootstrap cannot see the next step."""
_PAST_A_STEP = 1.25 / GRID_POINTS
_ANCHORS = 1 / GRID_POINTS, 1 - 0.25 / GRID_POINTS


def wilson_interval(estimate: Estimate, labels: int, groups: int, least_variance: float = 0.0) -> Interval | None:
    """Wilson's interval for as many independent trials as the bootstrap's variance is worth.

    Percentiles of the resamples would be too narrow at high scores, where few resamples draw a failure.
    """
    resampled = _drawn(estimate.resampled)
    if groups < 2 or len(resampled) < 2:
        return None
    value = min(estimate.value, 1.0)
    spread, variance = value * (1 - value), resampled.var(ddof=1) + least_variance
    trials = min(labels, spread / variance) if spread > 1e-12 and variance > 0 else labels
    weight = student_t(groups - 1, 1 - ALPHA / 2) ** 2 / trials
    centre = (value + weight / 2) / (1 + weight)
    half = math.sqrt(weight * spread + weight**2 / 4) / (1 + weight)
    return max(0.0, min(value, float(centre - half))), min(1.0, max(value, float(centre + half)))


def ap_interval(estimate: Estimate, labels: int, groups: int) -> Interval | None:
    """Wilson's interval, stretched over the next step of the recall grid where the resamples cross that step."""
    # Close to 0 or 1, the grid's variance would make thousands of labels count as a few trials.
    anchor = estimate.value if estimate.value > 1 - 1e-12 else float(np.clip(estimate.value, *_ANCHORS))
    wilson = wilson_interval(Estimate(anchor, estimate.resampled), labels, groups, AP_GRID_VARIANCE)
    percentiles = percentile_interval(estimate.resampled)
    if wilson is None or percentiles is None:
        return None
    low, high = np.clip(percentiles, estimate.value - _PAST_A_STEP, estimate.value + _PAST_A_STEP).tolist()
    low = min(low, wilson[0], 1 - _PAST_A_STEP)  # a single miss that the sample lacks would cost a whole step
    return 0.0 if estimate.value < anchor else low, min(1.0, max(high, wilson[1]))


def percentile_interval(resampled: Floats) -> Interval | None:
    resampled = _drawn(resampled)
    if len(resampled) < 2:
        return None
    low, high = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def is_below(part: Estimate, whole: Estimate, labels: int, groups: int, tests: int, least_variance: float) -> bool:
    """A one-sided paired t-test on the logit scale, Bonferroni-corrected for a family of `tests`."""
    margin = 0.5 / labels  # keeps the logits of 0 and 1 finite
    values = np.clip([np.append(one.value, one.resampled) for one in (part, whole)], margin, 1 - margin)
    logits = np.log(values / (1 - values))
    gaps = logits[0] - logits[1]
    resampled = _drawn(gaps[1:])
    if len(resampled) < 2:
        return False
    middle = values[:, 0].mean()
    variance = resampled.var(ddof=1) + least_variance / (middle * (1 - middle)) ** 2
    return bool(gaps[0] < -student_t(groups - 1, 1 - ALPHA / tests) * math.sqrt(variance))


def defined(value: float) -> float | None:
    return None if math.isnan(value) else value


def _drawn(values: Floats) -> Floats:
    return values[~np.isnan(values)]


@cache
def student_t(freedom: int, probability: float) -> float:
    """The quantile, for a probability above a half. SciPy takes longer to import than a benchmark takes to score.

    With t = √freedom · tan(angle), the chance of lying within ±t is a finite series in the angle's cosine
    (Abramowitz and Stegun, 26.7.3 and 26.7.4). It is concave, so Newton's steps from 0 never overshoot.
    """
    odd = freedom % 2
    powers = np.arange(odd, freedom - 1, 2.0)
    terms = np.cumprod(np.append(1, (powers[1:] - 1) / powers[1:]))[: len(powers)]
    slope = 2 / math.sqrt(math.pi) * math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))
    angle, step = 0.0, 1.0
    while step > 1e-9 * angle:
        series = math.sin(angle) * float(np.sum(terms * math.cos(angle) ** powers))
        within = (angle + series) * 2 / math.pi if odd else series
        step = (2 * probability - 1 - within) / (slope * math.cos(angle) ** (freedom - 1))
        angle += step
    return math.sqrt(freedom) * math.tan(angle)
