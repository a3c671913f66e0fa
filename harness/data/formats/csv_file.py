"""CSV files whose rows each name an image, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from harness.data.attributes import column_name
from harness.data.files import read_text
from harness.errors import InputError

NAME_HEADERS = ("filename", "imagefilename", "file", "imagename", "image", "imagepath", "filepath", "path", "name")
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 50

Row = tuple[int, list[str]]


def read_table(path: Path, example: str, key_headers: Sequence[str] = NAME_HEADERS) -> tuple[list[str], int, list[Row]]:
    """The header, the position of its file-name column, and the rows below it that are not empty."""
    text = read_text(path)
    # The separator is the one under which some early row has a file-name heading among the most cells.
    candidates = [
        (len(cells), -line, separator, key)
        for separator in _SEPARATORS
        for line, cells in _rows(path, "\n".join(text.split("\n", _MOST_TITLE_ROWS)[:_MOST_TITLE_ROWS]), separator)
        if (key := _key_column(cells, key_headers)) is not None
    ]
    if not candidates:
        raise InputError(f"{path}: no header row has a file_name column. Start with a row like: {example}")
    _, before, separator, key = max(candidates)
    (line, cells), *rows = (row for row in _rows(path, text, separator, strict=True) if row[0] >= -before)
    header = [column_name(cell) for cell in cells]
    if repeated := sorted({name for name in header if name and header.count(name) > 1}):
        raise InputError(f"{path}, line {line}: has the column {repeated[0]!r} twice. Rename or remove one.")
    for line, row in rows:
        if any(row[len(header) :]):
            raise InputError(
                f"{path}, line {line}: has more cells than the header. Put quotes around values that hold a separator."
            )
    return header, key, [(line, row + [""] * (len(header) - len(row))) for line, row in rows if row != cells]


def _rows(path: Path, text: str, separator: str, strict: bool = False) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Check its quotes, or save it again.") from error
    return [row for row in rows if any(row[1])]


def _key_column(cells: list[str], key_headers: Sequence[str]) -> int | None:
    headings = [re.sub(r"[\W_]+", "", cell.casefold()) for cell in cells]
    return next((headings.index(heading) for heading in key_headers if heading in headings), None)
