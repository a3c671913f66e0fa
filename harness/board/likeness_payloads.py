"""How answers about payloads give away that they were copied. The drones' boxes play no part, as they may be given."""

from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np

from harness.board.likeness import advantage, disagreement
from harness.data.geometry import centres
from harness.data.records import Flags, Floats, Ints
from harness.scoring.entry import Entry
from harness.scoring.matching import UNMATCHED
from harness.scoring.payload.cases import MISSED, NO_ANSWER, NONE
from harness.scoring.payload.scorer import Judged

_SIZE_EDGES = (16, 32, 64, 128)
_SAME_PX = 0.11
_LEAST_DRONES = 30
_EXACT_SHARE, _FLAWLESS, _SUPERB, _STRONG = 0.8, 0.995, 0.97, 0.9
_SHARED_ANSWERS = 0.1


@dataclass(frozen=True)
class Answered:
    """A row for each labelled drone."""

    answer: Ints
    truth: Ints
    size: Ints
    box_errors: Floats
    """Of the model's own boxes, from the drones that they found."""
    point_errors: Floats
    """From the middle of the payloads that it pointed at."""

    @classmethod
    def of(cls, entry: Entry) -> Self:
        judged = Judged.of(entry)
        drones, cases = judged.drones, judged.cases
        real = np.flatnonzero(cases.drone != UNMATCHED)
        answer, truth = np.full(len(drones), MISSED), np.where(drones.loaded, drones.kind, NONE)
        answer[cases.drone[real]] = cases.answer[real]
        payload_at = dict(zip(drones.carrier.tolist(), centres(drones.payload_boxes), strict=True))
        boxes, points = [], []
        for drone, claim in ((int(cases.drone[row]), cases.claims[row]) for row in real):
            if claim and claim.box and entry.track == "end-to-end":
                boxes.append(np.abs(drones.boxes[drone] - claim.box).max())
            if claim and claim.points is not None and len(claim.points) and drone in payload_at:
                points.append(np.abs(claim.points.mean(axis=0) - payload_at[drone]).max())
        size = np.searchsorted(_SIZE_EDGES, drones.boxes[:, 2], "right")
        counts = ~drones.ignored
        return cls(answer[counts], truth[counts], size[counts], np.array(boxes), np.array(points))

    @property
    def right(self) -> Flags:
        """About whether the drone is loaded."""
        return (self.answer < NO_ANSWER) & np.equal(self.answer < NONE, self.truth < NONE)

    @property
    def is_superb(self) -> bool:
        return bool(self.right.mean() >= _SUPERB)

    def like_labels(self, may_be_flawless: bool) -> str | None:
        for what, errors in (("drones' boxes", self.box_errors), ("points", self.point_errors)):
            if len(errors) >= _LEAST_DRONES and (exact := np.mean(errors <= _SAME_PX)) >= _EXACT_SHARE:
                return f"{exact:.0%} of its {what} are those of the labels to a tenth of a pixel"
        right = self.right
        if len(right) >= _LEAST_DRONES and right.mean() >= _FLAWLESS and not may_be_flawless:
            return "it tells loaded from unloaded with next to no mistake, even on the smallest drones"
        # Only where mistakes are many enough to show whether they follow difficulty.
        if right.mean() >= _STRONG and np.sum(~right) >= _LEAST_DRONES:
            lead = advantage(right.astype(np.float64), self.size == 0) or 1.0
            if lead - 0.5 < (1 - right.mean()) / 4:
                return "it is as often right about drones of a few pixels as about large ones"
        return None


class AnswerPrint(msgspec.Struct, frozen=True):
    answers: bytes
    strata: bytes
    """Each drone's payload and size. Honest models answer alike by these, but not drone by drone."""

    @classmethod
    def of(cls, answered: Answered) -> Self:
        strata = answered.truth * (len(_SIZE_EDGES) + 1) + answered.size
        return cls(answered.answer.astype(np.uint8).tobytes(), strata.astype(np.uint8).tobytes())

    def likeness(self, other: Self) -> str | None:
        ours, theirs, strata = (
            np.frombuffer(column, np.uint8).astype(np.int64) for column in (self.answers, other.answers, self.strata)
        )
        # Pipelines that share a detector miss the same drones.
        both = (ours != MISSED) & (theirs != MISSED)
        apart = disagreement(ours[both], theirs[both], strata[both])
        if apart is not None and apart <= _SHARED_ANSWERS:
            return f"{np.mean(ours[both] == theirs[both]):.0%} of the answers are the same, mistakes included"
        return None
