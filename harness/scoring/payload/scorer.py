"""Scores an entry on the payload task: overall and on every slice, beside the trivial baselines."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from harness.data.claims import DEFAULT_THRESHOLD, Claim, FrameClaims, least_score
from harness.data.drones import MEANINGS, Drones, class_meanings, is_payload, label_notes
from harness.data.payloads import BIRD, DRONE
from harness.data.records import Dataset, Detections, Flags, Ints, Rules
from harness.errors import counted
from harness.scoring import slices
from harness.scoring.bootstrap import Estimate, Resamples
from harness.scoring.captions import PARSER_VERSION
from harness.scoring.curves import estimate_ap50
from harness.scoring.detection import Scoring
from harness.scoring.entry import Entry
from harness.scoring.matching import find_overlaps
from harness.scoring.ordering import rows_by
from harness.scoring.outcomes import Outcomes, judge
from harness.scoring.payload.baselines import BASELINES, baseline_claims
from harness.scoring.payload.cases import ANSWERS, NO_ANSWER, NO_DRONE, TRUTHS, Cases
from harness.scoring.payload.closed_set import claims_of_boxes
from harness.scoring.payload.metrics import Measure, Tallies, gun_frames
from harness.scoring.payload.result import METRICS, Confusion, PayloadResult, PayloadSlice
from harness.scoring.protocols import rank
from harness.scoring.statistics import Interval, ap_interval, defined, wilson_interval
from harness.scoring.verdicts import Standing, verdicts

_STAGE_ONE = {"drone_ap50": MEANINGS.index(DRONE), "bird_ap50": MEANINGS.index(BIRD)}
_THRESHOLDS_TRIED = np.arange(5, 100, 5) / 100


@dataclass(frozen=True)
class Judged:
    """What became of every drone, claim and stage-1 box. Matched once, then shared by all slices and resamples."""

    data: Dataset
    drones: Drones
    gun_frames: Flags
    threshold: float | None
    cases: Cases
    tallies: Tallies
    stage_one: Outcomes | None

    @classmethod
    def of(cls, entry: Entry) -> Self:
        data, drones = entry.data, Drones.of(entry.data)
        threshold = _threshold(entry)
        cases = Cases.of(drones, _claims(entry, drones, threshold))
        armed = gun_frames(data, drones)
        tallies = Tallies.of(cases, armed, _offers_pointing(entry))
        return cls(data, drones, armed, threshold, cases, tallies, _stage_one(data, entry.detections))

    def measures(self, images: Ints, resamples: Resamples) -> dict[str, Measure]:
        """Every metric on these images, by its field in `PayloadSlice`."""
        chosen = np.zeros(len(self.data.images), bool)
        chosen[images] = True
        measures = self.tallies.measures(np.flatnonzero(chosen[self.cases.image]), resamples)
        for name, meaning in _STAGE_ONE.items():
            measures[name] = Measure(Estimate(np.nan, np.full(len(resamples), np.nan)), 0)
            if (found := self.stage_one) is not None and (found.category == meaning).any():
                labels = chosen[found.labels.image] & (found.labels.category == meaning)
                part = found.take(chosen[found.image] & (found.category == meaning), labels)
                measures[name] = Measure(estimate_ap50(part, resamples), len(part.labels))
        return measures


def score_payloads(entry: Entry, scoring: Scoring) -> PayloadResult:
    data, judged = entry.data, Judged.of(entry)
    resamples = Resamples.draw(data.images, scoring.resamples, scoring.seed)
    (overall, whole, _), *scored = (
        _slice(judged, where, images, resamples)
        for partition in (slices.whole(data), *slices.image_partitions(data))
        for where, images in zip(partition.wheres, rows_by(partition.codes, len(partition.wheres)), strict=True)
    )
    standings = [
        Standing(estimate, whole, len(one.where) == 1, one.groups, loaded_groups, one.loaded)
        for one, estimate, loaded_groups in scored
    ]
    for (one, _, _), standing, verdict in zip(scored, standings, verdicts(standings, overall.drones), strict=True):
        one.flagged, one.verdict = standing.flagged, verdict

    counts = np.zeros((len(TRUTHS), len(ANSWERS)), np.int64)
    np.add.at(counts, (judged.cases.truth, judged.cases.answer), 1)
    return PayloadResult(
        track=entry.track,
        parser_version=PARSER_VERSION,
        data=data.name,
        resamples=scoring.resamples,
        seed=scoring.seed,
        threshold=judged.threshold,
        best_threshold=_best_threshold(entry, judged),
        overall=overall,
        slices=[one for one, _, _ in scored],
        confusion=Confusion(TRUTHS, ANSWERS, counts.tolist()),
        baselines={name: _plain_scores(judged, baseline_claims(name, data, judged.drones)) for name in BASELINES},
        seconds=entry.seconds,
        notes=[*data.notes, *label_notes(data, judged.drones), *_notes(entry, judged)],
    )


def _threshold(entry: Entry) -> float | None:
    has_own_boxes = entry.claims is None or (
        entry.track == "end-to-end" and (len(entry.detections) or any(claim.box for claim in _all_claims(entry)))
    )
    if not has_own_boxes:
        return None
    return DEFAULT_THRESHOLD if entry.threshold is None else entry.threshold


def _all_claims(entry: Entry) -> Iterator[Claim]:
    return (claim for frame in entry.claims or () for claim in frame)


def _offers_pointing(entry: Entry) -> bool:
    """Whatever the threshold: a model that points but misses every drone earns 0, not null."""
    if entry.claims is None:
        return bool(is_payload(class_meanings(entry.data)[entry.detections.category]).any())
    return any(claim.points is not None for claim in _all_claims(entry))


def _claims(entry: Entry, drones: Drones, threshold: float | None) -> FrameClaims:
    least = -np.inf if threshold is None else least_score(threshold)
    if entry.claims is None:
        return claims_of_boxes(entry.data, entry.detections, least, drones if entry.track == "given-crop" else None)
    return [tuple(claim for claim in frame if claim.score >= least) for frame in entry.claims]


def _stage_one(data: Dataset, detections: Detections) -> Outcomes | None:
    """Drones and birds by the `box` protocol, with all classes of one meaning merged."""
    meaning = class_meanings(data)
    flies = np.isin(meaning, [*_STAGE_ONE.values()])
    labels, found = data.labels.take(flies[data.labels.category]), detections.take(flies[detections.category])
    if not len(found):
        return None
    merged = replace(data, labels=replace(labels, category=meaning[labels.category]), rules=Rules())
    ranked = rank(merged, replace(found, category=meaning[found.category]))
    return judge(ranked, find_overlaps(ranked.labels, ranked.detections))


def _slice(
    judged: Judged, where: dict[str, str], images: Ints, resamples: Resamples
) -> tuple[PayloadSlice, Estimate, int]:
    """The slice, its presence F1 under each resample, and the number of its groups that have a loaded drone."""
    measures, cases = judged.measures(images, resamples), judged.cases
    inside = np.isin(cases.image, images)
    groups = len(np.unique(resamples.group[images]))
    loaded_groups, armed_groups = (
        len(np.unique(resamples.group[cases.image[inside & rows]]))
        for rows in (cases.loaded, cases.truth == TRUTHS.index("gun"))
    )

    def interval(name: str, measure: Measure) -> Interval | None:
        if np.isnan(measure.estimate.value):
            return None
        if name in _STAGE_ONE:
            return ap_interval(*measure, groups)
        if name == "gun_tpr_minus_fpr":  # twice the balanced accuracy, which is a share of trials, less one
            accuracy = Estimate((measure.estimate.value + 1) / 2, (measure.estimate.resampled + 1) / 2)
            ends = wilson_interval(accuracy, measure.trials, armed_groups)
            return ends and (2 * ends[0] - 1, 2 * ends[1] - 1)
        return wilson_interval(*measure, armed_groups if "gun" in name else loaded_groups or groups)

    scores = {name: defined(measure.estimate.value) for name, measure in measures.items()}
    entry = PayloadSlice(
        where=where,
        **scores,  # type: ignore[arg-type]
        intervals={name: interval(name, measure) for name, measure in measures.items()},
        images=len(images),
        groups=groups,
        drones=int(np.sum(inside & (cases.truth != NO_DRONE))),
        loaded=int(np.sum(inside & cases.loaded)),
        false_alarms=int(np.sum(inside & ~cases.loaded & cases.says_loaded)),
    )
    return entry, measures["presence_f1"].estimate, loaded_groups


def _plain_scores(judged: Judged, claims: FrameClaims) -> dict[str, float | None]:
    cases = Cases.of(judged.drones, claims)
    has_pointing = any(claim is not None and claim.points is not None for claim in cases.claims)
    tallies = Tallies.of(cases, judged.gun_frames, has_pointing)
    measures = tallies.measures(np.arange(len(cases)), Resamples.draw(judged.data.images, 0, 0))
    return {name: defined(measures[name].estimate.value) for name in METRICS if name in measures}


def _best_threshold(entry: Entry, judged: Judged) -> float | None:
    if judged.threshold is None or entry.data.split not in (None, "val") or not judged.cases.loaded.any():
        return None
    tried = _THRESHOLDS_TRIED
    if entry.claims is not None and entry.run is not None:  # drones under a pipeline's threshold were never captioned
        tried = tried[tried >= min([judged.threshold, *(claim.score for claim in _all_claims(entry))])]
    scores = {
        threshold: _plain_scores(judged, _claims(entry, judged.drones, threshold))["presence_f1"] or 0
        for threshold in (judged.threshold, *tried.tolist())
    }
    return max(scores, key=lambda threshold: scores[threshold])


def _notes(entry: Entry, judged: Judged) -> list[str]:
    notes = []
    cases = judged.cases
    if not cases.loaded.any():
        notes.append("No labelled drone carries a payload, so only false alarms can be counted.")
    if entry.claims is None and not _offers_pointing(entry):
        notes.append("The model has no box of a payload class, so all its drones count as unloaded.")
    if unread := [
        claim.caption for claim, answer in zip(cases.claims, cases.answer, strict=True) if claim and answer == NO_ANSWER
    ]:
        notes.append(f"No answer could be read from {counted(len(unread), 'caption')}, such as {unread[0][:60]!r}.")
    return notes
