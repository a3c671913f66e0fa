"""Cameras."""

import numpy as np

from ...engine.arrays import Vector
from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, loft
from .finishes import CARBON, GLASS, GUNMETAL, PAPER, RUBBER, STEEL, plastic
from .holders import tilted, yoke
from .solids import arc, ball, brick, cylinder, pebble, spun, tube

_CASINGS = (0x28292C, 0x28292C, 0x45484D, 0x85898E, 0xB9BCC0, 0xE4E2DA, 0x565E3C, 0xA8946C)


def _lens(start: Vector, length: float, radius: float, material: Material = CARBON) -> Mesh:
    """Pointing forward, with a focus ring, a bright band and a hood."""
    x, y, z = start

    def at(share: float) -> Vector:
        return x + length * share, y, z

    return [
        spun(start, at(1), [(0, radius * 0.85), (0.72, radius * 0.9), (0.76, radius), (1, radius * 1.12)], material),
        cylinder(at(0.25), at(0.52), radius * 0.97, RUBBER),
        cylinder(at(0.62), at(0.68), radius * 0.95, STEEL),
        pebble(at(1), (radius * 0.4, radius * 1.8, radius * 1.8), GLASS, 0.0),
    ]


def gimbal(draws: Draws) -> Mesh:
    casing = plastic(draws.choice(_CASINGS))
    head = [pebble((0, 0, 0), (1.8, 1.9, 1.45), casing, 0.78), *_lens((0.8, 0, 0), draws.uniform(0.7, 1.3), 0.6)]
    return [
        *tilted(head, -2.0, draws),
        brick((0, 0, -0.05), (1.5, 1.5, 0.1), CARBON),
        cylinder((0, 0, -0.65), (0, 0, -0.1), 0.45, casing),
        tube([(0, 0, -0.5), (-1.1, 0, -0.6), (-1.45, 0, -1.1), (-1.45, 0, -2.0)], 0.16, casing),
        cylinder((-1.7, 0, -2.0), (-1.15, 0, -2.0), 0.42, GUNMETAL),
        tube([(-1.3, 0, -2.0), (-1.2, 1.0, -2.0), (-0.8, 1.2, -2.0), (0, 1.2, -2.0)], 0.14, casing),
        cylinder((0, 0.9, -2.0), (0, 1.4, -2.0), 0.4, GUNMETAL),
    ]


def dslr(draws: Draws) -> Mesh:
    casing = plastic(draws.choice(_CASINGS[:5]), 0.35)
    body = [
        pebble((-0.3, 0, 0), (1.0, 2.7, 1.8), casing, 0.75),
        pebble((0.15, -1.0, -0.05), (0.9, 0.7, 1.65), RUBBER, 0.5),
        pebble((-0.2, 0.1, 0.95), (1.05, 0.95, 0.7), casing, 0.5),
        cylinder((-0.3, 0.95, 0.8), (-0.3, 0.95, 1.08), 0.25, STEEL),
        brick((-0.8, 0.15, -0.1), (0.05, 1.5, 1.0), GLASS),
        *_lens((0.15, 0.1, -0.05), draws.uniform(1.5, 2.6), 0.75, draws.choice((CARBON, CARBON, PAPER))),
    ]
    return [*tilted(body, -1.65, draws), cylinder((0, 0, -0.8), (0, 0, 0), 0.2, GUNMETAL)]


def ball_turret(draws: Draws) -> Mesh:
    casing = plastic(draws.choice(_CASINGS))
    head = [ball((0, 0, 0), 1.3, casing), *_lens((0.8, 0.3, 0.05), 0.55, 0.55), *_lens((0.8, -0.62, 0.1), 0.4, 0.3)]
    return [
        *tilted(head, -1.9, draws),
        spun((0, 0, 0), (0, 0, -1.4), [(0, 0.85), (0.3, 0.85), (0.35, 1.15), (1, 1.25)], casing, 18),
        cylinder((0, 0, -0.5), (0, 0, -0.36), 1.1, RUBBER),
        *(pebble((0, y, -1.65), (1.3, 0.5, 1.8), casing.toned(0.75), 0.4) for y in (-1.15, 1.15)),
    ]


def action_camera(draws: Draws) -> Mesh:
    casing = plastic(draws.choice(_CASINGS), 0.35)
    body = [
        pebble((0, 0, 0), (1.3, 2.8, 2.0), casing, 0.8),
        pebble((0.7, 0.65, 0.25), (0.5, 1.3, 1.3), RUBBER, 0.8),
        brick((0.63, -0.7, 0.15), (0.06, 0.9, 0.9), GLASS),
        brick((-0.63, 0, 0), (0.06, 2.2, 1.5), GLASS),
        cylinder((0, -0.75, 0.9), (0, -0.75, 1.15), 0.25, plastic(0xB82E26)),
        *_lens((0.7, 0.65, 0.25), 0.65, 0.52),
    ]
    screw = cylinder((0, -0.5, -0.4), (0, 0.9, -0.4), 0.2, CARBON)
    return [*tilted(body, -1.7, draws), brick((0, 0, -0.45), (0.5, 0.5, 0.9), CARBON), screw]


def camcorder(draws: Draws) -> Mesh:
    casing = plastic(draws.choice(_CASINGS))
    body = [
        pebble((-0.3, 0, 0), (2.8, 1.4, 1.6), casing, 0.6),
        brick((0.5, 1.3, 0.05), (0.14, 1.4, 1.0), RUBBER),
        cylinder((-2.2, 0, 0.65), (-1.3, 0, 0.5), 0.28, RUBBER),
        cylinder((0.6, -0.3, 1.05), (1.9, -0.3, 1.05), 0.2, RUBBER),
        tube([(-1.0, 0, 0.7), (-0.8, 0, 1.15), (0.7, 0, 1.15), (0.8, 0, 0.7)], 0.13, casing),
        *_lens((0.9, 0, 0), draws.uniform(0.9, 1.4), 0.66),
    ]
    return tilted(body, -1.2, draws)


def dual_camera(draws: Draws) -> Mesh:
    casing = plastic(draws.choice(_CASINGS))
    head = [
        pebble((0, 0, 0), (2.0, 2.3, 1.7), casing, 0.72),
        *_lens((0.8, 0.45, 0), draws.uniform(0.6, 1.0), 0.58),
        *_lens((0.8, -0.62, 0.2), 0.45, 0.36),
    ]
    return [*tilted(head, -1.85, draws), *yoke(1.35, -1.85, GUNMETAL)]


def cine_rig(draws: Draws) -> Mesh:
    casing = plastic(draws.choice(_CASINGS), 0.4)
    hood = [
        [(x, y * size, z * size) for y, z in ((1, 0.7), (-1, 0.7), (-1, -0.7), (1, -0.7), (1, 0.7))]
        for x, size in ((1.9, 0.65), (2.5, 1.1))
    ]
    body = [
        pebble((-0.4, 0, 0), (2.0, 1.5, 1.5), casing, 0.88),
        pebble((-1.7, 0, 0), (0.7, 1.2, 1.3), RUBBER, 0.85),
        brick((-0.4, 0, 0.1), (0.9, 1.52, 0.55), GLASS),
        loft(hood, RUBBER),
        *_lens((0.6, 0, 0), 1.6, 0.58),
        *(tube([(-1.7, y, -0.9), (2.0, y, -0.9)], 0.07, STEEL) for y in (-0.4, 0.4)),
        tube([(-1.1, 0, 0.7), (-1.0, 0, 1.15), (0.5, 0, 1.15)], 0.1, CARBON),
    ]
    return [*tilted(body, -1.9, draws), *yoke(1.1, -1.9, CARBON)]


def zoom_camera(draws: Draws) -> Mesh:
    """A long barrel under a sun shield."""
    casing, length = plastic(draws.choice(_CASINGS)), draws.uniform(1.2, 1.8)
    shield = [arc((x, 0, 0), (0, 0.92, 0), (0, 0, 0.92), 0, 0.5) for x in (-1.1, length + 0.6)]
    body = [
        cylinder((-1.4, 0, 0), (length - 0.4, 0, 0), 0.78, casing),
        loft(np.array(shield), casing.toned(0.8), smooth=True),
        *_lens((length - 0.5, 0, 0), 0.95, 0.7),
    ]
    return [*tilted(body, -1.8, draws), *yoke(1.1, -1.8, casing)]


SHAPES = (gimbal, dslr, ball_turret, action_camera, camcorder, dual_camera, cine_rig, zoom_camera)
