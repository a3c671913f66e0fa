"""Measures a Parquet file from a stranger before any of it is decompressed.

The footer's sizes are only claims: Arrow allocates what each page's own header asks for, and offers no way to read
those headers. So they are read here, in Thrift's compact protocol.
"""

import io
from typing import Any

import pyarrow.parquet as pq

_MOST_PAGES = 4096
_MOST_DEPTH, _MOST_FIELDS = 3, 16
_TRUE, _FALSE, _INT32, _INT64, _BINARY, _STRUCT = 1, 2, 5, 6, 8, 12
# Field numbers and values from parquet.thrift.
_TYPE, _UNPACKED_BYTES, _PACKED_BYTES, _DATA_HEADER = 1, 2, 3, 5
_VALUES, _ENCODING = 1, 2
_DATA_PAGE, _PLAIN, _BYTE_STREAM_SPLIT = 0, 0, 9


def refuse_expansion(content: bytes, footer: pq.FileMetaData, most_rows: int, most_bytes: int) -> None:
    """Raises `ValueError` unless a file of flat columns unpacks to at most so many rows and bytes."""
    if footer.num_rows > most_rows:
        raise ValueError(f"it has {footer.num_rows:,} rows, and the limit is {most_rows:,}")
    if footer.num_row_groups != 1 or footer.row_group(0).num_rows != footer.num_rows:
        raise ValueError("its rows are not in one row group")
    unpacked = 0
    for chunk in map(footer.row_group(0).column, range(footer.num_columns)):
        if chunk.has_dictionary_page or chunk.file_path or chunk.compression not in ("ZSTD", "UNCOMPRESSED"):
            raise ValueError(f"{chunk.path_in_schema} has a dictionary, another file, or a codec other than zstd")
        values, size = _measured(content, chunk.data_page_offset, chunk.total_compressed_size)
        if (values, chunk.num_values, size) != (footer.num_rows, footer.num_rows, chunk.total_uncompressed_size):
            raise ValueError(f"the pages of {chunk.path_in_schema} are not of the size that the footer states")
        unpacked += size
    if unpacked > most_bytes:
        raise ValueError(f"it unpacks to {unpacked >> 20:,} MiB, and the limit is {most_bytes >> 20:,}")


def _measured(content: bytes, start: int, length: int) -> tuple[int, int]:
    """The values in a column's pages, and their unpacked bytes with their headers."""
    if not 0 <= start <= start + length <= len(content):
        raise ValueError("a column lies outside the file")
    stream, values, size = io.BytesIO(content[start : start + length]), 0, 0
    for _ in range(_MOST_PAGES):
        if (at := stream.tell()) >= length:
            return values, size
        page = _struct(stream, _MOST_DEPTH)
        data = page.get(_DATA_HEADER)
        # Dictionaries, runs and shared prefixes can each repeat a few bytes without end.
        if page.get(_TYPE) != _DATA_PAGE or not isinstance(data, dict):
            raise ValueError("it has a page that is not a plain data page")
        if data.get(_ENCODING) not in (_PLAIN, _BYTE_STREAM_SPLIT):
            raise ValueError("it has an encoding other than PLAIN and BYTE_STREAM_SPLIT")
        count, unpacked, packed = (
            _size(one) for one in (data.get(_VALUES), page.get(_UNPACKED_BYTES), page.get(_PACKED_BYTES))
        )
        values, size = values + count, size + stream.tell() - at + unpacked
        stream.seek(packed, io.SEEK_CUR)
    raise ValueError(f"a column has more than {_MOST_PAGES:,} pages")


def _size(field: object) -> int:
    if type(field) is not int or not 0 <= field < 2**31:
        raise ValueError("a page states an impossible size")
    return field


def _struct(stream: io.BytesIO, depth: int) -> dict[int, Any]:
    fields: dict[int, Any] = {}
    number = 0
    while head := _byte(stream):
        step, kind = divmod(head, 16)
        # Writers number their fields upwards, and so no field can be stated twice to tell two readers two things.
        number += step
        if not step or not depth or len(fields) > _MOST_FIELDS:
            raise ValueError("a page's header is malformed")
        if kind == _INT32:
            coded = _varint(stream, 32)
            fields[number] = (coded >> 1) ^ -(coded & 1)
        elif kind == _STRUCT:
            fields[number] = _struct(stream, depth - 1)
        else:
            fields[number] = None
            _skip(stream, kind)
    return fields


def _skip(stream: io.BytesIO, kind: int) -> None:
    if kind == _INT64:
        _varint(stream, 64)
    elif kind == _BINARY:
        stream.seek(_varint(stream, 31), io.SEEK_CUR)
    elif kind not in (_TRUE, _FALSE):
        raise ValueError("a page's header is malformed")


def _varint(stream: io.BytesIO, bits: int) -> int:
    value = 0
    for shift in range(0, bits, 7):
        byte = _byte(stream)
        value |= (byte & 0x7F) << shift
        if byte < 0x80 and value < 1 << bits:
            return value
        if byte < 0x80:
            break
    raise ValueError("a page's header is malformed")


def _byte(stream: io.BytesIO) -> int:
    if not (byte := stream.read(1)):
        raise ValueError("a page's header is cut short")
    return byte[0]
