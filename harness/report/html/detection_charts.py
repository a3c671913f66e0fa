"""Precision against recall, and what each type of error costs, on any set of images."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from markupsafe import Markup

from harness.data.records import Flags, Floats
from harness.report.html.charts import Bar, Cell, Curve, Heading, bars, curves, heat_map
from harness.report.text import percent
from harness.scoring.errors import HIT, IGNORED, Cost, Errors, ErrorType
from harness.scoring.ordering import split_by
from harness.scoring.precision import GRID_POINTS, curve_points

RECALLS = np.linspace(0, 1, GRID_POINTS)
_LEAST_SCALE = 0.02
_MEANINGS: dict[ErrorType, str] = {
    "class": "right place, wrong class",
    "location": "right class, badly placed",
    "both": "wrong class, badly placed",
    "duplicate": "a second box on a found label",
    "background": "a box on nothing",
    "missed": "a label that no box came near",
}


@dataclass(frozen=True)
class Diagnosis:
    precision: Floats
    """At each of `RECALLS`, averaged over the classes with labels. Its mean is AP50."""
    at_threshold: tuple[float, float] | None
    """Recall and precision. With several classes there is no one such point on the curve."""
    costs: dict[ErrorType, Cost]

    @classmethod
    def of(cls, errors: Errors, images: Flags, threshold: float | None) -> Self | None:
        """None without labels."""
        ranked = errors.ranked
        wanted = ranked.labels.category[images[ranked.labels.image] & ~ranked.labels.ignored]
        if not len(wanted):
            return None
        classes, labels = np.unique(wanted, return_counts=True)
        rows = np.flatnonzero(images[ranked.detections.image] & (errors.kind != IGNORED))
        precision, dot = np.zeros(GRID_POINTS), None
        for own, count in zip(split_by(rows, ranked.detections.category[rows], classes), labels, strict=True):
            hit = errors.kind[own] == HIT
            ends = curve_points(hit, ranked.level[own])
            hits = np.searchsorted(np.flatnonzero(hit), ends)
            envelope = np.append(np.maximum.accumulate((hits / ends)[::-1])[::-1], 0)
            precision += envelope[np.searchsorted(hits / count, RECALLS)] / len(classes)
            if len(classes) == 1 and threshold is not None:
                kept = hit[ranked.detections.scores[own] >= threshold]
                dot = (kept.sum() / count, kept.mean()) if len(kept) else None
        return cls(precision, dot, errors.costs(images))

    def charts(self, name: str, types: list[ErrorType], overall: Self | None = None) -> list[Markup]:
        lines = [*([overall._curve("overall", True)] if overall else []), self._curve(name, False)]
        remark = "The dot is the threshold." if self.at_threshold else ""
        rows = [Bar(kind, self.costs[kind].gain, note=f"{self.costs[kind].errors:,}", tone="bad") for kind in types]
        meanings = " ".join(f"{kind.capitalize()}: {_MEANINGS[kind]}." for kind in types)
        return [
            curves(lines, title="Precision and recall", x_title="recall", y_title="precision", footnote=remark),
            bars(
                rows,
                title="What each type of error costs",
                measure="AP50",
                note_title="errors",
                full=max(_LEAST_SCALE, *(row.value or 0 for row in rows)),
                footnote="" if overall else meanings,
            ),
        ]

    def _curve(self, name: str, is_backdrop: bool) -> Curve:
        reached = int(np.count_nonzero(self.precision))
        x, y = RECALLS[:reached].tolist(), self.precision[:reached].tolist()
        if reached < GRID_POINTS:  # the curve falls where recall ends
            x, y = ([*x, x[-1]], [*y, 0]) if reached else ([0, 1], [0, 0])
        return Curve(name, x, y, is_backdrop, self.at_threshold)


def cost_map(rows: dict[Heading, Diagnosis], types: list[ErrorType], links: dict[Heading, str | None]) -> Markup:
    most = max([_LEAST_SCALE, *(one.costs[kind].gain or 0 for one in rows.values() for kind in types)])

    def cell(cost: Cost) -> Cell:
        gain = round(cost.gain or 0, 3)
        return Cell(percent(gain), -gain / most * (gain >= most / 20), f"errors: {cost.errors:,}")

    cells: dict[tuple[Heading, Heading], Cell] = {
        (row, (kind,)): cell(one.costs[kind]) for row, one in rows.items() for kind in types
    }
    return heat_map(cells, title="AP50 that each type of error costs, by slice", links=links)
