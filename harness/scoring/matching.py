"""The one matcher: in score order, each detection takes the free label that it overlaps most."""

from dataclasses import dataclass

import numpy as np

from harness.data.geometry import areas, intersections, iou, share, spanning_pairs
from harness.data.records import Detections, Flags, Floats, Ints, Labels
from harness.scoring.ordering import lexsort
from harness.scoring.protocols import Ranked, coordinate_keys

LEAST_OVERLAP = 0.5
UNMATCHED = -1


@dataclass(frozen=True)
class Overlaps:
    """Every pair of a detection and a label, of one image and class, that overlap by `LEAST_OVERLAP` or more."""

    detection: Ints
    label: Ints
    overlap: Floats


def find_overlaps(labels: Labels, detections: Detections) -> Overlaps:
    """Overlap is IoU, but for an ignored label, where it is the share of the detection that the label covers."""
    classes = 1 + max(labels.category.max(initial=0), detections.category.max(initial=0))
    label_key = labels.image * classes + labels.category
    key = detections.image * classes + detections.category
    boxes = detections.boxes
    found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]

    def keep(detection: Ints, label: Ints, overlap: Floats) -> None:
        close = overlap >= LEAST_OVERLAP
        found.append((detection[close], label[close], overlap[close]))

    # Either box of a pair with IoU 0.5 is half covered, so the labels, which are fewer, can do the searching.
    for ignored in (False, True):
        rows = np.flatnonzero(labels.ignored == ignored)
        for outer, detection in spanning_pairs(labels.boxes[rows], label_key[rows], boxes, key):
            label = rows[outer]
            mine, theirs = boxes.take(detection, axis=0), labels.boxes.take(label, axis=0)
            keep(detection, label, share(intersections(mine, theirs), areas(mine)) if ignored else iou(mine, theirs))
    return Overlaps(*(np.concatenate(column) for column in zip(*found, strict=True)))


def match(ranked: Ranked, overlaps: Overlaps, least: float = LEAST_OVERLAP, last_resort: Flags | None = None) -> Ints:
    """The row of the label that each detection takes, or `UNMATCHED`.

    Labels in `last_resort` (by default the ignored ones) are taken only when no other is free. An ignored label
    can be taken any number of times.
    """
    labels, detections = ranked.labels, ranked.detections
    last_resort = labels.ignored if last_resort is None else last_resort
    close = overlaps.overlap >= least
    detection, label, overlap = overlaps.detection[close], overlaps.label[close], overlaps.overlap[close]

    rows, turn = np.unique(detection, return_inverse=True)
    if not ranked.ordered_ties:
        # Only those in one image compete, so only their ties need breaking.
        level_and_image = ranked.level[rows] * (1 + detections.image.max(initial=0)) + detections.image[rows]
        order = lexsort(*coordinate_keys(detections.boxes.take(rows, axis=0)), level_and_image)
        rows, turn = rows[order], np.argsort(order)[turn]
    # Among equal overlaps the later label wins, as in pycocotools.
    preference = lexsort(-label, -overlap, last_resort[label], turn)
    turn, label = turn[preference], label[preference]
    seat = np.where(labels.ignored[label], len(labels) + np.arange(len(label)), label)

    choice = _first_free_choice(np.searchsorted(turn, np.arange(len(rows) + 1)), seat)
    taken = np.full(len(detections), UNMATCHED)
    taken[rows[choice >= 0]] = label[choice[choice >= 0]]
    return taken


def _first_free_choice(bounds: Ints, seat: Ints) -> Ints:
    """Let choosers 0, 1, 2… in turn take the first free seat of their list `seat[bounds[i]:bounds[i + 1]]`.

    All choose at once, and whoever loses a seat to an earlier chooser moves down its list. That ends in the same
    seating as going one by one, after a few array operations. Returns positions in `seat`, or -1.
    """
    choice, end = bounds[:-1].copy(), bounds[1:]
    nobody = len(choice)
    holder = np.full(seat.max(initial=0) + 1, nobody)
    choosing = np.arange(nobody)
    while len(choosing):
        wanted = seat[choice[choosing]]
        before = holder[wanted]
        np.minimum.at(holder, wanted, choosing)
        won = holder[wanted] == choosing
        losers = np.concatenate([choosing[~won], before[won & (before != nobody)]])
        choice[losers] += 1
        choosing = losers[choice[losers] < end[losers]]
    return np.where(choice < end, choice, -1)


def flag_of_taken(flags: Flags, taken: Ints) -> Flags:
    """For each detection, the flag of the label that it took; False where it took none."""
    return np.append(flags, False)[taken]
