"""Bags."""

import numpy as np

from ...engine.arrays import Vector
from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, Part, loft
from .finishes import COLOURS, NATURAL, RUBBER, STEEL, cloth, plastic
from .solids import arc, brick, cylinder, pebble, pebble_points, spun, tube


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


def sack(draws: Draws) -> Mesh:
    fabric, width = cloth(draws.choice(NATURAL + COLOURS)), draws.uniform(2.6, 3.4)
    return [
        _stuffed((0, 0, -2.2), (width, width * 0.85, 3.4), fabric, draws, 0.32, 0.8),
        _stuffed((0, 0, -0.3), (1.3, 1.0, -0.7), fabric, draws, 0.7, 0.75),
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
    fabric = cloth(draws.choice(COLOURS + NATURAL))._replace(gloss=draws.uniform(0, 0.6))
    width = draws.uniform(2.6, 3.3)
    return [
        _stuffed((0, 0, -2.6), (width, 1.6, 2.7), fabric, draws, 0.62, 0.22),
        pebble((0, 0, -2.7), (1.1, 1.66, 0.9), cloth(draws.choice(COLOURS)), 0.5),
        *_handles(0.75, 0.5, -1.5, 0.08, fabric.toned(0.7)),
    ]


def tote(draws: Draws) -> Mesh:
    fabric, trim = cloth(draws.choice(NATURAL + COLOURS)), cloth(draws.choice(COLOURS))
    width = draws.uniform(3.0, 3.7)
    return [
        _stuffed((0, 0, -2.75), (width * 0.85, 1.2, 2.6), fabric, draws, 0.8, -0.22),
        _stuffed((0, 0, -3.7), (width * 0.88, 1.3, 0.8), trim, draws, 0.75, 0.0),
        *_handles(0.7, 0.62, -1.7, 0.075, trim),
        *(tube([(x, y, -1.7), (x, y, -3.5)], 0.08, trim) for x in (-0.7, 0.7) for y in (-0.62, 0.62)),
    ]


def carrier_bag(draws: Draws) -> Mesh:
    """Thin plastic, pulled into creases by its two ears."""
    film = plastic(draws.choice((0xE4E2DA, *COLOURS)), 0.8)._replace(mottle=0.12, translucency=0.2)
    width = draws.uniform(2.7, 3.3)
    ears = [spun((x * 0.75, 0, -1.9), (0, 0, 0), [(0, 0.5), (0.4, 0.24), (1, 0.08)], film, 5) for x in (-1, 1)]
    return [_stuffed((0, 0, -2.6), (width, 1.9, 2.6), film, draws, 0.42, 0.4), *ears]


def satchel(draws: Draws) -> Mesh:
    fabric, width = cloth(draws.choice((0x6A4428, *COLOURS))), draws.uniform(3.0, 3.6)
    return [
        _stuffed((0, 0, -2.9), (width, 1.15, 2.2), fabric, draws, 0.7, 0.06),
        pebble((0, 0, -2.35), (width * 1.03, 1.36, 1.35), fabric.toned(0.65), 0.7),
        *(brick((x, 0, -3.05), (0.25, 1.4, 0.5), STEEL) for x in (-0.8, 0.8)),
        *(tube([(x * width / 2, 0, -2.5), (x * width * 0.46, 0, -1.7), (0, 0, 0)], 0.09, RUBBER) for x in (-1, 1)),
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


def bulk_bag(draws: Draws) -> Mesh:
    fabric, webbing = cloth(draws.choice((0xE4E2DA, *NATURAL, *COLOURS))), cloth(draws.choice(COLOURS))
    slings = [
        [(0, 0, 0), (x, y, -1.5), (x * 1.26, y * 1.26, -2.6), (x * 1.2, y * 1.2, -3.6)]
        for x in (-1, 1)
        for y in (-1, 1)
    ]
    return [
        _stuffed((0, 0, -2.6), (3.0, 3.0, draws.uniform(2.3, 2.7)), fabric, draws, 0.58, 0.2),
        *(tube(sling, 0.085, webbing) for sling in slings),
    ]


SHAPES = (sack, duffel, shopping_bag, tote, carrier_bag, satchel, backpack, bulk_bag)
