"""CSV files whose rows each name an image, as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from harness.data.attributes import column_name
from harness.data.files import read_text
from harness.data.names import IMAGE_SUFFIXES
from harness.errors import InputError

NAME_HEADERS = ("filename", "imagefilename", "file", "imagename", "image", "imagepath", "filepath", "path", "name")
MOST_TITLE_ROWS = 49
_SEPARATORS = ",;\t|"
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_IMAGE_FILE = re.compile(rf"\.({'|'.join(IMAGE_SUFFIXES)})$", re.IGNORECASE)

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Header:
    separator: str
    line: int
    cells: list[str]
    below: list[str]
    """The cells of the next row."""


def read_table(path: Path, example: str, key_headers: Sequence[str] = NAME_HEADERS) -> tuple[list[str], int, list[Row]]:
    """The header, the position of its file-name column, and the rows below it that are not empty."""
    text = table_text(path)

    def merit(header: Header) -> int:
        key = _key_column(header, key_headers)
        if key is None:
            return 0
        # A title such as "Name,Survey" has a heading but no files below. A row of units has files below but no heading.
        is_named = heading(header.cells[key]) in key_headers
        return 1 + is_named + (is_named and key == _file_column(header))

    found = find_header(text, merit)
    if found is None or (key := _key_column(found, key_headers)) is None:
        raise InputError(f"{path}: no header row has a file_name column. Start with a row like: {example}")
    return column_names(path, found), key, rows_below(path, text, found)


def table_text(path: Path) -> str:
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f'{path}: is a workbook. Save its sheet as "CSV UTF-8", and pass that.')
    if not (text := read_text(path)) or text.isspace():
        raise InputError(f"{path}: is empty. Export it again.")
    return text


def heading(cell: str) -> str:
    """What the spellings of one heading share."""
    return re.sub(r"[\W_]+", "", column_name(cell))


def names_an_image(cell: str) -> bool:
    return bool(_IMAGE_FILE.search(cell))


def find_header(text: str, merit: Callable[[Header], int], widest: bool = True) -> Header | None:
    """Of the first rows under each separator, the one of most merit, then of most cells. No merit is no header."""
    top = "\n".join(text[: 1 << 20].split("\n")[: MOST_TITLE_ROWS + 9])
    headers = []
    for separator in _SEPARATORS:
        rows = list(_lenient_rows(top, separator))
        headers += [
            Header(separator, line, cells, below)
            for (line, cells), (_, below) in zip(rows, [*rows[1:], (0, [])], strict=False)
            if line <= MOST_TITLE_ROWS + 1
        ]
    return max(filter(merit, headers), key=lambda one: (merit(one), widest * len(one.cells), -one.line), default=None)


def column_names(path: Path, header: Header) -> list[str]:
    names = [column_name(cell) for cell in header.cells]
    if repeated := sorted(name for name, uses in Counter(names).items() if name and uses > 1):
        raise InputError(f"{path}, line {header.line}: has the column {repeated[0]!r} twice. Rename or remove one.")
    return names


def rows_below(path: Path, text: str, header: Header) -> list[Row]:
    """Each has as many cells as the header. Repeats of the header, as in files that were joined, are left out."""
    lines = islice(io.StringIO(text), header.line, None)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    rows, width, line = [], len(header.cells), header.line + 1
    try:
        for untrimmed in reader:
            cells = [cell.strip() for cell in untrimmed]
            if any(cells[width:]):
                raise InputError(
                    f"{path}, line {line}: has more cells than the header. "
                    "Put quotes around values that hold a separator, such as a decimal comma."
                )
            if any(cells) and cells != header.cells and not cells[0].startswith("```"):
                rows.append((line, cells[:width] + [""] * (width - len(cells))))
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check its quotes, or save it again.") from error
    return rows


def _lenient_rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):  # `rows_below` reports it, once the separator is known
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield reader.line_num, cells


def _key_column(header: Header, key_headers: Sequence[str]) -> int | None:
    headings, files = [heading(cell) for cell in header.cells], _file_column(header)
    named = [headings.index(name) for name in key_headers if name in headings]
    return named[0] if named and (files is None or names_an_image("".join(header.below[named[0] :][:1]))) else files


def _file_column(header: Header) -> int | None:
    """Under any heading, in any language, file names are known by their suffix."""
    if any(map(names_an_image, header.cells)) or len(header.cells) < max(2, len(header.below) - header.below.count("")):
        return None
    return next((at for at, cell in enumerate(header.below[: len(header.cells)]) if names_an_image(cell)), None)
