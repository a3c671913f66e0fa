"""Scores a detector on a data set: overall, on every slice, and on twins."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from harness.data.records import Dataset, Detections, Ints
from harness.errors import InputError
from harness.scoring import slices
from harness.scoring.bootstrap import Estimate, Resamples, estimate_recalls, threads
from harness.scoring.coco import coco_summary
from harness.scoring.curves import estimate_ap50s
from harness.scoring.matching import find_overlaps
from harness.scoring.notes import scoring_notes
from harness.scoring.outcomes import Outcomes, best_f1_threshold, judge
from harness.scoring.protocols import rank
from harness.scoring.result import ClassScore, Effect, Result, Slice
from harness.scoring.statistics import AP_GRID_VARIANCE, ap_interval, defined, percentile_interval, wilson_interval
from harness.scoring.verdicts import Standing, verdicts

LEAST_RESAMPLES = 10
MOST_RESAMPLES = 100_000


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
    with threads() as pool:
        drawing = pool.submit(Resamples.draw, data.images, scoring.resamples, scoring.seed)
        ranked = rank(data, detections)
        overlaps = find_overlaps(ranked.labels, ranked.detections)
        outcomes = judge(ranked, overlaps)
        threshold = best_f1_threshold(outcomes) if scoring.threshold is None else scoring.threshold
        scorer = _SliceScorer(data, outcomes, drawing.result(), threshold)
        partitions = [slices.whole(data), *slices.image_partitions(data)]
        by_partition = pool.map(scorer.of_images, partitions)
        effects = pool.map(scorer.effect, slices.twin_sets(data))
        classes = scorer.of_classes()
    overall, *scored = itertools.chain(*by_partition)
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
        classes=classes,
        effects=list(effects),
        notes=[*data.notes, *scoring_notes(data, detections, ranked, overall.slice)],
    )
    if data.rules.protocol == "coco":
        result.coco = coco_summary(ranked, overlaps)
    return result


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
        self.file_numbers = data.file_numbers()

    def of_images(self, partition: slices.Partition) -> list[_Scored]:
        codes, count = partition.codes, len(partition.wheres)
        label_key = codes[self.outcomes.labels.image]
        scored = self._by_recall(partition.wheres, label_key, np.arange(len(codes)), codes)
        ap50s = estimate_ap50s(self.outcomes, codes[self.outcomes.image], label_key, count, self.resamples)
        false_alarms = np.bincount(codes, self.false_alarms, count).tolist()
        for one, ap50, alarms, km2 in zip(scored, ap50s, false_alarms, self.data.km2(codes, count), strict=True):
            entry, one.estimates["ap50"] = one.slice, ap50
            entry.ap50 = defined(ap50.value)
            entry.interval = ap_interval(ap50, entry.labels, one.labelled_groups)
            entry.false_alarms = int(alarms)
            entry.false_alarms_per_image = alarms / entry.images
            entry.km2, entry.false_alarms_per_km2 = km2, alarms / km2 if km2 else None
            if not set(entry.where) & set(self.data.rules.by_recall):
                entry.judged_by = "ap50"
        return scored

    def of_objects(self) -> list[_Scored]:
        """A false alarm has no colour or type, so these slices have recall alone."""
        labels, scored = self.outcomes.labels, []
        for name, attribute in labels.attributes.items():
            wheres = [{name: value} for value in attribute.values]
            scored += self._by_recall(wheres, attribute.codes, labels.image, attribute.codes)
        return scored

    def of_classes(self) -> list[ClassScore]:
        outcomes, names = self.outcomes, self.data.classes
        labels = np.bincount(outcomes.labels.category, minlength=len(names)).tolist()
        ap50s = estimate_ap50s(outcomes, outcomes.category, outcomes.labels.category, len(names), self.resamples.none())
        return [
            ClassScore(name, defined(ap.value), count) for name, ap, count in zip(names, ap50s, labels, strict=True)
        ]

    def effect(self, twins: slices.Twins) -> Effect:
        paired = twins.in_baseline | twins.in_value
        part, side = self.outcomes.of_images(paired), twins.in_value.astype(np.int64)
        baseline, changed = estimate_ap50s(part, side[part.image], side[part.labels.image], 2, self.resamples)
        return Effect(
            twins.attribute,
            twins.value,
            twins.baseline,
            defined(changed.value - baseline.value),
            percentile_interval(changed.resampled - baseline.resampled),
            int(twins.in_value.sum()),
        )

    def _by_recall(self, wheres: list[dict[str, str]], label_key: Ints, image: Ints, key: Ints) -> list[_Scored]:
        """Label `i` is in the slice `label_key[i]`, and `image[i]` is one of the images of the slice `key[i]`."""
        count, group, label_image = len(wheres), self.resamples.group, self.outcomes.labels.image
        columns = zip(
            wheres,
            estimate_recalls(label_image, self.found, label_key, count, self.resamples),
            _distinct(self.file_numbers[image], key, count),
            _distinct(group[image], key, count),
            _distinct(group[label_image], label_key, count),
            np.bincount(label_key, minlength=count).tolist(),
            strict=True,
        )
        scored = []
        for where, recall, images, groups, labelled_groups, labels in columns:
            entry = Slice(
                where=where,
                images=images,
                groups=groups,
                labels=labels,
                recall=defined(recall.value),
                recall_interval=wilson_interval(recall, labels, labelled_groups),
                judged_by="recall",
            )
            scored.append(_Scored(entry, {"recall": recall}, labelled_groups))
        return scored


def _distinct(values: Ints, key: Ints, count: int) -> list[int]:
    """How many different values each of the keys 0, 1, … `count` − 1 has."""
    pairs = np.sort(values * count + key)
    counts: list[int] = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % count, minlength=count).tolist()
    return counts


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
