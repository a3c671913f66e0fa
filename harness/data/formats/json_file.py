"""Typed decoding of JSON files, plain or gzipped, with errors that name the place."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from harness.data.files import MOST_FILE_BYTES, read_bytes
from harness.errors import InputError

T = TypeVar("T")

_BATCH_BYTES = 1 << 17
_UNMEASURED_BYTES = 128 << 20
_MOST_GROWTH = 100
_BETWEEN_OBJECTS = re.compile(rb"}\s*,\s*{")


def read_json(path: Path, shape: type[T] | Any, remedy: str) -> T:
    return decode_json(json_bytes(path), path, shape, remedy)


def decode_in_batches(path: Path, shape: type[list[T]]) -> Iterator[list[T]]:
    """A long list of objects, a few at a time, which is faster and smaller than holding them all as Python objects.

    A cut inside a string or a nested value leaves a batch that is not JSON, so like any other fault it raises
    `ValueError`, and is never misread. `read_json` then reads the file or names the fault.
    """
    decoder = msgspec.json.Decoder(shape, strict=False)
    is_plain = path.suffix.lower() != ".gz" and path.stat().st_size <= MOST_FILE_BYTES
    with path.open("rb") if is_plain else io.BytesIO(_unpacked(path)) as file:
        text = file.read(_BATCH_BYTES).removeprefix(codecs.BOM_UTF8)
        while gap := _BETWEEN_OBJECTS.search(text, _BATCH_BYTES * 3 // 4):
            yield decoder.decode(text[: gap.start()] + b"}]")
            text = b"[{" + text[gap.end() :]
            text += file.read(_BATCH_BYTES - len(text))
        yield decoder.decode(text + file.read())


def decode_json(content: bytes, path: Path, shape: type[T] | Any, remedy: str) -> T:
    try:
        try:
            decoded: T = msgspec.json.decode(content, type=shape, strict=False)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            # Python writes NaN and Infinity, which are not JSON. Its own parser finds their rows for the message.
            decoded = msgspec.convert(json.loads(content), shape, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at ")
        place = re.sub(r"^\$\.?", "", place.strip("`"))
        raise InputError(f"{path}{f', at {place}' if place else ''}: {problem}. {remedy}") from error
    except json.JSONDecodeError as error:
        unclosed = error.pos > 0 and not content.rstrip().endswith((b"]", b"}"))
        cut_off = unclosed or error.pos >= len(error.doc.rstrip())
        problem = "the JSON is cut off. Write or copy the file again" if cut_off else f"{error.msg}. Fix the JSON there"
        raise InputError(f"{path}, line {error.lineno}, column {error.colno}: {problem}.") from error
    except RecursionError as error:
        raise InputError(f"{path}: is nested hundreds of levels deep. {remedy}") from error
    except ValueError as error:
        raise InputError(f"{path}: is not UTF-8 JSON ({error}). {remedy}") from error
    return decoded


def json_bytes(path: Path) -> bytes:
    return _unpacked(path).removeprefix(codecs.BOM_UTF8)


def _unpacked(path: Path) -> bytes:
    content = read_bytes(path)
    if path.suffix.lower() != ".gz":
        return content
    most = min(MOST_FILE_BYTES, max(_UNMEASURED_BYTES, _MOST_GROWTH * len(content)))
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            if len(content := stream.read(_UNMEASURED_BYTES)) < _UNMEASURED_BYTES:
                return content
            while stream.tell() <= most and stream.read(1 << 24):  # keeps nothing, so a refusal takes little memory
                pass
            if (size := stream.tell()) <= most:
                stream.seek(0)
                return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: is not a whole gzip file ({error}). Copy it again.") from error
    raise InputError(
        f"{path}: unpacks to more than the limit of {MOST_FILE_BYTES >> 30} GiB or {_MOST_GROWTH} times its size. "
        "If you trust it, unpack it yourself, or split the data set."
    )
