"""Sorts mistakes into the six types of TIDE (Bolya et al., 2020), and prices each by the AP50 that fixing it gains."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, get_args

import numpy as np

from harness.data.geometry import iou, spanning_pairs
from harness.data.records import Detections, Flags, Floats, Ints, Labels
from harness.scoring.matching import LEAST_OVERLAP, UNMATCHED, Overlaps, flag_of_taken, match
from harness.scoring.ordering import split_by
from harness.scoring.precision import ranked_ap
from harness.scoring.protocols import Ranked, coordinate_keys

ErrorType = Literal["class", "location", "both", "duplicate", "background", "missed"]
ERROR_TYPES: tuple[ErrorType, ...] = get_args(ErrorType)
CLASS, LOCATION, BOTH, DUPLICATE, BACKGROUND = range(5)
HIT, IGNORED = -1, -2

BACKGROUND_OVERLAP = 0.1


class Cost(NamedTuple):
    errors: int
    gain: float | None
    """AP50 with these errors fixed, minus AP50 as it is. None without labels."""


@dataclass(frozen=True)
class Errors:
    """Rows are those of `ranked.detections` and `ranked.labels`."""

    ranked: Ranked
    kind: Ints
    """For each detection, a position in `ERROR_TYPES`, or `HIT`, or `IGNORED` if it fell on an ignored label."""
    label: Ints
    """For each detection, the label that it took or came near, or `UNMATCHED` on the background."""
    repaired: Flags
    """The class and location errors that become hits when fixed. A free label has at most one; the rest vanish."""
    missed: Flags
    """Labels that nothing took, and that no class or location error came near."""

    @classmethod
    def of(cls, ranked: Ranked, overlaps: Overlaps) -> Self:
        labels, detections = ranked.labels, ranked.detections
        taken = match(ranked, overlaps)
        wrong = np.flatnonzero(taken == UNMATCHED)
        kind, label = np.where(flag_of_taken(labels.ignored, taken), IGNORED, HIT), taken.copy()
        kind[wrong], label[wrong] = _explain(labels, detections.take(wrong))

        free = ~labels.ignored
        free[taken[taken != UNMATCHED]] = False
        hopeful = np.flatnonzero(((kind == CLASS) | (kind == LOCATION)) & flag_of_taken(free, label))
        ties = detections.category[hopeful], *coordinate_keys(detections.boxes[hopeful])
        hopeful = hopeful[np.lexsort((*ties, ranked.level[hopeful]))]
        rescued, best = np.unique(label[hopeful], return_index=True)
        repaired = np.zeros(len(detections), bool)
        repaired[hopeful[best]] = True
        free[rescued] = False
        return cls(ranked, kind, label, repaired, free)

    def costs(self, images: Flags) -> dict[ErrorType, Cost]:
        """Each type on the chosen images, fixed on its own. The gains need not add up to 1 − AP50."""
        labels, detections = self.ranked.labels, self.ranked.detections
        rows = np.flatnonzero(images[detections.image] & (self.kind != IGNORED))
        kind, level, category = self.kind[rows], self.ranked.level[rows], detections.category[rows]
        chosen = images[labels.image] & ~labels.ignored
        wanted, hit = labels.category[chosen], kind == HIT
        as_it_is = _mean_ap(hit, level, category, wanted)

        def cost(errors: int, fixed: float) -> Cost:
            return Cost(errors, max(0.0, fixed - as_it_is) if len(wanted) else None)

        def of_detections(code: int) -> Cost:
            mine = kind == code
            if not mine.any():
                return cost(0, as_it_is)
            mended, corrected = mine & self.repaired[rows], category.copy()
            corrected[mended] = labels.category[self.label[rows[mended]]]
            kept = ~mine | mended
            return cost(int(mine.sum()), _mean_ap((hit | mended)[kept], level[kept], corrected[kept], wanted))

        left = labels.category[chosen & ~self.missed]
        found = [*map(of_detections, range(BACKGROUND + 1))]
        found.append(cost(len(wanted) - len(left), _mean_ap(hit, level, category, left)))
        return dict(zip(ERROR_TYPES, found, strict=True))


def _explain(labels: Labels, detections: Detections) -> tuple[Ints, Ints]:
    """The type of each false alarm, and the label that it is about."""
    (own, own_label), (other, other_label) = _closest(labels, detections)
    kind = np.select(
        [
            (own >= BACKGROUND_OVERLAP) & (own < LEAST_OVERLAP),
            other >= LEAST_OVERLAP,
            own >= LEAST_OVERLAP,
            other > BACKGROUND_OVERLAP,
        ],
        [LOCATION, CLASS, DUPLICATE, BOTH],
        BACKGROUND,
    )
    return kind, np.select([kind == BACKGROUND, (kind == CLASS) | (kind == BOTH)], [UNMATCHED, other_label], own_label)


def _closest(labels: Labels, detections: Detections) -> list[tuple[Floats, Ints]]:
    """For each detection the best IoU and that label: first among those of its class, then among the others."""
    rows = np.flatnonzero(~labels.ignored)
    # A box with IoU 0.1 is at most ten times as wide or tall as the label, so its centre is within 4.5 sides of it.
    reach = labels.boxes[rows]
    margin = np.minimum(reach[:, 2:] * (1 / BACKGROUND_OVERLAP - 1), detections.boxes[:, 2:].max(axis=0, initial=0)) / 2
    reach += np.hstack([-margin, 2 * margin])
    found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    for outer, detection in spanning_pairs(reach, labels.image[rows], detections.boxes, detections.image):
        overlap = iou(detections.boxes.take(detection, axis=0), labels.boxes.take(rows[outer], axis=0))
        near = overlap >= BACKGROUND_OVERLAP
        found.append((detection[near], rows[outer[near]], overlap[near]))
    detection, label, overlap = (np.concatenate(column) for column in zip(*found, strict=True))

    order = np.lexsort((label, -overlap))
    same_class = (detections.category[detection] == labels.category[label])[order]
    closest = []
    for pairs in (order[same_class], order[~same_class]):
        near_one, first = np.unique(detection[pairs], return_index=True)
        best, whose = np.zeros(len(detections)), np.full(len(detections), UNMATCHED)
        best[near_one], whose[near_one] = overlap[pairs[first]], label[pairs[first]]
        closest.append((best, whose))
    return closest


def _mean_ap(hit: Flags, level: Ints, category: Ints, label_category: Ints) -> float:
    """Over the classes that have labels. With none left to find, nothing is left to gain."""
    classes, labels = np.unique(label_category, return_counts=True)
    rows = split_by(np.arange(len(hit)), category, classes)
    scores = [ranked_ap(hit[mine], level[mine], count) for mine, count in zip(rows, labels.tolist(), strict=True)]
    return float(np.mean(scores)) if scores else 1.0
