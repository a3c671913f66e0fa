"""The boxes in a table, whether they are labels or predictions."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from harness.data.attributes import tidy, usual_spellings
from harness.data.formats.csv_file import table_text
from harness.data.formats.rows import Key, Rows
from harness.data.formats.table_cells import Table, csv_table, parquet_table
from harness.data.formats.table_columns import EXAMPLE, Columns, boxes_header, columns_of
from harness.data.geometry import LARGEST_FRACTION, BoxFormat
from harness.data.records import Flags, Floats, Ints
from harness.errors import InputError, listing

UNNAMED_CLASS = "object"
_OF_A_SUBMISSION = "x_tenths"
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,17})([.,]0+)?")
_YES, _NO = ("1", "1.0", "true", "yes", "y"), ("", "0", "0.0", "-1", "false", "no", "n")


@dataclass(frozen=True)
class Boxes:
    rows: Rows
    names: dict[int, str]
    """Of numbered classes, if the table has both."""
    kept: Ints
    """The table's rows that have a box."""


def open_table(path: Path, remedy: str = f"Start with a row like {EXAMPLE}.") -> tuple[Table, Columns]:
    if path.suffix.lower() == ".parquet":
        table = parquet_table(path)
    elif header := boxes_header(text := table_text(path)):
        table = csv_table(path, text, header)
    else:
        first = text.lstrip().partition("\n")[0][:80]
        raise InputError(f"{path}: no header row names the columns of a box. It starts with {first!r}. {remedy}")
    if _OF_A_SUBMISSION in table.columns:
        raise InputError(
            f"{path}: is a submission's table, which numbers its images and classes as the files beside it say. "
            "Pass its folder to `harness validate`, which prints its scores."
        )
    columns = columns_of(path, table.columns)
    if not (columns.file or columns.image_id):
        raise InputError(f"{path}: none of its columns ({listing(table.columns, 12)}) names the image. Add file_name.")
    return table, columns


def read_boxes(table: Table, columns: Columns, images: Sequence[Key], image: Ints) -> Boxes:
    """Row `i` is of `images[image[i]]`. One without a box and a class says that its image has nothing."""
    boxes = table.numbers(columns.box) if len(columns.box) == 4 else table.lists(columns.box[0])
    classes, names = _classes(table, columns)
    blank = np.isnan(boxes)
    is_empty = blank.all(axis=1) & ((classes == "") if columns.classes else True)
    kept = np.flatnonzero(~is_empty)
    lacks: tuple[tuple[Any, str], ...] = (
        (blank.any(axis=1), f"a number for {listing(columns.box)}"),
        (np.array([key == "" for key in images])[image], "the image's name"),
        (classes == "", "a class"),
    )
    for lacking, what in lacks:
        if lacking[kept].any():
            raise InputError(f"{table.place(int(kept[np.argmax(lacking[kept])]))}: lacks {what}. Fix or remove it.")
    boxes = boxes[kept]
    box_format = columns.box_format
    if box_format and are_fractions(boxes):
        box_format = cast(BoxFormat, f"{box_format}n")
    rows = Rows(
        source=table.source,
        images=np.array(images, object)[image[kept]].tolist(),
        classes=classes[kept].tolist(),
        boxes=boxes,
        box_format=box_format,
        place=lambda row: table.place(int(kept[row])),
        ignored=_flags(table, columns.ignored)[kept] if columns.ignored else None,
    )
    return Boxes(rows, names, kept)


def are_fractions(boxes: Floats) -> bool:
    """A few may be far outside, to be refused by name, without turning the rest into specks in a corner."""
    largest = boxes.max(axis=1)
    largest = largest[largest > 0]  # models pad their answers with zeros
    return bool(2 * np.count_nonzero(largest <= LARGEST_FRACTION) > len(largest))


def as_key(cell: str) -> Key:
    """pandas writes 3 as 3.0 in a column that has an empty cell."""
    return int(whole[1]) if (whole := _WHOLE.fullmatch(cell)) else cell


def one_spelling(cells: list[str], codes: Ints) -> list[str]:
    uses: Counter[str] = Counter()
    for cell, count in zip(cells, np.bincount(codes, minlength=len(cells)).tolist(), strict=True):
        uses[cell] += count
    usual = usual_spellings(uses)
    return [usual[cell] for cell in cells]


def _classes(table: Table, columns: Columns) -> tuple[NDArray[np.object_], dict[int, str]]:
    """Each row's class, by number if a column has numbers that agree with the names."""
    named, numbered = [], []
    for name in columns.classes:
        cells, codes = table.texts(name)
        keys = [as_key(cell) for cell in cells]
        if not any(cells) and len(columns.classes) > 1:
            continue
        if all(isinstance(key, int) or not key for key in keys):
            numbered.append(np.array(keys, object)[codes])
        elif name != "type" or len(columns.classes) == 1:
            named.append(np.array(one_spelling([*map(tidy, cells)], codes), object)[codes])
    if named and numbered:
        pairs = set(zip(numbered[0].tolist(), named[0].tolist(), strict=True)) - {("", "")}
        names = dict(pairs)
        if len(pairs) == len(names) == len(set(names.values()) - {""}) and "" not in names:
            return numbered[0], dict(sorted(names.items()))
    unnamed = np.full(len(table.columns[columns.box[0]]), "" if columns.classes else UNNAMED_CLASS, object)
    return [*named, *numbered, unnamed][0], {}


def _flags(table: Table, name: str) -> Flags:
    cells, codes = table.texts(name)
    if odd := [at for at, cell in enumerate(cells) if cell.casefold() not in (*_YES, *_NO)]:
        place = table.place(int(np.argmax(codes == odd[0])))
        raise InputError(f"{place}: the {name} {cells[odd[0]]!r} is neither yes nor no. Write 1 or 0.")
    return np.array([cell.casefold() in _YES for cell in cells], bool)[codes]
