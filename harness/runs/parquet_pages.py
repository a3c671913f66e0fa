"""Measures a Parquet file from a stranger before any of it is decompressed.

The footer's sizes are only claims: Arrow allocates what each page's own header asks for, and offers no way to read
those headers. So they are read here.
"""

import io

import pyarrow.parquet as pq

from harness.runs.thrift import Struct, read_struct

_MOST_PAGES, _MOST_HEADER_BYTES = 4096, 1 << 14
_MAGIC_BYTES = 4
# Field numbers and values from parquet.thrift.
_COLUMNS, _GROUP_ROWS, _ROW_GROUPS = 1, 3, 4
_FILE_PATH, _COLUMN = 1, 3
_CODEC, _COLUMN_VALUES, _COLUMN_UNPACKED, _COLUMN_PACKED, _DATA_OFFSET, _DICTIONARY_OFFSET = 4, 5, 6, 7, 9, 11
_TYPE, _PAGE_UNPACKED, _PAGE_PACKED, _DATA_HEADER = 1, 2, 3, 5
_PAGE_VALUES, _ENCODING = 1, 2
_UNCOMPRESSED, _ZSTD = 0, 6
_DATA_PAGE, _PLAIN, _BYTE_STREAM_SPLIT = 0, 0, 9


def refuse_expansion(content: bytes, footer: pq.FileMetaData, most_rows: int, most_bytes: int) -> None:
    """Raises `ValueError` unless a file of flat columns unpacks to at most so many rows and bytes."""
    rows, groups = footer.num_rows, _as_read(footer)[_ROW_GROUPS]
    if rows > most_rows:
        raise ValueError(f"it has {rows:,} rows, and the limit is {most_rows:,}")
    if len(groups) != 1 or groups[0][_GROUP_ROWS] != rows or len(groups[0][_COLUMNS]) != footer.num_columns:
        raise ValueError("its rows are not in one row group")
    unpacked = 0
    for chunk in groups[0][_COLUMNS]:
        column = chunk.get(_COLUMN, {})
        if _DICTIONARY_OFFSET in column or _FILE_PATH in chunk or column.get(_CODEC) not in (_UNCOMPRESSED, _ZSTD):
            raise ValueError("a column has a dictionary, lies in another file, or has a codec other than zstd")
        values, size = _measured(content, column[_DATA_OFFSET], column[_COLUMN_PACKED])
        if (values, column[_COLUMN_VALUES], size) != (rows, rows, column[_COLUMN_UNPACKED]):
            raise ValueError("a column's pages are not of the size that the footer states")
        unpacked += size
    if unpacked > most_bytes:
        raise ValueError(f"it unpacks to {unpacked >> 20:,} MiB, and the limit is {most_bytes >> 20:,}")


def _as_read(footer: pq.FileMetaData) -> Struct:
    """The footer as Arrow understood it. Its own accessors for columns abort the process on some damaged ones."""
    stream = io.BytesIO()
    footer.write_metadata_file(stream)
    stream.seek(_MAGIC_BYTES)
    return read_struct(stream, has_lists=True)


def _measured(content: bytes, start: int, length: int) -> tuple[int, int]:
    """The values in a column's pages, and their unpacked bytes with their headers."""
    at, end, values, size = start, start + length, 0, 0
    if not 0 <= start <= end <= len(content):
        raise ValueError("a column lies outside the file")
    for _ in range(_MOST_PAGES):
        if at >= end:
            return values, size
        header = io.BytesIO(content[at : at + _MOST_HEADER_BYTES])
        page = read_struct(header, has_lists=False)
        data = page.get(_DATA_HEADER)
        # Dictionaries, runs and shared prefixes can each repeat a few bytes without end.
        if page.get(_TYPE) != _DATA_PAGE or not isinstance(data, dict):
            raise ValueError("it has a page that is not a data page of version 1")
        if data.get(_ENCODING) not in (_PLAIN, _BYTE_STREAM_SPLIT):
            raise ValueError("it has an encoding other than PLAIN and BYTE_STREAM_SPLIT")
        values += _size(data.get(_PAGE_VALUES))
        size += header.tell() + _size(page.get(_PAGE_UNPACKED))
        at += header.tell() + _size(page.get(_PAGE_PACKED))
    raise ValueError(f"a column has more than {_MOST_PAGES:,} pages")


def _size(field: object) -> int:
    if type(field) is not int or not 0 <= field < 2**31:
        raise ValueError("a page states an impossible size")
    return field
