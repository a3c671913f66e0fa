"""Brings rasters to the resolution that a model is to see. Workers do this too, so it needs no rasterio."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import msgspec

from harness.data.rasters.records import Look, Scale, scale_between
from harness.data.records import Dataset
from harness.errors import InputError

Resolution = float | Literal["native"] | None

_NOT_WORTH_RESAMPLING = 0.02
_LEAST_SCALE, _MOST_SCALE = 1 / 64, 8


def looks_of(data: Dataset) -> dict[str, Look]:
    return {file: raster.look for file, raster in data.rasters.items() if raster.look}


def with_looks(data: Dataset, looks: Mapping[str, Look]) -> Dataset:
    rasters = {file: msgspec.structs.replace(raster, look=looks.get(file)) for file, raster in data.rasters.items()}
    return replace(data, rasters=rasters)


def at_resolution(data: Dataset, asked: Resolution, trained_at: float | None = None) -> Dataset:
    """At the metres a pixel that were asked for, or else the model's, or else each raster's own."""
    looks = {
        file: msgspec.structs.replace(look, scale=_scale(data, file, asked, trained_at))
        for file, look in looks_of(data).items()
    }
    return with_looks(data, looks)


def _scale(data: Dataset, file: str, asked: Resolution, trained_at: float | None) -> Scale:
    if not (metres := data.rasters[file].metres(data.rules.metres_per_px)):
        if asked not in (None, "native"):
            raise InputError(
                f"{data.image_root / file}: is not georeferenced, so it cannot be brought to --resolution {asked}. "
                "Leave that out, or give its own with --metres-per-px."
            )
        return 1.0, 1.0
    scale = scale_between(metres, None if asked == "native" else asked or trained_at, _NOT_WORTH_RESAMPLING)
    if not _LEAST_SCALE <= min(scale) <= max(scale) <= _MOST_SCALE:
        raise InputError(
            f"{data.image_root / file}: has {metres[0]:.3g} × {metres[1]:.3g} m a pixel, and can be enlarged only "
            f"{_MOST_SCALE} times or shrunk {1 / _LEAST_SCALE:.0f}. Check its georeferencing, or pass a nearer "
            "--resolution, such as native."
        )
    return scale
