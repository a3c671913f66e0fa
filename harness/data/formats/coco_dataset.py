"""A user's COCO file, with its images found. LINZ and UGRC are COCO files that imply a protocol."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.data.formats import coco
from harness.data.formats.hints import Hints
from harness.data.formats.image_files import locate
from harness.data.formats.image_sizes import filled_sizes
from harness.data.formats.rows import data_name
from harness.data.formats.sniffing import is_list
from harness.data.formats.splits import split_of
from harness.data.geometry import areas
from harness.data.records import Dataset, Rules
from harness.errors import InputError

_SQUARES = re.compile(r"FakeBBoxes\D{0,3}42\.36px", re.IGNORECASE)
"""In the name of LINZ's and UGRC's files, after a colon that Windows replaces."""
_SIDE_PX, _METRES_PER_PX = 42.36, 0.125
_ROUNDING_PX = 0.02


def read_labels(path: Path, hints: Hints) -> Dataset:
    if is_list(path):
        raise InputError(
            f"{path}: is a list, as predictions are, and COCO labels are an object. Pass it as the predictions, with "
            "its labels in --data. From Label Studio, export the labels as COCO."
        )
    data = coco.read_labels(path)
    root, files = locate(path, data.images.files, hints)
    sizes, _ = filled_sizes(path, root, files, data.images.sizes, hints, needed=False)
    data = replace(data, name=data_name(path), image_root=root, images=replace(data.images, files=files, sizes=sizes))
    if hints.format == "linz" or (hints.format is None and _SQUARES.search(path.name)):
        return _as_centre_squares(path, data)
    return data


def _as_centre_squares(path: Path, data: Dataset) -> Dataset:
    """A square that the tile's edge cut is made whole, so that its centre is the vehicle's again."""
    corner, size = np.hsplit(data.labels.boxes, 2)
    is_cut, at_start = size < _SIDE_PX - _ROUNDING_PX, corner <= _ROUNDING_PX
    at_end = corner + size >= data.images.sizes[data.labels.image] - 1 - _ROUNDING_PX
    if (odd := (size > _SIDE_PX + _ROUNDING_PX) | (is_cut & ~at_start & ~at_end)).any():
        row = int(np.argmax(odd.any(axis=1)))
        raise InputError(
            f"{path}, at annotations[{row}]: the box {data.labels.boxes[row].tolist()} is not a square of {_SIDE_PX} "
            "px, as in LINZ and UGRC. Pass --format coco to read the boxes as they are."
        )
    corner = np.where(is_cut & at_start, corner + size - _SIDE_PX, corner)
    boxes = np.hstack([corner, np.where(is_cut, _SIDE_PX, size)])
    folder = path.resolve().parent
    return replace(
        data,
        name=f"{folder.parent.name} {folder.name}" if split_of(folder.name) else folder.name,
        labels=replace(data.labels, boxes=boxes, area=areas(boxes)),
        rules=Rules("centre", metres_per_px=_METRES_PER_PX),
    )
