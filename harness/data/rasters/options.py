"""What a user can say of how rasters are shown to a model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from harness.data.rasters.scales import Resolution, at_resolution, with_looks
from harness.data.records import Dataset
from harness.errors import InputError

Numbers = str | float | Sequence[float]
"""A list, or numbers with commas between them."""


@dataclass(frozen=True)
class RasterOptions:
    bands: tuple[int, ...] | None = None
    stretch: tuple[float, ...] | None = None
    resolution: Resolution = None

    @classmethod
    def of(cls, bands: Numbers | None, stretch: Numbers | None, resolution: float | str | None) -> Self:
        return cls(
            None if bands is None else _bands(bands),
            None if stretch is None else _stretch(stretch),
            None if resolution is None else _resolution(resolution),
        )

    def applied(self, data: Dataset) -> Dataset:
        """The data set with a look for each raster. Without a `resolution`, the model may yet change its scale."""
        if data.rasters and data.task == "detection":
            from harness.data.rasters.looks import choose_looks  # brings rasterio

            rasters = {data.image_root / file: raster for file, raster in data.rasters.items()}
            looks = choose_looks(rasters, self.bands, self.stretch)
            chosen = with_looks(data, {file: looks[data.image_root / file] for file in data.rasters})
            return at_resolution(chosen, self.resolution)
        if given := [name for name in ("bands", "stretch", "resolution") if getattr(self, name) is not None]:
            raise InputError(
                f"--{given[0]} is for detection on TIFFs that are georeferenced, large, deeper than 8 bits or of "
                f"four bands or more, and {data.name} has none. Leave it out."
            )
        return data


def _numbers(given: Numbers) -> list[float]:
    """Empty unless they are all finite numbers."""
    words = given if isinstance(given, list | tuple) else str(given).split(",")
    try:
        numbers = [float(word) for word in words]
    except (TypeError, ValueError):
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def _bands(given: Numbers) -> tuple[int, ...]:
    bands = _numbers(given)
    if len(bands) not in (1, 3) or not all(band >= 1 and band.is_integer() for band in bands):
        raise InputError(f"--bands {given}: give those of red, green and blue from 1, as in 3,2,1, or one for grey.")
    return tuple(map(int, bands))


def _stretch(given: Numbers) -> tuple[float, ...]:
    ends = _numbers(given)
    if len(ends) not in (2, 6) or not all(low < high for low, high in zip(ends[::2], ends[1::2], strict=True)):
        raise InputError(f"--stretch {given}: give the values of black and white, as in 300,4000, or a pair a band.")
    return tuple(ends)


def _resolution(given: float | str) -> float | Literal["native"]:
    if str(given).strip().casefold() == "native":
        return "native"
    if len(metres := _numbers(given)) != 1 or metres[0] <= 0:
        raise InputError(f"--resolution {given}: give metres a pixel, such as 0.125, or native.")
    return metres[0]
