"""Charts as plain functions from plain rows to markup. Values are fractions, and are shown in points.

Marks are SVG placed in percentages and words are HTML, so a chart fits any width with text of one size, and reads
without JavaScript.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from harness.report.html.markup import macro

Interval = tuple[float, float]
Tone = Literal["plain", "bad", "doubtful", "faint"]
Heading = tuple[str, ...]

SERIES_STYLES = 6
"""Series differ in both colour and shape. Past this many, the styles repeat."""
_SHADES = 5


@dataclass(frozen=True)
class Bar:
    label: str
    value: float | None
    interval: Interval | None = None
    note: str = ""
    """The last column, such as a count."""
    mark: str = ""
    """A word beside the label, so that the tone is not told by colour alone."""
    tone: Tone = "plain"
    link: str | None = None
    reference: float | None = None
    """A tick of this row's own, such as a baseline."""


@dataclass(frozen=True)
class Delta:
    label: str
    value: float | None
    interval: Interval | None = None
    series: str = ""
    note: str = ""

    @property
    def is_clear(self) -> bool:
        return self.interval is not None and self.interval[0] * self.interval[1] > 0


@dataclass(frozen=True)
class Cell:
    text: str
    heat: float = 0.0
    """From −1, the deepest orange, which is bad, to 1, the deepest blue."""
    hint: str = ""
    link: str | None = None

    @property
    def shade(self) -> str:
        depth = min(_SHADES, math.ceil(abs(self.heat) * _SHADES))
        return f"{'cold' if self.heat > 0 else 'hot'}{depth}" if depth else "even"


@dataclass(frozen=True)
class Curve:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    is_backdrop: bool = False
    """Drawn in grey, for the others to be compared with."""
    dot: tuple[float, float] | None = None


def bars(
    rows: Sequence[Bar],
    *,
    title: str,
    measure: str,
    overall: float | None = None,
    note_title: str = "",
    start: float = 0.0,
    full: float = 1.0,
    footnote: str = "",
) -> Markup:
    """Bars from 0 to `full`, with their intervals and a line at `overall`.

    On a scale with a later `start`, a bar's length would mislead, so a point marks the value and a bar its interval.
    """
    return macro(
        "charts",
        "bars",
        rows=rows,
        title=title,
        measure=measure,
        overall=overall,
        note_title=note_title,
        footnote=footnote,
        at=lambda value: _place(value, start, full),
        ticks=[f"{100 * tick:.4g}" for tick in (start, (start + full) / 2, full)] if start else [],
    )


def deltas(rows: Sequence[Delta], *, title: str, measure: str, note_title: str = "", reach: float = 0.0) -> Markup:
    """Signed differences around zero. Rows with one label form a group, with a line for each `series`.

    A point is filled if its interval excludes zero. Charts that are given the same `reach` share their scale.
    """
    ends = [abs(end) for row in rows for end in (row.value or 0, *(row.interval or ()))]
    reach = _round_up(max([reach, 0.01, *ends]))
    groups: dict[str, list[Delta]] = {}
    for row in rows:
        groups.setdefault(row.label, []).append(row)
    names = dict.fromkeys(row.series for row in rows if row.series)
    return macro(
        "charts",
        "deltas",
        groups=groups,
        styles={name: number % SERIES_STYLES for number, name in enumerate(names)},
        title=title,
        measure=measure,
        note_title=note_title,
        ticks=[f"−{100 * reach:g}", "0", f"+{100 * reach:g}"],
        at=lambda value: _place(value, -reach, reach),
    )


def heat_map(
    cells: Mapping[tuple[Heading, Heading], Cell],
    *,
    title: str,
    corner: str = "",
    columns: Sequence[Heading] | None = None,
    links: Mapping[Heading, str | None] | None = None,
    key: Sequence[Cell] = (),
    footnote: str = "",
) -> Markup:
    """`cells` are keyed by row and column, which come in the order of their first cell.

    A heading has a word for each of its levels, as in ("winter", "snowy"). `key` is the legend of the shades.
    """
    columns = columns or list(dict.fromkeys(column for _, column in cells))
    levels: list[list[tuple[str, int]]] = [[] for _ in (columns[0] if columns else ())]
    for number, column in enumerate(columns):
        for depth, level in enumerate(levels, 1):
            repeats = number and columns[number - 1][:depth] == column[:depth]
            level.append((column[depth - 1], level.pop()[1] + 1 if repeats else 1))
    rows = {row: [cells.get((row, column)) for column in columns] for row in dict.fromkeys(row for row, _ in cells)}
    return macro(
        "charts",
        "heat_map",
        rows=rows,
        levels=levels,
        title=title,
        corner=corner,
        links=links or {},
        key=key,
        footnote=footnote,
    )


def curves(lines: Sequence[Curve], *, title: str, x_title: str, y_title: str, footnote: str = "") -> Markup:
    """Lines in the unit square."""
    colours = iter(range(len(lines)))
    drawn = [
        (line, "backdrop" if line.is_backdrop else f"series{next(colours) % SERIES_STYLES}", _points(line))
        for line in lines
    ]
    return macro(
        "charts",
        "curves",
        lines=drawn,
        title=title,
        x_title=x_title,
        y_title=y_title,
        footnote=footnote,
        at=lambda value: _place(value, 0, 1),
    )


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], *, title: str, footnote: str = "") -> Markup:
    """The first column names each row, and the others are set as numbers."""
    return macro("charts", "table", headings=headings, rows=rows, title=title, footnote=footnote)


def _place(value: float, low: float, high: float) -> str:
    return f"{100 * min(max((value - low) / (high - low), 0), 1):.4g}%"


def _round_up(value: float) -> float:
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if step * unit >= value * (1 - 1e-9))


def _points(line: Curve) -> str:
    """In thousandths from the top left, without the inner points of level stretches."""
    points = [(round(1000 * x), round(1000 * (1 - y))) for x, y in zip(line.x, line.y, strict=True)]
    return " ".join(
        f"{x},{y}"
        for at, (x, y) in enumerate(points)
        if not (0 < at < len(points) - 1 and points[at - 1][1] == y == points[at + 1][1])
    )
