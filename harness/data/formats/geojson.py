"""GeoJSON labels and predictions, which lie on georeferenced rasters."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.formats.coco import cell_text
from harness.data.formats.geojson_file import Features
from harness.data.formats.hints import Hints
from harness.data.formats.image_files import image_folders, images_in
from harness.data.formats.rows import Rows, build_dataset, build_predictions
from harness.data.predictions import Predictions
from harness.data.rasters.finding import RASTER_SUFFIXES
from harness.data.rasters.projecting import Projected, projected
from harness.data.rasters.records import Raster
from harness.data.rasters.survey import described
from harness.data.records import Dataset, Rules
from harness.errors import InputError, counted, listing

_CLASS_PROPERTIES = (
    *("class", "class_name", "classname", "category", "category_name", "label", "type"),
    *("class_id", "category_id", "type_id"),
)
_SCORE_PROPERTIES = ("score", "confidence", "conf", "probability", "prob")
_USUAL_CLASS = "car"
_EMBED = "A world file or .aux.xml beside it is not read: embed those with gdal_translate."


def read_labels(path: Path, hints: Hints) -> Dataset:
    features, (root, rasters) = Features.read(path), _rasters(path, hints)
    found = projected(features, list(rasters.values()))
    notes, files = found.notes, list(rasters)
    if (classes := features.column(_CLASS_PROPERTIES, hints.class_property)) is None:
        classes = [only := (hints.classes or [_USUAL_CLASS])[0]] * len(features)
        if len(features) and not hints.classes:
            notes.append(
                f"{path.name} names no classes, so every feature is a {only}. Pass --classes NAME, or "
                f"--class-property with one of its properties ({listing(features.property_names())})."
            )
    if bare := sorted(set(files) - {files[row] for row in found.raster.tolist()}):
        notes.append(
            f"Counted as empty ground: {counted(len(bare), 'raster')} without features ({listing(bare, 3)}). "
            "To choose the rasters, pass --images."
        )
    crowds = features.column(("iscrowd", "ignore")) or [None] * len(features)
    ignored = np.array([cell_text(value).casefold() in ("1", "true", "yes") for value in crowds], bool)
    # A car that a raster's edge cuts counts once, where its centre is. Finding the rest of it is no false alarm.
    rows = replace(_rows(features, found, files, classes), ignored=ignored[found.feature] | ~found.centred)
    sizes = {file: raster.size for file, raster in rasters.items()}
    data = build_dataset(rows, hints, files=files, sizes=sizes, root=root, notes=notes)
    return replace(data, rules=Rules("centre")) if features.is_point.any() else data


def read_predictions(path: Path, hints: Hints, data: Dataset | None) -> Predictions:
    rasters = {file: raster for file, raster in (data.rasters if data else {}).items() if raster.place}
    if not (data and rasters):
        raise InputError(
            f"{path}: holds positions on a map, but the labels have no georeferenced raster to put them on. "
            f"Put the GeoTIFF beside the labels, or pass --images. {_EMBED}"
        )
    features = Features.read(path)
    found = projected(features, list(rasters.values()))
    classes = features.column([(hints.class_property or "").casefold(), *_CLASS_PROPERTIES])
    if classes is None and len(features) and len(data.labelled_classes()) > 1:
        raise InputError(f"{path}: names no classes, but the labels have several. Pass --class-property.")
    rows = _rows(features, found, list(rasters), classes or [data.classes[data.labelled_classes()[0]]] * len(features))
    if scores := features.column(_SCORE_PROPERTIES):
        rows = replace(rows, scores=np.array([_score(features, scores, row) for row in found.feature.tolist()]))
    read = build_predictions(rows, hints, files=rasters)
    return replace(read, notes=(*read.notes, *found.notes))


def _rasters(path: Path, hints: Hints) -> tuple[Path, dict[str, Raster]]:
    """The raster that --images names, or that has the file's name, or else all in the first folder that has any."""
    if hints.images and hints.images.is_file():
        root, files = hints.images.absolute().parent, [hints.images.name]
    else:
        listed = ((folder, images_in(folder, deep)) for folder, deep in image_folders(path, hints))
        found = ((root, [file for file in files if file.lower().endswith(RASTER_SUFFIXES)]) for root, files in listed)
        root, files = next((pair for pair in found if pair[1]), (path.parent, []))
        files = [file for file in files if Path(file).stem.casefold() == path.stem.casefold()] or files
    if not files:
        raise InputError(f"{path}: holds positions on a map, but no GeoTIFF lies beside it. Name one with --images.")
    rasters = {file: described(root / file) for file in files}
    if adrift := [file for file, raster in rasters.items() if raster.place is None]:
        raise InputError(
            f"{root / adrift[0]}: is not georeferenced, so the features of {path.name} cannot be placed on it. "
            f"{_EMBED} Or choose other rasters with --images."
        )
    return root, rasters


def _rows(features: Features, found: Projected, files: Sequence[str], classes: Sequence[Any]) -> Rows:
    names = [cell_text(classes[row]).strip() for row in found.feature.tolist()]
    return Rows(
        source=features.path,
        images=[files[row] for row in found.raster.tolist()],
        classes=[int(name) if name.isdecimal() and len(name) < 10 else name for name in names],
        boxes=found.boxes,
        box_format="xywh",
        place=lambda row: features.place(int(found.feature[row])),
    )


def _score(features: Features, scores: Sequence[Any], row: int) -> float:
    try:
        return float(scores[row])
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{features.place(row)}: the score {scores[row]!r} must be a number. Fix it.") from None
