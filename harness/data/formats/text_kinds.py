"""Tells the formats that have a text file for each image apart, by their first rows."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness.data.formats.dota import HEADER, RESULT_FILE
from harness.data.formats.text_lines import files_in, rows_of
from harness.data.geometry import LARGEST_FRACTION
from harness.errors import InputError

_ROWS, _ROWS_A_FILE = 200, 20
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


def text_kind(source: Path, scored: bool, deep: bool = True) -> str | None:
    """yolo, dota, visdrone or text, by what most rows look like. Where every file is empty, it is yolo."""
    if source.is_dir():
        names = files_in(source, ".txt", deep)
        if (first := next(names, None)) is None:
            return None
        paths: Iterator[Path] = (source / name for name in itertools.chain([first], names))
    else:
        first, paths = source.name, iter([source])
    if scored and RESULT_FILE.fullmatch(Path(first).stem):
        return "dota"
    rows = list(itertools.islice(itertools.chain.from_iterable(map(_first_rows, paths)), _ROWS))
    kinds = Counter(kind for row in rows if (kind := _kind(row, scored)))
    return "yolo" if not rows else kinds.most_common(1)[0][0] if 2 * kinds.total() >= len(rows) else None


def _first_rows(path: Path) -> list[str]:
    try:
        return [row for row in rows_of(path) if row][:_ROWS_A_FILE]
    except InputError:  # the reader reports it, if this is a file of boxes at all
        return []


def _kind(row: str, scored: bool) -> str | None:
    cells = row.split()
    is_number = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
    if HEADER.match(row) or (len(cells) > 8 and all(is_number[:8]) and not is_number[8]):
        return "dota"
    if len(cells) < 5 or not all(is_number[-4:]):
        return None
    if not all(is_number):
        return "text"
    numbers = [float(cell) for cell in cells]
    if all(abs(number) <= LARGEST_FRACTION for number in numbers[1:]):
        return "yolo"
    if len(cells) == 8:
        return "visdrone"
    return "text" if len(cells) <= 6 else "dota" if len(cells) == 10 and not scored else "yolo"
