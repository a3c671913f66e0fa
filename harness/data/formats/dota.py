"""DOTA: a text file of oriented boxes for each image, and results as a file for each class."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.data.attributes import with_columns
from harness.data.formats.hints import Hints
from harness.data.formats.rows import (
    Rows,
    build_dataset,
    build_predictions,
    class_keys,
    of_present_images,
    with_difficult,
)
from harness.data.formats.text_lines import Lines, image_files
from harness.data.geometry import around
from harness.data.predictions import Predictions
from harness.data.records import Dataset, Rules
from harness.errors import InputError

HEADER = re.compile(r"(imagesource|gsd|acquisition dates?)\s*:(.*)", re.IGNORECASE)
RESULT_FILE = re.compile(r"(?:task[12]|comp\d_det_[a-z]+)_(.+)", re.IGNORECASE)
"""Pascal VOC's results have the same rows as those of DOTA's second task."""
_LABEL = "A DOTA row is x and y of four corners, the class, and optionally 1 for difficult."
_RESULT = "A row is the image's name, the score, and x and y of two or four corners."


def read_labels(source: Path, hints: Hints) -> Dataset:
    files = image_files(source, ".txt")
    lines = Lines.read(list(files.values()), _LABEL)
    headers = {row: found for row, text in enumerate(lines.texts) if ":" in text and (found := HEADER.match(text))}
    stated = {(found[1].lower(), int(lines.file[row])): found[2].strip() for row, found in headers.items()}
    lines = lines.take(~np.isin(np.arange(len(lines)), list(headers)))
    lines.refuse(lines.widths() < 9, "has {cells} cells")
    tails = [text.split(None, 8)[8] for text in lines.texts]
    parsed = {tail: _class_and_difficulty(tail) for tail in set(tails)}
    lines.refuse(np.array([parsed[tail] is None for tail in tails], bool), "does not end in a class and 0, 1 or 2")
    ends = [parsed[tail] or ("", False) for tail in tails]
    rows = Rows(
        source=source,
        images=lines.per_row(list(files)),
        classes=class_keys([name for name, _ in ends]),
        boxes=around(lines.numbers(range(8))),
        box_format="xyxy",
        place=lines.place,
    )
    rows, notes = with_difficult(rows, np.array([difficult for _, difficult in ends], bool), hints)
    whole = build_dataset(rows, hints, files=files, notes=notes)
    data = of_present_images(whole, hints)
    place = {file: at for at, file in enumerate(whole.images.files)}
    columns = ([stated.get((key, place[file]), "") for file in data.images.files] for key in ("gsd", "imagesource"))
    return _with_headers(data, *columns)


def _class_and_difficulty(tail: str) -> tuple[str, bool] | None:
    found = re.fullmatch(r"(\d+|[^\W\d].*?)(?:\s+([-+.\d]+))?", tail)
    if not found or not re.fullmatch(r"[012](\.0*)?", found[2] or "0") or re.search(r"\s[-+.\d]+(\s|$)", found[1]):
        return None
    return found[1], float(found[2] or 0) > 0


def _with_headers(data: Dataset, gsd: list[str], sources: list[str]) -> Dataset:
    """What differs between the images is sliced. A resolution that all share sizes the squares of `centre`."""
    metres = [_metres(text) for text in gsd]
    columns = {"gsd": [f"{value:.3g}" if value else "" for value in metres], "imagesource": sources}
    if len(set(columns["gsd"])) == 1:
        data = replace(data, rules=Rules(metres_per_px=metres[0]))
    return with_columns(data, {name: column for name, column in columns.items() if len(set(column)) > 1})


def _metres(text: str) -> float | None:
    """DOTA writes null or None where it is not known."""
    try:
        return value if 1e-6 < (value := float(text.replace(" ", "."))) < math.inf else None
    except ValueError:
        return None


def read_predictions(source: Path, hints: Hints) -> Predictions:
    paths = list(image_files(source, ".txt").values())
    classes = [found[1] for path in paths if (found := RESULT_FILE.fullmatch(path.stem))]
    if len(set(classes)) < len(paths):
        raise InputError(
            f"{source}: DOTA results are one file for each class, such as Task1_small-vehicle.txt, and no other. "
            "If these are labels, pass them to --data."
        )
    lines = Lines.read(paths, _RESULT)
    widths = lines.widths()
    numbers = 9 if len(lines) and widths[0] > 7 else 5
    lines.refuse(widths != numbers + 1, "has {cells} cells")
    table = lines.numbers(range(1, numbers + 1))
    rows = Rows(
        source=source,
        images=[text.split(None, 1)[0] for text in lines.texts],
        classes=lines.per_row(classes),
        boxes=around(table[:, 1:]),
        box_format="xyxy",
        place=lines.place,
        scores=table[:, 0],
    )
    return build_predictions(rows, hints)
