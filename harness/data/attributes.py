"""From columns as people type them to attributes that can be sliced."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from harness.data.records import UNKNOWN, Attribute, Dataset
from harness.errors import counted

GROUP = "group"
MOST_VALUES = 1000
MOST_NUMBERS_UNBINNED = 12
_ID_HEADER = re.compile(r"(^|[ _-])(id|index)$")
_THOUSANDS = {
    mark: re.compile(rf"[-+]?(0|[1-9]\d{{0,2}}({re.escape(mark)}\d{{3}})*)({decimal}\d+)?")
    for mark, decimal in ((",", r"\."), (".", ","), (" ", "[.,]"))
}
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


def column_name(header: str) -> str:
    return _tidy(header).casefold()


def with_columns(data: Dataset, columns: Mapping[str, Sequence[str]]) -> Dataset:
    """Add columns that have one cell for each image; an empty cell means unknown. They replace their namesakes."""
    images, notes = data.images, list(data.notes)
    groups, attributes = images.groups, dict(images.attributes)
    for name, column in columns.items():
        cells = _one_spelling(column)
        distinct = set(cells) - {""}
        if not distinct:
            continue
        if name == GROUP:
            groups = Attribute.of([cell or f"image {file}" for cell, file in zip(cells, images.files, strict=True)])
            if missing := cells.count(""):
                notes.append(f"No group is given for {counted(missing, 'image')}; each is resampled alone.")
        elif len(numbers := _numbers(distinct)) > MOST_NUMBERS_UNBINNED and not _ID_HEADER.search(name):
            attributes[name] = _quartiles([numbers.get(cell, math.nan) for cell in cells])
        elif len(distinct) > MOST_VALUES or len(distinct) == len(cells) > 20:
            notes.append(f"{name!r} is not sliced: with {len(distinct):,} different values it looks like an id.")
        else:
            attributes[name] = Attribute.of([cell or UNKNOWN for cell in cells])
    return replace(data, images=replace(images, groups=groups, attributes=attributes), notes=tuple(notes))


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _one_spelling(column: Sequence[str]) -> list[str]:
    """Cells that differ only in spaces, letter case or a full stop take their commonest spelling."""
    tidy = {cell: _tidy(cell) for cell in set(column)}
    uses = Counter(tidy[cell] for cell in column)
    spelling = {
        text.casefold().rstrip("."): text for text in sorted(uses, key=lambda text: (uses[text], -len(text), text))
    }
    final = {cell: spelling[text.casefold().rstrip(".")] for cell, text in tidy.items()}
    return [final[cell] for cell in column]


def _numbers(cells: set[str]) -> dict[str, float]:
    """The cells' values, if all that are given are numbers."""
    given = {cell for cell in cells if cell.casefold() not in (UNKNOWN, "na", "n/a", "#n/a", "nan", "null", "-")}
    # Beside 60 and 950, 1,020 is a thousand and twenty. Where every cell has the mark, 1.020 sorts the same either way.
    for mark, pattern in _THOUSANDS.items():
        if 0 < sum(mark in cell for cell in given) < len(given) and all(pattern.fullmatch(cell) for cell in given):
            return {cell: float(cell.replace(mark, "").replace(",", ".")) for cell in given}
    if not all(_NUMBER.fullmatch(cell) for cell in given):
        return {}
    return {cell: float(cell.replace(",", ".")) for cell in given}


def _quartiles(column: list[float]) -> Attribute:
    """Up to four bins of about equal size, each named by the lowest and highest number in it."""
    numbers = np.array(column)
    known = np.isfinite(numbers)
    bins = np.searchsorted(np.quantile(numbers[known], [0.25, 0.5, 0.75], method="lower"), numbers)
    names = np.full(len(numbers), UNKNOWN, object)
    for inside in (known & (bins == index) for index in np.unique(bins[known])):
        low, high = numbers[inside].min(), numbers[inside].max()
        names[inside] = f"{low:.10g}" if low == high else f"{low:.10g} to {high:.10g}"
    return Attribute.of(names.tolist())
