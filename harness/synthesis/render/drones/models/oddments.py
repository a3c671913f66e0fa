"""Payloads of the kind `other`."""

import math

import numpy as np

from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, loft
from .components import star
from .finishes import COLOURS, GUNMETAL, PAPER, RUBBER, STEEL, cloth, metal, plastic
from .holders import tilted, yoke
from .solids import arc, brick, cylinder, pebble, spun, tube


def loudspeaker(draws: Draws) -> Mesh:
    shell, mouth = plastic(draws.choice((0xE4E2DA, 0xB9BCC0, *COLOURS))), draws.uniform(1.15, 1.4)
    flare = [(-0.7, 0.35), (0.2, 0.48), (0.9, 0.78), (1.4, mouth - 0.1), (1.55, mouth), (1.3, 0.9), (0.4, 0.3)]
    horn = [
        loft(np.array([arc((x, 0, 0), (0, size, 0), (0, 0, size)) for x, size in flare]), shell, smooth=True),
        tube(arc((1.55, 0, 0), (0, mouth, 0), (0, 0, mouth)), 0.06, RUBBER),
        cylinder((-1.6, 0, 0), (-0.6, 0, 0), 0.58, plastic(draws.choice(COLOURS))),
        spun((0.2, 0, 0), (1.45, 0, 0), [(0, 0.32), (0.85, 0.26), (1, 0.1)], shell.toned(0.6)),
    ]
    return [*tilted(horn, -1.4, draws), brick((0, 0, -0.55), (0.4, 0.2, 1.1), GUNMETAL)]


def life_ring(draws: Draws) -> Mesh:
    foam = plastic(draws.choice((0xE8601C, 0xE8601C, 0xC62A22, 0xDDBB30, 0x2D559A)), 0.3)
    section = [(1.35 + 0.4 * math.cos(turn), 0.36 * math.sin(turn)) for turn in np.linspace(0, math.tau, 11)]
    mesh = [tube(arc((0, 0, -1.85), (1.88, 0, 0), (0, 0, 1.88)), 0.04, PAPER)]
    for quarter in (0.0, 0.25, 0.5, 0.75):
        for start, end, material in ((-0.03, 0.03, PAPER), (0.03, 0.22, foam)):
            rings = [arc((0, y, -1.85), (r, 0, 0), (0, 0, r), quarter + start, quarter + end) for r, y in section]
            mesh.append(loft(np.array(rings), material, smooth=True))
    return mesh


def searchlight(draws: Draws) -> Mesh:
    """A bar of lamps, so that it cannot be taken for a camera."""
    casing, count = plastic(draws.choice(COLOURS)), draws.integer(3, 5)
    glow = Material((3.0, 2.8, 2.2), translucency=0.3)
    bar = [pebble((0, 0, 0), (0.9, count * 1.1 + 0.2, 1.35), casing, 0.8)]
    for y in (np.arange(count) - (count - 1) / 2) * 1.08:
        bar += [cylinder((0.2, y, 0), (0.6, y, 0), 0.52, STEEL), pebble((0.6, y, 0), (0.2, 0.85, 0.85), glow, 0.0)]
        bar += [brick((-0.55, y + step, 0), (0.5, 0.08, 1.0), GUNMETAL) for step in (-0.35, 0.0, 0.35)]
    return [*tilted(bar, -1.4, draws), *yoke(count * 0.55 + 0.2, -1.4, GUNMETAL)]


def tyre(draws: Draws) -> Mesh:
    width, wheel = draws.uniform(0.4, 0.6), metal(draws.choice(COLOURS))
    section = [(1.0, -width * 0.8), (1.45, -width), (1.75, -width * 0.7), (1.8, 0.0)]
    section += [(radius, -y) for radius, y in section[2::-1]]
    rings = [arc((0, y, -1.8), (radius, 0, 0), (0, 0, radius)) for radius, y in section]
    spokes = [tube([(0, 0, -1.8), (x, 0, y - 1.8)], 0.16, wheel) for x, y, _ in star(5, 1.05)]
    rim = cylinder((0, -0.25, -1.8), (0, 0.25, -1.8), 0.32, wheel)
    return [loft(np.array(rings), RUBBER, smooth=True), rim, *spokes]


def traffic_cone(draws: Draws) -> Mesh:
    shell = plastic(draws.choice((0xE8601C, 0xE8601C, *COLOURS[6:])), 0.4)
    return [
        spun((0, 0, 0), (0, 0, -3.4), [(0, 0.18), (0.02, 0.2), (0.98, 0.95), (1, 0.95)], shell),
        spun((0, 0, -1.0), (0, 0, -1.8), [(0, 0.44), (0.02, 0.45), (0.98, 0.62), (1, 0.62)], PAPER),
        pebble((0, 0, -3.45), (2.5, 2.5, 0.25), draws.choice((shell, RUBBER)), 0.8),
    ]


def pipes(draws: Draws) -> Mesh:
    stock, half = draws.choice((plastic, metal))(draws.choice(COLOURS)), draws.uniform(2.0, 2.8)
    mesh = [tube(arc((x, 0, -1.0), (0, 0.72, 0), (0, 0, 0.72)), 0.08, RUBBER) for x in (-0.9, 0.9)]
    for y, z, _ in star(5, 0.44):
        slip = draws.around(0.45)
        mesh.append(cylinder((slip - half, y, z - 1.0), (slip + half, y, z - 1.0), 0.24, stock))
    return [*mesh, *(tube([(0, 0, 0), (x, 0, -0.3)], 0.07, RUBBER) for x in (-0.9, 0.9))]


def coil(draws: Draws) -> Mesh:
    rope, height = cloth(draws.choice(COLOURS)), draws.uniform(1.4, 1.8)
    mesh = [cylinder((-0.2, 0, -0.25), (0.2, 0, -0.25), 0.42, RUBBER)]
    for _ in range(9):
        drop, width, y = height + draws.around(0.25), 1.2 + draws.around(0.25), draws.around(0.3)
        loop = arc((draws.around(0.1), y, -drop - 0.2), (width, draws.around(0.3), 0), (0, -y * 0.5, drop))
        mesh.append(tube(loop, 0.11, rope.toned(draws.choice((0.7, 1.0)))))
    return [*mesh, tube([(1.2, 0, -height), (1.4, 0.1, -height * 1.7), (1.25, 0.2, -height * 2.4)], 0.1, rope)]


def antenna(draws: Draws) -> Mesh:
    shell, size = plastic(draws.choice((0xB9BCC0, *COLOURS))), draws.uniform(1.4, 1.7)
    bowl = [arc((0.22 * radius**2, 0, 0), (0, radius, 0), (0, 0, radius)) for radius in np.linspace(0.02, size, 6)]
    dish = [
        loft(np.array(bowl), shell, smooth=True),
        cylinder((-0.6, 0, 0), (0, 0, 0), 0.35, GUNMETAL),
        cylinder((1.5, 0, 0), (1.9, 0, 0), 0.16, GUNMETAL),
        *(tube([(0.22 * size**2, y, z), (1.6, 0, 0)], 0.05, GUNMETAL) for y, z, _ in star(3, size)),
    ]
    return [*tilted(dish, -1.8, draws), tube([(0, 0, 0), (-0.4, 0, -0.5), (-0.4, 0, -1.7)], 0.1, GUNMETAL)]


SHAPES = (loudspeaker, life_ring, searchlight, tyre, traffic_cone, pipes, coil, antenna)
