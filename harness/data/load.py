"""Opens users' labels and predictions. A new format adds a module to `formats` and a line to a table here."""

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

from harness.data.formats.hints import Hints, check_choice
from harness.data.formats.splits import split_of
from harness.data.layouts import Found, find_labels, find_predictions
from harness.data.names import IMAGE_SUFFIXES
from harness.data.predictions import Predictions
from harness.data.records import Dataset
from harness.errors import InputError, listing

LABEL_FORMATS = {
    "coco": "coco_dataset",
    "yolo": "yolo_dataset",
    "dota": "dota",
    "voc": "voc",
    "cvat": "cvat",
    "visdrone": "visdrone",
    "linz": "coco_dataset",
    "text": "text_boxes",
    "csv": "csv_labels",
    "geojson": "geojson",
    "hub": "hub_dataset",
}
"""The module in `formats` that has each one's `read_labels(path, hints)`."""
PREDICTION_FORMATS = {
    "coco": "ultralytics_json",
    "ultralytics": "ultralytics_json",
    "yolo": "yolo_rows",
    "dota": "dota",
    "visdrone": "visdrone",
    "text": "text_boxes",
    "csv": "table_predictions",
    "parquet": "table_predictions",
    "geojson": "geojson",
}
"""Likewise, `read_predictions(path, hints)`."""
_LAYERS = (".gpkg", ".shp")
_NOT_READ = {
    (".zip", ".tar", ".tgz", ".tar.gz"): "is an archive. Unpack it, and pass the folder.",
    _LAYERS: "is not read. Export the layer as GeoJSON (in QGIS: Export, Save Features As).",
    tuple(f".{suffix}" for suffix in IMAGE_SUFFIXES): "is an image. Pass its labels to --data, and it to --images.",
}
_RUN_FILES = ("run.json", "predictions.parquet")


def load_dataset(
    path: str | Path,
    attributes: str | Path | None = None,
    split: str | None = None,
    *,
    to_train: bool = False,
    hints: Hints | None = None,
) -> Dataset:
    """Read a label file, or the labels in a folder, with a sheet of attributes if one is given.

    Of several splits it reads the one that is named, or else `val`, or `train` if it is read `to_train`.
    """
    hints = replace(hints or Hints(), split=split, to_train=to_train)
    check_choice("format", hints.format, LABEL_FORMATS)
    if str(path).startswith("hf://") or hints.format == "hub":
        data: Dataset = _module("hub_dataset").read_labels(path, hints)
    else:
        found = _labels(Path(path), hints)
        data = _module(LABEL_FORMATS[found.format]).read_labels(found.path, replace(hints, split=found.split))
        is_bare = found.notes and split_of(data.name) and " " not in data.name  # as `valid` or `test` alone would be
        name = f"{Path(path).resolve().name} {data.name}" if is_bare else data.name
        data = replace(data, name=name, notes=(*found.notes, *data.notes))
    return with_attributes(data, attributes)


def with_attributes(data: Dataset, sheet: str | Path | None) -> Dataset:
    if sheet is None:
        return data
    from harness.data.formats.sheet import with_sheet  # brings the readers of tables

    return with_sheet(data, Path(sheet))


def holds_labels(folder: Path) -> bool:
    try:
        return _found(folder, Hints()) is not None
    except InputError:  # several sets
        return True


def load_predictions(path: Path, hints: Hints | None = None, data: Dataset | None = None) -> Predictions:
    """Positions on a map need the rasters of `data` to become pixels."""
    hints = hints or Hints()
    check_choice("predictions-format", hints.predictions_format, PREDICTION_FORMATS)
    found = _predictions(path, hints)
    read = _module(PREDICTION_FORMATS[found.format]).read_predictions
    predictions: Predictions = read(found.path, hints, data) if found.format == "geojson" else read(found.path, hints)
    return replace(predictions, listed_classes=hints.classes)


def _predictions(path: Path, hints: Hints) -> Found:
    _refuse_absent(path, "predictions")
    if found := find_predictions(path, hints.predictions_format):
        return found
    if path.is_dir():
        raise InputError(
            f"{path}: has no run.json, and no text files of boxes. Pass a folder that `harness eval` wrote, or a file."
        )
    raise InputError(
        f"{path}: is in no known format of predictions. If it is {listing(PREDICTION_FORMATS)}, "
        "say which with --predictions-format."
    )


def run_folder(path: Path) -> Path | None:
    """The run or submission that a path means, which may name one of its files. None for predictions made elsewhere."""
    if path.name in _RUN_FILES and path.with_name("run.json").is_file():
        return path.parent
    return path if any(os.path.isfile(path / name) for name in ("run.json", "submission.toml")) else None  # noqa: PTH113


def _labels(path: Path, hints: Hints) -> Found:
    _refuse_absent(path, "labels")
    if found := _found(path, hints):
        return found
    for suffixes, advice in _NOT_READ.items():
        if path.is_file() and path.name.lower().endswith(suffixes):
            raise InputError(f"{path}: {advice}")
    if path.is_dir() and (layer := next((file for suffix in _LAYERS for file in path.glob(f"*{suffix}")), None)):
        raise InputError(f"{layer}: {_NOT_READ[_LAYERS]}")
    if path.is_dir() and hints.format:
        raise InputError(f"{path}: holds no labels in the format {hints.format}. Pass the labels themselves to --data.")
    problem = "holds no labels in a known format" if path.is_dir() else "is in no known format of labels"
    raise InputError(
        f"{path}: {problem} ({listing(LABEL_FORMATS, 20)}). Pass the labels' file or folder to --data, "
        "and name its format with --format."
    )


def _found(path: Path, hints: Hints) -> Found | None:
    found = find_labels(path, hints)
    if found is None and path.is_dir() and _module("hub_dataset").is_hub_dataset(path):
        return Found("hub", path, hints.split)
    return found


def _module(name: str) -> ModuleType:
    return import_module(f"harness.data.formats.{name}")


def _refuse_absent(path: Path, what: str) -> None:
    if not os.path.exists(path):  # noqa: PTH110 (pathlib raises on odd names)
        raise InputError(f"{path}: no such file or folder. Check the path of the {what}.")
