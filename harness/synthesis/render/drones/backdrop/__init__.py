"""The sky, the horizon and the weather behind the drones."""

import numpy as np

from ...engine.arrays import Array
from ..taxonomy import FRAME_HEIGHT, FRAME_WIDTH
from .atmosphere import Atmosphere, atmosphere_of

__all__ = ["Atmosphere", "atmosphere_of", "backdrop", "precipitate"]


def backdrop(atmosphere: Atmosphere, heading_degrees: float, pitch_degrees: float, time: float) -> Array:
    """Linear radiance, float32 (720, 1280, 3)."""
    rows = np.linspace(atmosphere.zenith_colour, atmosphere.haze_colour, FRAME_HEIGHT, dtype=np.float32)
    return np.repeat(rows[:, None], FRAME_WIDTH, axis=1)


def precipitate(image: Array, atmosphere: Atmosphere, seed: int) -> None:
    """Draw rain or snow over `image`."""
