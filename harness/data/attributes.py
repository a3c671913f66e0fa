"""From columns as people type them to attributes that can be sliced."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from harness.data.records import UNKNOWN, Attribute, Dataset
from harness.errors import counted, listing

GROUP = "group"
TAG_SOURCE, TAG_REVIEW = "tag_source", "tag_review"
"""Columns of `harness data tag`, which say where a row came from and what to check in it."""
MOST_VALUES = 1000
MOST_NUMBERS_UNBINNED = 12
_ID_HEADER = re.compile(r"(^|[ _-])(id|index)$")
_THOUSANDS = {
    mark: re.compile(rf"[-+]?(0|[1-9]\d{{0,2}}({re.escape(mark)}\d{{3}})*)({decimal}\d+)?")
    for mark, decimal in ((",", r"\."), (".", ","), (" ", "[.,]"), ("'", "[.,]"))
}
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_MEASURE = re.compile(r"(?P<number>[-+]?[.,]?\d([\d.,' ]*\d)?\.?([eE][-+]?\d+)?) ?(?P<unit>[°%]|°?[^\W\d_]+(/\w+)?)?")
_NEGATIVE = re.compile(r"^(?:[−–](.+)|\((.+)\)|(.+)-)$")
_NOT_GIVEN = re.compile(rf"{UNKNOWN}|#?n/a|#(div/0|value|ref|num|null)!|#name\?", re.IGNORECASE)
_NO_NUMBER = re.compile(r"|na|nan|null|none|[-–—?]|[-+]?inf(inity)?", re.IGNORECASE)
_FORMULA_GUARD = re.compile(r"^'(?=[-+=@])")
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
_MOST_STRAY_SHARE = 0.1
"""Of the different cells in a column of measurements, so many may be words."""


def column_name(header: str) -> str:
    return tidy(header).casefold()


def with_columns(data: Dataset, columns: Mapping[str, Sequence[str]]) -> Dataset:
    """Add columns that have one cell for each image; an empty cell means unknown. They replace their namesakes."""
    images, notes = data.images, list(data.notes)
    groups, attributes = images.groups, dict(images.attributes)
    for name, column in columns.items():
        cells = _cleaned(column)
        distinct = set(cells) - {""}
        if not distinct:
            continue
        if name in (TAG_SOURCE, TAG_REVIEW):
            what = "are model-labelled" if name == TAG_SOURCE else f"are marked for review in {TAG_REVIEW!r}"
            notes.append(f"The attributes of {counted(len(cells) - cells.count(''), 'image')} {what}.")
            continue
        if name == GROUP:
            groups = Attribute.of([cell or f"image {file}" for cell, file in zip(cells, images.files, strict=True)])
            if missing := cells.count(""):
                notes.append(f"No group is given for {counted(missing, 'image')}; each is resampled alone.")
            continue
        numbers, words = _numbers(distinct)
        is_measured = len(numbers) > MOST_NUMBERS_UNBINNED and len(words) <= _MOST_STRAY_SHARE * len(distinct)
        if is_measured and not _ID_HEADER.search(name):
            attributes[name] = _quartiles([numbers.get(cell, math.nan) for cell in cells])
            notes.extend(_doubts(name, numbers, words))
        elif len(distinct) > MOST_VALUES or len(distinct) == len(cells) > 20:
            notes.append(f"{name!r} is not sliced: with {len(distinct):,} different values it looks like an id.")
        else:
            spelling = _number_spellings(numbers) if numbers and not words else {cell: cell for cell in distinct}
            attributes[name] = Attribute.of([spelling.get(cell, UNKNOWN) for cell in cells])
    return replace(data, images=replace(images, groups=groups, attributes=attributes), notes=tuple(notes))


def usual_spellings(uses: Mapping[str, int]) -> dict[str, str]:
    """Texts that differ only in letter case or a full stop take their commonest spelling."""
    usual = {
        text.casefold().rstrip("."): text for text in sorted(uses, key=lambda text: (uses[text], -len(text), text))
    }
    return {text: usual[text.casefold().rstrip(".")] for text in uses}


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_INVISIBLE).split())


def _cleaned(column: Sequence[str]) -> list[str]:
    texts = {cell: "" if _NOT_GIVEN.fullmatch(text := tidy(cell)) else text for cell in set(column)}
    texts = {cell: _FORMULA_GUARD.sub("", text) for cell, text in texts.items()}
    spelling = usual_spellings(Counter(texts[cell] for cell in column))
    truths = {text: usual.lower() for text, usual in spelling.items() if usual.lower() in ("true", "false")}
    return [truths.get(texts[cell]) or spelling[texts[cell]] for cell in column]


def _numbers(cells: set[str]) -> tuple[dict[str, float], set[str]]:
    """The values of the cells that are numbers in the column's usual unit, and the cells that say something else."""
    given = {cell for cell in cells if not _NO_NUMBER.fullmatch(cell)}
    measures = {cell: found for cell in given if (found := _MEASURE.fullmatch(_NEGATIVE.sub(r"-\1\2\3", cell)))}
    units = Counter(found["unit"] for found in measures.values() if found["unit"])
    unit = max(sorted(units), key=units.__getitem__, default=None)
    texts = {cell: found["number"] for cell, found in measures.items() if found["unit"] in (None, unit)}
    mark = _thousands_mark(set(texts.values()))
    texts = {cell: text.replace(mark, "") for cell, text in texts.items()}
    numbers = {cell: float(text.replace(",", ".")) for cell, text in texts.items() if _NUMBER.fullmatch(text)}
    numbers = {cell: number for cell, number in numbers.items() if math.isfinite(number)}
    return numbers, given - set(numbers)


def _thousands_mark(texts: set[str]) -> str:
    """Beside 60 and 950, 1,020 is a thousand and twenty. Where all have the mark, 1.020 sorts the same either way."""
    for mark, pattern in _THOUSANDS.items():
        marked = [text for text in texts if mark in text]
        is_needed = len(marked) < len(texts) or not all(map(_NUMBER.fullmatch, marked))
        if marked and is_needed and all(map(pattern.fullmatch, texts)):
            return mark
    return ""


def _doubts(name: str, numbers: dict[str, float], words: set[str]) -> Iterator[str]:
    if words:
        yield f"{name!r} is a column of numbers, so {listing(map(repr, sorted(words)), 3)} counts as 'unknown'."
    pointed = [cell for cell in numbers if re.fullmatch(r"\d{1,3}\.\d{3}", cell) and numbers[cell] >= 1000]
    if pointed and not any("," in cell for cell in numbers):
        yield f"In {name!r}, {min(pointed)} is read as {numbers[min(pointed)]:.0f}. If it is not, add a decimal 0."


def _number_spellings(numbers: dict[str, float]) -> dict[str, str]:
    """Each as it was typed, but with a decimal point, and 12.0 beside 12 as 12."""
    is_decimal = not all(_THOUSANDS[","].fullmatch(cell) for cell in numbers if "," in cell)
    texts = {cell: cell.replace(",", ".") if is_decimal and _NUMBER.fullmatch(cell) else cell for cell in numbers}
    whole = {cell: re.sub(r"\.0$", "", text) for cell, text in texts.items()}
    return {cell: whole[cell] if whole[cell] in numbers else text for cell, text in texts.items()}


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
