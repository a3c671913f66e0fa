"""Predictions in CSV or Parquet, with a row for each box."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.data.formats.hints import Hints
from harness.data.formats.rows import Key, build_predictions
from harness.data.formats.table_boxes import as_key, open_table, read_boxes
from harness.data.formats.table_columns import EXAMPLE
from harness.data.predictions import Predictions
from harness.errors import InputError

_OF_A_RUN = "image_digest"
_REMEDY = f"It has no caption column either. Start with a row like {EXAMPLE},score, or file_name,caption."


def read_predictions(path: Path, hints: Hints) -> Predictions:
    table, columns = open_table(path, _REMEDY)
    if _OF_A_RUN in table.columns:
        if "caption" in table.columns:
            raise InputError(
                f"{path}: holds a payload run's captions, which are scored as its run.json says. "
                "Pass the run's folder, with both files in it."
            )
        columns = replace(columns, box_format="xywh")
    cells, image = table.texts(columns.file or columns.image_id or "")
    keys: list[Key] = [as_key(cell) for cell in cells]
    by_name = bool(columns.file) and any(isinstance(key, str) and key for key in keys)
    keys = [*cells] if by_name else keys
    boxes = read_boxes(table, columns, keys, image)
    scores = table.numbers([columns.score])[boxes.kept, 0] if columns.score else None
    rows = replace(boxes.rows, scores=None if scores is None or np.isnan(scores).all() else scores)
    files = [keys[at] for at in np.unique(image).tolist() if keys[at] != ""]
    return build_predictions(rows, hints, files=files, names=boxes.names, by_name=by_name)
