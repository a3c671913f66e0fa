"""What a board's page shows. Its script only swaps in what is worked out here."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from harness.board.standings.boards import Board, Row, Table
from harness.board.standings.scores import OVERALL, Score
from harness.report.html.charts import Cell
from harness.report.text import percent, span
from harness.scoring.verdicts import FLAG_MARGIN

HEAT_REACH = 0.1
"""The gap from a model's overall score that gets the deepest shade. It is fixed, so that boards can be compared."""
_MANY_VALUES = 10
_PAYLOAD_COLUMNS = {
    "type_f1": "Type F1",
    "unseen_gun_f1": "Unseen-gun F1",
    "gun_tpr_minus_fpr": "Gun TPR−FPR",
    "pointing": "Pointing",
}


class Column(NamedTuple):
    key: str
    title: str
    value: Callable[[Row], float | None]
    text: Callable[[Any], str] = percent
    lower_is_better: bool = False


class Scale(NamedTuple):
    """In whole points. Marks are ticks and intervals, not bars from zero, so the axis need not start there."""

    low: int
    high: int

    @classmethod
    def of(cls, scores: Iterable[Score | None]) -> "Scale":
        ends = [100 * end for one in scores if one and one.value is not None for end in one.interval or [one.value]]
        step = 2 if ends and max(ends) - min(ends) < 6 else 10
        low = min(step * math.floor(min(ends, default=0) / step), 100 - step)
        return cls(low, max(low + step, min(100, step * math.ceil(max(ends, default=100) / step))))

    @property
    def ticks(self) -> list[str]:
        return [f"{tick:g}".replace("-", "−") for tick in (self.low, (self.low + self.high) / 2, self.high)]

    def place(self, value: float) -> str:
        return f"{100 * (100 * value - self.low) / (self.high - self.low):.1f}%"


class Shown(NamedTuple):
    """One score of one row."""

    value: float | None
    score: str
    interval: str
    rank: str
    rank_range: str
    marks: list[str]
    """The places of the score and of the interval's ends; empty without a score."""


@dataclass(frozen=True)
class BoardView:
    board: Board

    @property
    def metric(self) -> str:
        return self.board.scores[OVERALL].metric

    @property
    def columns(self) -> list[Column]:
        if self.board.benchmark.manifest.task == "payload":
            return [_score_column(key, title) for key, title in _PAYLOAD_COLUMNS.items()]
        return [
            Column("recall", "Recall", lambda row: row.scored.result.overall.recall),
            Column("alarms", "False alarms an image", _alarms_an_image, "{:.2f}".format, lower_is_better=True),
        ]

    @property
    def choices(self) -> dict[str, dict[str, Score]]:
        """Everything to rank by, under headings."""
        grouped: dict[str, dict[str, Score]] = {}
        for key, one in self.board.scores.items():
            by = "" if one.metric == self.metric else f", by {one.metric}"
            grouped.setdefault(f"{_words(one.attribute)}{by}" if one.attribute else "whole split", {})[key] = one
        return grouped

    @property
    def heat_columns(self) -> dict[str, dict[str, Score]]:
        """The slices that are scored by the ranking metric, and so can be set against the overall score."""
        long_ones_last = sorted(self.choices.items(), key=lambda pair: len(pair[1]) > _MANY_VALUES)
        return {
            heading: scores
            for heading, scores in long_ones_last
            if all(one.attribute and one.metric == self.metric for one in scores.values())
        }

    @property
    def heat_key(self) -> list[Cell]:
        return [Cell(percent(heat * HEAT_REACH, signed=True), heat) for heat in (-1, -0.6, -0.2, 0, 0.2, 0.6, 1)]

    def heat(self, row: Row, key: str) -> Cell:
        own, overall = row.scored.scores.get(key), row.scored.overall.value
        if own is None or own.value is None or overall is None:
            return Cell(percent(None))
        gap, hint = own.value - overall, f"{own.name}: {span(own.interval) or 'no interval'}"
        heat = gap / HEAT_REACH * (abs(gap) > FLAG_MARGIN)
        return Cell(percent(own.value), heat, hint + ", weak" * self.is_weak(row, key))

    def is_weak(self, row: Row, key: str) -> bool:
        return key in row.scored.scores and row.scored.scores[key].verdict == "weak"

    def shown(self, table: Table) -> dict[str, Any]:
        """The axis and the rows of a table, for each score that it can be ranked by. All tables share the axis."""
        by_key = {}
        for key in self.board.scores:
            scale = Scale.of(row.scored.scores.get(key) for row in self.board.rows)
            rows = {row.entrant.submission.slug: _shown(row, key, scale) for row in table.rows}
            by_key[key] = {"ticks": scale.ticks, "rows": rows}
        return by_key

    def heading(self, key: str) -> str:
        one = self.board.scores[key]
        metric = f"{one.metric[0].upper()}{one.metric[1:]}"
        return f"{metric}, {self.slice_name(one)}" if one.attribute else metric

    def choice(self, key: str) -> str:
        one = self.board.scores[key]
        return self.slice_name(one) if one.attribute else f"Overall {one.metric}"

    def slice_name(self, score: Score) -> str:
        return f"{_words(score.attribute or '')}: {score.name}"


def _words(attribute: str) -> str:
    return attribute.replace("_", " ")


def _shown(row: Row, key: str, scale: Scale) -> Shown:
    one, rank = row.scored.scores.get(key), row.ranks.get(key)
    if one is None or one.value is None:
        return Shown(None, percent(None), "", "–", "", [])
    marks = [scale.place(value) for value in (one.value, *(one.interval or (one.value, one.value)))]
    place, reach = (str(rank.place), rank.span) if rank else ("–", "")
    return Shown(round(one.value, 9), percent(one.value), span(one.interval), place, reach, marks)


def _score_column(key: str, title: str) -> Column:
    return Column(key, title, lambda row: row.scored.scores[key].value)


def _alarms_an_image(row: Row) -> float:
    overall = row.scored.result.overall
    return (overall.false_alarms or 0) / overall.images
