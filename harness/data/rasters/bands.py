"""Which of a raster's bands are its picture, and which pixels have imagery."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data.rasters.gdal import Source
from harness.data.rasters.records import Window
from harness.data.records import Flags

Values = NDArray[Any]
"""Of shape (bands, height, width), in the raster's own type."""

PIXELS_AT_ONCE = 1 << 22
_COLOURS = ("red", "green", "blue")


def marked_alpha(source: Source) -> int | None:
    return next((band for band, kind in enumerate(source.colorinterp, 1) if kind.name == "alpha"), None)


def stated_bands(source: Source) -> tuple[int, ...] | None:
    """Red, green and blue, if the bands' descriptions or colour interpretation say which they are."""
    # Descriptions come first: somebody wrote them, while GDAL marks any three bytes as RGB by itself.
    described = [(text or "").strip().casefold() for text in source.descriptions]
    for names in (described, [kind.name for kind in source.colorinterp]):
        if set(_COLOURS) <= set(names):
            return tuple(names.index(colour) + 1 for colour in _COLOURS)
    return None


def usual_bands(source: Source) -> tuple[int, ...]:
    return stated_bands(source) or ((1, 2, 3) if source.count >= 3 else (1,))


def read_bands(source: Source, bands: Sequence[int], alpha: int | None, window: Window) -> tuple[Values, Flags]:
    """The values, and where they are imagery. A pixel is nodata only if all its bands are: pure red has no blue."""
    left, top, right, bottom = window
    ranges = (top, bottom), (left, right)
    values = source.read([*bands, alpha] if alpha else list(bands), window=ranges)
    imaged = values[-1] != 0 if alpha else np.ones(values.shape[1:], bool)
    values = values[: len(bands)]
    if source.nodata is not None:
        imaged &= (values != source.nodata).any(axis=0)
    if values.dtype.kind == "f":
        imaged &= np.isfinite(values).all(axis=0)
    if _has_own_mask(source):
        imaged &= source.read_masks(1, window=ranges) != 0
    return values, imaged


def may_have_gaps(source: Source) -> bool:
    return bool(
        marked_alpha(source) or source.nodata is not None or "float" in source.dtypes[0] or _has_own_mask(source)
    )


def sweep(source: Source) -> Iterator[Window]:
    """Windows that cover the raster and follow its tiles or strips, so that each is decoded once."""
    block_height, block_width = source.block_shapes[0]
    width = min(source.width, block_width * max(1, PIXELS_AT_ONCE // (block_height * block_width)))
    height = max(1, PIXELS_AT_ONCE // width)
    height -= height % block_height if height > block_height else 0
    for top in range(0, source.height, height):
        for left in range(0, source.width, width):
            yield left, top, min(left + width, source.width), min(top + height, source.height)


def _has_own_mask(source: Source) -> bool:
    return [flag.name for flag in source.mask_flag_enums[0]] == ["per_dataset"]
