"""The one way in which a raster is opened: as a local file, by one driver, with a small cache and no network."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from harness.errors import InputError, needs_extra

os.environ["PROJ_NETWORK"] = "OFF"  # or a CRS named in a file could have grids downloaded; PROJ reads it only here

with needs_extra("rasters"):
    import rasterio
    from rasterio._err import CPLE_BaseError  # rasterio raises these, but exports them nowhere else
    from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

Source: TypeAlias = Any
"""An open `rasterio.DatasetReader`."""
FAILURES = (RasterioError, CRSError, CPLE_BaseError)

_CACHE_BYTES = 64 << 20
_MOST_BLOCK_BYTES = 256 << 20
_MOST_PIXELS = 10**12
_CONVERT = "Rewrite it with: gdal_translate -co TILED=YES -co COMPRESS=DEFLATE -co BIGTIFF=IF_SAFER IN OUT"
_one_at_a_time = threading.RLock()
"""GDAL's cache limit and Python's warning filters belong to the whole process."""


@contextmanager
def gdal() -> Iterator[None]:
    # Files beside a raster (.ovr, .msk, .aux.xml) can be of any format and point anywhere, so they stay unseen.
    options = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": "NO", "GDAL_CACHEMAX": _CACHE_BYTES}
    with _one_at_a_time, rasterio.Env(**options), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        yield


@contextmanager
def opened(path: Path) -> Iterator[Source]:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Put the raster there, or take it out of the labels.")
    driver = "JP2OpenJPEG" if path.suffix.lower() == ".jp2" else "GTiff"
    try:
        with gdal(), rasterio.open(path.absolute(), driver=driver) as source:
            _refuse_unreadable(path, source)
            yield source
    except (*FAILURES, UnicodeError) as error:
        raise InputError(
            f"{path}: cannot be read as a raster ({error.__cause__ or error}). "
            "Replace it with a whole GeoTIFF or JPEG 2000 file."
        ) from error


def _refuse_unreadable(path: Path, source: Source) -> None:
    if source.tags(ns="OVERVIEWS"):  # GDAL would open that name, be it an address, on the first look at a mask
        raise InputError(f"{path}: points to another file for its overviews, which is not opened. {_CONVERT}")
    if not source.count or "complex" in source.dtypes[0]:
        raise InputError(f"{path}: has no bands of real numbers. Save it as RGB or grey imagery.")
    if source.width * source.height > _MOST_PIXELS:
        raise InputError(f"{path}: has more than the limit of {_MOST_PIXELS:,} pixels. Cut it into several rasters.")
    height, width = source.block_shapes[0]
    if height * width * source.count * np.dtype(source.dtypes[0]).itemsize > _MOST_BLOCK_BYTES:
        raise InputError(f"{path}: is stored in blocks of {width}×{height}, too large to read by window. {_CONVERT}")
