"""Animals, people, rocks and earth."""

import numpy as np

from ...engine.draws import Draws
from ...engine.mesh import Mesh, barrel, box, drum, lump, placed
from ...engine.plane import Rect
from ..materials import DARKS, INDUSTRIAL_PAINTS, TIMBERS, plain


def cow(draws: Draws) -> Mesh:
    hide = plain(draws, (0x242220, 0x242220, 0x5C3C28, 0xD8D4C8))._replace(role="")
    return [barrel(1.8, 0.38, 1.0, hide, 0.4), box(Rect(1.1, 0, draws.around(0.5), 0.6, 0.26), 0.5, 1.0, hide)]


def person(draws: Draws) -> Mesh:
    return [
        box(Rect(0, 0, 0, 0.3, 0.5), 0, 1.45, plain(draws, DARKS + INDUSTRIAL_PAINTS)),
        drum(Rect(), 0.1, 1.45, 1.7, plain(draws, TIMBERS), 6),
    ]


def rock(draws: Draws) -> Mesh:
    radius = 0.3 + 2.0 * draws.uniform() ** 3
    stone = plain(draws, (0x9C9488, 0xB0A490, 0x8C8478, 0xA08C74))._replace(mottle=0.2, grain=0.16, cracks=0.6)
    size = radius, radius * draws.uniform(0.45, 0.9), radius * draws.uniform(0.4, 0.7)
    mesh = [lump(size, draws.uniforms((4, 8), 0.7, 1.2), stone)]
    for _ in range(int(radius * 3.5)):
        chip = radius * draws.uniform(0.12, 0.45)
        beside = Rect(angle=draws.angle()).part(radius * draws.uniform(0.6, 1.5), 0)
        mesh += placed([lump((chip, chip * 0.7, chip * 0.7), draws.uniforms((3, 5), 0.7, 1.2), stone)], beside)
    return mesh


def heap(draws: Draws) -> Mesh:
    radius = draws.uniform(1.5, 4.0)
    spoil = plain(draws, (0xB8A888, 0x8C8A86, 0x6C5C4C, 0x4C4A4A))._replace(grain=0.1, mottle=0.12)
    cone = draws.uniforms((6, 14), 0.93, 1.07) * np.array([1.0, 0.82, 0.74, 0.76, 0.85, 1.0])[:, None]
    return [lump((radius, radius * draws.uniform(0.6, 1), radius * 0.5), cone, spoil, smooth=True)]
