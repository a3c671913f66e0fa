"""Scores a detector on a data set: overall, on every slice, and on twins."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from harness.data.machine import usable_cores
from harness.data.records import Dataset, Detections, Flags, Ints
from harness.errors import InputError
from harness.scoring import slices
from harness.scoring.bootstrap import Estimate, Resamples, estimate_ap50, estimate_recall, split_by
from harness.scoring.coco import coco_summary
from harness.scoring.matching import find_overlaps
from harness.scoring.notes import scoring_notes
from harness.scoring.outcomes import Outcomes, best_f1_threshold, judge
from harness.scoring.precision import ranked_ap
from harness.scoring.protocols import rank
from harness.scoring.result import ClassScore, Effect, Result, Slice
from harness.scoring.statistics import AP_GRID_VARIANCE, ap_interval, defined, percentile_interval, wilson_interval
from harness.scoring.verdicts import Standing, verdicts

LEAST_RESAMPLES = 10
MOST_RESAMPLES = 100_000
_SLOW_IMPORTS = ("scipy.sparse", "scipy.special")
"""Resampling needs these, and they can load while NumPy sorts and matches."""


@dataclass(frozen=True)
class Scoring:
    """Checked when it is made, so that a mistake is refused before a model runs."""

    resamples: int = 1000
    seed: int = 0
    threshold: float | None = None
    """The score from which recall and false alarms are counted. By default the one with the best F1."""

    def __post_init__(self) -> None:
        if not 0 <= self.resamples <= MOST_RESAMPLES:
            raise InputError(f"--resamples must be between 0 and {MOST_RESAMPLES:,}, not {self.resamples}.")
        if 0 < self.resamples < LEAST_RESAMPLES:
            raise InputError(f"--resamples must be 0, or at least {LEAST_RESAMPLES} for a sound interval.")
        if self.seed < 0:
            raise InputError(f"--seed must be 0 or more, not {self.seed}.")
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"--threshold must be a finite score, not {self.threshold}.")


def score_detections(data: Dataset, detections: Detections, scoring: Scoring) -> Result:
    # NumPy and SciPy let go of the interpreter lock, so threads do run side by side.
    with ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
        drawing = pool.submit(Resamples.draw, data.images, scoring.resamples, scoring.seed)
        if scoring.resamples:
            pool.submit(lambda: [import_module(name) for name in _SLOW_IMPORTS])
        ranked = rank(data, detections)
        overlaps = find_overlaps(ranked.labels, ranked.detections)
        outcomes = judge(ranked, overlaps)
        threshold = best_f1_threshold(outcomes) if scoring.threshold is None else scoring.threshold
        scorer = _SliceScorer(data, outcomes, drawing.result(), threshold)
        partitions = [slices.whole(data), *slices.image_partitions(data)]
        members = [member for found in pool.map(scorer.members, partitions) for member in found]
        overall, *scored = pool.map(scorer.of_images, members)
        effects = list(pool.map(scorer.effect, slices.twin_sets(data)))
    scored += scorer.of_objects()
    _judge_slices(scored, overall)

    result = Result(
        protocol=data.rules.protocol,
        data=data.name,
        resamples=scoring.resamples,
        seed=scoring.seed,
        threshold=threshold,
        overall=overall.slice,
        slices=[entry.slice for entry in scored],
        classes=_class_scores(data, outcomes),
        effects=effects,
        notes=[*data.notes, *scoring_notes(data, detections, ranked, overall.slice)],
    )
    if data.rules.protocol == "coco":
        result.coco = coco_summary(ranked, overlaps)
    return result


@dataclass(frozen=True)
class _Members:
    where: dict[str, str]
    images: Ints
    detections: Ints
    labels: Ints


@dataclass(frozen=True)
class _Scored:
    slice: Slice
    estimates: dict[str, Estimate]
    labelled_groups: int
    """Groups without labels say nothing of what is found, so they earn no degrees of freedom."""


class _SliceScorer:
    def __init__(self, data: Dataset, outcomes: Outcomes, resamples: Resamples, threshold: float | None) -> None:
        self.data, self.outcomes, self.resamples = data, outcomes, resamples
        least = np.finfo(float).min if threshold is None else threshold
        self.found = outcomes.found_at >= least
        alarms = outcomes.image[~outcomes.hit & (outcomes.scores >= least)]
        self.false_alarms = np.bincount(alarms, minlength=len(data.images))

    def members(self, partition: slices.Partition) -> list[_Members]:
        wanted = np.arange(len(partition.wheres))
        keys = partition.codes, partition.codes[self.outcomes.image], partition.codes[self.outcomes.labels.image]
        rows = [split_by(np.arange(len(key)), key, wanted) for key in keys]
        return [_Members(*fields) for fields in zip(partition.wheres, *rows, strict=True)]

    def of_images(self, members: _Members) -> _Scored:
        scored = self._by_recall(members.where, members.images, members.labels)
        ap50 = scored.estimates["ap50"] = estimate_ap50(
            self.outcomes, members.detections, members.labels, self.resamples
        )
        entry = scored.slice
        entry.ap50 = defined(ap50.value)
        entry.interval = ap_interval(ap50, entry.labels, scored.labelled_groups)
        entry.false_alarms = int(self.false_alarms[members.images].sum())
        entry.false_alarms_per_image = entry.false_alarms / entry.images
        if not set(members.where) & set(self.data.rules.by_recall):
            entry.judged_by = "ap50"
        return scored

    def of_objects(self) -> list[_Scored]:
        """A false alarm has no colour or type, so these slices have recall alone."""
        labels = self.outcomes.labels
        return [
            self._by_recall({name: value}, np.unique(labels.image[rows]), rows)
            for name, attribute in labels.attributes.items()
            for code, value in enumerate(attribute.values)
            for rows in [np.flatnonzero(attribute.codes == code)]
        ]

    def effect(self, twins: slices.Twins) -> Effect:
        baseline, changed = self._ap50_of(twins.in_baseline), self._ap50_of(twins.in_value)
        return Effect(
            twins.attribute,
            twins.value,
            twins.baseline,
            defined(changed.value - baseline.value),
            percentile_interval(changed.resampled - baseline.resampled),
            int(twins.in_value.sum()),
        )

    def _ap50_of(self, chosen: Flags) -> Estimate:
        rows = np.flatnonzero(chosen[self.outcomes.image])
        return estimate_ap50(self.outcomes, rows, np.flatnonzero(chosen[self.outcomes.labels.image]), self.resamples)

    def _by_recall(self, where: dict[str, str], images: Ints, labels: Ints) -> _Scored:
        label_image = self.outcomes.labels.image[labels]
        recall = estimate_recall(label_image, self.found[labels], self.resamples)
        labelled_groups = len(np.unique(self.resamples.group[label_image]))
        entry = Slice(
            where=where,
            images=len(images),
            groups=len(np.unique(self.resamples.group[images])),
            labels=len(labels),
            recall=defined(recall.value),
            recall_interval=wilson_interval(recall, len(labels), labelled_groups),
            judged_by="recall",
        )
        return _Scored(entry, {"recall": recall}, labelled_groups)


def _judge_slices(scored: list[_Scored], overall: _Scored) -> None:
    standings = [
        Standing(
            one.estimates[by := one.slice.judged_by],
            overall.estimates[by],
            len(one.slice.where) == 1,
            one.slice.groups,
            one.labelled_groups,
            one.slice.labels,
            AP_GRID_VARIANCE if by == "ap50" else 0.0,
        )
        for one in scored
    ]
    for one, standing, verdict in zip(scored, standings, verdicts(standings, overall.slice.labels), strict=True):
        one.slice.flagged, one.slice.verdict = standing.flagged, verdict


def _class_scores(data: Dataset, outcomes: Outcomes) -> list[ClassScore]:
    labels = np.bincount(outcomes.labels.category, minlength=len(data.classes)).tolist()
    rows = split_by(np.arange(len(outcomes.hit)), outcomes.category, np.arange(len(data.classes)))
    return [
        ClassScore(name, defined(ranked_ap(outcomes.hit[mine], outcomes.level[mine], count)), count)
        for name, mine, count in zip(data.classes, rows, labels, strict=True)
    ]
