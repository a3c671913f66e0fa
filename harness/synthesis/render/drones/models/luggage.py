"""Bags, boxes and tanks. Each hangs from the origin, and is scaled afterwards."""

import numpy as np

from ...engine.arrays import Vector
from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, Part, loft
from .solids import (
    CARBON, GUNMETAL, PAPER, RUBBER, STEEL,
    arc, brick, cloth, cylinder, metal, pebble, pebble_points, plastic, spun, tube,
)  # fmt: skip

COLOURS = (0x2A2B2E, 0x2A2B2E, 0x5E6268, 0x565E3C, 0xA8946C, 0xE4E2DA, 0xB82E26, 0xE07A20, 0x2D559A, 0xDDBB30, 0x2F7048)
_NATURAL = (0xB8935F, 0xA57C4C, 0xC7A877, 0x8C6A45, 0xDDD8CA)


def _stuffed(centre: Vector, size: Vector, material: Material, draws: Draws, squareness: float, taper: float) -> Part:
    """Cloth round a load: narrower at the top by `taper`, sagging in the middle, with folds and bulges."""
    points = pebble_points((2, 2, 2), squareness, 14, 36)
    x, y, z = np.moveaxis(points.copy(), -1, 0)
    turn = np.arctan2(y, x)
    folds = np.sin(9 * turn + 2 * z + draws.angle()) + np.sin(5 * turn - 3 * z + draws.angle())
    bulges = np.sin(points @ draws.uniforms((3, 5), -5, 5) + draws.uniforms(5, 0, 6)).sum(axis=-1)
    top = (z + 1) / 2
    points[..., :2] *= ((1 - taper * top**2.5) * (1 + (0.015 + 0.09 * taper * top) * folds + 0.025 * bulges))[..., None]
    points[..., 2] += 0.025 * bulges - 0.16 * (1 - x**2) * (1 - top)
    return loft(points * size / 2 + centre, material, smooth=True)


def _handles(half: float, y: float, z: float, radius: float, material: Material) -> Mesh:
    """Two loops that meet at the origin."""
    return [tube(arc((0, side, z), (half, 0, 0), (0, -side, -z), 0, 0.5), radius, material) for side in (-y, y)]


def _grip(half: float, z: float, material: Material = RUBBER) -> Part:
    return tube([(-half, 0, z), (-half * 0.8, 0, -0.05), (half * 0.8, 0, -0.05), (half, 0, z)], 0.08, material)


def sack(draws: Draws) -> Mesh:
    fabric, width = cloth(draws.choice(_NATURAL + COLOURS)), draws.uniform(2.6, 3.4)
    return [
        _stuffed((0, 0, -2.2), (width, width * 0.85, 3.4), fabric, draws, 0.15, 0.75),
        _stuffed((0, 0, -0.3), (1.0, 0.9, -0.7), fabric, draws, 0.3, 0.7),
        cylinder((0, 0, -0.7), (0, 0, -0.5), 0.28, cloth(0x4A3B2A)),
    ]


def duffel(draws: Draws) -> Mesh:
    fabric, webbing = cloth(draws.choice(COLOURS)), cloth(draws.choice(COLOURS[:6]))
    length = draws.uniform(3.8, 4.8)
    return [
        _stuffed((0, 0, -1.9), (length, 2.0, 1.9), fabric, draws, 0.4, 0.12),
        _stuffed((0, 0, -2.05), (1.4, 2.3, 1.0), fabric.toned(0.7), draws, 0.6, 0.0),
        *(tube(arc((x, 0, -1.95), (0, 1.03, 0), (0, 0, 1.06)), 0.09, webbing) for x in (-0.9, 0.9)),
        *_handles(0.9, 0.8, -1.35, 0.08, webbing),
    ]


def shopping_bag(draws: Draws) -> Mesh:
    fabric = cloth(draws.choice(COLOURS + _NATURAL))._replace(gloss=draws.uniform(0, 0.6))
    width = draws.uniform(2.6, 3.3)
    return [
        _stuffed((0, 0, -2.6), (width, 1.6, 2.7), fabric, draws, 0.62, 0.22),
        pebble((0, 0, -2.7), (1.1, 1.66, 0.9), cloth(draws.choice(COLOURS)), 0.5),
        *_handles(0.75, 0.5, -1.5, 0.08, fabric.toned(0.7)),
    ]


def backpack(draws: Draws) -> Mesh:
    fabric, panel = cloth(draws.choice(COLOURS)), cloth(draws.choice(COLOURS))
    return [
        _stuffed((0, 0, -2.1), (2.6, 1.7, 3.4), fabric, draws, 0.5, 0.25),
        _stuffed((0, -0.85, -2.75), (1.9, 0.9, 1.5), panel, draws, 0.6, 0.1),
        *(_stuffed((x, 0, -2.9), (0.6, 0.9, 1.2), panel, draws, 0.4, 0.0) for x in (-1.3, 1.3)),
        *(tube(arc((x, 0.6, -2.2), (0, 0, 1.4), (x, 1.0, -0.3), 0, 0.5), 0.13, RUBBER) for x in (-0.55, 0.55)),
        *_handles(0.35, 0.05, -0.6, 0.07, RUBBER),
    ]


def carton(draws: Draws) -> Mesh:
    board = cloth(draws.choice(_NATURAL))._replace(mottle=0.06, grain=0.02)
    tape = plastic(draws.choice((0x8A6234, 0xD8C8A0, 0x303030, 0xB82E26)), 0.9)
    length, width, height = draws.uniform(3.0, 4.0), draws.uniform(2.2, 2.9), draws.uniform(1.8, 2.8)
    middle = -height / 2
    mesh = [
        pebble((0, 0, middle), (length, width, height), board, 0.96),
        *(brick((0, 0, middle * share), (length - 0.02, 0.42, height * 0.3), tape) for share in (0.3, 1.7)),
        brick((length * 0.22, 0, middle * 0.75), (0.85, width - 0.02, 0.6), PAPER),
        brick((length * 0.22, 0, middle * 0.75 - 0.12), (0.6, width, 0.14), RUBBER),
        *(brick((x - length * 0.36, 0, middle * 1.55), (0.1, width - 0.02, 0.4), RUBBER) for x in (0, 0.22)),
    ]
    return [*mesh, brick((-0.1, 0, middle), (0.12, width + 0.02, height + 0.02), tape)]


def crate(draws: Draws) -> Mesh:
    wood = cloth(draws.choice(_NATURAL + COLOURS[3:9:2]))._replace(streaks=0.1)
    length, width, slats = draws.uniform(3.0, 4.0), draws.uniform(2.2, 2.8), draws.integer(3, 5)
    height = slats * 0.66
    mesh = [brick((0, 0, -height / 2), (length - 0.2, width - 0.2, height - 0.05), wood.toned(0.2))]
    for slat in range(slats):
        mesh.append(brick((0, 0, -0.33 - slat * 0.66), (length, width, 0.54), wood.toned(draws.uniform(0.8, 1.15))))
    for side in (-1, 1):
        mesh.append(brick((side * (length / 2 - 0.3), 0, -height / 2), (0.4, width + 0.2, height + 0.15), wood))
        mesh.append(brick((0, side * (width / 2 - 0.2), -height / 2), (length + 0.2, 0.36, height), wood.toned(0.8)))
    return mesh


def hard_case(draws: Draws) -> Mesh:
    shell = plastic(draws.choice(COLOURS), 0.4) if draws.chance(0.8) else STEEL
    length, width = draws.uniform(3.4, 4.2), draws.uniform(1.3, 2.0)
    return [
        pebble((0, 0, -1.75), (length, width, 2.7), shell, 0.88),
        pebble((0, 0, -1.75), (length + 0.14, 0.22, 2.84), shell.toned(0.55), 0.88),
        *(pebble((x, 0, -1.75), (0.22, width + 0.14, 2.7), shell.toned(0.8), 0.85) for x in (-1.15, -0.6, 0.6, 1.15)),
        *(brick((x, 0, -0.42), (0.4, 0.7, 0.2), STEEL) for x in (-1.15, 1.15)),
        brick((0, 0, -1.5), (0.7, width, 0.4), PAPER),
        _grip(0.65, -0.5),
    ]


def cooler(draws: Draws) -> Mesh:
    shell, length = plastic(draws.choice(COLOURS)), draws.uniform(3.0, 3.8)
    half = length / 2 + 0.05
    return [
        pebble((0, 0, -2.0), (length, 2.3, 2.3), shell, 0.87),
        pebble((0, 0, -0.9), (length + 0.16, 2.46, 0.55), PAPER, 0.85),
        brick((0, 0, -1.25), (0.4, 2.44, 0.45), RUBBER),
        brick((0, 0, -2.2), (1.1, 2.28, 0.35), PAPER),
        tube(
            [
                (-half, 0, -1.5),
                (-half, 0, -0.3),
                (0.3 - half, 0, 0),
                (half - 0.3, 0, 0),
                (half, 0, -0.3),
                (half, 0, -1.5),
            ],
            0.09,
            PAPER,
        ),
    ]


def sprayer(draws: Draws) -> Mesh:
    shell = plastic(draws.choice((0xE8E6DA, 0xE8E6DA, 0xD9D2A8, *COLOURS[2:])))._replace(translucency=0.25)
    points = pebble_points((2.9, 2.3, 2.3), 0.6, 12)
    points[..., :2] *= 1 + 0.42 * np.minimum(points[..., 2:], 0)
    boom = draws.uniform(1.7, 2.2)
    return [
        loft(points + np.array([0, 0, -1.35]), shell, smooth=True),
        cylinder((0, 0, -0.3), (0, 0, 0), 0.45, plastic(draws.choice(COLOURS))),
        pebble((0, 0, -1.05), (2.96, 2.36, 0.18), RUBBER, 0.6),
        cylinder((0, 0, -2.95), (0, 0, -2.4), 0.28, CARBON),
        tube([(-boom, 0, -2.85), (boom, 0, -2.85)], 0.06, CARBON),
        *(spun((x, 0, -2.8), (x, 0, -3.3), [(0, 0.08), (1, 0.17)], GUNMETAL) for x in (-boom, boom)),
    ]


def gas_cylinder(draws: Draws) -> Mesh:
    paint, half, radius = metal(draws.choice(COLOURS)), draws.uniform(1.7, 2.2), draws.uniform(0.75, 1.0)
    z = -radius - 0.06
    ends = [(0, 0.3), (0.03, 0.62), (0.08, 0.88), (0.16, 1), (0.78, 1), (0.88, 0.85), (0.96, 0.5), (1, 0.22)]
    return [
        spun((-half, 0, z), (half, 0, z), [(share, size * radius) for share, size in ends], paint, 18),
        *(cylinder((x - 0.1, 0, z), (x + 0.1, 0, z), radius + 0.04, RUBBER) for x in (-0.95, 0.8)),
        cylinder((-0.45, 0, z), (0.3, 0, z), radius + 0.015, plastic(draws.choice(COLOURS[5:]))),
        cylinder((half, 0, z), (half + 0.55, 0, z), 0.15, metal(0xB8964A)),
        cylinder((half + 0.35, 0, z + 0.15), (half + 0.35, 0, z + 0.4), 0.24, RUBBER),
    ]


def drum(draws: Draws) -> Mesh:
    paint, radius = plastic(draws.choice(COLOURS), 0.7), draws.uniform(1.05, 1.3)
    walls = [(0, 0.86), (0.06, 0.93), (0.3, 1), (0.7, 1), (0.94, 0.93), (1, 0.86)]
    return [
        spun((0, 0, -3.6), (0, 0, -0.35), [(share, size * radius) for share, size in walls], paint, 20),
        *(
            tube(arc((0, 0, z), (size * radius, 0, 0), (0, size * radius, 0)), 0.075, paint.toned(0.65))
            for z, size in ((-0.38, 0.88), (-1.4, 1), (-2.55, 1), (-3.57, 0.88))
        ),
        cylinder((0, 0, -2.25), (0, 0, -1.7), radius + 0.015, plastic(draws.choice(COLOURS))),
        cylinder((0.65, 0, -0.4), (0.65, 0, -0.12), 0.22, PAPER),
        _grip(0.4, -0.4, STEEL),
    ]


def jerrycan(draws: Draws) -> Mesh:
    paint, width = plastic(draws.choice(COLOURS)), draws.uniform(1.2, 1.6)
    points = pebble_points((2.7, width, 3.2), 0.75, 12)
    points[..., 2] -= 0.5 * np.maximum(points[..., 0], 0) * np.maximum(points[..., 2], 0) / 1.6
    ribs = [
        tube([(-0.8, y, -2.1 - z), (0.8, y, -2.1 + z)], 0.1, paint.toned(0.6))
        for y in (0.04 - width / 2, width / 2 - 0.04)
        for z in (-0.85, 0.85)
    ]
    return [
        loft(points + np.array([0, 0, -2.05]), paint, smooth=True),
        tube([(-1.1, 0, -0.6), (-0.95, 0, -0.05), (0.2, 0, -0.05), (0.45, 0, -0.7)], 0.13, paint),
        cylinder((0.85, 0, -0.95), (1.25, 0, -0.35), 0.28, plastic(draws.choice(COLOURS))),
        *ribs,
    ]
