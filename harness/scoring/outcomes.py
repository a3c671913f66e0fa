"""What became of every detection and label at IoU 0.5. Matched once, then shared by all slices and resamples."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from harness.data.records import Flags, Floats, Ints, Labels
from harness.scoring.matching import UNMATCHED, Overlaps, flag_of_taken, match
from harness.scoring.protocols import Ranked


@dataclass(frozen=True)
class Outcomes:
    """Detections come best first. Ignored labels, and the detections that fell on them, are left out."""

    image: Ints
    category: Ints
    scores: Floats
    level: Ints
    hit: Flags
    labels: Labels
    found_at: Floats
    """For each label, the score of the detection that took it, or minus infinity."""

    def of_images(self, chosen: Flags) -> Self:
        return self.take(chosen[self.image], chosen[self.labels.image])

    def take(self, detections: Flags, labels: Flags) -> Self:
        rows = slice(None) if detections.all() else np.flatnonzero(detections)
        columns = self.image[rows], self.category[rows], self.scores[rows], self.level[rows], self.hit[rows]
        return type(self)(*columns, self.labels.take(labels), self.found_at[labels])


def judge(ranked: Ranked, overlaps: Overlaps) -> Outcomes:
    labels, detections = ranked.labels, ranked.detections
    taken = match(ranked, overlaps)
    counts = ~flag_of_taken(labels.ignored, taken)
    hit = counts & (taken != UNMATCHED)
    found_at = np.full(len(labels), -np.inf)
    found_at[taken[hit]] = detections.scores[hit]
    every = Outcomes(detections.image, detections.category, detections.scores, ranked.level, hit, labels, found_at)
    return every.take(counts, ~labels.ignored)


def best_f1_threshold(outcomes: Outcomes) -> float | None:
    """The highest score threshold with the best F1 over all images and classes; None if nothing was found."""
    thresholds, hits = np.unique(-outcomes.scores[outcomes.hit], return_counts=True)
    if not len(thresholds):
        return None
    detections = np.searchsorted(-outcomes.scores, thresholds, "right")
    return float(-thresholds[np.argmax(np.cumsum(hits) / (detections + len(outcomes.labels)))])
