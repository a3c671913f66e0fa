"""One side of a comparison: a model's scores on any slices under shared resamples, and the objects that it found."""

import math
from dataclasses import dataclass, replace

import numpy as np

from harness.data.drones import MEANINGS, class_meanings, label_notes
from harness.data.payloads import BIRD, GUN
from harness.data.records import Attribute, Flags, Floats, Ints
from harness.scoring.bootstrap import Estimate, Resamples, estimate_recalls
from harness.scoring.comparison.paired import Measured
from harness.scoring.curves import estimate_ap50, estimate_ap50s
from harness.scoring.entry import Entry
from harness.scoring.matching import find_overlaps
from harness.scoring.notes import scoring_notes
from harness.scoring.ordering import rows_by
from harness.scoring.outcomes import best_f1_threshold, judge
from harness.scoring.payload.cases import TRUTHS
from harness.scoring.payload.result import METRICS
from harness.scoring.payload.scorer import Judged
from harness.scoring.precision import GRID_POINTS
from harness.scoring.protocols import rank
from harness.scoring.result import Slice
from harness.scoring.slices import Partition
from harness.scoring.statistics import defined


@dataclass(frozen=True)
class Targets:
    """What there is to find: labels, or loaded drones. Both sides list the same ones in the same order."""

    image: Ints
    boxes: Floats
    name: Attribute
    attributes: dict[str, Attribute]
    found: Flags
    judged: Flags
    """False for a drone that a caption of its whole frame does not speak of."""


class DetectorSide:
    metric = "ap50"

    def __init__(self, entry: Entry, resamples: Resamples) -> None:
        data, self.entry, self.resamples = entry.data, entry, resamples
        # Ranking sorts and reshapes the labels. Their area, which AP50 does not use, carries each one's row through.
        numbered = replace(data.labels, area=np.arange(len(data.labels), dtype=np.float64))
        self.ranked = rank(replace(data, labels=numbered), entry.detections)
        self.outcomes = outcomes = judge(self.ranked, find_overlaps(self.ranked.labels, self.ranked.detections))
        self.threshold = best_f1_threshold(outcomes) if entry.threshold is None else entry.threshold
        least = np.finfo(float).min if self.threshold is None else self.threshold
        self.false_alarms = outcomes.image[~outcomes.hit & (outcomes.scores >= least)]
        labels = data.labels.take(outcomes.labels.area.astype(np.int64))
        name, found = Attribute(data.classes, labels.category), outcomes.found_at >= least
        self.targets = Targets(labels.image, labels.boxes, name, labels.attributes, found, np.ones_like(found))

    def measures(self, partition: Partition) -> list[dict[str, Measured]]:
        """For each slice, the metrics by their fields in a result."""
        outcomes = self.outcomes
        codes = partition.codes
        return self._split(codes[outcomes.image], codes[outcomes.labels.image], len(partition.wheres))

    def class_measures(self) -> list[dict[str, Measured]]:
        return self._split(self.outcomes.category, self.outcomes.labels.category, len(self.targets.name.values))

    def notes(self) -> list[str]:
        data, outcomes = self.entry.data, self.outcomes
        ap50 = defined(estimate_ap50(outcomes, self.resamples.none()).value)
        overall = Slice(
            where={}, ap50=ap50, images=len(data.images), groups=0, labels=len(outcomes.labels), recall=None
        )
        return list(scoring_notes(data, self.entry.detections, self.ranked, overall))

    def _split(self, keys: Ints, label_keys: Ints, count: int) -> list[dict[str, Measured]]:
        estimates = estimate_ap50s(self.outcomes, keys, label_keys, count, self.resamples)
        members = zip(estimates, rows_by(keys, count), rows_by(label_keys, count), strict=True)
        return [{self.metric: self._measured(*member)} for member in members]

    def _measured(self, estimate: Estimate, rows: Ints, labels: Ints) -> Measured:
        outcomes = self.outcomes
        # A step is as high as the precision where the curve ends. Those of several classes partly cancel.
        hits, classes = np.flatnonzero(outcomes.hit[rows]), len(np.unique(outcomes.labels.category[labels]))
        step = len(hits) / (hits[-1] + 1) / GRID_POINTS / math.sqrt(classes) if len(hits) else 0.0
        return Measured.of(estimate, outcomes.labels.image[labels], self.resamples, float(step))


class PayloadSide:
    metric = "presence_f1"

    def __init__(self, entry: Entry, resamples: Resamples) -> None:
        self.judged, self.resamples = Judged.of(entry), resamples
        self.threshold = self.judged.threshold
        drones, cases = self.judged.drones, self.judged.cases
        self.false_alarms = cases.image[~cases.loaded & cases.says_loaded]
        rows = np.flatnonzero(drones.loaded & ~drones.ignored)
        found, judged = np.isin(rows, cases.drone[cases.says_loaded]), np.isin(rows, cases.drone)
        name = Attribute(MEANINGS, drones.kind[rows])
        self.targets = Targets(drones.image[rows], drones.boxes[rows], name, {}, found, judged)

        armed, labels = cases.image[cases.truth == TRUTHS.index(GUN)], entry.data.labels
        birds = labels.image[(class_meanings(entry.data)[labels.category] == MEANINGS.index(BIRD)) & ~labels.ignored]
        stage_one = {"drone_ap50": drones.image[~drones.ignored], "bird_ap50": birds}
        self._label_images = {
            name: armed if "gun" in name else stage_one.get(name, cases.image[cases.loaded])
            for name in (*METRICS, "precision", "recall")
        }

    def measures(self, partition: Partition) -> list[dict[str, Measured]]:
        """For each slice, the metrics by their fields in a result."""
        return [self._of_images(images) for images in rows_by(partition.codes, len(partition.wheres))]

    def class_measures(self) -> list[dict[str, Measured]]:
        return []

    def notes(self) -> list[str]:
        return label_notes(self.judged.data, self.judged.drones)

    def _of_images(self, images: Ints) -> dict[str, Measured]:
        measures = self.judged.measures(images, self.resamples)
        return {
            name: Measured.of(measures[name].estimate, image[np.isin(image, images)], self.resamples)
            for name, image in self._label_images.items()
        }


Side = DetectorSide | PayloadSide


def side_of(entry: Entry, resamples: Resamples) -> Side:
    """Matches once. To rank many models, make a side for each and pair their measures with `Paired.of`."""
    return (PayloadSide if entry.data.task == "payload" else DetectorSide)(entry, resamples)


def recall_measures(targets: Targets, attribute: Attribute, resamples: Resamples) -> list[Measured]:
    """For each value of an attribute of the targets."""
    count = len(attribute.values)
    recalls = estimate_recalls(targets.image, targets.found, attribute.codes, count, resamples)
    members = zip(recalls, rows_by(attribute.codes, count), strict=True)
    return [Measured.of(recall, targets.image[rows], resamples) for recall, rows in members]
