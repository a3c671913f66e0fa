"""The fifteen airframes. None has a camera, a gimbal or a tank of its own."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from ...engine.draws import Draws
from ...engine.mesh import Part, loft
from .components import SHELL, TRIM, Airframe, Rotor, rectangle, star
from .finishes import CARBON, GLASS, GUNMETAL, RUBBER, STEEL, plastic
from .solids import SPAN, arc, brick, corners, cylinder, hull, merged, pebble, plate, spun, tube

_SHELLS = (0x26272A, 0x26272A, 0x3C3F44, 0x5C6066, 0x8B8F94, 0xE6E6E2, 0xE6E6E2, 0xB52B22, 0xDD7A1C, 0x2C4F8C, 0x4D553A)
_TRIMS = (0x26272A, 0x26272A, 0x55585E, 0xC22A20, 0xE2801E, 0x2766B8, 0xE0C22C, 0xDADAD6)


def _micro_quad() -> Airframe:
    frame = Airframe(-0.6)
    frame.add(pebble((0, 0, 0.1), (3.4, 2.0, 1.5), SHELL, 0.25), pebble((0.5, 0, 0.6), (1.8, 1.1, 0.8), TRIM, 0.1))
    for x, y, _ in star(4, 3.1):
        frame.add(tube([(0, 0, 0), (x, y, -0.1)], 0.2, SHELL), cylinder((x, y, -0.95), (x, y, 0.15), 0.27, SHELL))
        frame.motor((x, y, 0.1), 0.22, 1.55)
        frame.lamp((x, y, -0.95), 0.16)
        turn = math.atan2(y, x) / math.tau
        guard = arc((x, y, 0.55), (1.8, 0, 0), (0, 1.8, 0), turn - 0.21, turn + 0.21)
        frame.add(tube(guard, 0.07, TRIM), *(tube([(x, y, -0.1), guard[at]], 0.055, TRIM) for at in (0, 5, -1)))
    return frame


def _racing_quad() -> Airframe:
    frame = Airframe(-0.1)
    frame.add(
        brick((0, 0, 0), (4.2, 1.3, 0.14), CARBON), brick((0, 0, 0.75), (4.0, 1.2, 0.1), CARBON),
        brick((0, 0, 0.35), (1.2, 1.0, 0.5), plastic(0x23402E)), pebble((-0.1, 0, 1.3), (2.6, 1.15, 1.0), SHELL, 0.85),
        pebble((-0.1, 0, 1.3), (0.5, 1.25, 1.12), TRIM, 0.85), tube([(-1.9, 0, 0.7), (-3.0, 0, 2.0)], 0.06, RUBBER),
        cylinder((-2.9, 0, 1.9), (-3.15, 0, 2.2), 0.24, TRIM),
    )  # fmt: skip
    frame.add(*(tube([(x, y, 0), (x, y, 0.75)], 0.08, TRIM) for x, y, _ in rectangle(1.8, 0.5)))
    frame.arms(rectangle(2.4, 2.8), 0.15, 2.0, motor=0.4)
    return frame


def _ducted_quad() -> Airframe:
    frame = Airframe(-0.5)
    frame.add(pebble((0, 0, 0.3), (4.4, 1.5, 1.6), TRIM, 0.6), pebble((-0.4, 0, 1.2), (2.4, 1.1, 0.8), CARBON, 0.8))
    wall = [(1.95, 0.5), (2.14, 0.55), (2.2, 0.3), (2.1, -0.4), (1.98, -0.42), (1.92, 0.0), (1.95, 0.5)]
    for x, y, _ in rectangle(2.15, 2.4):
        frame.add(loft(np.array([arc((x, y, z), (r, 0, 0), (0, r, 0)) for r, z in wall]), SHELL, smooth=True))
        frame.add(*(tube([(x, y, -0.5), (x + u, y + v, -0.35)], 0.08, CARBON) for u, v, _ in star(3, 2.0)))
        frame.motor((x, y, -0.55), 0.32, 1.85)
        frame.lamp((x, y, -0.6), 0.13)
    return frame


def _folding_quad() -> Airframe:
    frame = Airframe(-0.55)
    body = [(-1.9, 0.45, 0.3, 0.1), (-1.5, 0.7, 0.55, 0.05), (0.6, 0.8, 0.6, 0.05), (1.6, 0.62, 0.36, 0.2)]
    frame.add(hull([*body, (2.0, 0.4, 0.16, 0.2)], SHELL, 0.55), pebble((-0.6, 0, 0.55), (2.0, 1.0, 0.4), TRIM))
    for side in (-1, 1):
        for root, (x, y, z) in (((1.0, 0.3), (2.3, 2.9, 0.4)), ((-1.0, -0.3), (-2.5, 2.7, -0.15))):
            tip = (x, y * side, z)
            frame.add(spun((root[0], side * 0.5, root[1]), tip, [(0, 0.26), (1, 0.16)], SHELL, 8))
            frame.add(spun(tip, (x, y * side, -0.95 if x > 0 else -0.5), [(0, 0.26), (0.3, 0.2), (1, 0.08)], SHELL))
            frame.motor(tip, 0.26, 1.9)
            frame.lamp((x * 0.9, y * side * 0.88, z - 0.2))
    return frame


def _shell_quad() -> Airframe:
    frame = Airframe(-0.7)
    frame.add(pebble((0, 0, 0.05), (2.7, 2.2, 1.55), SHELL, 0.3))
    for x, y, z in star(4, 3.2, 0.35):
        frame.add(
            spun((0, 0, 0.15), (x, y, z), [(0, 0.7), (0.35, 0.52), (0.6, 0.3), (1, 0.24)], SHELL),
            pebble((x, y, z), (0.8, 0.8, 0.65), SHELL, 0.3),
            cylinder((x * 0.66, y * 0.66, 0.28), (x * 0.76, y * 0.76, 0.3), 0.31, TRIM),
        )
        frame.motor((x, y, z + 0.2), 0.25, 1.9)
        frame.lamp((x * 0.86, y * 0.86, z - 0.24), 0.14)
    frame.hoops(1.4, 2.3, 2.4, 0.1, SHELL)
    return frame


def _h_frame_quad() -> Airframe:
    frame = Airframe(-0.35)
    frame.add(pebble((0, 0, 0), (5.4, 1.3, 0.7), SHELL, 0.85), pebble((-0.3, 0, 0.55), (2.0, 0.9, 0.6), TRIM, 0.85))
    for x, y, z in rectangle(2.3, 3.0):
        frame.add(brick((x, y / 2, 0), (0.3, 3.3, 0.26), TRIM if x > 0 else CARBON))
        frame.motor((x, y, 0.13), 0.27, 1.7)
        frame.lamp((x, y, z - 0.18))
    frame.stilts(rectangle(2.3, 2.2), 1.3, 1.04)
    frame.mast(-1.9, 0, 1.2)
    return frame


def _survey_quad() -> Airframe:
    frame = Airframe(-0.55)
    frame.add(pebble((0, 0, 0.05), (2.3, 1.5, 1.2), SHELL, 0.7), pebble((-0.7, 0, 0.2), (1.3, 1.85, 0.7), TRIM, 0.8))
    for x, y, z in star(4, 3.6, 0.55):
        frame.add(tube([(0, 0, 0.1), (x, y, z)], 0.11, CARBON), pebble((x, y, z), (0.55, 0.55, 0.3), SHELL, 0.4))
        frame.add(cylinder((x * 0.85, y * 0.85, z - 0.1), (x * 0.85, y * 0.85, z + 0.65), 0.09, SHELL))
        frame.motor((x, y, z - 0.1), 0.24, 1.9, up=-1)
        frame.lamp((x * 0.7, y * 0.7, z - 0.28), 0.08)
    frame.skids(1.6, 2.5, 2.8)
    return frame


def _tricopter() -> Airframe:
    frame = Airframe(-0.35)
    nose = [(-1.5, 0.25, 0.2, 0.0), (-0.5, 0.75, 0.42, 0.1), (0.8, 0.8, 0.5, 0.15), (1.7, 0.3, 0.2, 0.0)]
    frame.add(hull(nose, SHELL, 0.4), *plate([(-2.3, 0), (-3.2, 0), (-3.4, -1.2), (-3.0, -1.2)], 0.1, TRIM))
    frame.arms([*star(3, 3.7)[::2], (-4.0, 0, 0)], 0.13, 1.7, material=SHELL)
    frame.stilts(star(3, 3.0)[::2], 1.2, 1.05)
    return frame


def _y6_coaxial() -> Airframe:
    frame = Airframe(-0.5)
    frame.add(pebble((0.1, 0, 0.1), (2.6, 1.7, 1.2), SHELL, 0.45))
    frame.arms(star(3, 3.5, 0.15), 0.14, 1.85, motor=0.28, coaxial=True)
    frame.stilts(star(3, 1.0), 2.1, 2.0)
    frame.mast(-0.7, 0, 1.3)
    return frame


def _hexacopter() -> Airframe:
    frame = Airframe(-0.35)
    frame.add(
        cylinder((0, 0, -0.35), (0, 0, -0.22), 1.25, CARBON),
        spun((0, 0, 0.1), (0, 0, 0.95), [(0, 1.2), (0.4, 1.08), (0.8, 0.7), (1, 0.2)], SHELL),
    )
    frame.arms(star(6, 3.5), 0.12, 1.45, material=SHELL)
    frame.hoops(1.5, 2.0, 2.8, 0.065, CARBON)
    frame.mast(-0.9, 0.5, 1.5)
    return frame


def _heavy_hexacopter() -> Airframe:
    frame = Airframe(-0.6)
    frame.add(spun((0, 0, -0.6), (0, 0, 0.8), [(0, 0.9), (0.2, 1.2), (0.65, 1.2), (1, 0.65)], SHELL, 6))
    frame.add(*(pebble((x, y, z), (0.6, 0.6, 0.6), TRIM, 0.8) for x, y, z in star(6, 1.0, -0.3, 0.0)))
    frame.arms(star(6, 3.6, 0.5), 0.16, 1.7, motor=0.32)
    frame.skids(1.8, 2.9, 3.4, 0.09)
    for x, y, _ in star(3, 0.55):
        frame.mast(x, y, 1.45)
    return frame


def _x8_coaxial() -> Airframe:
    frame = Airframe(-0.5)
    frame.add(pebble((0, 0, 0), (2.3, 2.3, 1.0), SHELL, 0.8))
    frame.add(*(pebble((0, y, 0.75), (1.7, 0.7, 0.6), TRIM, 0.85) for y in (-0.42, 0.42)))
    frame.arms(star(4, 3.5), 0.16, 1.95, motor=0.32, coaxial=True)
    frame.stilts(star(4, 1.2), 2.4, 1.8)
    return frame


def _octocopter() -> Airframe:
    frame = Airframe(-0.35)
    frame.add(cylinder((0, 0, -0.35), (0, 0, 0.2), 1.25, CARBON), pebble((0, 0, 0.35), (1.9, 1.9, 0.9), SHELL, 0.3))
    frame.arms(star(8, 3.9, 0.35), 0.09, 1.3, motor=0.21)
    frame.skids(1.5, 2.3, 3.0)
    frame.mast(-0.6, 0, 1.4)
    return frame


def _helicopter() -> Airframe:
    frame = Airframe(-0.75, rotors=[Rotor((0, 0, 1.45), 4.6), Rotor((-5.2, 0.22, 0.4), 0.85, (0.0, 1.0, 0.0))])
    cabin = [(-1.6, 0.16, 0.2, 0.25), (-0.8, 0.5, 0.65, 0.1), (0.4, 0.66, 0.8, 0.03), (1.5, 0.55, 0.58, -0.12)]
    frame.add(
        hull([*cabin, (2.2, 0.3, 0.3, -0.28), (2.45, 0.08, 0.08, -0.32)], SHELL, 0.15),
        pebble((1.2, 0, 0.2), (1.5, 0.85, 0.75), GLASS, 0.0), tube([(-1.2, 0, 0.25), (-5.3, 0, 0.4)], 0.12, TRIM),
        tube([(-0.7, 0, -0.45), (-3.6, 0, 0.3)], 0.035, CARBON), cylinder((0, 0, 0.6), (0, 0, 1.5), 0.1, STEEL),
        cylinder((0, 0, 1.35), (0, 0, 1.55), 0.3, GUNMETAL), brick((-3.8, 0, 0.4), (0.45, 1.4, 0.05), SHELL),
        *plate([(-4.8, 0.4), (-5.3, 1.3), (-5.55, 1.3), (-5.4, -0.5), (-5.2, -0.5)], 0.07, SHELL),
    )  # fmt: skip
    for y in (-0.95, 0.95):
        frame.add(tube([(-1.2, y, -1.45), (1.3, y, -1.45), (1.7, y, -1.25)], 0.06, STEEL))
        frame.add(*(tube([(x, 0, -0.6), (x, y * 0.8, -0.9), (x, y, -1.45)], 0.06, CARBON) for x in (-0.6, 0.8)))
    frame.lamp((-2.5, 0, 0.15))
    return frame


def _wing(stations: list[tuple[float, float, float, float]], trim: bool = False) -> Part:
    """Sections of (leading edge, y, z, chord)."""
    aerofoil = [(1, 0), (0.6, 0.06), (0.2, 0.08), (0, 0), (0.2, -0.04), (0.6, -0.03), (1, 0)]
    grid = [[(x - along * chord, y, z + rise * chord) for along, rise in aerofoil] for x, y, z, chord in stations]
    return loft(grid, TRIM if trim else SHELL, smooth=True)


def _vtol_wing() -> Airframe:
    frame = Airframe(-0.55, rotors=[Rotor((-1.95, 0, 0.05), 0.8, (-1.0, 0.0, 0.0))])
    body = [(-1.9, 0.12, 0.12, 0.05), (-1.0, 0.42, 0.45, 0), (0.8, 0.52, 0.55, 0), (1.9, 0.38, 0.38, -0.08)]
    frame.add(hull([*body, (2.4, 0.18, 0.18, -0.14), (2.55, 0.04, 0.04, -0.15)], SHELL))
    for side in (-1, 1):
        y = 1.7 * side
        frame.add(
            _wing([(0.75, 0, 0.35, 1.5), (0.7, y, 0.38, 1.4), (0.45, 4.8 * side, 0.55, 0.95)]),
            _wing([(0.45, 4.8 * side, 0.55, 0.95), (0.3, 5.3 * side, 0.65, 0.75), (-0.1, 5.5 * side, 1.1, 0.35)], True),
            _wing([(-3.1, y, 0.2, 0.85), (-3.5, 0, 1.4, 0.7)]),
            tube([(2.1, y, 0.2), (-3.8, y, 0.2)], 0.1, CARBON),
        )
        for x in (2.0, -1.9):
            frame.motor((x, y, 0.28), 0.18, 1.05)
            frame.lamp((x, y, 0.08), 0.08)
    frame.stilts(rectangle(0.9, 0.4, -0.3), 1.15, 1.5)
    return frame


_PLATFORMS: dict[str, tuple[Callable[[], Airframe], float]] = {
    "micro-quad": (_micro_quad, 0.25),
    "racing-quad": (_racing_quad, 0.33),
    "ducted-quad": (_ducted_quad, 0.3),
    "folding-quad": (_folding_quad, 0.55),
    "shell-quad": (_shell_quad, 0.55),
    "h-frame-quad": (_h_frame_quad, 0.75),
    "survey-quad": (_survey_quad, 1.2),
    "tricopter": (_tricopter, 0.85),
    "y6-coaxial": (_y6_coaxial, 1.0),
    "hexacopter": (_hexacopter, 0.9),
    "heavy-hexacopter": (_heavy_hexacopter, 1.7),
    "x8-coaxial": (_x8_coaxial, 1.5),
    "octocopter": (_octocopter, 1.45),
    "helicopter": (_helicopter, 1.8),
    "vtol-wing": (_vtol_wing, 2.4),
}


def metres_wide(platform: str) -> float:
    return _PLATFORMS[platform][1]


@cache
def _unpainted(platform: str) -> Airframe:
    """Scaled to be SPAN wide, on average over the sides that it can be seen from."""
    frame = _PLATFORMS[platform][0]()
    points = corners(frame.mesh + [rotor.disc() for rotor in frame.rotors])
    scale = round(SPAN / float(np.ptp(np.array(star(14, 1.0)) @ points.T, axis=1).mean()), 3)
    rotors = [Rotor((x * scale, y * scale, z * scale), size * scale, axis) for (x, y, z), size, axis in frame.rotors]
    return Airframe(frame.belly * scale, merged(frame.mesh, scale), rotors)


def airframe(platform: str, draws: Draws) -> Airframe:
    frame = _unpainted(platform)
    paints = {SHELL: plastic(draws.choice(_SHELLS), draws.uniform(0.3, 1.0)), TRIM: plastic(draws.choice(_TRIMS))}
    mesh = [part._replace(material=paints.get(part.material, part.material)) for part in frame.mesh]
    return Airframe(frame.belly, mesh, frame.rotors)
