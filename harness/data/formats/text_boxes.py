"""A text file for each image with rows like `car 0.94 12 44 32 17`, as several small evaluators read them."""

import re
from pathlib import Path

import numpy as np

from harness.data.formats.hints import Hints
from harness.data.formats.rows import Rows, build_dataset, build_predictions, class_keys, of_present_images
from harness.data.formats.text_lines import Lines, image_files
from harness.data.geometry import LARGEST_FRACTION
from harness.data.predictions import Predictions
from harness.data.records import Dataset, Floats
from harness.errors import InputError

_SCORED = re.compile(r"(\s+[-+.\deE]+){5}$")
_LABEL = "A row is the class and the four numbers of its box."
_PREDICTION = "A row is the class, the score and the four numbers of the box."


def read_labels(source: Path, hints: Hints) -> Dataset:
    files = image_files(source, ".txt")
    lines = Lines.read(list(files.values()), _LABEL)
    classes, boxes = _table(lines, 4)
    if hints.label_box_format is None and len(lines):
        fractions = "n" * bool(boxes.max() <= LARGEST_FRACTION)
        raise InputError(
            f"{lines.place(0)}: does not say how the box {boxes[0].tolist()} is written. Pass --label-box-format "
            f"xywh{fractions} (corner and size), xyxy{fractions} (two corners) or cxcywh{fractions} (centre and size)."
        )
    images, box_format = lines.per_row(list(files)), hints.label_box_format
    rows = Rows(source=source, images=images, classes=classes, boxes=boxes, box_format=box_format, place=lines.place)
    return of_present_images(build_dataset(rows, hints, files=files), hints)


def read_predictions(source: Path, hints: Hints) -> Predictions:
    """The score may also come last, where it alone lies between 0 and 1, or else between 0 and 100."""
    files = image_files(source, ".txt")
    lines = Lines.read(list(files.values()), _PREDICTION)
    is_scored = not len(lines) or bool(_SCORED.search(lines.texts[0]))
    classes, table = _table(lines, 4 + is_scored)
    is_score = [[((column >= 0) & (column <= most)).all() for column in table.T] for most in (1, 100)]
    if is_scored and is_score[0][-2] and not any(is_score[0][:-2]):
        raise InputError(
            f"{lines.place(0)}: seems to have the box, the score and then the class. For VisDrone's categories, pass "
            "--predictions-format visdrone. Otherwise write the class first, or all rows as one CSV file with a header."
        )
    at = next((0 if own[0] else -1 for own in is_score if own[0] or own[-1]), 0)
    rows = Rows(
        source=source,
        images=lines.per_row(list(files)),
        classes=classes,
        boxes=np.delete(table, at, axis=1) if is_scored else table,
        box_format=None,
        place=lines.place,
        scores=table[:, at] if is_scored else None,
    )
    return build_predictions(rows, hints, files=files)


def _table(lines: Lines, numbers: int) -> tuple[list[int | str], Floats]:
    lines.refuse(lines.widths() <= numbers, "has {cells} cells")
    names = [text.rsplit(None, numbers)[0] for text in lines.texts]  # a name may have spaces
    overlong = {name for name in set(names) if re.search(r"\s[-+.\d]+(\s|$)", name)}
    lines.refuse(np.array([name in overlong for name in names], bool), "has {cells} cells")
    return class_keys(names), lines.numbers(range(-numbers, 0))
