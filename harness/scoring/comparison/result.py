"""The result of comparing two models. Every difference is B minus A, as a fraction; what is undefined is None."""

from typing import Any, Literal

import msgspec

from harness.data.claims import Track
from harness.data.records import ProtocolName, Task
from harness.scoring.document import SlicedResult
from harness.scoring.payload.result import METRICS
from harness.scoring.statistics import Interval

ChangeVerdict = Literal["worse", "better", "unclear", "too-few"]
METRIC_NAMES = {"ap50": "AP50", **METRICS, "precision": "precision", "recall": "recall"}


class Change(msgspec.Struct, kw_only=True):
    a: float | None
    b: float | None
    delta: float | None
    interval: Interval | None
    """95% interval of `delta`."""


class SliceChange(Change, kw_only=True):
    where: dict[str, str]
    metric: str
    """What `a`, `b` and `delta` measure: ap50, presence_f1, or recall on a slice of objects."""
    verdict: ChangeVerdict | None = None
    """None without resamples, and for crossings and slices of objects, which are not tested."""
    images: int
    groups: int
    """Those that hold labels."""
    labels: int
    """On the payload task, loaded drones."""
    gained: int
    """Labels that B finds and A does not, each at its own threshold."""
    lost: int
    false_alarms: tuple[int, int] | None = None
    """Of A and of B."""
    metrics: dict[str, Change] = {}
    """The payload task's other metrics."""


class ChangedObject(msgspec.Struct):
    image: str
    image_id: int | str
    box: tuple[float, float, float, float]
    """As labelled: x, y, width and height. On the payload task, the drone's."""
    name: str
    """Its class, or the kind of its payload."""


class Rival(msgspec.Struct):
    model: str
    run: str | None
    threshold: float | None
    """The score from which its boxes count as finding something. None if all do."""


class Comparison(SlicedResult[SliceChange], kw_only=True):
    task: Task
    protocol: ProtocolName | None
    track: Track | None
    data: str
    a: Rival
    b: Rival
    resamples: int
    seed: int
    regression: bool | None
    """Whether the whole data set, a slice or a class has the verdict `worse`. None where that cannot be tested."""
    overall: SliceChange
    slices: list[SliceChange]
    classes: list[SliceChange]
    """Empty unless several classes have labels."""
    gained: list[ChangedObject]
    lost: list[ChangedObject]
    notes: list[str]

    def with_verdict(self, verdict: ChangeVerdict) -> list[SliceChange]:
        """The slices and classes that have it, the largest change first."""
        found = (entry for entry in (*self.slices, *self.classes) if entry.verdict == verdict)
        return sorted(found, key=lambda entry: -abs(entry.delta or 0))

    def __repr__(self) -> str:
        delta = "undefined" if self.overall.delta is None else f"{100 * self.overall.delta:+.1f} points"
        pair = f"{self.b.model} minus {self.a.model}"
        return f"<Comparison: {pair} on {self.data}, {METRIC_NAMES[self.overall.metric]} {delta}>"

    def _columns(self, entry: SliceChange) -> dict[str, Any]:
        columns = {"metric": entry.metric, **_flat(entry, "")}
        columns |= {name: getattr(entry, name) for name in ("verdict", "images", "groups", "labels", "gained", "lost")}
        columns["false_alarms_a"], columns["false_alarms_b"] = entry.false_alarms or (None, None)
        for name, change in entry.metrics.items():
            columns |= _flat(change, f"{name}_")
        return columns

    def _shown(self) -> tuple[list[str], list[str]]:
        return ["a", "b", "delta", "delta_low", "delta_high"], ["metric", "gained", "lost"]


def _flat(change: Change, prefix: str) -> dict[str, Any]:
    low, high = change.interval or (None, None)
    columns = {"a": change.a, "b": change.b, "delta": change.delta, "delta_low": low, "delta_high": high}
    return {prefix + name: value for name, value in columns.items()}
