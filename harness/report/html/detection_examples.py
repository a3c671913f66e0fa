"""A detector's misses and false alarms at the result's threshold."""

import numpy as np

from harness.data.geometry import centres
from harness.data.records import Dataset, Floats
from harness.report.html.examples import Example, Gallery, Mark, square_around
from harness.report.html.pictures import MOST_MARKS
from harness.report.text import clipped
from harness.scoring.errors import CLASS, ERROR_TYPES, HIT, LOCATION, Errors
from harness.scoring.ordering import split_by

_VIEW_TIMES, _LEAST_VIEW = 2.5, 160
_ALARMS = {
    "class": "Wrong class",
    "location": "Badly placed",
    "both": "Wrong class and place",
    "duplicate": "Duplicate",
    "background": "On background",
}


class Mistakes:
    """Boxes are those that were matched, so under the centre protocol they are squares."""

    def __init__(self, data: Dataset, errors: Errors, threshold: float | None) -> None:
        self.data, self.errors = data, errors
        labels, detections = self.labels, self.detections = errors.ranked.labels, errors.ranked.detections
        counts = detections.scores >= (-np.inf if threshold is None else threshold)
        # Each label's hit, or else the best box that came near it.
        self.nearest = np.full(len(labels), -1)
        near, hits = np.flatnonzero(errors.repaired), np.flatnonzero(errors.kind == HIT)
        self.nearest[errors.label[near]], self.nearest[errors.label[hits]] = near, hits
        found_at = np.full(len(labels), -np.inf)
        found_at[errors.label[hits]] = detections.scores[hits]

        missed = ~labels.ignored
        missed[errors.label[hits[counts[hits]]]] = False
        rows = np.flatnonzero(missed)
        rows = rows[np.lexsort((-labels.area[rows], found_at[rows]))]
        self.misses = Gallery(
            "Misses", "those without a matching box first, then the lowest scored", rows, labels.image[rows], self._miss
        )
        rows = np.flatnonzero(counts & (errors.kind >= 0))
        self.alarms = Gallery("False alarms", "highest score first", rows, detections.image[rows], self._alarm)

        images, counted, real = np.arange(len(data.images)), np.flatnonzero(counts), np.flatnonzero(~labels.ignored)
        self._labels_in = split_by(real, labels.image[real], images)
        self._detections_in = split_by(counted, detections.image[counted], images)

    def why_missed(self, label: int) -> str:
        if (near := self.nearest[label]) < 0:
            return "Undetected"
        taken_for = f"Taken for {self._class(self.detections.category[near])}"
        return {HIT: "Scored too low", LOCATION: "Badly placed", CLASS: taken_for}[self.errors.kind[near]]

    def why_false(self, detection: int) -> str:
        return _ALARMS[ERROR_TYPES[self.errors.kind[detection]]]

    def _miss(self, row: int) -> Example:
        image, box, near = int(self.labels.image[row]), self.labels.boxes[row], self.nearest[row]
        marks, detail = [Mark("miss", box.tolist())], self._class(self.labels.category[row])
        if near >= 0:
            marks.append(Mark("prediction", self.detections.boxes[near].tolist()))
            detail += f", score {self.detections.scores[near]:.3g}"
        return self._example(image, box, marks, self.why_missed(row), detail)

    def _alarm(self, row: int) -> Example:
        found, title = self.detections, self.why_false(row)
        box, detail = found.boxes[row], f"{self._class(found.category[row])}, score {found.scores[row]:.3g}"
        return self._example(int(found.image[row]), box, [Mark("alarm", box.tolist())], title, detail)

    def _example(self, image: int, box: Floats, marks: list[Mark], title: str, detail: str) -> Example:
        view = square_around(box, _VIEW_TIMES, _LEAST_VIEW)
        others = [Mark("label", one) for one in _closest(self.labels.boxes[self._labels_in[image]], box)]
        others += [Mark("prediction", one) for one in _closest(self.detections.boxes[self._detections_in[image]], box)]
        drawn = [(mark.style in ("miss", "label"), mark.box) for mark in marks]
        others = [mark for mark in others if (mark.style == "label", mark.box) not in drawn]
        return Example(image, view, marks + others, title, detail)

    def _class(self, category: int) -> str:
        return clipped(self.data.classes[category], 40)


def _closest(boxes: Floats, box: Floats) -> list[list[float]]:
    order = np.argsort(np.abs(centres(boxes) - centres(box[None])).max(axis=1))
    closest: list[list[float]] = boxes[order[: MOST_MARKS // 2]].tolist()
    return closest
