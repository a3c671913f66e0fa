"""Predictions in Parquet: a row for each box, one row of nulls for an image without any, and a row for each claim."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from harness.data.files import replacing
from harness.data.predictions import refuse_bad_boxes, refuse_bad_scores
from harness.data.records import Flags
from harness.errors import InputError
from harness.models.detector import Found
from harness.runs.answer import Answer
from harness.runs.claim_table import claim_rows, read_claims

_NUMBERS = ("x", "y", "width", "height", "score")
_TEXTS = ("image", "class", "image_digest")


def write_answers(path: Path, answers: Sequence[Answer], classes: Sequence[str]) -> None:
    found = Found.joined([answer.found for answer in answers])
    boxes = np.array([len(answer.found) for answer in answers])
    image = np.repeat(np.arange(len(answers), dtype=np.int32), np.maximum(boxes, 1))
    empty = boxes[image] == 0
    numbers, category = np.zeros((len(_NUMBERS), len(image)), np.float32), np.zeros(len(image), np.int32)
    numbers[:, ~empty], category[~empty] = np.vstack([found.boxes.T, found.scores]), found.classes
    cut_at = np.array([answer.cut_at for answer in answers], np.float32)[image]
    table = pa.table(
        {
            "image": pa.DictionaryArray.from_arrays(_array(image), _texts([answer.file for answer in answers])),
            "class": pa.DictionaryArray.from_arrays(_array(category, empty), _texts(classes)),
            **{name: _array(column, empty) for name, column in zip(_NUMBERS, numbers, strict=True)},
            "image_digest": _texts([answer.digest for answer in answers]).take(_array(image)),
            "cut_at": _array(cut_at, np.isnan(cut_at)),
        }
    )
    if any(answer.claims for answer in answers):
        table = pa.concat_tables([table, claim_rows(answers)], promote_options="default")
    with replacing(path) as scratch:
        pq.write_table(table, scratch, compression="zstd", use_dictionary=_TEXTS, write_page_checksum=True)


def read_answers(path: Path, classes: Sequence[str]) -> list[Answer]:
    answers = _answers(path, classes)
    pa.default_memory_pool().release_unused()  # Arrow would keep the table's memory from NumPy, which scores next
    return answers


def _answers(path: Path, classes: Sequence[str]) -> list[Answer]:
    try:
        with pq.ParquetFile(path, read_dictionary=_TEXTS, page_checksum_verification=True) as file:
            table = file.read(use_threads=False).unify_dictionaries()
        (files, image), (names, name), (digests, digest) = (_coded(table[text]) for text in _TEXTS)
        *numbers, cut_at = (_values(table[key].combine_chunks(), np.float32, np.nan) for key in (*_NUMBERS, "cut_at"))
        if (image < 0).any() or (digest < 0).any():
            raise ValueError("a row has no image or no digest")
        has_box = name >= 0
        claims = read_claims(table)
        category = np.array([*(classes.index(text) for text in names), -1])[name]
    except (MemoryError, UnicodeEncodeError):  # the second is of the path; neither is a fault of the file
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, pa.ArrowException) as error:
        raise InputError(f"{path}: is damaged ({error}). Delete it and run the evaluation again.") from error

    rows = np.flatnonzero(has_box)
    rows = rows[np.argsort(image[rows], kind="stable")]
    boxes = np.stack([column[rows] for column in numbers[:4]], axis=1, dtype=np.float64)
    scores, category = numbers[4][rows].astype(np.float64), category[rows]
    refuse_bad_boxes(boxes, lambda at: f"{path}, row {rows[at]}")
    refuse_bad_scores(scores, lambda at: f"{path}, row {rows[at]}")
    bounds = np.searchsorted(image[rows], np.arange(len(files) + 1)).tolist()
    any_row = np.full(len(files), -1)
    any_row[image] = np.arange(len(image))
    columns = files, any_row.tolist(), digest[any_row].tolist(), cut_at[any_row].tolist(), bounds, bounds[1:]
    return [
        Answer(
            file,
            digests[own_digest],
            Found(boxes[start:end], scores[start:end], category[start:end]),
            None if math.isnan(cut) else cut,
            tuple(claims.get(file, ())),
        )
        for file, row, own_digest, cut, start, end in zip(*columns, strict=False)
        if row >= 0
    ]


def _coded(column: pa.ChunkedArray) -> tuple[list[str], NDArray[np.int32]]:
    """A text column's distinct values, and each row's position among them (-1 for null)."""
    whole = column.combine_chunks()
    return whole.dictionary.to_pylist(), _values(whole.indices, np.int32, -1)


def _array(values: NDArray[Any], null: Flags | None = None) -> pa.Array:
    """This and the next two use Arrow's buffers, since its own conversions spend 0.2 s on importing pandas."""
    validity = None if null is None else pa.py_buffer(np.packbits(~null, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, pa.py_buffer(values)])


def _texts(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded)))


def _values(array: pa.Array, kind: type[np.number], null: float) -> NDArray[Any]:
    if array.type != (arrow_kind := pa.from_numpy_dtype(kind)):
        array = array.cast(arrow_kind)
    (validity, content), end = array.buffers(), array.offset + len(array)
    values = np.frombuffer(content, kind, end)
    if array.null_count:
        values = np.where(np.unpackbits(np.frombuffer(validity, np.uint8), count=end, bitorder="little"), values, null)
    return values[array.offset :]
