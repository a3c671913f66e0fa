"""A camera's view of its place, with nothing flying in it."""

import math

from ...engine.arrays import Array
from ...engine.filters import blur
from .atmosphere import Atmosphere
from .landforms import land_of
from .places import scenery_in_view
from .shot import FAR, shot_of
from .sky import paint_sky
from .skyline import paint_scenery
from .terrain import paint_terrain

_PITCHES = (0, 30)
_LAND_BLUR = 0.85  # pixels


def backdrop(atmosphere: Atmosphere, heading_degrees: float, pitch_degrees: float, time: float) -> Array:
    """Linear radiance, float32 (720, 1280, 3), from 2 m above the origin.

    The heading is anticlockwise from +x, and `time` is in seconds: it moves the clouds and the wind turbines.
    """
    if not _PITCHES[0] <= pitch_degrees <= _PITCHES[1]:
        raise ValueError(f"the pitch must be from {_PITCHES[0]} to {_PITCHES[1]} degrees up, not {pitch_degrees}")
    heading, land = math.radians(heading_degrees), land_of(atmosphere)
    shot = shot_of(atmosphere, heading, math.radians(pitch_degrees))
    image = paint_sky(atmosphere, shot, time)
    depth = paint_terrain(land, shot, image)
    paint_scenery(scenery_in_view(atmosphere, land, heading, time), shot, image, depth)
    # The lens is focused on the air, not on the land. That also keeps the files small.
    top = max(int((depth.min(axis=1) < FAR).argmax()) - 4, 0)
    if depth[-1].min() < FAR:
        image[top:] = blur(image[top:], _LAND_BLUR)
    return image
