"""One model's boxes in few bytes: whole numbers in Parquet, joined to the test set by row."""

import hashlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from harness.data.files import replacing
from harness.data.predictions import refuse_bad_boxes
from harness.data.records import Dataset, Detections
from harness.errors import InputError

SUFFIX = ".boxes.parquet"
MOST_BOXES = 50_000_000
_STEPS_A_PIXEL, _STEPS_A_SCORE = 10, 100_000
_COLUMNS = ("image_row", "class_row", "x_tenths", "y_tenths", "width_tenths", "height_tenths", "score_e5")
_LISTING_KEY = b"listing_sha256"


def write_packed(path: Path, data: Dataset, detections: Detections) -> None:
    steps = np.column_stack([detections.boxes * _STEPS_A_PIXEL, detections.scores * _STEPS_A_SCORE]).round()
    if np.abs(steps).max(initial=0) >= 2**31:
        raise InputError(f"{path}: a score or coordinate is too large to pack. Scale scores to lie between 0 and 1.")
    rows = np.column_stack([detections.image, detections.category, steps]).astype(np.int32)
    rows = rows[np.lexsort((-rows[:, -1], rows[:, 0]))]
    table = pa.table(dict(zip(_COLUMNS, rows.T.copy(), strict=True)), metadata={_LISTING_KEY: _listing(data)})
    encoding = dict.fromkeys(_COLUMNS, "BYTE_STREAM_SPLIT")
    with replacing(path) as scratch:
        pq.write_table(
            table,
            scratch,
            compression="zstd",
            compression_level=19,
            use_dictionary=False,
            column_encoding=encoding,
            write_page_checksum=True,
        )


def read_packed(path: Path, data: Dataset) -> Detections:
    remedy = "Pack the study again with `harness study report --pack`."
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            if file.metadata.num_rows > MOST_BOXES:
                raise ValueError(f"more than {MOST_BOXES:,} boxes")
            listing, table = (file.schema_arrow.metadata or {})[_LISTING_KEY], file.read(list(_COLUMNS))
        rows = np.column_stack([table[name].to_numpy() for name in _COLUMNS]).astype(np.int64, casting="safe")
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        raise InputError(f"{path}: is missing or damaged ({error}). {remedy}") from error
    if listing != _listing(data):
        raise InputError(f"{path}: was packed for another test set than {data.name}. Check [test] in arms.toml.")
    if ((rows[:, :2] < 0) | (rows[:, :2] >= (len(data.images), len(data.classes)))).any():
        raise InputError(f"{path}: names an image or class that {data.name} does not have. {remedy}")
    boxes = rows[:, 2:6] / _STEPS_A_PIXEL
    refuse_bad_boxes(boxes, lambda row: f"{path}, row {row}")
    return Detections(rows[:, 0], rows[:, 1], boxes, rows[:, 6] / _STEPS_A_SCORE)


def _listing(data: Dataset) -> bytes:
    return hashlib.sha256("\n".join([*data.images.files, "", *data.classes]).encode()).hexdigest().encode()
