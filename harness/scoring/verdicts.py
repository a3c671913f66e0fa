"""Whether a slice is weak: by the aerial paper's rule, and by a test that allows for noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from harness.scoring.bootstrap import Estimate
from harness.scoring.statistics import is_below

Verdict = Literal["weak", "ok", "too-few"]

FLAG_MARGIN = 0.01
LEAST_GROUPS = 20
LEAST_LABELLED_GROUPS = 10
LEAST_LABELS = 50


def is_flagged(score: float, overall: float) -> bool:
    """The aerial paper's rule: more than one point below the overall score."""
    return overall - score > FLAG_MARGIN + 1e-12


@dataclass(frozen=True)
class Standing:
    """A slice's score beside the overall one."""

    part: Estimate
    whole: Estimate
    has_one_attribute: bool
    groups: int
    labelled_groups: int
    labels: int
    least_variance: float = 0.0

    @property
    def flagged(self) -> bool:
        return is_flagged(self.part.value, self.whole.value)

    @property
    def is_enough(self) -> bool:
        return (
            self.groups >= LEAST_GROUPS
            and self.labels >= LEAST_LABELS
            and self.labelled_groups >= LEAST_LABELLED_GROUPS
        )


def verdicts(standings: Sequence[Standing], all_labels: int) -> list[Verdict | None]:
    tests = sum(one.has_one_attribute and one.is_enough for one in standings)

    def verdict(one: Standing) -> Verdict | None:
        if not (one.has_one_attribute and len(one.whole.resampled)):
            return None
        if not one.is_enough:
            return "too-few"
        weak = one.flagged and is_below(one.part, one.whole, all_labels, one.labelled_groups, tests, one.least_variance)
        return "weak" if weak else "ok"

    return [verdict(one) for one in standings]
