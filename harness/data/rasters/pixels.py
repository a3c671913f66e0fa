"""A window of a raster as 8-bit RGB, at any scale."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from harness.data.rasters.bands import PIXELS_AT_ONCE, Values, read_bands
from harness.data.rasters.gdal import Source, opened
from harness.data.rasters.records import Look, Raster, Scale, Window
from harness.data.records import Pixels

NODATA_GREY = 114
"""What detectors are used to as padding."""
_FILTER_REACH = 2
"""Of bicubic resampling, in the coarser of the two pixel sizes."""


def read_window(path: Path, raster: Raster, window: Window, scale: Scale) -> Pixels:
    """`window` is in scaled pixels. If it holds any nodata, a fourth channel is 0 there."""
    left, top, right, bottom = window
    pixels = np.empty((bottom - top, right - left, 4), np.uint8)
    # A band of rows at a time, as a fine raster has many pixels for each one that is asked for.
    rows = max(1, int(PIXELS_AT_ONCE * min(1, scale[0] * scale[1]) / (right - left)))
    with opened(path) as source:
        for start in range(top, bottom, rows):
            band = left, start, right, min(start + rows, bottom)
            read = _as_stored(source, raster, band) if scale == (1, 1) else _resampled(source, raster, band, scale)
            pixels[start - top : start - top + rows] = read
    return np.asarray(_without_alpha(pixels)).copy() if pixels[..., 3].all() else pixels


def _resampled(source: Source, raster: Raster, window: Window, scale: Scale) -> Pixels:
    """Reads as far around the window as the filter reaches, so that neighbouring windows fit without a seam."""
    exact = np.minimum(np.divide(window, np.tile(scale, 2)), np.tile(raster.size, 2))
    reach = math.ceil(_FILTER_REACH / min(1, *scale)) + 1
    left, top = np.maximum(exact[:2].astype(int) - reach, 0).tolist()
    right, bottom = np.minimum(exact[2:].astype(int) + reach, raster.size).tolist()
    stored = _as_stored(source, raster, (left, top, right, bottom))
    size, box = (window[2] - window[0], window[3] - window[1]), tuple(exact - (left, top, left, top))
    colours = _without_alpha(stored).resize(size, Image.Resampling.BICUBIC, box)
    colours.putalpha(Image.fromarray(stored[..., 3]).resize(size, Image.Resampling.NEAREST, box))
    return np.asarray(colours)


def _as_stored(source: Source, raster: Raster, window: Window) -> Pixels:
    assert raster.look is not None
    values, imaged = read_bands(source, raster.look.bands, raster.alpha, window)
    pixels = np.empty((*imaged.shape, 4), np.uint8)
    for channel, plane in enumerate(_planes(source, values, raster.look)):
        pixels[..., channel] = plane
    pixels[..., 3] = imaged
    # In 8 bits, the nodata value is also the colour of deep shadow or of glare, which must not turn into grey specks.
    if not imaged.all() and (source.nodata is None or values.dtype != np.uint8):
        pixels[~imaged, :3] = NODATA_GREY
    return pixels


def _planes(source: Source, values: Values, look: Look) -> list[Pixels]:
    """Red, green and blue."""
    if source.colorinterp[look.bands[0] - 1].name == "palette":
        palette = np.array([colour for _, colour in sorted(source.colormap(look.bands[0]).items())], np.uint8)
        return [palette[:, channel].take(values[0], mode="clip") for channel in range(3)]
    planes = list(values)
    if look.stretch:
        ranges = np.broadcast_to(np.reshape(look.stretch, (-1, 2)), (len(planes), 2)).tolist()
        planes = [_stretched(plane, low, high) for plane, (low, high) in zip(planes, ranges, strict=True)]
    return planes * (3 // len(planes))


def _stretched(plane: Values, low: float, high: float) -> Pixels:
    with np.errstate(over="ignore", invalid="ignore"):  # nodata is often NaN, or the lowest float
        levels = (plane.astype(np.result_type(plane, np.float32)) - low) * (255 / (high - low)) + 0.5
        stretched: Pixels = levels.clip(0, 255).astype(np.uint8)
    return stretched


def _without_alpha(pixels: Pixels) -> Image.Image:
    """Several times faster than copying a slice in NumPy."""
    return Image.fromarray(pixels).convert("RGB")
