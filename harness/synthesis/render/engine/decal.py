"""Shapes painted flat on the ground, as plain data."""

from typing import NamedTuple

from .material import Material
from .plane import Path, Rect


class Decal(NamedTuple):
    """The union of some rounded rectangles. Higher layers cover lower ones; within a layer, later covers earlier."""

    pieces: tuple[Rect, ...]
    material: Material
    layer: int
    rounding: float = 0.0
    softness: float = 0.0  # width of the fade at the edge
    ragged: float = 0.0  # how far the edge wanders
    lift: float = 0.0  # its height, as of a kerb; like `swell`, this only shades
    swell: float = 0.0  # raises the land under it and under every later decal, as a dune does


def ribbon(path: Path, width: float) -> tuple[Rect, ...]:
    """Pieces that, rounded by half of `width`, join into a stroke along the path."""
    return tuple(segment.sized(segment.length + width, width) for segment in path.segments)
