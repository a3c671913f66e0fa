"""The result of the payload task. Scores are fractions; what is undefined is None."""

from typing import Any, Literal

import msgspec

from harness.data.claims import Track
from harness.scoring.document import SlicedResult
from harness.scoring.statistics import Interval
from harness.scoring.verdicts import Verdict

METRICS = {
    "presence_f1": "presence F1",
    "type_f1": "type F1",
    "unseen_gun_f1": "unseen-gun F1",
    "gun_tpr_minus_fpr": "gun TPR − FPR",
    "gun_naming_f1": "gun-naming F1",
    "pointing": "Pointing Game",
    "drone_ap50": "drone AP50",
    "bird_ap50": "bird AP50",
}
"""The headline fields of a slice, and what people call them."""


class PayloadSlice(msgspec.Struct, kw_only=True):
    where: dict[str, str]
    presence_f1: float | None
    precision: float | None
    recall: float | None
    type_f1: float | None
    unseen_gun_f1: float | None
    gun_tpr_minus_fpr: float | None
    gun_naming_f1: float | None
    pointing: float | None
    no_answer_rate: float | None
    drone_ap50: float | None
    bird_ap50: float | None
    intervals: dict[str, Interval | None]
    """95% intervals, by the names of the fields above."""
    images: int
    groups: int
    drones: int
    loaded: int
    false_alarms: int
    """Payloads reported on unloaded drones, on birds or on nothing."""
    flagged: bool = False
    """Presence F1 is more than one point below the overall."""
    verdict: Verdict | None = None


class Confusion(msgspec.Struct):
    truths: tuple[str, ...]
    answers: tuple[str, ...]
    counts: list[list[int]]
    """A row for each truth."""


class PayloadResult(SlicedResult[PayloadSlice], kw_only=True):
    task: Literal["payload"] = "payload"
    track: Track
    parser_version: int
    model: str = ""
    data: str
    run: str | None = None
    resamples: int
    seed: int
    threshold: float | None
    """The score from which boxes count. None for a model without boxes of its own."""
    best_threshold: float | None = None
    """The threshold with the best presence F1. Not given on a benchmark's test splits, where it would be tuning."""
    overall: PayloadSlice
    slices: list[PayloadSlice]
    confusion: Confusion
    baselines: dict[str, dict[str, float | None]]
    """What answers that need no model earn on the same frames."""
    seconds: dict[str, float]
    """Spent in each stage of the run."""
    notes: list[str]

    def _columns(self, entry: PayloadSlice) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for name, value in msgspec.structs.asdict(entry).items():
            columns[name] = value
            if name in entry.intervals:
                columns[f"{name}_low"], columns[f"{name}_high"] = entry.intervals[name] or (None, None)
        del columns["where"], columns["intervals"]
        return columns

    def _headline(self) -> tuple[str, float | None]:
        return "presence F1", self.overall.presence_f1

    def _shown(self) -> tuple[list[str], list[str]]:
        return ["presence_f1", "presence_f1_low", "presence_f1_high", "type_f1", "pointing"], ["loaded"]
