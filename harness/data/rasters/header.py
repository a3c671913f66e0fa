"""Tells from a file's first bytes whether it must be read as a raster, so that plain TIFFs need no rasterio."""

import struct
from pathlib import Path

from PIL import TiffImagePlugin as Tiff

from harness.data.rasters.records import LARGE_PX

_GEO_TAGS = (33922, 34264, 34735, 42113)
"""Tie points, a transformation, GeoTIFF's keys, and GDAL's nodata value."""
_CMYK = 5


def needs_rasterio(path: Path) -> bool:
    """True of JPEG 2000, and of a TIFF that is georeferenced, large, deeper than 8 bits or has further bands."""
    if not path.is_file():
        return False
    if path.suffix.lower() == ".jp2":
        return True
    try:
        with path.open("rb") as file:
            start = file.read(8)
            if start[:4] in (b"II+\0", b"MM\0+"):  # BigTIFF
                return True
            tags = Tiff.ImageFileDirectory_v2(start)
            file.seek(tags.next or 0)
            tags.load(file)
            is_large = max(tags[Tiff.IMAGEWIDTH], tags[Tiff.IMAGELENGTH]) > LARGE_PX
            is_deep = max(tags.get(Tiff.BITSPERSAMPLE, [1])) > 8
            is_plain = tags.get(Tiff.SAMPLESPERPIXEL, 1) in (1, 3) or tags.get(Tiff.PHOTOMETRIC_INTERPRETATION) == _CMYK
            return is_large or is_deep or not is_plain or any(tag in tags for tag in _GEO_TAGS)
    except (OSError, SyntaxError, KeyError, TypeError, ValueError, struct.error):
        return False  # whoever decodes it says what is wrong
