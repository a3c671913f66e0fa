"""Sets each claim against the labelled drone that it is about."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from harness.data.claims import Claim, FrameClaims
from harness.data.drones import Drones
from harness.data.geometry import centres, spanning_pairs
from harness.data.payloads import KINDS, UNNAMED
from harness.data.records import Detections, Flags, Floats, Ints, Labels
from harness.scoring.captions import Caption, parse_caption
from harness.scoring.matching import UNMATCHED, Overlaps, flag_of_taken, match
from harness.scoring.protocols import Ranked

TRUTHS = (*KINDS, UNNAMED, "none", "no drone")
ANSWERS = (*KINDS, UNNAMED, "none", "no answer", "missed")
NONE, NO_DRONE = TRUTHS.index("none"), TRUTHS.index("no drone")
NO_ANSWER, MISSED = ANSWERS.index("no answer"), ANSWERS.index("missed")
LEAST_REACH_PX = 8


@dataclass(frozen=True)
class Cases:
    """A row for each labelled drone, and for each claim that is about none."""

    image: Ints
    truth: Ints
    """Positions in `TRUTHS`."""
    answer: Ints
    """Positions in `ANSWERS`."""
    pointed: Floats
    """The share of the claim's points that lie on the drone's payload."""
    drone: Ints
    """The row in `Drones`, or `UNMATCHED`."""
    claims: list[Claim | None]

    @classmethod
    def of(cls, drones: Drones, frames: FrameClaims) -> Self:
        claims = [claim for frame in frames for claim in frame]
        image = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
        taken, spoken_for = _drones_of_claims(drones, claims, image)
        strays = np.flatnonzero(taken == UNMATCHED)
        real = np.flatnonzero((taken != UNMATCHED) & ~flag_of_taken(drones.ignored, taken))
        claim_of = np.full(len(drones), UNMATCHED)
        claim_of[taken[real]] = real
        counted = np.flatnonzero(~drones.ignored & ~spoken_for)
        rows = np.concatenate([claim_of[counted], strays])
        answers = {text: _answer(parse_caption(text)) for text in {claim.caption for claim in claims}}
        own = [None if row == UNMATCHED else claims[row] for row in rows.tolist()]
        drone = np.concatenate([counted, np.full(len(strays), UNMATCHED)])
        return cls(
            np.concatenate([drones.image[counted], image[strays]]),
            np.concatenate([np.where(drones.loaded, drones.kind, NONE)[counted], np.full(len(strays), NO_DRONE)]),
            np.array([MISSED if claim is None else answers[claim.caption] for claim in own], np.int64),
            _pointed(drones, drone, own),
            drone,
            own,
        )

    def __len__(self) -> int:
        return len(self.image)

    @property
    def loaded(self) -> Flags:
        return self.truth < NONE

    @property
    def says_loaded(self) -> Flags:
        """No answer is wrong about any drone, so it counts as "loaded" on an unloaded one."""
        says: Flags = (self.answer < NONE) | ((self.answer == NO_ANSWER) & (self.truth == NONE))
        return says


def _answer(caption: Caption) -> int:
    if caption.present:
        return ANSWERS.index(caption.kind or UNNAMED)
    return NO_ANSWER if caption.present is None else NONE


def _drones_of_claims(drones: Drones, claims: list[Claim], image: Ints) -> tuple[Ints, Flags]:
    """The drone of each claim, and the drones that a caption of their whole frame leaves out of the count."""
    boxed = np.array([claim.box is not None for claim in claims], bool)
    boxes = np.array([claim.box for claim in claims if claim.box is not None], np.float64).reshape(-1, 4)
    scores = np.array([claim.score for claim in claims], np.float64)
    taken = np.full(len(claims), UNMATCHED)
    taken[boxed] = match_drones(drones, image[boxed], boxes, scores[boxed])

    # One caption makes one case: it is about the frame's largest loaded drone, or else its largest.
    order = np.lexsort((drones.boxes[:, 2:].prod(axis=1), drones.loaded, ~drones.ignored))
    foremost = np.full(1 + max(image.max(initial=0), drones.image.max(initial=0)), UNMATCHED)
    foremost[drones.image[order]] = order
    taken[~boxed] = foremost[image[~boxed]]
    return taken, np.isin(drones.image, image[~boxed]) & (foremost[drones.image] != np.arange(len(drones)))


def match_drones(drones: Drones, image: Ints, boxes: Floats, scores: Floats) -> Ints:
    """In score order, each box takes the nearest free drone whose centre is within half its diagonal, or 8 px."""
    reach = np.maximum(np.hypot(*drones.boxes[:, 2:].T) / 2, LEAST_REACH_PX)
    middle = centres(drones.boxes)
    squares = np.column_stack([middle - reach[:, None], 2 * reach, 2 * reach])
    pairs = [(np.empty(0, np.int64),) * 2, *spanning_pairs(squares, drones.image, boxes, image)]
    drone, box = (np.concatenate(column) for column in zip(*pairs, strict=True))
    nearness = 1 - np.hypot(*(centres(boxes[box]) - middle[drone]).T) / reach[drone]
    labels = Labels(drones.image, 0 * drones.image, drones.boxes, drones.ignored, reach)
    found = Detections(image, 0 * image, boxes, scores)
    level = np.unique(-scores, return_inverse=True)[1]
    return match(Ranked(labels, found, level, False, None, found.take(level < 0)), Overlaps(box, drone, nearness), 0)


def _pointed(drones: Drones, drone: Ints, claims: list[Claim | None]) -> Floats:
    payloads: dict[int, list[list[float]]] = {}
    for carrier, box in zip(drones.carrier.tolist(), drones.payload_boxes.tolist(), strict=True):
        payloads.setdefault(carrier, []).append(box)
    shares = np.zeros(len(claims))
    for row, (own, claim) in enumerate(zip(drone.tolist(), claims, strict=True)):
        if own in payloads and claim is not None and claim.points is not None and len(claim.points):
            boxes, points = np.array(payloads[own]), claim.points[:, None]
            inside = (points >= boxes[:, :2]) & (points <= boxes[:, :2] + boxes[:, 2:])
            shares[row] = inside.all(axis=2).any(axis=1).mean()
    return shares
