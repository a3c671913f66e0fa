"""Birds in flight."""

import math
from typing import NamedTuple

import numpy as np

from ...engine.arrays import Array
from ...engine.draws import Draws
from ...engine.mesh import Mesh, fan, loft
from .finishes import cloth
from .solids import hull, merged, pebble, spun


class Plumage(NamedTuple):
    metres_wide: float
    chords: tuple[float, ...]  # of the wing, from root to tip
    sweep: float
    fingers: int  # spread feathers at the wing's tip
    girth: float
    neck: float
    tail: tuple[float, float, float]  # length at the middle, length at the sides, half-width
    colours: tuple[int, int, int, int, int]  # body, wing, wing tip, head, beak
    gliding: float  # share of the time


BIRDS = {
    "crow": Plumage(
        0.9, (1.7, 1.9, 1.9, 1.75, 1.5, 1.0), 0.3, 5, 0.55, 0.3, (2.2, 1.9, 0.7),
        (0x222226, 0x26262B, 0x1E1E22, 0x222226, 0x2A2A2A), 0.2,
    ),
    "eagle": Plumage(
        2.1, (1.6, 1.85, 1.85, 1.7, 1.5, 1.2), 0.1, 6, 0.52, 0.2, (1.8, 1.5, 0.85),
        (0x4A3726, 0x5C4630, 0x2A221C, 0xB8A888, 0xD8B030), 0.7,
    ),
    "goose": Plumage(
        1.6, (1.5, 1.55, 1.5, 1.25, 0.85, 0.2), 0.7, 0, 0.68, 1.7, (1.2, 0.9, 0.45),
        (0xA89C8A, 0x6E6458, 0x3A3530, 0x2A2826, 0x3A3028), 0.1,
    ),
    "gull": Plumage(
        1.3, (1.2, 1.25, 1.2, 1.0, 0.7, 0.1), 1.0, 0, 0.48, 0.3, (1.4, 1.3, 0.5),
        (0xF0F0EC, 0xC4C8CE, 0x26262A, 0xF0F0EC, 0xE0B030), 0.55,
    ),
    "swallow": Plumage(
        0.33, (1.5, 1.45, 1.25, 0.95, 0.55, 0.05), 2.0, 0, 0.52, 0.0, (1.2, 3.2, 0.8),
        (0xD8CDB8, 0x30343F, 0x22252E, 0x3A2A30, 0x222222), 0.35,
    ),
}  # fmt: skip


def _wing(plumage: Plumage, inner: float, outer: float) -> Array:
    """(stations, across the chord, xyz) for the left wing, whose arm and hand rise at these angles."""
    step, y, z, grid = (0.78 if plumage.fingers else 0.94), 0.2, 0.15, []
    for station, chord in enumerate(plumage.chords):
        lead = (0.75, 0.95, 1.1, 1.05, 0.9, 0.7)[station] - plumage.sweep * (max(station - 2, 0) / 3) ** 1.5
        camber = ((0, -0.03), (0.12, 0.06), (0.4, 0.07), (1, -0.14))
        grid.append([(lead - share * chord, y, z + rise * chord) for share, rise in camber])
        slope = inner + (outer - inner) * min(station / 3, 1)
        y, z = y + step * math.cos(slope), z + step * math.sin(slope)
    return np.array(grid)


def bird_mesh(species: str, draws: Draws) -> Mesh:
    plumage, beat = BIRDS[species], draws.angle()
    body, wing, tip, head, beak = (cloth(code) for code in plumage.colours)
    inner, outer = 0.2 + 0.75 * math.sin(beat), -0.05 + 0.85 * math.sin(beat - 0.8)
    if draws.chance(plumage.gliding):
        inner, outer = draws.uniform(0.1, 0.4), draws.uniform(-0.3, 0.15)
    girth, face = plumage.girth, 1.6 + plumage.neck
    trunk = [(-1.7, 0.35), (-0.9, 0.8), (0.1, 1.0), (0.9, 0.8), (1.4, 0.45), (face + 0.05, 0.35)]
    middle, sides, half = plumage.tail
    edge = [(-1.2, 0.25, 0.05), (-1.2 - sides, half, -0.1), (-1.2 - middle, 0.0, 0.05)]
    mesh = [
        hull([(x, size * girth, size * girth, -0.25 * size * girth) for x, size in trunk], body),
        pebble((face, 0, 0), (0.95, 0.6, 0.6), head, 0.0),
        spun((face + 0.3, 0, 0), (face + 0.95, 0, -0.1), [(0, 0.16), (1, 0.03)], beak, 6),
        fan([(-1.0, 0, 0.1), *edge, *((x, -y, z) for x, y, z in edge[1::-1])], wing),
    ]
    left = _wing(plumage, inner, outer)
    for grid in (left, left * (1, -1, 1)):
        mesh += [loft(grid[:5], wing._replace(translucency=0.15), smooth=True), loft(grid[4:], tip, smooth=True)]
        front, back, outwards = grid[-1, 0], grid[-1, -1], grid[-1, 1] - grid[-2, 1]
        for finger in range(plumage.fingers):
            first, last = (front + (back - front) * (finger + end) / plumage.fingers for end in (0, 1))
            point = first + outwards * (1.3 - 0.13 * finger) + (0.3 - 0.2 * finger, 0, 0.1)
            mesh.append(fan([first, point, point - (0.1, 0, 0), last], tip))
    return merged(mesh)
