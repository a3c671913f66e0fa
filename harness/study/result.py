"""What a study found. Scores are fractions; what is undefined is None."""

from typing import TYPE_CHECKING

import msgspec

from harness.data.records import ProtocolName
from harness.scoring.document import Document
from harness.scoring.slices import slice_name
from harness.scoring.statistics import Interval

if TYPE_CHECKING:
    import pandas


class Score(msgspec.Struct, kw_only=True):
    where: dict[str, str]
    ap50: float | None
    """The mean over seeds."""
    interval: Interval | None
    by_seed: list[float | None]


class Gain(msgspec.Struct, kw_only=True):
    where: dict[str, str]
    targeted: bool
    delta: float | None
    """The mean over seeds of the paired difference in AP50."""
    interval: Interval | None
    """95%, over the choice of seeds and of test groups."""
    by_seed: list[float | None]

    @property
    def sign(self) -> int:
        """1 or -1 if the interval lies wholly on that side of zero, else 0."""
        low, high = self.interval or (0, 0)
        return (low > 0) - (high < 0)


class Arm(msgspec.Struct, kw_only=True):
    name: str
    images: int
    """New images. `boxes` and `on_target` count among them, for each seed."""
    boxes: list[int | None]
    on_target: list[int | None]
    steps: int | None
    overall: Score
    slices: list[Score]


class Contrast(msgspec.Struct, kw_only=True):
    """`arm` minus `against`."""

    arm: str
    against: str
    overall: Gain
    on_targets: Gain
    """On the images of all targeted slices together."""
    elsewhere: Gain
    slices: list[Gain]
    worse: list[Gain]
    """The slices that fell, the furthest first. Those whose interval holds zero may have fallen by chance."""


class StudyResult(Document, kw_only=True):
    name: str
    data: str
    protocol: ProtocolName
    images: int
    groups: int
    labels: int
    resamples: int
    seeds: list[int]
    targets: list[str]
    arms: list[Arm]
    contrasts: list[Contrast]
    """The first is the headline: targeted minus random."""
    notes: list[str]
    page: str | None = None

    def contrast(self, arm: str, against: str) -> Contrast:
        return {(one.arm, one.against): one for one in self.contrasts}[arm, against]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each contrast, overall and on each slice."""
        import pandas

        return pandas.DataFrame(
            {"arm": contrast.arm, "against": contrast.against, "slice": slice_name(gain.where) or "overall"}
            | {"targeted": gain.targeted, "delta": gain.delta}
            | dict(zip(("low", "high"), gain.interval or (None, None), strict=True))
            for contrast in self.contrasts
            for gain in (contrast.overall, *contrast.slices)
        )

    def __repr__(self) -> str:
        return f"<StudyResult: {self.name} on {self.data}, {len(self.arms)} arms, {len(self.seeds)} seeds>"
