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
    """How a raster becomes the 8-bit RGB that a model is shown."""

    bands: tuple[int, ...]
    """Those shown as red, green and blue, counted from 1, or the one shown as grey."""
    stretch: tuple[float, ...] | None = None
    """The values that become 0 and 255: one pair for all bands, or a pair for each."""
    scale: Scale = (1.0, 1.0)

    def __str__(self) -> str:
        words = [f"band{'s' * (len(self.bands) > 1)} {','.join(map(str, self.bands))}"]
        words += [f"stretched from {','.join(f'{end:g}' for end in self.stretch)}"] if self.stretch else []
        factors = dict.fromkeys(f"{factor:.3g}" for factor in self.scale)
        return " ".join(words + [f"scaled by {' × '.join(factors)}"] * (self.scale != (1, 1)))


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
    """Chosen when a model is to be run."""

    @property
    def is_large(self) -> bool:
        return max(self.size) > LARGE_PX

    def metres(self, stated: float | None) -> tuple[float, float] | None:
        """A pixel's size on the ground. What the user stated serves only if the raster does not say."""
        return self.place.metres if self.place else (stated, stated) if stated else None

    def edges(self, axis: int) -> list[int]:
        """Where the blocks start and end along x (0) or y (1)."""
        return [step * self.size[axis] // self.blocks[axis] for step in range(self.blocks[axis] + 1)]

    def size_at(self, scale: Scale) -> tuple[int, int]:
        return max(1, int(self.size[0] * scale[0] + 1e-3)), max(1, int(self.size[1] * scale[1] + 1e-3))


def scale_between(metres: tuple[float, float], wanted: float | None, slack: float) -> Scale:
    """From a pixel's size on the ground to the wanted one, or else to square pixels. None within `slack` of it."""
    x, y = (round(side / (wanted or min(metres)), 6) for side in metres)
    return (1.0, 1.0) if max(abs(x - 1), abs(y - 1)) < slack else (x, y)


@dataclass(frozen=True)
class Part:
    """A row of a data set that is a window of a raster: a piece for a model to run on, or a block to be scored."""

    file: str
    window: Window
    """In the raster's pixels times `scale`."""
    scale: Scale = (1.0, 1.0)
    km2: float | None = None
    """Of a block's imagery, if the resolution is known."""

    def name(self, is_whole: bool) -> str:
        """Its file, and where in the raster's own pixels it starts."""
        left, top = (round(start / factor) for start, factor in zip(self.window[:2], self.scale, strict=True))
        return self.file if is_whole else f"{self.file}#{left},{top}"
