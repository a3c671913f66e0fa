"""TOML files, within limits that keep the parser quick. Every fault of their content is a `msgspec.DecodeError`."""

import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from harness.data.files import read_text

T = TypeVar("T")

MOST_BYTES = 1 << 20
MOST_KEY_PARTS = 32
"""tomllib needs the square of their number in memory: gigabytes for a key of 60 kB."""
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MOST_KEY_PARTS}}}""", re.ASCII
)
_NULL = re.compile(r"(?<!\\)(?:\\\\)*+\\(?:u0000|U00000000|x00)")


def decode_toml_file(path: Path, shape: type[T] | Any = dict[str, Any]) -> T:
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise msgspec.DecodeError(f"It is over the limit of {MOST_BYTES >> 20} MiB for a TOML file")
    return decode_toml(read_text(path), shape)


def decode_toml(text: str, shape: type[T] | Any = dict[str, Any]) -> T:
    for pattern, problem in (
        (_LONG_KEY, f"A key has more than {MOST_KEY_PARTS} parts"),
        (_NULL, "A string has a null character"),
    ):
        if found := pattern.search(text):
            line = text.count("\n", 0, found.start()) + 1
            raise msgspec.DecodeError(f"{problem} (at line {line})")
    try:
        decoded: T = msgspec.toml.decode(text, type=shape)
    except msgspec.DecodeError:
        raise
    except RecursionError as error:
        raise msgspec.DecodeError("It is nested hundreds of levels deep") from error
    except ValueError as error:
        raise msgspec.DecodeError("A number has thousands of digits") from error
    return decoded
