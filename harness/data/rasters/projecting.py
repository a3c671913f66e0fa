"""Features of a map as boxes in rasters' pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.data.formats.geojson_file import Features
from harness.data.geometry import areas, centres, to_xywh, to_xyxy
from harness.data.rasters.earth import metres_per_degree
from harness.data.rasters.places import LONGITUDE_LATITUDE, crs_named, reprojected, to_pixels
from harness.data.rasters.records import Place, Raster
from harness.data.records import SQUARE_METRES, Flags, Floats, Ints
from harness.errors import InputError, counted

_STATE_IT = 'State its CRS, as in "crs": {"type": "name", "properties": {"name": "EPSG:32633"}}.'
_MARGIN_METRES = 1000


@dataclass(frozen=True)
class Projected:
    """A box for each feature and each raster that shows some of it."""

    feature: Ints
    raster: Ints
    boxes: Floats
    centred: Flags
    """Whether the raster holds the feature's centre."""
    notes: list[str]


def projected(features: Features, rasters: Sequence[Raster]) -> Projected:
    """A shape becomes the upright box around it, cut to the raster, and a point a square of a car's size."""
    places = [raster.place for raster in rasters if raster.place]
    crs, notes = _crs(features, places)
    on_earth = reprojected(features.vertices[features.starts[:-1]], crs, crs_named(LONGITUDE_LATITUDE) or "")
    found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 4)), np.empty(0, bool))]
    for number, (raster, place) in enumerate(zip(rasters, places, strict=True)):
        # Only those nearby are projected: a raster's CRS may be undefined far from it, and chips are many.
        offsets = ((on_earth - place.centre + 180) % 360 - 180) * metres_per_degree(place.centre[1])
        reach = math.hypot(*np.multiply(raster.size, place.metres)) + _MARGIN_METRES
        if len(rows := np.flatnonzero(np.abs(offsets).max(axis=1) < reach)):
            boxes = _boxes(features, rows, crs, place)
            cut = to_xywh(np.clip(to_xyxy(boxes), 0, np.tile(raster.size, 2)), "xyxy")
            centred = np.asarray(((centres(boxes) >= 0) & (centres(boxes) < raster.size)).all(axis=1))
            inside = centred | (areas(cut) > 0)
            boxes = np.where(features.is_point[rows, None], boxes, cut)
            found.append((rows[inside], np.full(inside.sum(), number), boxes[inside], centred[inside]))
    feature, raster_of, boxes, centred = (np.concatenate(column) for column in zip(*found, strict=True))

    if len(features) and not len(feature):
        x, y = features.vertices[0]
        raise InputError(
            f"{features.path}: no feature lies on a raster. The first is at {x:.8g}, {y:.8g}, and the first raster "
            f"at longitude {places[0].centre[0]:.5f}, latitude {places[0].centre[1]:.5f}. Check that x or longitude "
            f"comes first. {_STATE_IT}"
        )
    if outside := len(features) - len(np.unique(feature)):
        notes.append(f"{features.path.name}: left out {counted(outside, 'feature')} outside the rasters.")
    if features.shapeless:
        notes.append(f"{features.path.name}: left out {counted(features.shapeless, 'feature')} without a geometry.")
    return Projected(feature, raster_of, boxes, centred, notes)


def _crs(features: Features, places: Sequence[Place]) -> tuple[str, list[str]]:
    if features.crs is None and (np.abs(features.vertices) > (360, 90)).any() and len({p.crs for p in places}) == 1:
        return places[0].crs, [f"{features.path.name} states no CRS and is not in degrees, so the raster's is assumed."]
    if crs := crs_named(LONGITUDE_LATITUDE if features.crs is None else features.crs):
        return crs, []
    raise InputError(f"{features.path}: the CRS {features.crs!r} is not a known code. {_STATE_IT}")


def _boxes(features: Features, rows: Ints, crs: str, place: Place) -> Floats:
    counts = features.starts[rows + 1] - features.starts[rows]
    firsts = np.cumsum(counts) - counts
    vertices = features.vertices[np.repeat(features.starts[rows] - firsts, counts) + np.arange(counts.sum())]
    pixels = to_pixels(place, reprojected(vertices, crs, place.crs)).round(4)
    half = features.is_point[rows, None] * SQUARE_METRES / 2 / np.array(place.metres)
    corners = np.minimum.reduceat(pixels, firsts) - half, np.maximum.reduceat(pixels, firsts) + half
    return to_xywh(np.hstack(corners), "xyxy")
