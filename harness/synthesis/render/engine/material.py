"""What a surface looks like, as plain data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Array, Colour, scaled

BLACK: Colour = (0.0, 0.0, 0.0)


class Material(NamedTuple):
    """A base colour under layers of procedural detail. Sizes are metres; strengths are shares of the colour.

    Directional detail follows the surface: `u` runs along a decal or a roof's eaves, `v` across it or up a wall.
    """

    colour: Colour
    role: str = ""  # lets a world restyle whole classes of surface, for a season say
    patch_colour: Colour = BLACK
    patches: float = 0.0  # share of the surface
    patch_size: float = 8.0
    patch_edge: float = 0.5  # higher is crisper
    speck_colour: Colour = BLACK
    specks: float = 0.0  # share of the surface
    speck_size: float = 0.4
    mottle: float = 0.0
    grain: float = 0.0
    streaks: float = 0.0
    cracks: float = 0.0
    line_colour: Colour = BLACK
    lines: float = 0.0
    line_share: float = 0.2  # of the pitch
    pitch_u: float = 0.0
    pitch_v: float = 0.0
    panels: float = 0.0  # difference in tone between the cells of the line grid
    relief: float = 0.0  # height of the bumps, which only shade
    gloss: float = 0.0
    metallic: float = 0.0
    translucency: float = 0.0
    snow: float = 0.0  # share of upward faces covered
    opacity: float = 1.0  # decals only
    cover: float = 1.0  # decals only: share not worn away
    painted: bool = False  # takes its look from the scene's decals

    def toned(self, gain: float) -> "Material":
        return self._replace(
            colour=scaled(self.colour, gain),
            patch_colour=scaled(self.patch_colour, gain),
            speck_colour=scaled(self.speck_colour, gain),
            line_colour=scaled(self.line_colour, gain),
        )


_RECORD = np.dtype(
    [(name, "f4", (3,)) if name.endswith("colour") else (name, "f4") for name in Material._fields if name != "role"]
)


def pack_materials(materials: Sequence[Material]) -> Array:
    """Records with the same field names, which compiled code can read."""
    return np.array([(material.colour, *material[2:]) for material in materials], dtype=_RECORD)
