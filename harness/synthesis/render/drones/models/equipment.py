"""Cameras, the outlines of guns, and other equipment. Each hangs from the origin, and is scaled afterwards."""

import math

import numpy as np

from ...engine.arrays import Vector
from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, loft, transformed
from .luggage import COLOURS
from .solids import (
    CARBON, GLASS, GUNMETAL, PAPER, RUBBER, STEEL,
    arc, ball, brick, cloth, cylinder, metal, pebble, plastic, plate, rotation, spun, tube,
)  # fmt: skip

_CASINGS = (0x28292C, 0x28292C, 0x45484D, 0x85898E, 0xB9BCC0, 0xE4E2DA, 0x565E3C)
_FURNITURE = (0x28292C, 0x28292C, 0x45484D, 0x565E3C, 0xA8946C, 0x7A4A28, 0x85898E)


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


def _tilted(mesh: Mesh, z: float, draws: Draws) -> Mesh:
    """Aimed somewhat downwards about the origin, and then lowered to `z`."""
    return transformed(mesh, rotation(pitch=draws.uniform(0.0, 0.5)), (0, 0, z))


def _yoke(half: float, z: float, material: Material) -> Mesh:
    arms = [(0, -half, z), (0, -half, -0.75), (0, 0.3 - half, -0.45), (0, half - 0.3, -0.45), (0, half, -0.75)]
    return [
        cylinder((0, 0, -0.5), (0, 0, 0), 0.45, material),
        tube([*arms, (0, half, z)], 0.12, material),
        cylinder((0, -half - 0.15, z), (0, half + 0.15, z), 0.3, material),
    ]


def gimbal(draws: Draws) -> Mesh:
    casing = plastic(draws.choice(_CASINGS))
    head = [pebble((0, 0, 0), (1.8, 1.9, 1.45), casing, 0.78), *_lens((0.8, 0, 0), draws.uniform(0.7, 1.3), 0.6)]
    return [
        *_tilted(head, -2.0, draws),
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
    return [*_tilted(body, -1.65, draws), cylinder((0, 0, -0.8), (0, 0, 0), 0.2, GUNMETAL)]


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
    return [*_tilted(body, -1.9, draws), *_yoke(1.1, -1.9, CARBON)]


def ball_turret(draws: Draws) -> Mesh:
    casing = plastic(draws.choice(_CASINGS))
    head = [ball((0, 0, 0), 1.3, casing), *_lens((0.8, 0.3, 0.05), 0.55, 0.55), *_lens((0.8, -0.62, 0.1), 0.4, 0.3)]
    return [
        *_tilted(head, -1.9, draws),
        spun((0, 0, 0), (0, 0, -1.4), [(0, 0.85), (0.3, 0.85), (0.35, 1.15), (1, 1.25)], casing, 18),
        cylinder((0, 0, -0.5), (0, 0, -0.36), 1.1, RUBBER),
        *(pebble((0, y, -1.65), (1.3, 0.5, 1.8), casing.toned(0.75), 0.4) for y in (-1.15, 1.15)),
    ]


def _gun_finishes(draws: Draws) -> tuple[Material, Material]:
    return metal(draws.choice((0x303236, 0x303236, 0x4A4D52, 0x85898E))), plastic(draws.choice(_FURNITURE), 0.35)


def _grip_and_guard(x: float, z: float, material: Material) -> Mesh:
    return [
        *plate([(x - 0.15, z), (x + 0.3, z), (x + 0.02, z - 0.95), (x - 0.45, z - 0.85)], 0.3, material),
        tube(arc((x + 0.5, 0, z), (0.32, 0, 0), (0, 0, -0.36), 0, 0.5), 0.04, GUNMETAL),
    ]


def rifle(draws: Draws) -> Mesh:
    steel, stock = _gun_finishes(draws)
    return [
        *plate([(-1.3, -0.15), (-1.0, 0), (0.9, 0), (0.9, -0.6), (-1.3, -0.6)], 0.36, steel),
        *plate([(-1.3, -0.2), (-1.3, -0.55), (-3.1, -1.15), (-3.15, -0.35)], 0.32, stock),
        *plate([(0.0, -0.6), (0.55, -0.6), (0.68, -1.2), (0.15, -1.35)], 0.24, steel),
        *plate([(0.15, -1.35), (0.68, -1.2), (1.1, -1.75), (0.62, -2.05)], 0.24, steel),
        *plate([(3.1, -0.35), (3.35, -0.35), (3.3, 0.12), (3.2, 0.12)], 0.1, steel),
        pebble((1.55, 0, -0.3), (1.4, 0.42, 0.58), stock),
        cylinder((2.0, 0, -0.36), (3.65, 0, -0.36), 0.085, steel),
        tube([(2.0, 0, -0.12), (2.6, 0, -0.12), (2.8, 0, -0.33)], 0.07, steel),
        *_grip_and_guard(-1.0, -0.6, stock),
    ]


def pistol(draws: Draws) -> Mesh:
    steel, frame = _gun_finishes(draws)
    return [
        pebble((0.3, 0, -0.3), (3.6, 0.52, 0.6), steel, 0.88),
        *plate([(-1.65, -0.55), (1.9, -0.55), (1.85, -0.88), (-1.35, -0.92)], 0.5, frame),
        *plate([(-1.25, -0.8), (-0.3, -0.8), (-0.72, -2.5), (-1.75, -2.42)], 0.56, frame),
        tube([(-0.45, 0, -1.45), (0.35, 0, -1.48), (0.55, 0, -1.3), (0.58, 0, -0.85)], 0.06, frame),
        tube([(-0.12, 0, -0.85), (-0.1, 0, -1.1), (0.05, 0, -1.28)], 0.05, steel),
        *(brick((x, 0, 0.03), (0.14, 0.2, 0.14), steel) for x in (-1.3, 1.9)),
    ]


def shotgun(draws: Draws) -> Mesh:
    steel, stock = _gun_finishes(draws)
    return [
        pebble((-0.2, 0, -0.28), (1.6, 0.36, 0.58), steel, 0.8),
        *plate([(-0.9, -0.08), (-0.9, -0.52), (-1.6, -0.8), (-1.7, -0.35)], 0.3, stock),
        *plate([(-1.55, -0.35), (-1.5, -0.72), (-3.1, -1.4), (-3.2, -0.45), (-1.9, -0.28)], 0.34, stock),
        *plate([(-3.2, -0.45), (-3.1, -1.4), (-3.25, -1.42), (-3.35, -0.45)], 0.36, RUBBER),
        cylinder((0.5, 0, -0.13), (3.7, 0, -0.13), 0.11, steel),
        cylinder((0.5, 0, -0.4), (3.0, 0, -0.4), 0.1, steel),
        cylinder((1.1, 0, -0.43), (2.3, 0, -0.43), 0.23, stock),
        tube(arc((-0.6, 0, -0.55), (0.3, 0, 0), (0, 0, -0.36), 0, 0.5), 0.045, steel),
    ]


def carbine(draws: Draws) -> Mesh:
    steel, stock = _gun_finishes(draws)
    return [
        *plate([(-1.15, -0.35), (0.6, -0.35), (0.6, -1.1), (-1.15, -0.95)], 0.36, steel),
        *plate([(-1.75, -0.4), (-1.75, -0.75), (-2.75, -1.4), (-2.8, -0.4)], 0.3, stock),
        *plate([(0.02, -1.0), (0.55, -1.0), (0.75, -2.05), (0.22, -2.15)], 0.24, stock),
        *plate([(1.4, -0.8), (1.65, -0.8), (1.62, -1.45), (1.43, -1.45)], 0.22, stock),
        cylinder((-2.0, 0, -0.55), (-1.0, 0, -0.55), 0.13, steel),
        pebble((1.35, 0, -0.6), (1.7, 0.42, 0.5), stock, 0.8),
        cylinder((2.0, 0, -0.6), (3.0, 0, -0.6), 0.08, steel),
        cylinder((2.8, 0, -0.6), (3.15, 0, -0.6), 0.12, steel),
        spun((-0.8, 0, -0.1), (0.4, 0, -0.1), [(0, 0.17), (0.3, 0.12), (0.7, 0.12), (1, 0.2)], steel),
        brick((-0.2, 0, -0.28), (0.5, 0.15, 0.2), steel),
        *_grip_and_guard(-0.9, -0.95, stock),
    ]


def loudspeaker(draws: Draws) -> Mesh:
    shell, mouth = plastic(draws.choice((0xE4E2DA, 0xB9BCC0, *COLOURS))), draws.uniform(1.15, 1.4)
    flare = [(-0.7, 0.35), (0.2, 0.48), (0.9, 0.78), (1.4, mouth - 0.1), (1.55, mouth), (1.3, 0.9), (0.4, 0.3)]
    horn = [
        loft(np.array([arc((x, 0, 0), (0, size, 0), (0, 0, size)) for x, size in flare]), shell, smooth=True),
        tube(arc((1.55, 0, 0), (0, mouth, 0), (0, 0, mouth)), 0.06, RUBBER),
        cylinder((-1.6, 0, 0), (-0.6, 0, 0), 0.58, plastic(draws.choice(COLOURS))),
        spun((0.2, 0, 0), (1.45, 0, 0), [(0, 0.32), (0.85, 0.26), (1, 0.1)], shell.toned(0.6)),
    ]
    return [*_tilted(horn, -1.4, draws), brick((0, 0, -0.55), (0.4, 0.2, 1.1), GUNMETAL)]


def life_ring(draws: Draws) -> Mesh:
    foam = plastic(draws.choice((0xE8601C, 0xE8601C, 0xC62A22, 0xDDBB30, 0x2D559A)), 0.3)
    section = [(1.35 + 0.4 * math.cos(turn), 0.36 * math.sin(turn)) for turn in np.linspace(0, math.tau, 11)]
    mesh = [tube(arc((0, 0, -1.85), (1.88, 0, 0), (0, 0, 1.88)), 0.04, PAPER)]
    for quarter in (0.0, 0.25, 0.5, 0.75):
        for start, end, material in ((-0.03, 0.03, PAPER), (0.03, 0.22, foam)):
            rings = [arc((0, y, -1.85), (r, 0, 0), (0, 0, r), quarter + start, quarter + end) for r, y in section]
            mesh.append(loft(np.array(rings), material, smooth=True))
    return mesh


def coil(draws: Draws) -> Mesh:
    rope, height = cloth(draws.choice(COLOURS)), draws.uniform(1.4, 1.8)
    mesh = [cylinder((-0.2, 0, -0.25), (0.2, 0, -0.25), 0.42, RUBBER)]
    for _ in range(9):
        drop, width, y = height + draws.around(0.25), 1.2 + draws.around(0.25), draws.around(0.3)
        loop = arc((draws.around(0.1), y, -drop - 0.2), (width, draws.around(0.3), 0), (0, -y * 0.5, drop))
        mesh.append(tube(loop, 0.11, rope.toned(draws.choice((0.7, 1.0)))))
    return [*mesh, tube([(1.2, 0, -height), (1.4, 0.1, -height * 1.7), (1.25, 0.2, -height * 2.4)], 0.1, rope)]


def searchlight(draws: Draws) -> Mesh:
    """A bar of lamps, so that it cannot be taken for a camera."""
    casing, count = plastic(draws.choice(COLOURS)), draws.integer(3, 5)
    glow = Material((3.0, 2.8, 2.2), translucency=0.3)
    bar = [pebble((0, 0, 0), (0.9, count * 1.1 + 0.2, 1.35), casing, 0.8)]
    for y in (np.arange(count) - (count - 1) / 2) * 1.08:
        bar += [cylinder((0.2, y, 0), (0.6, y, 0), 0.52, STEEL), pebble((0.6, y, 0), (0.2, 0.85, 0.85), glow, 0.0)]
        bar += [brick((-0.55, y + step, 0), (0.5, 0.08, 1.1), GUNMETAL) for step in (-0.35, 0.0, 0.35)]
    return [*_tilted(bar, -1.4, draws), *_yoke(count * 0.55 + 0.2, -1.4, GUNMETAL)]
