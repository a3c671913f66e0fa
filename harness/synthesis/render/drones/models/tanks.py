"""Tanks."""

import numpy as np

from ...engine.draws import Draws
from ...engine.mesh import Mesh, loft
from .finishes import BRASS, CARBON, COLOURS, GUNMETAL, PAPER, RUBBER, STEEL, metal, plastic
from .holders import grip
from .solids import arc, cylinder, hull, pebble, pebble_points, spun, tube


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
        *(cylinder((x - 0.1, 0, z), (x + 0.1, 0, z), radius + 0.06, RUBBER) for x in (-0.95, 0.8)),
        cylinder((-0.45, 0, z), (0.3, 0, z), radius + 0.028, plastic(draws.choice(COLOURS[5:]))),
        cylinder((half, 0, z), (half + 0.55, 0, z), 0.15, BRASS),
        cylinder((half + 0.35, 0, z + 0.15), (half + 0.35, 0, z + 0.4), 0.24, RUBBER),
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


def water_bottle(draws: Draws) -> Mesh:
    shell = plastic(draws.choice((0x7FAEDC, 0x7FAEDC, *COLOURS)), 1.0)._replace(translucency=0.2)
    radius = draws.uniform(1.0, 1.25)
    walls = [(0, 0.24), (0.12, 0.24), (0.17, 0.6), (0.24, 0.92), (0.3, 1)]
    walls += [(share + step, size) for share in (0.42, 0.72) for step, size in ((0, 1), (0.03, 0.91), (0.06, 1))]
    walls += [(0.95, 1), (1, 0.85)]
    return [
        spun((0, 0, 0), (0, 0, -4.0), [(share, size * radius) for share, size in walls], shell, 18),
        cylinder((0, 0, -0.3), (0, 0, 0.02), 0.35, plastic(draws.choice(COLOURS))),
    ]


def propane_tank(draws: Draws) -> Mesh:
    paint, radius = plastic(draws.choice((0xE4E2DA, *COLOURS)), 0.8), draws.uniform(1.15, 1.4)
    walls = [(0, 0.25), (0.05, 0.6), (0.14, 0.88), (0.27, 1), (0.73, 1), (0.86, 0.88), (0.95, 0.6), (1, 0.25)]
    return [
        spun((0, 0, -0.7), (0, 0, -3.5), [(share, size * radius) for share, size in walls], paint, 18),
        tube(arc((0, 0, -2.1), (radius, 0, 0), (0, radius, 0)), 0.045, paint.toned(0.6)),
        tube(arc((0, 0, -0.1), (0.7, 0, 0), (0, 0.7, 0)), 0.11, paint),
        *(tube([(x, y, -0.1), (x, y, -1.0)], 0.12, paint) for x, y in ((0.7, 0), (-0.35, 0.6), (-0.35, -0.6))),
        cylinder((0, 0, -0.8), (0, 0, 0), 0.16, BRASS),
        cylinder((0, 0, -3.7), (0, 0, -3.2), radius * 0.7, paint.toned(0.6)),
    ]


def belly_tank(draws: Draws) -> Mesh:
    shell = plastic(draws.choice((0xE8E6DA, 0xD9D2A8, *COLOURS)))._replace(translucency=0.12)
    half = draws.uniform(1.7, 2.2)
    ends = [(-half, 0.5), (0.15 - half, 0.9), (0.5 - half, 1.1), (half - 0.5, 1.1), (half - 0.15, 0.9), (half, 0.5)]
    return [
        hull([(x, size, size * 0.85, -1.2) for x, size in ends], shell, 0.3),
        *(hull([(x + step, 1.14, 0.98, -1.2) for step in (-0.1, 0.1)], GUNMETAL, 0.3) for x in (-0.9, 0.9)),
        cylinder((0, 0, -0.4), (0, 0, 0), 0.42, plastic(draws.choice(COLOURS))),
        tube([(0.3, 0, -2.0), (0.4, 0, -2.45), (1.0, 0, -2.6), (half, 0, -2.45)], 0.08, RUBBER),
        spun((half, 0, -2.45), (half + 0.45, 0, -2.55), [(0, 0.1), (1, 0.2)], BRASS),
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
        cylinder((0, 0, -2.25), (0, 0, -1.7), radius + 0.035, plastic(draws.choice(COLOURS))),
        cylinder((0.65, 0, -0.4), (0.65, 0, -0.12), 0.22, PAPER),
        grip(0.4, -0.4, STEEL),
    ]


def twin_cylinders(draws: Draws) -> Mesh:
    paint, length = metal(draws.choice(COLOURS)), draws.uniform(3.5, 4.2)
    walls = [(0, 0.15), (0.07, 0.17), (0.11, 0.45), (0.19, 0.66), (0.9, 0.66), (0.97, 0.52), (1, 0.25)]
    return [
        *(spun((x, 0, -0.1), (x, 0, -length), walls, paint) for x in (-0.7, 0.7)),
        *(pebble((0, 0, -length * share), (2.85, 1.45, 0.25), RUBBER, 0.6) for share in (0.35, 0.75)),
        cylinder((-1.1, 0, -0.1), (1.1, 0, -0.1), 0.12, STEEL),
    ]


SHAPES = (sprayer, gas_cylinder, jerrycan, water_bottle, propane_tank, belly_tank, drum, twin_cylinders)
