"""Opens users' labels and predictions. A new format adds a module to `formats` and a line to a table here."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from harness.data.formats import coco, coco_results, yolo_dataset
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


def load_dataset(
    path: str | Path, attributes: str | Path | None = None, split: str | None = None, *, to_train: bool = False
) -> Dataset:
    """Read a label file, or the one in a folder, with a sheet of attributes if one is given.

    A YOLO data set can have several splits. Unless one is named, it is `val`, or `train` if it is read `to_train`.
    """
    path = Path(path)
    if index := _yolo_index(path):
        data = yolo_dataset.read_dataset(index, split, to_train)
    elif split is not None:
        raise InputError(f"{path}: is not a YOLO data set, so it has no splits. Leave out --split.")
    else:
        file = _label_file(path) if path.is_dir() else path
        data = _reader(file, _LABEL_READERS, "labels")(file)
        data = replace(data, name=_name(file), image_root=_image_root(file, data))
    return data if attributes is None else with_sheet(data, Path(attributes))


def _yolo_index(path: Path) -> Path | None:
    if not path.is_dir():
        return path if yolo_dataset.is_index(path) else None
    if any(file.name.lower().startswith(_USUAL_LABEL_NAMES) for file in _coco_files(path)):
        return None
    files = sorted(path.iterdir(), key=lambda file: (file.name.lower() != "data.yaml", file.name))
    usual = [file for file in files if file.name.lower() in yolo_dataset.USUAL_INDEXES]
    others = [file for file in files if yolo_dataset.is_index(file)]
    return usual[0] if usual else others[0] if len(others) == 1 and not _coco_files(path) else None


def load_predictions(path: Path) -> Predictions:
    return _reader(path, _PREDICTION_READERS, "predictions")(path)


def _reader(path: Path, readers: dict[str, Callable[[Path], T]], what: str) -> Callable[[Path], T]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path of the {what}.")
    for suffix, reader in readers.items():
        if path.name.lower().endswith(suffix):
            return reader
    yolo = ", or be a YOLO data.yaml" if readers is _LABEL_READERS else ""
    raise InputError(f"{path}: {what} must be in COCO format, in a file ending in {' or '.join(readers)}{yolo}.")


def _coco_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for pattern in ("*", "annotations/*")
        for file in folder.glob(pattern)
        if file.name.lower().endswith(tuple(_LABEL_READERS))
    )


def _label_file(folder: Path) -> Path:
    files = _coco_files(folder)
    likely = [file for file in files if file.name.lower().startswith(_USUAL_LABEL_NAMES)] or files
    if len(likely) != 1:
        several = f"several label files ({listing(file.name for file in likely)})"
        found = several if likely else "no COCO label file and no YOLO data.yaml or classes.txt"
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
