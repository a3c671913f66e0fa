"""The result of scoring a detector. Scores are fractions; what is undefined is None."""

from typing import TYPE_CHECKING, Any, Literal

import msgspec

from harness.data.records import ProtocolName
from harness.scoring.statistics import Interval

if TYPE_CHECKING:
    import pandas

Verdict = Literal["weak", "ok", "too-few"]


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


class Result(msgspec.Struct, kw_only=True):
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

    def slice(self, **where: str) -> Slice:
        """One slice, as in `result.slice(scene="urban")`."""
        for candidate in (self.overall, *self.slices):
            if candidate.where == where:
                return candidate
        raise KeyError(where)

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        document: dict[str, Any] = msgspec.json.decode(self.to_json())
        return document

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self), indent=2).decode()

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for the whole data set and for each slice."""
        import pandas

        rows = []
        for entry in (self.overall, *self.slices):
            row = msgspec.structs.asdict(entry)
            where = row.pop("where")
            row["ap50_low"], row["ap50_high"] = row.pop("interval") or (None, None)
            row["recall_low"], row["recall_high"] = row.pop("recall_interval") or (None, None)
            names = {"attribute": " × ".join(where) or "overall", "value": " × ".join(where.values()) or "all"}
            scores = {name: row.pop(name) for name in ("ap50", "ap50_low", "ap50_high")}
            rows.append(names | scores | row)
        return pandas.DataFrame(rows)

    def __repr__(self) -> str:
        ap50 = "undefined" if self.overall.ap50 is None else f"{self.overall.ap50:.1%}"
        return f"<Result: {self.model} on {self.data}, AP50 {ap50}, {len(self.slices)} slices>"

    def _repr_html_(self) -> str:
        table = self.to_pandas()[[len(entry.where) < 2 for entry in (self.overall, *self.slices)]]
        shares = ["ap50", "ap50_low", "ap50_high", "recall"]
        table = table[["attribute", "value", *shares, "false_alarms_per_image", "labels", "verdict"]]
        table = table.assign(**{name: table[name].astype(float) * 100 for name in shares}).fillna({"verdict": ""})
        return str(table.to_html(index=False, na_rep="", float_format="{:.1f}".format))
