"""What is known of a raster. These are stored with a run, which can then be scored without the file or rasterio."""

from dataclasses import dataclass

import msgspec

Window = tuple[int, int, int, int]
"""Left, top, right and bottom."""
Scale = tuple[float, float]
"""What a raster's x and y are multiplied by when it is resampled."""

LARGE_PX = 4096
"""A raster with a longer side is never decoded whole."""
USUAL_METRES_PER_PX = 0.125
BLOCK_METRES = 50, 250
"""The least and the most that the side of a block may be."""


class Place(msgspec.Struct, frozen=True):
    """Where a raster lies on the earth."""

    crs: str
    """As WKT."""
    transform: tuple[float, float, float, float, float, float]
    """From pixels to the CRS, in the order of `affine.Affine`."""
    centre: tuple[float, float]
    """Longitude and latitude."""
    metres: tuple[float, float]
    """A pixel's width and height on the ground, at the centre."""


class Look(msgspec.Struct, frozen=True):
    """How a raster's values become 8-bit RGB."""

    bands: tuple[int, ...]
    """Those shown as red, green and blue, counted from 1, or the one shown as grey."""
    stretch: tuple[float, ...] | None = None
    """The values that become 0 and 255: one pair for all bands, or a pair for each."""


class Raster(msgspec.Struct, frozen=True, omit_defaults=True):
    size: tuple[int, int]
    place: Place | None = None
    alpha: int | None = None
    """The band that is 0 where there is no imagery."""
    blocks: tuple[int, int] = (1, 1)
    """Into how many columns and rows it is cut for scoring."""
    imaged: tuple[int, ...] = ()
    """For each block, row by row, the pixels that are not nodata."""
    look: Look | None = None

    @property
    def is_large(self) -> bool:
        return max(self.size) > LARGE_PX

    def edges(self, axis: int) -> list[int]:
        """Where the blocks start and end along x (0) or y (1)."""
        return [step * self.size[axis] // self.blocks[axis] for step in range(self.blocks[axis] + 1)]

    def scale_to(self, metres_per_px: float | None) -> Scale:
        """The scale that gives this resolution, or without one, square pixels. Within 2%, it is left as it is."""
        if self.place is None:
            return 1.0, 1.0
        x, y = (metres / (metres_per_px or min(self.place.metres)) for metres in self.place.metres)
        return (1.0, 1.0) if max(abs(x - 1), abs(y - 1)) < 0.02 else (x, y)

    def size_at(self, scale: Scale) -> tuple[int, int]:
        return max(1, int(self.size[0] * scale[0] + 1e-3)), max(1, int(self.size[1] * scale[1] + 1e-3))


@dataclass(frozen=True)
class Part:
    """A row of a data set that is a window of a raster: a piece for a model to run on, or a block to be scored."""

    file: str
    window: Window
    """In the raster's pixels times `scale`."""
    scale: Scale = (1.0, 1.0)
    km2: float | None = None
    """Of a block's imagery, if the resolution is known."""


class RasterSettings(msgspec.Struct, frozen=True):
    """What a model was shown of a run's rasters."""

    metres_per_px: float | None
    """None for each raster's own."""
    looks: dict[str, Look]
    """By file name."""
