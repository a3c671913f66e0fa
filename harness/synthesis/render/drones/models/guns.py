"""The outward silhouettes of guns."""

from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh
from .finishes import GUNMETAL, RUBBER, metal, plastic
from .solids import arc, brick, cylinder, pebble, plate, spun, tube

_FURNITURE = (0x28292C, 0x28292C, 0x45484D, 0x565E3C, 0xA8946C, 0x7A4A28, 0x85898E)


def _gun_finishes(draws: Draws) -> tuple[Material, Material]:
    return metal(draws.choice((0x303236, 0x303236, 0x4A4D52, 0x666A70))), plastic(draws.choice(_FURNITURE), 0.35)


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


def hunting_rifle(draws: Draws) -> Mesh:
    steel, stock = _gun_finishes(draws)
    return [
        *plate([(-1.0, -0.55), (2.0, -0.6), (2.0, -0.85), (-1.0, -1.05)], 0.34, stock),
        *plate([(-0.95, -0.55), (-0.95, -1.05), (-1.55, -1.35), (-1.6, -0.8)], 0.3, stock),
        *plate([(-1.5, -0.8), (-1.5, -1.2), (-3.1, -1.7), (-3.15, -0.75), (-1.9, -0.65)], 0.34, stock),
        spun((-0.9, 0, -0.52), (3.7, 0, -0.52), [(0, 0.15), (0.3, 0.13), (1, 0.075)], steel, 8),
        spun((-1.0, 0, -0.1), (0.9, 0, -0.1), [(0, 0.18), (0.25, 0.11), (0.7, 0.11), (0.85, 0.22), (1, 0.22)], RUBBER),
        *(brick((x, 0, -0.3), (0.14, 0.16, 0.3), steel) for x in (-0.45, 0.25)),
        tube(arc((-0.65, 0, -1.0), (0.3, 0, 0), (0, 0, -0.34), 0, 0.5), 0.045, steel),
    ]


def submachine_gun(draws: Draws) -> Mesh:
    steel, stock = _gun_finishes(draws)
    return [
        pebble((0.1, 0, -0.33), (2.6, 0.4, 0.62), steel, 0.75),
        pebble((1.35, 0, -0.45), (1.0, 0.46, 0.55), stock, 0.6),
        cylinder((1.5, 0, -0.3), (2.4, 0, -0.3), 0.09, steel),
        brick((1.85, 0, -0.05), (0.12, 0.12, 0.4), steel),
        *plate([(0.25, -0.6), (0.58, -0.6), (0.85, -2.0), (0.52, -2.08)], 0.2, steel),
        tube([(-1.1, 0, -0.25), (-2.3, 0, -0.25), (-2.35, 0, -1.0), (-2.2, 0, -1.0), (-1.1, 0, -0.5)], 0.07, steel),
        *_grip_and_guard(-0.7, -0.6, stock),
    ]


def machine_gun(draws: Draws) -> Mesh:
    steel, stock = _gun_finishes(draws)
    return [
        pebble((-0.2, 0, -0.4), (2.6, 0.45, 0.75), steel, 0.85),
        *plate([(-1.4, -0.25), (-1.4, -0.65), (-3.0, -1.15), (-3.05, -0.25)], 0.32, stock),
        pebble((0.3, 0, -1.15), (0.9, 0.8, 0.9), stock, 0.85),
        cylinder((1.0, 0, -0.38), (2.3, 0, -0.38), 0.2, stock),
        cylinder((2.2, 0, -0.33), (3.8, 0, -0.33), 0.09, steel),
        *(tube([(2.7, 0, -0.35), (2.95, y, -1.6)], 0.055, steel) for y in (-0.5, 0.5)),
        tube([(0.9, 0, -0.1), (0.8, 0, 0.3), (0.1, 0, 0.3)], 0.07, steel),
        *_grip_and_guard(-1.05, -0.75, stock),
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


def revolver(draws: Draws) -> Mesh:
    steel, handle = _gun_finishes(draws)
    muzzle = draws.uniform(2.2, 2.9)
    return [
        *plate([(-1.05, -0.35), (-0.7, 0), (0.55, 0), (0.55, -1.0), (-1.05, -1.05)], 0.32, steel),
        cylinder((-0.5, 0, -0.52), (0.35, 0, -0.52), 0.42, steel),
        cylinder((0.5, 0, -0.25), (muzzle, 0, -0.25), 0.19, steel),
        *plate([(muzzle - 0.4, -0.1), (muzzle - 0.05, -0.1), (muzzle - 0.1, 0.15)], 0.08, steel),
        *plate([(-0.85, -0.2), (-1.05, -0.4), (-1.35, 0.05)], 0.12, steel),
        *plate([(-1.05, -0.5), (-0.65, -1.05), (-1.05, -2.25), (-1.85, -2.15), (-1.6, -1.05)], 0.48, handle),
        tube(arc((-0.2, 0, -1.0), (0.45, 0, 0), (0, 0, -0.55), 0, 0.5), 0.055, steel),
    ]


SHAPES = (rifle, pistol, shotgun, hunting_rifle, submachine_gun, machine_gun, carbine, revolver)
