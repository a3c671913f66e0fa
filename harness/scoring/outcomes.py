"""What became of every detection and label at IoU 0.5. Matched once, then shared by all slices and resamples."""

from dataclasses import dataclass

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


def judge(ranked: Ranked, overlaps: Overlaps) -> Outcomes:
    labels, detections = ranked.labels, ranked.detections
    taken = match(ranked, overlaps)
    counts = ~flag_of_taken(labels.ignored, taken)
    hit = counts & (taken != UNMATCHED)
    found_at = np.full(len(labels), -np.inf)
    found_at[taken[hit]] = detections.scores[hit]
    return Outcomes(
        detections.image[counts],
        detections.category[counts],
        detections.scores[counts],
        ranked.level[counts],
        hit[counts],
        labels.take(~labels.ignored),
        found_at[~labels.ignored],
    )


def best_f1_threshold(outcomes: Outcomes) -> float | None:
    """The highest score threshold with the best F1 over all images and classes; None if nothing was found."""
    thresholds, hits = np.unique(-outcomes.scores[outcomes.hit], return_counts=True)
    if not len(thresholds):
        return None
    detections = np.searchsorted(-outcomes.scores, thresholds, "right")
    return float(-thresholds[np.argmax(np.cumsum(hits) / (detections + len(outcomes.labels)))])
