"""Between a raster's pixels and the earth."""

import re

import numpy as np

from harness.data.rasters.earth import metres_per_degree
from harness.data.rasters.gdal import FAILURES, Source, gdal
from harness.data.rasters.records import Place
from harness.data.records import Floats

LONGITUDE_LATITUDE = "OGC:CRS84"

_CRS_NAME = re.compile(
    r"(?:urn:(?:x-)?ogc:def:crs:|https?://www\.opengis\.net/def/crs/)?([a-z]+)[:/](?:[\d.]*[:/])?(\w+)", re.IGNORECASE
)


def place_of(source: Source) -> Place | None:
    """None unless the raster has a transform and a CRS that lies on the earth."""
    if not source.crs or source.transform.is_identity or source.transform.is_degenerate:
        return None
    place = Place(source.crs.to_wkt(), tuple(source.transform)[:6], (0, 0), (0, 0))
    centre, *steps = to_earth(place, np.array([[0, 0], [1, 0], [0, 1]]) + np.array(source.shape[::-1]) / 2)
    # A map unit is no measure of ground: degrees vary with latitude, and so do Web Mercator's metres.
    degrees = (np.array(steps) - centre + 180) % 360 - 180
    width, height = np.hypot(*(degrees * metres_per_degree(centre[1])).T).tolist()
    if not (width > 0 and height > 0 and abs(centre[1]) <= 90):
        return None
    return Place(place.crs, place.transform, tuple(centre.tolist()), (width, height))


def crs_named(name: str) -> str | None:
    """The WKT of an authority's code, in any of the ways to write one. Other text never reaches PROJ."""
    from rasterio.crs import CRS

    if not (code := _CRS_NAME.fullmatch(name.strip())):
        return None
    try:
        with gdal():
            return str(CRS.from_user_input(f"urn:ogc:def:crs:{code[1].upper()}::{code[2].upper()}").to_wkt())
    except FAILURES:
        return None


def to_earth(place: Place, pixels: Floats) -> Floats:
    """Longitudes and latitudes, from rows of x and y."""
    matrix = np.reshape(place.transform, (2, 3))
    return reprojected(pixels @ matrix[:, :2].T + matrix[:, 2], place.crs, crs_named(LONGITUDE_LATITUDE) or "")


def to_pixels(place: Place, points: Floats) -> Floats:
    """From coordinates in the raster's own CRS."""
    matrix = np.reshape(place.transform, (2, 3))
    pixels: Floats = (points - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T
    return pixels


def reprojected(points: Floats, source: str, target: str) -> Floats:
    """Between two CRSs in WKT, always as easting and northing. NaN where the target has no such point."""
    from rasterio.crs import CRS
    from rasterio.warp import transform

    if source == target or not len(points):
        return points
    try:
        with gdal():
            moved = np.column_stack(transform(CRS.from_wkt(source), CRS.from_wkt(target), *points.T))
    except FAILURES:
        return np.full(points.shape, np.nan)
    return np.where(np.isfinite(moved), moved, np.nan)
