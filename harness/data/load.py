"""Opens users' labels and predictions. A new format adds a module to `formats` and a line to a table here."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from harness.data.formats import coco, coco_results
from harness.data.formats.sheet import with_sheet
from harness.data.predictions import Predictions
from harness.data.records import Dataset
from harness.errors import InputError, listing

T = TypeVar("T")

_LABEL_READERS: dict[str, Callable[[Path], Dataset]] = {".json": coco.read_labels, ".json.gz": coco.read_labels}
_PREDICTION_READERS: dict[str, Callable[[Path], Predictions]] = {
    ".json": coco_results.read_results,
    ".json.gz": coco_results.read_results,
}
_USUAL_LABEL_NAMES = ("labels", "annotations", "_annotations", "instances", "gt")


def load_dataset(path: str | Path, attributes: str | Path | None = None) -> Dataset:
    """Read a label file, or the one in a folder, with a sheet of attributes if one is given."""
    path = Path(path)
    file = _label_file(path) if path.is_dir() else path
    data = _reader(file, _LABEL_READERS, "labels")(file)
    data = replace(data, name=_name(file), image_root=_image_root(file, data))
    return data if attributes is None else with_sheet(data, Path(attributes))


def load_predictions(path: Path) -> Predictions:
    return _reader(path, _PREDICTION_READERS, "predictions")(path)


def _reader(path: Path, readers: dict[str, Callable[[Path], T]], what: str) -> Callable[[Path], T]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path of the {what}.")
    for suffix, reader in readers.items():
        if path.name.lower().endswith(suffix):
            return reader
    raise InputError(f"{path}: {what} must be in COCO format, in a file ending in {' or '.join(readers)}.")


def _label_file(folder: Path) -> Path:
    files = sorted(
        file
        for pattern in ("*", "annotations/*")
        for file in folder.glob(pattern)
        if file.name.lower().endswith(tuple(_LABEL_READERS))
    )
    likely = [file for file in files if file.name.lower().startswith(_USUAL_LABEL_NAMES)] or files
    if len(likely) != 1:
        found = f"several label files ({listing(file.name for file in likely)})" if likely else "no COCO label file"
        raise InputError(f"{folder}: holds {found}. Pass the file itself to --data.")
    return likely[0]


def _name(file: Path) -> str:
    """`labels.json` says little, so it goes by its folder."""
    folder, stem = file.resolve().parent, file.name.partition(".")[0]
    if folder.name.lower() == "annotations":
        return f"{folder.parent.name} {stem.removeprefix('instances_')}"
    return folder.name if stem.lower() in _USUAL_LABEL_NAMES else stem


def _image_root(file: Path, data: Dataset) -> Path:
    """The first of the usual places that has one of the first images."""
    here = file.absolute().parent
    split = file.name.partition(".")[0].rpartition("_")[2]
    places = [here, here / "images"]
    if here.name.lower() == "annotations":
        places += [here.parent / "images" / split, here.parent / split, here.parent / "images", here.parent]
    names = data.images.files[:20]
    return next((place for place in places if any(os.path.isfile(place / name) for name in names)), here)  # noqa: PTH113
