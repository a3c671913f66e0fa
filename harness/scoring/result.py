"""The result of scoring a detector. Scores are fractions; what is undefined is None."""

from typing import Any, Literal

import msgspec

from harness.data.records import ProtocolName
from harness.scoring.document import SlicedResult
from harness.scoring.statistics import Interval
from harness.scoring.verdicts import Verdict


class Slice(msgspec.Struct, kw_only=True):
    where: dict[str, str]
    """Attribute values that select the slice; empty for the whole data set."""
    ap50: float | None = None
    interval: Interval | None = None
    """95% interval of `ap50`."""
    images: int
    groups: int
    labels: int
    recall: float | None
    """At the result's threshold, as are false alarms."""
    recall_interval: Interval | None = None
    false_alarms: int | None = None
    false_alarms_per_image: float | None = None
    km2: float | None = None
    """The ground that the slice's rasters show, less their nodata."""
    false_alarms_per_km2: float | None = None
    judged_by: Literal["ap50", "recall"] = "ap50"
    flagged: bool = False
    """More than one point below the overall score."""
    verdict: Verdict | None = None

    @property
    def score(self) -> float | None:
        """The number that the slice is judged by."""
        return self.ap50 if self.judged_by == "ap50" else self.recall

    @property
    def score_interval(self) -> Interval | None:
        return self.interval if self.judged_by == "ap50" else self.recall_interval


class ClassScore(msgspec.Struct):
    name: str
    ap50: float | None
    labels: int


class Effect(msgspec.Struct):
    """AP50 with `value` minus AP50 with `baseline`, on twins that differ in nothing else."""

    attribute: str
    value: str
    baseline: str
    delta: float | None
    interval: Interval | None
    pairs: int


class Result(SlicedResult[Slice], kw_only=True):
    task: Literal["detection"] = "detection"
    protocol: ProtocolName
    model: str = ""
    data: str
    run: str | None = None
    """The run folder, if the predictions came from one."""
    resamples: int
    seed: int
    threshold: float | None
    """The score at which recall and false alarms are counted. None if nothing was found: then all boxes count."""
    overall: Slice
    slices: list[Slice]
    classes: list[ClassScore]
    effects: list[Effect]
    coco: dict[str, float | None] | msgspec.UnsetType = msgspec.UNSET
    notes: list[str]

    def _columns(self, entry: Slice) -> dict[str, Any]:
        columns = msgspec.structs.asdict(entry)
        del columns["where"]
        columns["ap50_low"], columns["ap50_high"] = columns.pop("interval") or (None, None)
        columns["recall_low"], columns["recall_high"] = columns.pop("recall_interval") or (None, None)
        return {name: columns.pop(name) for name in ("ap50", "ap50_low", "ap50_high")} | columns

    def _headline(self) -> tuple[str, float | None]:
        return "AP50", self.overall.ap50

    def _shown(self) -> tuple[list[str], list[str]]:
        return ["ap50", "ap50_low", "ap50_high", "recall"], ["false_alarms_per_image", "labels"]
