"""The difference between two models' scores on the same images, with an interval that holds on small slices too."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from harness.data.records import Floats, Ints
from harness.scoring.bootstrap import Estimate, Resamples
from harness.scoring.statistics import ALPHA, Interval, student_t

LEAST_PAIRED_GROUPS = 5


class Measured(NamedTuple):
    estimate: Estimate
    groups: int
    """How many groups hold labels for it."""
    objects: float
    """About how many distinct objects it rests on, if the images of a group show the same ones."""
    step: float = 0.0
    """How far the score jumps when recall passes the next point of AP's grid."""

    @classmethod
    def of(cls, estimate: Estimate, label_image: Ints, resamples: Resamples, step: float = 0.0) -> "Measured":
        """`label_image` is the image of each label that the estimate is about."""
        images = np.unique(label_image)
        groups = len(np.unique(resamples.group[images]))
        return cls(estimate, groups, groups * len(label_image) / max(1, len(images)), step)


@dataclass(frozen=True)
class Paired:
    delta: float
    """B minus A. NaN where either is undefined."""
    resampled: Floats
    """The difference under each resample in which it is defined."""
    groups: int
    objects: float
    exact: bool = False
    """The two made the same predictions, so that there is nothing to be unsure of."""
    step: float = 0.0

    @classmethod
    def of(cls, a: Measured, b: Measured) -> Self:
        """Both must come from the same `Resamples`."""
        resampled = b.estimate.resampled - a.estimate.resampled
        delta = b.estimate.value - a.estimate.value
        groups, objects = min(a.groups, b.groups), min(a.objects, b.objects)
        return cls(delta, resampled[~np.isnan(resampled)], groups, objects, step=(a.step + b.step) / 2)

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.delta) and len(self.resampled) > 1 and self.groups >= LEAST_PAIRED_GROUPS

    @property
    def never_differs(self) -> bool:
        return self.delta == 0 and not self.resampled.any()

    def interval(self, alpha: float = ALPHA) -> Interval | None:
        """Student's interval, stretched to hold the percentiles. Each end errs with a chance of about `alpha` / 2.

        Percentiles follow skew and the steps of AP's recall grid, but no resample can draw a disagreement that the
        sample lacks. So the variance is raised as if the two had disagreed on one more object.
        """
        if not self.has_interval:
            return None
        if self.exact:
            return 0.0, 0.0
        variance = self.resampled.var(ddof=1) * self.groups / (self.groups - 1) + 1 / self.objects**2
        half = student_t(min(self.groups, len(self.resampled)) - 1, 1 - alpha / 2) * math.sqrt(variance)
        # The true recalls may lie just across the grid's points from the sample's, unless the resamples barely move.
        half += min(self.step, 2 * float(self.resampled.std()))
        low, high = np.quantile(self.resampled, [alpha / 2, 1 - alpha / 2]).tolist()
        most = max(1.0, abs(self.delta), -low, high)  # TPR − FPR alone can change by more than 1
        return max(-most, min(low, self.delta - half)), min(most, max(high, self.delta + half))
