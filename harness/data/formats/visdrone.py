"""VisDrone-DET: a text file for each image, with the same columns for labels and for results."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.data.formats.hints import Hints
from harness.data.formats.rows import EVERY_CLASS, Rows, build_dataset, build_predictions, of_present_images
from harness.data.formats.text_lines import Lines, image_files
from harness.data.geometry import areas, to_xyxy
from harness.data.predictions import Predictions
from harness.data.records import Dataset, Flags, Floats, Ints

_NAMES = "pedestrian people bicycle car van truck tricycle awning-tricycle bus motor"
CLASSES = dict(enumerate(_NAMES.split(), 1))
_REGION, _OTHERS = 0, 11
_ROW = (
    "A VisDrone-DET row is left, top, width, height, score, category, truncation and occlusion. "
    "If the files are of another kind, name it with {option}."
)


def read_labels(source: Path, hints: Hints) -> Dataset:
    """A label's score is 0 where it does not count."""
    rows, lines, files = _rows(source, "--format")
    assert rows.scores is not None
    lines.refuse(~np.isin(rows.scores, (0, 1)), "has a score other than 0 or 1, as results do")
    classes = [EVERY_CLASS if number in (_REGION, _OTHERS) else number for number in rows.classes]
    covered = _in_regions(rows.boxes, lines.file, np.flatnonzero(np.array(rows.classes) == _REGION))
    rows = replace(rows, classes=classes, ignored=(rows.scores == 0) | covered)
    return of_present_images(build_dataset(rows, replace(hints, classes=None), files=files, names=CLASSES), hints)


def _in_regions(boxes: Floats, image: Ints, regions: Ints) -> Flags:
    """The labels that are at least half inside an ignored region, which VisDrone's toolkit drops. `image` ascends."""
    corners, covered = to_xyxy(boxes), np.zeros(len(boxes), bool)
    for region, *span in zip(regions, *np.searchsorted(image, [image[regions], image[regions] + 1]), strict=True):
        own = slice(*span)
        sides = np.minimum(corners[own, 2:], corners[region, 2:]) - np.maximum(corners[own, :2], corners[region, :2])
        covered[own] |= (sides > 0).all(axis=1) & (2 * sides.prod(axis=1) >= areas(boxes[own]))
    return covered


def read_predictions(source: Path, hints: Hints) -> Predictions:
    rows, _, files = _rows(source, "--predictions-format", without=(_REGION, _OTHERS))
    return build_predictions(rows, replace(hints, classes=None), files=files, names=CLASSES)


def _rows(source: Path, option: str, without: tuple[int, ...] = ()) -> tuple[Rows, Lines, list[str]]:
    files = image_files(source, ".txt")
    lines = Lines.read(list(files.values()), _ROW.format(option=option))
    lines.refuse(~np.isin(lines.widths(), (6, 8)), "has {cells} cells")
    table: Floats = lines.numbers(range(6))
    lines.refuse(~np.isin(table[:, 5], range(_OTHERS + 1)), f"its category is not one of 0 to {_OTHERS}")
    kept = ~np.isin(table[:, 5], without)
    lines, table = lines.take(kept), table[kept]
    rows = Rows(
        source=source,
        images=lines.per_row(list(files)),
        classes=lines.whole(table[:, 5], "category"),
        boxes=table[:, :4],
        box_format="xywh",
        place=lines.place,
        scores=table[:, 4],
    )
    return rows, lines, list(files)
