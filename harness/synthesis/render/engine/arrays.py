"""Type names and small numeric helpers shared by the whole engine."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Vector = tuple[float, float, float]
Colour = tuple[float, float, float]  # linear light
UP: Vector = (0.0, 0.0, 1.0)
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def unit(vectors: Array | Sequence[float]) -> Array:
    """Scale to length one along the last axis."""
    vectors = np.asarray(vectors, dtype=np.float64)
    result: Array = vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + 1e-30)
    return result


def cross(first: Array, second: Array | Vector) -> Array:
    """As `np.cross`, without the overhead that dominates on small arrays."""
    other = np.asarray(second)
    product: Array = first[..., _NEXT] * other[..., _LAST] - first[..., _LAST] * other[..., _NEXT]
    return product


def srgb(code: int) -> Colour:
    """The linear colour of a 0xRRGGBB display colour."""
    return (((code >> 16) / 255) ** 2.2, ((code >> 8 & 255) / 255) ** 2.2, ((code & 255) / 255) ** 2.2)


def mixed(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (a + (b - a) * share for a, b in zip(first, second, strict=True))
    return red, green, blue


def scaled(colour: Colour, gain: float) -> Colour:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain
