"""A coarse map of what each patch of ground is used for, so that things do not collide."""

import math

import numpy as np

from ...engine.arrays import Array
from ...engine.jit import kernel
from ...engine.plane import Rect

BUILT = 1  # a wall, fence or object stands here
LANE = 2  # traffic passes: nothing may be left here
ROAD = 4  # a road with its pavements, or a car park
YARD = 8  # hard ground that takes clutter but no plants
WATER = 16
VEHICLE = 32
HIDDEN = 64  # behind a leaning building
PLOT = 128  # already part of a property
FIELD = 256  # farmed, so nothing grows wild
PAVED = 512  # a carriageway or a marked car park

_CELL = 0.25
_REACH = 64.0


class Occupancy:
    def __init__(self) -> None:
        cells = round(2 * _REACH / _CELL)
        self._uses = np.zeros((cells, cells), np.uint16)

    def claim(self, area: Rect, uses: int) -> None:
        _visit(self._uses, np.array(area, np.float64), uses)

    def is_clear(self, area: Rect, of: int) -> bool:
        return not _visit(self._uses, np.array(area, np.float64), 0) & of


@kernel
def _visit(uses: Array, area: Array, added: int) -> int:
    """Add uses to the cells under a rectangle, and return all the uses that they have."""
    x, y, angle, length, width = area[0], area[1], area[2], area[3], area[4]
    cos, sin = math.cos(angle), math.sin(angle)
    half_length, half_width = max(length, 1.5 * _CELL) / 2, max(width, 1.5 * _CELL) / 2
    reach_x, reach_y = abs(cos) * half_length + abs(sin) * half_width, abs(sin) * half_length + abs(cos) * half_width
    x, y, found = x + _REACH, y + _REACH, 0
    for row in range(max(int((y - reach_y) / _CELL), 0), min(int((y + reach_y) / _CELL) + 1, len(uses))):
        for column in range(max(int((x - reach_x) / _CELL), 0), min(int((x + reach_x) / _CELL) + 1, len(uses))):
            # Off-centre samples keep round coordinates from landing exactly on an edge.
            dx, dy = (column + 0.4871) * _CELL - x, (row + 0.5137) * _CELL - y
            if abs(dx * cos + dy * sin) <= half_length and abs(dy * cos - dx * sin) <= half_width:
                uses[row, column] |= added
                found |= uses[row, column]
    return found
