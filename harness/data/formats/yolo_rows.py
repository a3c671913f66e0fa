"""YOLO's text files, of labels or of predictions: a class's number, then a box or a polygon in fractions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.data.formats.hints import Hints
from harness.data.formats.rows import Rows, build_dataset, build_predictions
from harness.data.formats.text_lines import Lines, image_files
from harness.data.geometry import LARGEST_FRACTION, around
from harness.data.predictions import Predictions
from harness.data.records import Dataset, Floats
from harness.errors import counted, listing

_MOST_UNNAMED = 10_000
_ROW = "A row is the class's number, then centre x, centre y, width and height as fractions of the image"


def labelled(
    source: Path,
    root: Path | None,
    files: Mapping[str, Path | None],
    names: Sequence[str],
    hints: Hints,
    notes: list[str],
    has_keypoints: bool,
) -> Dataset:
    """`files` has each image's label file, if there is one."""
    given = {image: file for image, file in files.items() if file}
    lines = Lines.read(list(given.values()), f"{_ROW}.")
    if has_keypoints:  # they follow the box, and would pass for a polygon
        lines = replace(lines, texts=[" ".join(text.split()[:5]) for text in lines.texts])
    table = _table(lines, scored=False)
    # Ultralytics, too, drops a repeated row.
    first = np.sort(np.unique(np.column_stack([lines.file, table]), axis=0, return_index=True)[1])
    rows = _rows(source, lines.take(first), list(given), table[first])
    if bare := [image for image, file in files.items() if file is None]:
        notes = [*notes, f"{counted(len(bare), 'image')} without a label file count as empty: {listing(bare, 3)}."]
    if not (names or hints.classes):
        highest = min(int(table[:, 0].max(initial=-1)), _MOST_UNNAMED - 1)
        names = [str(number) for number in range(highest + 1)]
        notes = [*notes, "The classes have only numbers, as no data.yaml or classes.txt was found. See --classes."]
    return build_dataset(rows, hints, files=files, names=names, root=root, notes=notes)


def read_predictions(source: Path, hints: Hints) -> Predictions:
    """What ultralytics writes with `save_txt`. With `save_conf` the score comes last."""
    files = image_files(source, ".txt")
    lines = Lines.read(list(files.values()), f"{_ROW}, and last the score.")
    scored = len(lines) > 0 and len(lines.texts[0].split()) % 2 == 0
    rows = _rows(source, lines, list(files), table := _table(lines, scored))
    predictions = build_predictions(replace(rows, scores=table[:, 5] if scored else None), hints, files=files)
    return replace(predictions, first_class=0, score_may_lead=scored and not hints.predictions_format)


def _rows(source: Path, lines: Lines, images: Sequence[str], table: Floats) -> Rows:
    return Rows(
        source=source,
        images=lines.per_row(images),
        classes=lines.whole(table[:, 0], "class"),
        boxes=table[:, 1:5],
        box_format="cxcywhn",
        place=lines.place,
    )


def _table(lines: Lines, scored: bool) -> Floats:
    """Class, centre, size and any score. An oriented box or a polygon gives the upright box around it."""
    widths = lines.widths()
    coordinates = widths - 1 - scored
    lines.refuse((coordinates < 4) | (coordinates % 2 == 1), "has {cells} numbers")
    table, outside = np.empty((len(lines), 5 + scored)), np.zeros(len(lines), bool)
    for width in np.unique(widths).tolist():
        rows = np.flatnonzero(widths == width)
        numbers = (lines if len(rows) == len(lines) else lines.take(rows)).numbers(range(width))
        box = numbers[:, 1 : width - scored]
        outside[rows] = ~((box >= 1 - LARGEST_FRACTION) & (box <= LARGEST_FRACTION)).all(axis=1)
        if box.shape[1] > 4:
            low, high = np.hsplit(around(np.where(outside[rows, None], 0, box)), 2)
            box = np.hstack([(low + high) / 2, high - low])
        table[rows] = np.hstack([numbers[:, :1], box, numbers[:, width - scored :]])
    lines.refuse(outside | (table[:, 3:5] < 0).any(axis=1), "is not a box inside the image")
    return table
