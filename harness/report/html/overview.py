"""The slices of either task as bars and as a map, and the limits on how many of them a page shows."""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode

import numpy as np
from markupsafe import Markup

from harness.data.records import Attribute, Flags
from harness.errors import counted
from harness.report.html.charts import Bar, Cell, Heading, Interval, Tone, bars, heat_map
from harness.report.html.page import Section, side_by_side
from harness.report.text import percent, span
from harness.scoring.verdicts import FLAG_MARGIN, LEAST_GROUPS, LEAST_LABELS, Verdict

MOST_ATTRIBUTES = 16
MOST_ROWS = 24
MOST_MAP_ROWS, MOST_MAP_COLUMNS = 40, 16
MOST_OPENED = 300
_LONGEST_LINK = 200
_LEAST_MAP_RANGE = 0.05
_ZOOMED_FROM = 0.8


@dataclass(frozen=True)
class View:
    """What the page needs of a slice, whatever its task."""

    where: dict[str, str]
    measure: str
    score: float | None
    interval: Interval | None
    overall: float | None
    size: int
    verdict: Verdict | None
    flagged: bool
    row: int
    """Its position in the result's slices."""

    @property
    def name(self) -> str:
        return ", ".join(f"{attribute} = {value}" for attribute, value in self.where.items())

    @property
    def link(self) -> str:
        readable = urlencode(self.where, quote_via=quote, errors="replace")
        is_short = len(readable) <= _LONGEST_LINK
        return f"#{readable}" if is_short else f"#slice={hashlib.sha256(readable.encode()).hexdigest()[:16]}"

    @property
    def gap(self) -> float:
        return 0.0 if self.score is None or self.overall is None else self.score - self.overall

    @property
    def standing(self) -> tuple[str, Tone]:
        if self.verdict == "weak":
            return "weak", "bad"
        if self.verdict == "too-few":
            return "too few", "faint"
        return ("flagged", "doubtful") if self.flagged else ("", "plain")

    def among(self, attributes: dict[str, Attribute]) -> Flags:
        """Which images, or labels, with these attributes are in the slice."""
        inside: Flags = np.logical_and.reduce(
            [attributes[name].codes == attributes[name].values.index(value) for name, value in self.where.items()]
        )
        return inside


class Overview:
    """Where there are more slices than the limits allow, the weakest stay."""

    def __init__(self, views: Sequence[View], size_noun: str) -> None:
        self.size_noun = size_noun
        every: dict[str, list[View]] = {}
        for view in views:
            if len(view.where) == 1:
                every.setdefault(next(iter(view.where)), []).append(view)
        worst = sorted(every, key=lambda name: min(map(_weakness, every[name])))[:MOST_ATTRIBUTES]
        self.values_of = {name: len(own) for name, own in every.items()}
        self.rows = {name: _in_order(own) for name, own in every.items() if name in worst}
        self.crossed = [view for view in views if len(view.where) > 1]
        self.row_names, self.column_names = _axes(self.crossed)
        self.cells = self._fitting_cells()
        singles = [view for own in self.rows.values() for view in own]
        self.shown = len(singles) + len(self.cells)
        self.opened = [*sorted(singles, key=_weakness), *sorted(self.cells.values(), key=_weakness)][:MOST_OPENED]
        self._links = {view.row: view.link for view in self.opened}

    def link(self, view: View) -> str | None:
        return self._links.get(view.row)

    def sections(self) -> list[Section]:
        intro = (
            "Choose a slice to see its worst mistakes. Each has its 95% interval, and the dashed line is the "
            "overall score. A slice more than a point below it is flagged, and weak if that is more than noise. "
            f"A verdict takes {LEAST_GROUPS} groups and {LEAST_LABELS} labels."
        )
        if left_out := len(self.values_of) - len(self.rows):
            intro += f" Left out: {counted(left_out, 'attribute')} with smaller gaps, all in --json."
        if self.shown > len(self.opened):
            intro += f" Only the weakest {len(self.opened)} slices open."
        return [
            Section("Slices", side_by_side(map(self._bars, self.rows), flowing=True), intro),
            Section("Map", self._map(), "Cells are small, so they get no verdict. Choose one to see its interval."),
        ]

    def _bars(self, attribute: str) -> Markup:
        views, values = self.rows[attribute], self.values_of[attribute]
        all_small = all(view.verdict == "too-few" for view in views)
        rows = []
        for view in views:
            word, tone = view.standing
            mark = "" if all_small else word
            rows.append(
                Bar(view.where[attribute], view.score, view.interval, f"{view.size:,}", mark, tone, self.link(view))
            )
        remarks = [f"The weakest {len(views)} of {values:,}. All are in --json."] * (values > len(views))
        remarks += ["Each is too small for a verdict."] * all_small
        return bars(
            rows,
            title=attribute,
            measure=views[0].measure,
            overall=views[0].overall,
            note_title=self.size_noun,
            start=self._start(views[0].measure),
            footnote=" ".join(remarks),
        )

    def _start(self, measure: str) -> float:
        """Scores that are all near the top get a closer scale, which all charts of the measure share."""
        views = [view for own in self.rows.values() for view in own if view.measure == measure]
        lowest = min((min(view.interval or [view.score]) for view in views if view.score is not None), default=0)
        return min(math.floor(10 * lowest) / 10, 0.9) if lowest >= _ZOOMED_FROM else 0.0

    def _fitting_cells(self) -> dict[tuple[Heading, Heading], View]:
        cells = {
            (tuple(view.where[name] for name in self.row_names), tuple(view.where[n] for n in self.column_names)): view
            for view in sorted(self.crossed, key=_weakness)
        }
        rows = list(dict.fromkeys(row for row, _ in cells))[:MOST_MAP_ROWS]
        columns = list(dict.fromkeys(column for _, column in cells))[:MOST_MAP_COLUMNS]
        kept = [(row, column) for row, column in cells if row in rows and column in columns]
        return {key: cells[key] for key in sorted(kept, key=lambda key: _naturally(key[0]))}

    def _map(self) -> Markup:
        if not self.cells:
            return Markup()
        views = list(self.cells.values())
        # One tiny cell that is far off must not wash out all the others.
        reach = max(_LEAST_MAP_RANGE, math.ceil(100 * np.quantile([abs(view.gap) for view in views], 0.95)) / 100)

        def cell(view: View) -> Cell:
            interval = f" ({span(view.interval)})" if view.interval else ""
            hint = f"{view.name}: {percent(view.score)}{interval}, {view.size:,} {self.size_noun}"
            return Cell(percent(view.score), view.gap / reach * (abs(view.gap) > FLAG_MARGIN), hint, self.link(view))

        footnote = f"Shades are points from the overall {percent(views[0].overall)}."
        if len(views) < len(self.crossed):
            footnote += f" These are the weakest rows and columns, with {len(views):,} of {len(self.crossed):,} cells."
        return heat_map(
            {key: cell(view) for key, view in self.cells.items()},
            title=f"{views[0].measure} by {' × '.join(self.row_names + self.column_names)}",
            columns=sorted({column for _, column in self.cells}, key=_naturally),
            key=[Cell(percent(heat * reach, signed=True), heat) for heat in (-1, -0.6, -0.2, 0, 0.2, 0.6, 1)],
            footnote=footnote,
        )


def _weakness(view: View) -> tuple[bool, bool, float]:
    return view.verdict != "weak", view.score is None, view.gap


def _naturally(words: Sequence[str]) -> list[tuple[float, str]]:
    """Puts 8-15 before 16-31."""
    return [(float(number[0]) if (number := re.match(r"-?\d+(\.\d+)?", word)) else math.inf, word) for word in words]


def _in_order(views: list[View]) -> list[View]:
    """Weakest first, unless the values are quantities."""
    kept = sorted(views, key=_weakness)[:MOST_ROWS]
    if sum(math.isinf(_naturally([*view.where.values()])[0][0]) for view in views) <= 1 < len(views) - 1:
        return sorted(kept, key=lambda view: _naturally([*view.where.values()]))
    return sorted(kept, key=lambda view: (view.score is None, view.gap))


def _axes(cells: list[View]) -> tuple[list[str], list[str]]:
    """The attribute with the most values goes down the side, and as many others as fit go across."""

    def combinations(names: list[str]) -> int:
        return len({tuple(view.where[name] for name in names) for view in cells})

    if not cells:
        return [], []
    longest = max(cells[0].where, key=lambda name: combinations([name]))
    names = [longest, *(name for name in cells[0].where if name != longest)]
    cut = next((cut for cut in range(1, len(names)) if combinations(names[cut:]) <= MOST_MAP_COLUMNS), len(names) - 1)
    return names[:cut], names[cut:]
