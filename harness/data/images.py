"""Image files as upright 8-bit RGB pixels."""

import contextlib
import io
import re
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError

from harness.data.rasters.finding import RASTER_SUFFIXES
from harness.data.rasters.header import needs_rasterio
from harness.data.records import Pixels
from harness.errors import InputError

_STRIP_PIXELS = 1 << 18
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""By EXIF orientation. Pillow's `exif_transpose` also rewrites the other tags, and fails on cameras' odd ones."""


def read_image(path: Path) -> Pixels:
    return decode_image(image_bytes(path), path)


def image_size(path: Path) -> tuple[int, int]:
    """Width and height when upright, from the file's header."""
    if path.suffix.lower() in RASTER_SUFFIXES and needs_rasterio(path):
        from harness.data.rasters.survey import described  # brings rasterio

        return described(path).size
    try:
        with _header(path) as image:
            # Pillow would decode a PNG in search of its tags, and already gives a TIFF's upright size.
            tags = image.getexif() if "exif" in image.info else {}
            is_turned = tags.get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
            return (image.height, image.width) if is_turned else image.size
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: cannot be read as an image ({error}). Replace or remove it.") from error


def _header(path: Path) -> Image.Image:
    """`Image.open` refuses very large images, which DOTA has, even if they are never decoded."""
    with contextlib.suppress(SyntaxError):
        return PngImagePlugin.PngImageFile(path)
    return Image.open(path)


def image_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Put the image there, name its folder with --images, "
            "or take it out of the labels."
        ) from error


def decode_image(content: bytes, path: Path) -> Pixels:
    """The pixels as a viewer shows them, that is, with the EXIF orientation applied."""
    try:
        image = Image.open(io.BytesIO(content))
        # Pillow would clip deep pixels to white, or keep only their dark high byte.
        deep = image.mode.startswith(("I", "F")) or any(re.search(";16[BLN]", str(tile.args)) for tile in image.tile)
        image.load()  # turns a TIFF upright, and drops its tag
        turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
        upright = image if turn is None else image.transpose(turn)
        pixels = _rgb(upright)
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: {error} Save it as a TIFF, which is read by window.") from error
    except MemoryError:
        raise
    except Exception as error:  # each of Pillow's decoders fails in its own way
        cause = "not an image" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"{path}: cannot be read ({cause}). Replace it, or take it out of the labels.") from error
    if deep:
        raise InputError(
            f"{path}: has more than 8 bits a channel. Stretch it to 8-bit RGB, or for detection save it as a TIFF."
        )
    return pixels


def _rgb(image: Image.Image) -> Pixels:
    """A strip at a time, as `np.array` makes three copies of whatever it is given."""
    pixels, rows = np.empty((image.height, image.width, 3), np.uint8), max(1, _STRIP_PIXELS // max(1, image.width))
    for top in range(0, image.height, rows):
        strip = image if rows >= image.height else image.crop((0, top, image.width, min(top + rows, image.height)))
        pixels[top : top + rows] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    return pixels
