"""What each slice costs the overall AP50, and what to do about it."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from harness.data.records import Flags
from harness.errors import InputError, listing
from harness.scoring.bootstrap import Resamples
from harness.scoring.comparison.paired import Measured, Paired
from harness.scoring.comparison.sides import DetectorSide
from harness.scoring.curves import estimate_ap50
from harness.scoring.detection import Scoring, score_detections
from harness.scoring.entry import Entry
from harness.scoring.result import Slice
from harness.scoring.statistics import Interval

Advice = Literal["collect", "label", "nothing"]
MOST_DEFAULT_TARGETS = 3


class Need(msgspec.Struct, kw_only=True):
    attribute: str
    value: str
    ap50: float | None
    interval: Interval | None
    labels: int
    recoverable: float | None
    """What the overall AP50 would gain if this slice went as well as the other images."""
    recoverable_interval: Interval | None
    flagged: bool
    advice: Advice
    """Collect training data, label more test data to be sure, or do nothing."""

    @property
    def name(self) -> str:
        return f"{self.attribute}={self.value}"


def rank_needs(model: Entry, scoring: Scoring) -> tuple[Slice, list[Need]]:
    """The overall score, and every value of an image attribute, the most recoverable first."""
    if not scoring.resamples:
        raise InputError("--resamples 0 leaves no way to tell a weak slice from an unlucky one. Leave it out.")
    data, result = model.data, score_detections(model.data, model.detections, scoring)
    if not result.overall.labels:
        raise InputError(f"{data.name}: has no labels, so nothing can be diagnosed. Plan from a labelled set.")
    side = DetectorSide(model, Resamples.draw(data.images, scoring.resamples, scoring.seed))
    whole = ap50_on(side, np.ones(len(data.images), bool))

    needs = []
    for entry in result.slices:
        if len(entry.where) == 1 and entry.judged_by == "ap50":
            [(name, value)] = entry.where.items()
            attribute = data.images.attributes[name]
            others = attribute.codes != attribute.values.index(value)
            gain = Paired.of(whole, ap50_on(side, others))
            need = Need(
                attribute=name,
                value=value,
                ap50=entry.ap50,
                interval=entry.interval,
                labels=entry.labels,
                recoverable=None if np.isnan(gain.delta) else gain.delta,
                recoverable_interval=gain.interval(),
                flagged=entry.flagged,
                advice=_advice(entry),
            )
            needs.append(need)
    if not needs:
        raise InputError(f"{data.name}: has no image attributes, so no slice can be weak. Add them with --attributes.")
    return result.overall, sorted(needs, key=lambda need: np.inf if need.recoverable is None else -need.recoverable)


def ap50_on(side: DetectorSide, images: Flags) -> Measured:
    part = side.outcomes.of_images(images)
    return Measured.of(estimate_ap50(part, side.resamples), part.labels.image, side.resamples)


def choose_targets(needs: Sequence[Need], by: str | None, weakest: int | None, named: Sequence[str]) -> list[Need]:
    """The named slices, or the first `weakest`, or else the first few that are weak beyond doubt."""
    if named and (by or weakest):
        raise InputError("Named targets cannot go with `by` or `weakest`, which choose targets. Give one or the other.")
    if named:
        known = {need.name.casefold(): need for need in needs}
        if unknown := [name for name in named if name.casefold() not in known]:
            raise InputError(f"There is no slice {unknown[0]!r} to target. Choose from {listing(known, 20)}.")
        return [known[name] for name in dict.fromkeys(name.casefold() for name in named)]
    candidates = [need for need in needs if by is None or need.attribute == by.casefold()]
    if not candidates:
        attributes = dict.fromkeys(need.attribute for need in needs)
        raise InputError(f"There is no attribute {by!r} to choose targets by. Choose from {listing(attributes)}.")
    if weakest is None:
        return [need for need in candidates if need.advice == "collect"][:MOST_DEFAULT_TARGETS]
    if not 1 <= weakest < len(candidates):
        raise InputError(f"`weakest` must be at least 1 and below the {len(candidates)} slices, not {weakest}.")
    return candidates[:weakest]


def _advice(entry: Slice) -> Advice:
    if entry.verdict == "weak":
        return "collect"
    return "label" if entry.flagged or entry.verdict == "too-few" else "nothing"
