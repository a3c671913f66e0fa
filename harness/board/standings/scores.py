"""Rescores a submission from its predictions: every score that a board ranks by, and its value in each resample."""

from collections.abc import Iterator

import msgspec
import numpy as np

from harness.api.entries import AnyResult, score_entry
from harness.board.copies import Signature, signature
from harness.board.standings.failures import FAILURE_SPLIT, failure_galleries
from harness.board.submission import Submission
from harness.scoring import slices
from harness.scoring.bootstrap import Estimate, Resamples
from harness.scoring.comparison.paired import Measured
from harness.scoring.comparison.sides import Side, recall_measures, side_of
from harness.scoring.detection import Scoring
from harness.scoring.entry import Entry
from harness.scoring.payload.result import METRICS, PayloadResult
from harness.scoring.result import Result
from harness.scoring.statistics import Interval
from harness.scoring.verdicts import Verdict
from harness.study.result import StudyResult

SCORING = Scoring()
"""The defaults of `harness score`, so that anyone gets the board's numbers."""
OVERALL = "overall"
_RESAMPLED = np.dtype("<f4")


class Score(msgspec.Struct, frozen=True, kw_only=True):
    """Of the whole split, or of one value of one attribute."""

    attribute: str | None
    name: str
    metric: str
    value: float | None
    interval: Interval | None
    verdict: Verdict | None = None
    groups: int
    objects: float
    step: float
    resampled: bytes
    """Little-endian 32-bit floats, as the browser reads them."""

    @property
    def measured(self) -> Measured:
        resampled = np.frombuffer(self.resampled, _RESAMPLED).astype(np.float64)
        estimate = Estimate(np.nan if self.value is None else self.value, resampled)
        return Measured(estimate, self.groups, self.objects, self.step)


class SplitScores(msgspec.Struct, frozen=True):
    scores: dict[str, Score]
    """By `OVERALL`, a payload metric's field, or ATTRIBUTE=VALUE."""
    detection: Result | None = None
    payload: PayloadResult | None = None

    @property
    def result(self) -> AnyResult:
        result = self.detection or self.payload
        assert result is not None
        return result

    @property
    def overall(self) -> Score:
        return self.scores[OVERALL]

    @property
    def worst(self) -> Score | None:
        """The lowest slice by the ranking metric. One that is too small for a verdict counts only if all are.

        None if all score the same, as with a constant answer.
        """
        own = [one for one in self.scores.values() if one.attribute and one.metric == self.overall.metric]
        scored = [one for one in own if one.value is not None]
        if len({round(one.value or 0, 9) for one in scored}) < 2:
            return None
        return min(scored, key=lambda one: (one.verdict == "too-few", one.value))


class Rescored(msgspec.Struct, frozen=True):
    signature: Signature
    splits: dict[str, SplitScores] = {}
    failures: str = ""
    """HTML: the worst mistakes on `FAILURE_SPLIT`."""
    study: StudyResult | None = None


def rescore(submission: Submission) -> Rescored:
    if submission.is_study:
        return Rescored(signature(submission), study=submission.study().measure(SCORING))
    entries = {split: submission.entry(split) for split in submission.splits}
    splits = {split: _split_scores(entry, submission.benchmark.manifest.taxonomy) for split, entry in entries.items()}
    shown = entries.get(FAILURE_SPLIT)
    failures = failure_galleries(shown, splits[submission.run.split].result) if shown else ""
    return Rescored(signature(submission), splits, str(failures))


def _split_scores(entry: Entry, taxonomy: dict[str, tuple[str, ...]]) -> SplitScores:
    result = score_entry(entry, SCORING)
    side = side_of(entry, Resamples.draw(entry.data.images, SCORING.resamples, SCORING.seed))
    whole = side.measures(slices.whole(entry.data))[0]
    scores = {OVERALL: _score(result, {}, whole[side.metric])}
    if isinstance(result, PayloadResult):
        for field in (field for field in METRICS if field != side.metric):
            value, interval = getattr(result.overall, field), result.overall.intervals[field]
            scores[field] = _of_measured(whole[field], None, METRICS[field], METRICS[field], value, interval)
    order = {pair: at for at, pair in enumerate((name, value) for name in taxonomy for value in taxonomy[name])}
    for (name, value), measured in sorted(_sliced(entry, side), key=lambda pair: order.get(pair[0], len(order))):
        scores[f"{name}={value}"] = _score(result, {name: value}, measured)
    return SplitScores(scores, payload=result) if isinstance(result, PayloadResult) else SplitScores(scores, result)


def _sliced(entry: Entry, side: Side) -> Iterator[tuple[tuple[str, str], Measured]]:
    """Each value of each attribute, by the metric that `harness score` judges it by."""
    targets, by_recall = side.targets, dict(side.targets.attributes)
    for name, attribute in entry.data.images.attributes.items():
        if name in entry.data.rules.by_recall:
            by_recall[name] = attribute.take(targets.image)
            continue
        partition = slices.crossed({name: attribute})
        for where, measures in zip(partition.wheres, side.measures(partition), strict=True):
            if measures[side.metric].groups:
                yield (name, where[name]), measures[side.metric]
    for name, attribute in by_recall.items():
        for value, recall in zip(attribute.values, recall_measures(targets, attribute, side.resamples), strict=True):
            yield (name, value), recall


def _score(result: AnyResult, where: dict[str, str], measured: Measured) -> Score:
    attribute, name = next(iter(where.items()), (None, OVERALL))
    if isinstance(result, PayloadResult):
        frames = result.slice(**where)
        shown = METRICS["presence_f1"], frames.presence_f1, frames.intervals["presence_f1"], frames.verdict
    else:
        own = result.slice(**where)
        shown = "AP50" if own.judged_by == "ap50" else "recall", own.score, own.score_interval, own.verdict
    return _of_measured(measured, attribute, name, *shown)


def _of_measured(
    measured: Measured,
    attribute: str | None,
    name: str,
    metric: str,
    value: float | None,
    interval: Interval | None,
    verdict: Verdict | None = None,
) -> Score:
    return Score(
        attribute=attribute,
        name=name,
        metric=metric,
        value=value,
        interval=interval,
        verdict=verdict,
        groups=measured.groups,
        objects=measured.objects,
        step=measured.step,
        resampled=measured.estimate.resampled.astype(_RESAMPLED).tobytes(),
    )
