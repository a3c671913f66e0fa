"""What stands on the land, as three kinds of part: blocks, rods and trees."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from ...engine.arrays import Colour, Vector
from ...engine.draws import Draws


class Spot(NamedTuple):
    """A place on the ground, with axes of its own."""

    x: float
    y: float
    z: float
    angle: float

    def at(self, along: float, across: float, up: float) -> Vector:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.x + along * cos - across * sin, self.y + along * sin + across * cos, self.z + up

    def moved(self, along: float, across: float = 0.0, up: float = 0.0, turn: float = 0.0) -> "Spot":
        return Spot(*self.at(along, across, up), self.angle + turn)


class Windows(NamedTuple):
    bay: float = 3.0  # metres
    storey: float = 3.0
    width: float = 0.0  # as a share of the bay
    height: float = 0.0
    mirror: float = 0.1


BLANK = Windows()
# The columns of a block and of a tree.
X, Y, Z, ANGLE, LENGTH, WIDTH, HEIGHT, TOP_LENGTH, TOP_WIDTH, PAINT = range(10)
BAY, STOREY, PANE_WIDTH, PANE_HEIGHT, MIRROR = range(PAINT + 3, PAINT + 8)
STATURE, SHAPE, FOLIAGE = range(4, 7)


@dataclass
class Scenery:
    draws: Draws
    blocks: list[tuple[float, ...]] = field(default_factory=list)
    rods: list[tuple[float, ...]] = field(default_factory=list)
    trees: list[tuple[float, ...]] = field(default_factory=list)

    def block(
        self, spot: Spot, size: Vector, colour: Colour, top: tuple[float, float] = (1, 1), windows: Windows = BLANK
    ) -> Spot:
        """`top` scales the upper face, so (1, 0) is a gable roof. Returns the middle of that face."""
        self.blocks.append((*spot, *size, *top, *colour, *windows))
        return spot.moved(0, 0, size[2])

    def rod(self, start: Vector, end: Vector, thickness: float, colour: Colour, taper: float = 1.0) -> None:
        self.rods.append((*start, thickness, *end, thickness * taper, *colour))
