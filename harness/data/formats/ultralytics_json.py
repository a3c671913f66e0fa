"""The `predictions.json` of ultralytics' `val(save_json=True)`: COCO results, or polygons for oriented boxes."""

import re
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from harness.data.formats import coco_results
from harness.data.formats.coco import Key
from harness.data.formats.hints import Hints
from harness.data.formats.json_file import read_json
from harness.data.formats.rows import Rows, build_predictions
from harness.data.formats.sniffing import head
from harness.data.geometry import around
from harness.data.predictions import Predictions

_HINT = "Oriented results are a list of objects with image_id, category_id, poly (8 numbers) and score."


class _Oriented(msgspec.Struct, gc=False):
    image_id: Key
    category_id: Key
    poly: tuple[float, float, float, float, float, float, float, float]
    score: float


def read_predictions(path: Path, hints: Hints) -> Predictions:
    """Unless the format is stated, the join finds out how the classes are numbered, as versions differ in that."""
    predictions = _oriented(path) if _is_oriented(path) else coco_results.read_results(path)
    if not predictions.file_names and (hints.predictions_format == "ultralytics" or _goes_by_stems(path)):
        predictions = replace(predictions, file_names={key: key for key in predictions.image_keys})
    if hints.predictions_format is None:
        return predictions
    return replace(predictions, first_class="ids" if hints.predictions_format == "coco" else 1)


def _goes_by_stems(path: Path) -> bool:
    """Recent versions add the file's name, which shows that an `image_id` of 1 is `0001.jpg`, not the labels' id."""
    return bool(re.match(rb'\[\s*{\s*"image_id":\s*(\d+),\s*"file_name":\s*"0*\1\.\w+"', head(path)))


def _is_oriented(path: Path) -> bool:
    first_row = head(path).partition(b"}")[0]
    return b'"poly"' in first_row and b'"bbox"' not in first_row


def _oriented(path: Path) -> Predictions:
    found: list[_Oriented] = read_json(path, list[_Oriented], _HINT)
    rows = Rows(
        source=path,
        images=[row.image_id for row in found],
        classes=[row.category_id for row in found],
        boxes=around(np.array([row.poly for row in found], np.float64).reshape(-1, 8)),
        box_format="xyxy",
        place=lambda row: f"{path}, at [{row}]",
        scores=np.array([row.score for row in found], np.float64),
    )
    return build_predictions(rows, Hints(), by_name=False)
