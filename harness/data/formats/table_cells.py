"""CSV and Parquet files as columns, whose cells become keys and numbers without a loop over the rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.data.files import MOST_FILE_BYTES
from harness.data.formats.csv_file import Header, column_names, rows_below
from harness.data.records import Floats, Ints
from harness.errors import InputError

MOST_ROWS = 50_000_000
_NO_NUMBER = ["", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None"]
_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
_BRACKETS = r"^(?:tensor|array)?[\[( ]+|[\]) ]+$|(?:np\.)?(?:float|int)[0-9]+\(|\)"


@dataclass(frozen=True)
class Table:
    source: Path
    columns: dict[str, Any]
    """Arrow arrays of one length, by name in lower case."""
    place: Callable[[int], str]
    separator: str = ","

    def is_flat(self, name: str) -> bool:
        kind = self.columns[name].type
        return not (pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind))

    def texts(self, name: str) -> tuple[list[str], Ints]:
        """The column's different cells, trimmed, and each row's position among them. A null is an empty text."""
        column = self.columns[name]
        if not self.is_flat(name):
            raise InputError(f"{self.source}: the column {name!r} holds {column.type}. Write a row for each box.")
        try:
            coded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
            cells = [(cell or "").strip() for cell in coded.dictionary.cast(pa.large_string()).to_pylist()]
        except pa.ArrowException as error:
            raise InputError(f"{self.source}: the column {name!r} is not text ({error}). Convert it.") from error
        if pa.types.is_floating(coded.dictionary.type):
            cells = ["" if cell == "nan" else cell for cell in cells]
        return [*cells, ""], coded.indices.cast(pa.int64()).fill_null(len(cells)).to_numpy()

    def numbers(self, names: Sequence[str], whole: bool = False) -> Floats:
        """These columns side by side, with NaN for an empty cell. They share one decimal mark."""
        self._refuse_thousands([name for name in names if _is_text(self.columns[name])], whole)
        return np.column_stack([self._parsed(name, self.columns[name], self.place) for name in names])

    def lists(self, name: str) -> Floats:
        """A column of four numbers a cell, as lists or as text such as [10, 20, 30, 40]."""
        column = self.columns[name]
        if _is_text(column):
            bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(column, _BRACKETS, ""))
            column = pc.split_pattern_regex(pc.if_else(pc.equal(bare, ""), None, bare), r"\s*[,;]\s*|\s+")
        if not is_list(column.type):
            raise InputError(f"{self.source}: the column {name!r} must hold four numbers in each row.")
        lengths = pc.list_value_length(column).fill_null(0).to_numpy()
        if (odd := (lengths != 0) & (lengths != 4)).any():
            row = int(np.argmax(odd))
            raise InputError(f"{self.place(row)}: the {name} has {lengths[row]} numbers. Write four.")
        rows, boxes = np.flatnonzero(lengths), np.full((len(lengths), 4), np.nan)
        boxes[rows] = self._parsed(name, column.flatten(), lambda at: self.place(int(rows[at // 4]))).reshape(-1, 4)
        return boxes

    def _parsed(self, name: str, column: Any, place: Callable[[int], str]) -> Floats:
        if _is_text(column) and (plain := _plain_numbers(column)) is None:
            written = pc.utf8_trim_whitespace(column)
            column = pc.replace_substring(pc.replace_substring(written, ",", "."), "−", "-")
            column = pc.if_else(pc.is_in(column, pa.array(_NO_NUMBER, column.type)), None, column)
            if (plain := _plain_numbers(column)) is None:
                row = max(pc.index(pc.match_substring_regex(column, _NUMBER), False).as_py(), 0)
                raise InputError(
                    f"{place(row)}: the {name} {written[row].as_py()[:40]!r} is not a number. "
                    "Write it in plain digits, without a unit or thousands marks."
                )
        try:
            numbers = plain if _is_text(column) else column.cast(pa.float64(), safe=False)
            return np.asarray(numbers.to_numpy(zero_copy_only=False))
        except pa.ArrowException as error:
            raise InputError(f"{self.source}: the column {name!r} holds {column.type}. Write numbers.") from error

    def _refuse_thousands(self, names: list[str], whole: bool) -> None:
        """1,234 is a decimal beside 0,5 or where all have three places. Beside 871 alone, it may be a thousand."""
        if not names:
            return
        cells = pa.chunked_array([self.columns[name] for name in names])
        for mark in "," if self.separator == "," else ",.":
            marked = cells.filter(pc.match_substring(cells, mark))
            thousands = rf"^\s*-?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}\s*$"
            if not (len(marked) and all(_match(part, thousands) for part in (marked[:100], marked))):
                continue
            if whole or len(marked) < pc.sum(pc.not_equal(cells, "")).as_py():
                column, row = divmod(pc.index(cells, marked[0]).as_py(), len(self.columns[names[0]]))
                raise InputError(
                    f"{self.place(row)}: the {names[column]} {marked[0].as_py().strip()} may have a thousands mark or "
                    "a decimal one. Save the numbers without thousands marks, or with other than three decimals."
                )


def is_list(kind: Any) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def csv_table(path: Path, text: str, header: Header) -> Table:
    names = column_names(path, header)
    columns, lines = _regular_columns(text, header) or _irregular_columns(path, text, header)
    named = {name: column for name, column in zip(names, columns, strict=True) if name}
    return Table(path, named, lambda row: f"{path}, line {lines[row]}", header.separator)


def parquet_table(path: Path) -> Table:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            size = sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
            if file.metadata.num_rows > MOST_ROWS or size > MOST_FILE_BYTES:
                raise ValueError(f"it is over the limit of {MOST_ROWS:,} rows or {MOST_FILE_BYTES >> 30} GiB")
            table = file.read().unify_dictionaries()
        table.validate(full=True)
        columns = {name: table[at].combine_chunks() for at, name in enumerate(table.column_names)}
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(f"{path}: cannot be read as Parquet ({error}). Copy or save it again.") from error
    return arrow_table(path, columns, lambda row: f"{path}, row {row}")


def arrow_table(source: Path, columns: dict[str, Any], place: Callable[[int], str]) -> Table:
    """The fields of a struct become columns, as box.x1."""
    flat: dict[str, Any] = {}
    for name, column in columns.items():
        if pa.types.is_struct(column.type):
            flat |= {f"{name}.{field.name}": part for field, part in zip(column.type, column.flatten(), strict=True)}
        else:
            flat[name] = column
    flat = {name.casefold(): part.cast(pa.large_string()) if _is_text(part) else part for name, part in flat.items()}
    return Table(source, flat, place)


def _regular_columns(text: str, header: Header) -> tuple[list[Any], Sequence[int]] | None:
    """By Arrow, many times faster than the `csv` module, if each line is one full row as programs write it."""
    from pyarrow import csv

    body = "".join(text.split("\n", header.line)[header.line :]).rstrip("\n")
    if not body or ('"' in body and not _quotes_whole_cells(body, header.separator)):
        return None
    names = [str(at) for at in range(len(header.cells))]
    try:
        table = csv.read_csv(
            pa.BufferReader(body.encode()),
            csv.ReadOptions(column_names=names, use_threads=False),
            csv.ParseOptions(delimiter=header.separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    # A joined file repeats its header. Empty rows stay, and are passed over like any row that names nothing.
    repeats = any(pc.index(table[at], cell).as_py() >= 0 for at, cell in list(enumerate(header.cells))[1:2] if cell)
    if repeats or len(table) != body.count("\n") + 1:
        return None
    return [column.combine_chunks() for column in table.columns], range(header.line + 1, header.line + 1 + len(table))


def _quotes_whole_cells(body: str, separator: str) -> bool:
    edge = re.escape(separator)
    cell = rf'("([^"]|"")*"|[^"{edge}]*)'
    return _match(pc.split_pattern(pa.array([body], pa.large_string()), "\n").flatten(), rf"^{cell}({edge}{cell})*$")


def _irregular_columns(path: Path, text: str, header: Header) -> tuple[list[Any], Sequence[int]]:
    rows = rows_below(path, text, header)
    columns = [pa.array([cells[at] for _, cells in rows], pa.large_string()) for at in range(len(header.cells))]
    return columns, [line for line, _ in rows]


def _is_text(column: Any) -> bool:
    kind = column.type
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def _plain_numbers(column: Any) -> Any:
    try:
        column[:100].cast(pa.float64())  # Arrow would word an error for every cell before it gave up
        return column.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _match(cells: Any, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())
