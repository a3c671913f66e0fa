"""A payload model's mistakes and heatmaps, zoomed on the drone."""

from functools import partial

import numpy as np

from harness.data.geometry import to_xyxy
from harness.data.payloads import KINDS
from harness.data.records import Flags, Floats
from harness.report.html.examples import Example, Gallery, Mark, Style, square_around
from harness.report.html.pictures import MOST_MARKS
from harness.report.text import clipped
from harness.scoring.entry import Entry
from harness.scoring.matching import UNMATCHED
from harness.scoring.payload.cases import ANSWERS, NO_DRONE, NONE, TRUTHS
from harness.scoring.payload.scorer import Judged

_VIEW_TIMES, _LEAST_VIEW = 1.7, 48
_MOST_CAPTION_CHARACTERS = 160
_ANY_FRAME = np.array([0.0, 0.0, 1024.0, 1024.0])


class PayloadExamples:
    def __init__(self, entry: Entry, judged: Judged) -> None:
        self.data, self.drones, self.cases = entry.data, judged.drones, judged.cases
        self.has_captions, self.has_scores = entry.claims is not None, judged.threshold is not None
        cases = self.cases
        self.size = np.append(self.drones.boxes[:, 2:].max(axis=1), 0)[cases.drone]
        self.score = np.array([claim.score if claim else 0.0 for claim in cases.claims])

    def mistakes(self) -> list[Gallery]:
        cases = self.cases
        misnamed = (cases.truth < len(KINDS)) & (cases.answer < NONE) & (cases.answer != cases.truth)
        return [
            self._gallery("Missed payloads", cases.loaded & ~cases.says_loaded, "miss"),
            self._gallery("False alarms", ~cases.loaded & cases.says_loaded, "alarm"),
            self._gallery("Wrong or unnamed kind", misnamed, "miss"),
        ]

    def heatmaps(self) -> list[Gallery]:
        cases = self.cases
        heated = cases.loaded & np.array([bool(claim and claim.heat) for claim in cases.claims], bool)
        if not heated.any():
            return []
        return [
            self._gallery("Heatmaps that peak off the payload", heated & (cases.pointed < 1), "label", True),
            self._gallery("Heatmaps that peak on the payload", heated & (cases.pointed == 1), "label", True),
        ]

    def _gallery(self, title: str, chosen: Flags, style: Style, with_heat: bool = False) -> Gallery:
        rows = np.flatnonzero(chosen)
        by_score = style == "alarm" and self.has_scores
        rows = rows[np.lexsort((-self.size[rows], -self.score[rows] * by_score))]
        order = "highest score first" if by_score else "largest drone first"
        return Gallery(title, order, rows, self.cases.image[rows], partial(self._example, style, with_heat))

    def _example(self, style: Style, with_heat: bool, row: int) -> Example:
        image, drone, claim = int(self.cases.image[row]), self.cases.drone[row], self.cases.claims[row]
        payloads = self.drones.payload_boxes[self.drones.carrier == drone].tolist()
        marks = [Mark("label" if style == "alarm" else style, box) for box in payloads]
        own = claim.box if claim and self.has_scores else None
        if own:
            marks.append(Mark("alarm" if style == "alarm" else "prediction", own))
        if drone != UNMATCHED:
            marks.append(Mark("alarm" if style == "alarm" and not own else "label", self.drones.boxes[drone].tolist()))
        view = self._view(image, marks)
        if claim and claim.points is not None and not with_heat:  # an overlay rings its own peaks
            marks += [Mark("point", (x, y, 0, 0)) for x, y in claim.points[:MOST_MARKS].tolist()]
        return Example(image, view, marks, self._title(row), self._detail(row), claim if with_heat else None)

    def _view(self, image: int, marks: list[Mark]) -> Floats:
        if not marks:
            size = self.data.images.sizes[image]
            return np.array([0.0, 0.0, *size]) if size.all() else _ANY_FRAME
        corners = to_xyxy(np.array([mark.box for mark in marks]))
        low, high = corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)
        view = square_around(np.array([*low, *(high - low)]), _VIEW_TIMES, _LEAST_VIEW)
        view[1] += view[3] / 10  # what a drone carries, or seems to, hangs below it
        return view

    def _title(self, row: int) -> str:
        truth, answer = self.cases.truth[row], self.cases.answer[row]
        subject = {NONE: "Unloaded", NO_DRONE: "No drone"}.get(truth, TRUTHS[truth].capitalize())
        said = {"none": "said unloaded", "no answer": "no answer", "missed": "drone not found"}
        return f"{subject}: {said.get(ANSWERS[answer], f'said {ANSWERS[answer]}')}"

    def _detail(self, row: int) -> str:
        if (claim := self.cases.claims[row]) is None:
            return ""
        caption = [f"“{clipped(claim.caption, _MOST_CAPTION_CHARACTERS)}”"] * self.has_captions
        return ", ".join(caption + [f"drone score {claim.score:.3g}"] * (self.has_scores and claim.box is not None))
