"""Image files as upright 8-bit RGB pixels."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from harness.data.records import Pixels
from harness.errors import InputError


def read_image(path: Path) -> Pixels:
    return decode_image(image_bytes(path), path)


def image_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Put the image there, or take it out of the labels.") from error


def decode_image(content: bytes, path: Path) -> Pixels:
    """The pixels as a viewer shows them, that is, with the EXIF orientation applied."""
    try:
        image = Image.open(io.BytesIO(content))
        # Pillow would clip deep pixels to white, or keep only their dark high byte.
        deep = image.mode.startswith(("I", "F")) or any(";16" in str(tile.args) for tile in image.tile)
        ImageOps.exif_transpose(image, in_place=True)
        pixels = np.array(image if image.mode == "RGB" else image.convert("RGB"))
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: {error} Cut it into smaller images.") from error
    except (OSError, SyntaxError, ValueError) as error:
        cause = "not an image" if isinstance(error, Image.UnidentifiedImageError) else error
        raise InputError(f"{path}: cannot be read ({cause}). Replace it, or take it out of the labels.") from error
    if deep:
        raise InputError(f"{path}: has more than 8 bits a channel. Stretch it to 8-bit RGB first.")
    return pixels
