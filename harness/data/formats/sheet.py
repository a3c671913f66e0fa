"""Attribute sheets: CSV files with a row for each image."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path

from harness.data.attributes import GROUP, column_name, with_columns
from harness.data.files import read_text
from harness.data.names import FileIndex
from harness.data.records import Dataset, Images
from harness.errors import InputError, counted, listing

_KEY_HEADERS = ("filename", "imagefilename", "file", "imagename", "image", "imagepath", "filepath", "path", "name")
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 50

Row = tuple[int, list[str]]


def with_sheet(data: Dataset, path: Path) -> Dataset:
    header, key, rows = _read(path)
    index = FileIndex(data.images.files)
    sliced = [at for at, name in enumerate(header) if name and at != key]
    if not sliced:
        raise InputError(f"{path}: has no column beside the file names. Add one for each attribute, such as scene.")
    given: dict[int, Row] = {}
    strangers = []
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: has more cells than the header. Put quotes around values that hold a separator."
            )
        cells += [""] * (len(header) - len(cells))
        found = index.find(cells[key])
        if len(found) > 1:
            files = listing(data.images.files[row] for row in found)
            raise InputError(f"{path}, line {line}: {cells[key]!r} could be any of {files}. Write the whole name.")
        if not found:
            strangers.append(cells[key])
            continue
        first_line, first = given.setdefault(found[0], (line, cells))
        if any(first[at].casefold() != cells[at].casefold() for at in sliced):
            # Where a sheet covers more than the labels, a loose match must give way to the exact name.
            exact = [row for row in ((first_line, first), (line, cells)) if row[1][key] == data.images.files[found[0]]]
            if len(exact) != 1:
                raise InputError(f"{path}, lines {first_line} and {line}: disagree about {cells[key]!r}. Keep one.")
            given[found[0]] = exact[0]
    if not given:
        raise InputError(
            f"{path}: names none of the labelled images. It has {listing(strangers, 3)}; "
            f"the labels have {listing(data.images.files, 3)}. Use the labels' file names."
        )

    notes = list(data.notes)
    if missing := [file for row, file in enumerate(data.images.files) if row not in given]:
        notes.append(
            f"{path.name} has no row for {counted(len(missing), 'image')} ({listing(missing, 3)}): see 'unknown'."
        )
    if strangers:
        notes.append(
            f"{path.name} has {counted(len(strangers), 'row')} for no labelled image: {listing(strangers, 3)}."
        )
    images = range(len(data.images))
    columns = {header[at]: [given[row][1][at] if row in given else "" for row in images] for at in sliced}
    return with_columns(replace(data, notes=tuple(notes)), columns)


def attributes_csv(images: Images) -> str:
    columns = images.attributes | ({GROUP: images.groups} if images.groups else {})
    rows = zip(images.files, *(column.to_list() for column in columns.values()), strict=True)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["file_name", *columns], *rows])
    return text.getvalue()


def _read(path: Path) -> tuple[list[str], int, list[Row]]:
    """The header, the position of its file-name column, and the rows below it that are not empty."""
    text = read_text(path)
    # The separator is the one under which some early row has a file-name heading among the most cells.
    candidates = [
        (len(cells), -line, separator, key)
        for separator in _SEPARATORS
        for line, cells in _rows(path, "\n".join(text.split("\n", _MOST_TITLE_ROWS)[:_MOST_TITLE_ROWS]), separator)
        if (key := _key_column(cells)) is not None
    ]
    if not candidates:
        raise InputError(f"{path}: no header row has a file_name column. Start with a row like: file_name,scene,group")
    _, before, separator, key = max(candidates)
    (line, cells), *rows = (row for row in _rows(path, text, separator, strict=True) if row[0] >= -before)
    header = [column_name(cell) for cell in cells]
    if repeated := sorted({name for name in header if name and header.count(name) > 1}):
        raise InputError(f"{path}, line {line}: has the column {repeated[0]!r} twice. Rename or remove one.")
    return header, key, [row for row in rows if row[1] != cells]


def _rows(path: Path, text: str, separator: str, strict: bool = False) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Check its quotes, or save it again.") from error
    return [row for row in rows if any(row[1])]


def _key_column(cells: list[str]) -> int | None:
    headings = [re.sub(r"[\W_]+", "", cell.casefold()) for cell in cells]
    return next((headings.index(heading) for heading in _KEY_HEADERS if heading in headings), None)
