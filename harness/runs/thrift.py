"""Reads as much of Thrift's compact protocol as Parquet's footers and page headers use."""

import io
from typing import Any

Struct = dict[int, Any]
"""By field number."""

_TRUE, _FALSE, _BYTE, _INT16, _INT32, _INT64, _DOUBLE, _BINARY, _LIST, _STRUCT = 1, 2, 3, 4, 5, 6, 7, 8, 9, 12
_BITS = {_INT16: 16, _INT32: 32, _INT64: 64}
_MOST_DEPTH, _MOST_ITEMS, _LONG_LIST = 10, 5000, 15
_MALFORMED = "a header is malformed"


def read_struct(stream: io.BytesIO, has_lists: bool, depth: int = 0) -> Struct:
    """Raises `ValueError`. Readers disagree on a list of the wrong type, so a stranger's bytes may have none."""
    fields: Struct = {}
    number = 0
    while head := _byte(stream):
        step, kind = divmod(head, 16)
        previous, number = number, number + step if step else _integer(stream, 16)
        # Writers count upwards, and so no field can be stated twice to tell two readers two things.
        if number <= previous or number > 32:
            raise ValueError(_MALFORMED)
        fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else _value(stream, kind, has_lists, depth + 1)
    return fields


def _value(stream: io.BytesIO, kind: int, has_lists: bool, depth: int) -> Any:
    if depth > (_MOST_DEPTH if has_lists else 3):
        raise ValueError(_MALFORMED)
    if kind in _BITS:
        return _integer(stream, _BITS[kind])
    if kind == _STRUCT:
        return read_struct(stream, has_lists, depth)
    if kind in (_BYTE, _DOUBLE, _BINARY):
        return stream.read(_varint(stream, 31) if kind == _BINARY else 1 if kind == _BYTE else 8)
    if kind == _LIST and has_lists:
        count, item = divmod(_byte(stream), 16)
        if (count := _varint(stream, 31) if count == _LONG_LIST else count) <= _MOST_ITEMS:
            return [_value(stream, item, has_lists, depth + 1) for _ in range(count)]
    raise ValueError(_MALFORMED)


def _integer(stream: io.BytesIO, bits: int) -> int:
    coded = _varint(stream, bits)
    return (coded >> 1) ^ -(coded & 1)


def _varint(stream: io.BytesIO, bits: int) -> int:
    value = 0
    for shift in range(0, bits, 7):
        byte = _byte(stream)
        value |= (byte & 0x7F) << shift
        if byte < 0x80 and value < 1 << bits:
            return value
    raise ValueError(_MALFORMED)


def _byte(stream: io.BytesIO) -> int:
    if not (byte := stream.read(1)):
        raise ValueError("a header is cut short")
    return byte[0]
