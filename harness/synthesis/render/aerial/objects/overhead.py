"""Structures that stand or hang above vehicles."""

import numpy as np

from ...engine.arrays import srgb
from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, Part, box, fan, rim, rods
from ...engine.plane import Rect
from ..materials import DARKS, SHEET_METAL, TARPS, TIMBERS, WHITES, metal_roof, plain, weathered


def lamp_post(draws: Draws) -> Mesh:
    height, reach, steel = draws.uniform(6, 10), draws.uniform(1.2, 2.6), plain(draws, (0xB4B8B8, 0x707478))
    arm = box(Rect(reach / 2, 0, 0, reach, 0.09), height - 0.1, height, steel)
    return [
        box(Rect(0, 0, 0, 0.17, 0.17), 0, height, steel),
        arm,
        box(Rect(reach, 0, 0, 0.8, 0.32), height, height + 0.15, steel.toned(1.3)),
    ]


def signal_arm(draws: Draws) -> Mesh:
    """Traffic lights held out over the road."""
    reach, steel, hood = draws.uniform(4, 8), plain(draws, SHEET_METAL[:4]), plain(draws, DARKS + WHITES[:1])
    arm = Rect(reach / 2, 0, 0, reach, 0.15)
    heads = [box(cell.sized(0.5, 0.4), 5.0, 6.1, hood) for cell in arm.grid(2.5, 9)]
    return [box(Rect(0, 0, 0, 0.22, 0.22), 0, 6, steel), box(arm, 5.8, 5.95, steel), *heads]


def power_pole(draws: Draws) -> Mesh:
    wood = plain(draws, TIMBERS)
    return [box(Rect(0, 0, 0, 0.24, 0.24), 0, 9, wood), box(Rect(0, 0, 0, 2.3, 0.13), 8.2, 8.35, wood)]


def wires(span: Rect, height: float) -> Part:
    """A cable along each long side of `span`."""
    starts, ends = np.array([(*corner, height) for corner in span.corners()])[[[0, 3], [1, 2]]]
    return rods(starts, ends, 0.035, Material(srgb(0x8C8C8C)))


def gantry(draws: Draws, span: float) -> Mesh:
    """A truss with signs, reaching `span` along x."""
    truss, steel = Rect(span / 2, 0, 0, span, draws.uniform(0.5, 0.9)), plain(draws, SHEET_METAL[:4])
    mesh = [box(Rect(x, 0, 0, 0.35, 0.35), 0, 6.2, steel) for x in (0.0, span)]
    mesh += [part for bay in truss.grid(1.0, 9) for part in rim(bay, 6.0, 6.2, 0.1, steel)]
    signs = [bay.part(0, truss.width / 2, 2.4, 0.12) for bay in truss.grid(3.4, 9) if draws.chance(0.6)]
    return mesh + [box(sign, 5.4, 7.2, plain(draws, (0x305890, 0x306848))) for sign in signs]


def awning(draws: Draws, length: float, width: float) -> Mesh:
    """Sheet metal or cloth on four posts, high enough for a van."""
    roof, wood = Rect(0, 0, 0, length, width), plain(draws, TIMBERS)
    cover = metal_roof(draws, 0.6) if draws.chance(0.65) else weathered(draws, TARPS, 1.2)
    corners = [(x, y, 3.05 + 0.07 * x) for x, y in roof.corners()]
    return [fan(corners, cover), *(box(Rect(x, y, 0, 0.1, 0.1), 0, z, wood) for x, y, z in corners)]
