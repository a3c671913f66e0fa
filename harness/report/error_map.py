"""A detector's misses and false alarms as GeoJSON, to be laid over the raster in QGIS."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from harness.data.files import write_whole
from harness.data.geometry import to_xyxy
from harness.data.records import Dataset, Detections, Floats, Ints, Labels
from harness.errors import InputError, listing
from harness.report.html.detection_examples import Mistakes
from harness.scoring.entry import Entry
from harness.scoring.errors import Errors
from harness.scoring.matching import find_overlaps
from harness.scoring.protocols import rank

_START = b'{"type":"FeatureCollection","name":"harness errors","features":[\n'
_RING = [[0, 1], [0, 3], [2, 3], [2, 1], [0, 1]]
_DIGITS = 9
"""Of a degree: a tenth of a millimetre."""


def check_error_map(path: Path, data: Dataset) -> None:
    """Called before a model runs. Labels and predictions can be GeoJSON too, so only an earlier export is replaced."""
    if path.suffix.lower() != ".geojson" or path.is_dir():
        raise InputError(f"--errors {path}: must name a file that ends in .geojson, such as errors.geojson.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_START)) != _START:
                raise InputError(f"--errors {path}: exists, and is not an earlier export. Choose another name.")
    adrift = [file for file in data.images.files if not (file in data.rasters and data.rasters[file].place)]
    if adrift or data.task != "detection":
        raise InputError(
            f"--errors is for detection on georeferenced rasters, unlike {listing(adrift or [data.name], 3)}. "
            "Leave it out: the report shows the worst mistakes."
        )


def write_error_map(entry: Entry, threshold: float | None, path: Path) -> None:
    """`entry` is in blocks. Boxes are those that were matched, in RFC 7946's longitude and latitude."""
    data, ranked = entry.data, rank(entry.data, entry.detections)
    mistakes = Mistakes(data, Errors.of(ranked, find_overlaps(ranked.labels, ranked.detections)), threshold)
    scores = [*ranked.detections.scores.round(6).tolist(), None]
    misses = (
        {"error": "miss", "reason": mistakes.why_missed(row), "score": scores[mistakes.nearest[row]]}
        for row in mistakes.misses.rows.tolist()
    )
    alarms = (
        {"error": "false alarm", "reason": mistakes.why_false(row), "score": scores[row]}
        for row in mistakes.alarms.rows.tolist()
    )
    features = [
        *_features(data, ranked.labels.take(mistakes.misses.rows), misses),
        *_features(data, ranked.detections.take(mistakes.alarms.rows), alarms),
    ]
    try:
        write_whole(path, _START + b",\n".join(features) + b"\n]}\n")
    except OSError as error:
        raise InputError(f"{path}: the errors cannot be written ({error.strerror}).") from error


def _features(data: Dataset, wrong: Labels | Detections, facts: Iterator[dict[str, Any]]) -> Iterator[bytes]:
    rings = _rings(data, wrong.image, wrong.boxes).round(_DIGITS).tolist()
    for image, category, ring, own in zip(wrong.image.tolist(), wrong.category.tolist(), rings, facts, strict=True):
        own |= {"class": data.classes[category], "raster": data.file_of(image)}
        slices = {name: one.values[one.codes[image]] for name, one in data.images.attributes.items() if name not in own}
        geometry = {"type": "Polygon", "coordinates": [ring]}
        yield msgspec.json.encode({"type": "Feature", "properties": own | slices, "geometry": geometry})


def _rings(data: Dataset, image: Ints, boxes: Floats) -> Floats:
    """Anticlockwise, as the RFC asks."""
    from harness.data.rasters.places import to_earth  # brings rasterio

    rings, raster = to_xyxy(boxes)[:, _RING], data.file_numbers()[image]
    for own in (np.flatnonzero(raster == number) for number in np.unique(raster)):
        part = data.parts[data.images.files[image[own[0]]]]
        place = data.rasters[part.file].place
        assert place is not None
        step = 1 if np.linalg.det(np.reshape(place.transform, (2, 3))[:, :2]) < 0 else -1
        rings[own] = to_earth(place, (rings[own, ::step] / part.scale).reshape(-1, 2)).reshape(-1, len(_RING), 2)
    return rings
