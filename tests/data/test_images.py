import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from harness.data.images import read_image
from harness.errors import InputError
from tests.models.support import RED, picture, texture, write_data
from tests.runs.support import evaluate, find_red


def save_turned(pixels, path, orientation, **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(pixels).save(path, exif=exif, **options)
    return Path(path)


def sideways_jpeg(width, height):
    """Upright it is 64×96 with a car at (8, 16); the file stores it on its side. The labels state the given size."""
    car = (8, 16, 40, 16)
    labels = write_data("data", [picture(64, 96)], [[car]])
    save_turned(np.rot90(picture(64, 96, [car])), "data/0.jpg", 6, quality=100, subsampling=0)
    image = {"id": 0, "file_name": "0.jpg", "width": width, "height": height}
    labels.write_text(json.dumps(json.loads(labels.read_text()) | {"images": [image]}))


def test_labels_and_pixels_of_a_jpeg_with_orientation_6_are_upright():
    sideways_jpeg(64, 96)
    assert evaluate(find_red).overall.ap50 == 1


def test_labels_with_the_sideways_size_are_refused():
    sideways_jpeg(96, 64)
    with pytest.raises(InputError, match=r"0\.jpg: is 64×96 when upright .* labels say 96×64.* fix them"):
        evaluate(find_red)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(10))
def test_every_orientation_is_applied_once(suffix, orientation):
    path = save_turned(texture(24, 16), f"turned.{suffix}", orientation)
    with Image.open(path) as image:
        np.testing.assert_array_equal(read_image(path), ImageOps.exif_transpose(image))


@pytest.mark.parametrize(("mode", "colour"), [("L", (76, 76, 76)), ("P", RED), ("RGBA", RED), ("CMYK", RED)])
def test_other_modes_become_rgb(mode, colour):
    Image.new("RGB", (5, 3), RED).convert(mode).save("other.tif")
    np.testing.assert_array_equal(read_image(Path("other.tif")), np.full((3, 5, 3), colour))


def deep_colour_png(path):
    """Pillow reads 16-bit colour, keeping the high byte, but cannot write it."""
    header, pixel = (
        struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0),
        zlib.compress(struct.pack(">BHHH", 0, 300, 900, 4000)),
    )
    chunks = (b"IHDR" + header, b"IDAT" + pixel, b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def test_deep_pixels_are_refused_rather_than_clipped():
    Image.fromarray(np.full((4, 4), 4000, np.uint16)).save("grey.tif")
    deep_colour_png(Path("colour.png"))
    for name in ("grey.tif", "colour.png"):
        with pytest.raises(InputError, match=f"{name}: has more than 8 bits a channel"):
            read_image(Path(name))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_a_cut_off_image_is_refused(suffix, share):
    path = Path(f"cut.{suffix}")
    Image.fromarray(texture(64, 64)).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"cut.{suffix}: cannot be read .* Replace it"):
        read_image(path)
