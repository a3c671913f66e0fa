"""Roof forms, and the fittings on them that are so often mistaken for cars."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...engine.arrays import Vector
from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, barrel, box, drum, fan, loft, placed, rim, rods
from ...engine.plane import QUARTER_TURN, Rect
from .. import materials


class Form(NamedTuple):
    """A cross-section as (share of the half width, share of the rise) points."""

    profile: tuple[tuple[float, float], ...]
    hipped: bool = False


FORMS = {
    "gable": Form(((-1, 0), (0, 1), (1, 0))),
    "hip": Form(((-1, 0), (0, 1), (1, 0)), hipped=True),
    "shed": Form(((-1, 0), (0.99, 0.7), (1, 0))),
    "saltbox": Form(((-1, 0), (0.35, 1), (1, 0.3))),
    "gambrel": Form(((-1, 0), (-0.6, 1.1), (0, 1.6), (0.6, 1.1), (1, 0))),
    "mansard": Form(((-1, 0), (-0.7, 0.8), (0, 1), (0.7, 0.8), (1, 0)), hipped=True),
    "vault": Form(
        ((-1, 0), (-0.85, 0.8), (-0.6, 1.5), (-0.3, 1.9), (0, 2), (0.3, 1.9), (0.6, 1.5), (0.85, 0.8), (1, 0))
    ),
    "sawtooth": Form(((-1, 0), (-0.42, 1), (-0.33, 0), (0.25, 1), (0.33, 0), (0.92, 1), (1, 0))),
    "monitor": Form(((-1, 0), (-0.3, 0.7), (-0.28, 1.4), (0, 1.7), (0.28, 1.4), (0.3, 0.7), (1, 0))),
}


def pitched(draws: Draws, eaves: Rect, height: float, pitch: float, form: Form, cover: Material, fitted: bool) -> Mesh:
    half_length, half_width = eaves.length / 2, eaves.width / 2
    rise = pitch * half_width
    hip = min(half_width, half_length * 0.98) if form.hipped else 0.0
    rear, front = (
        [(end * (half_length - hip * (1 - abs(v))), v * half_width, height + z * rise) for v, z in form.profile]
        for end in (-1, 1)
    )
    mesh = [loft([rear, front], cover), fan(rear, cover), fan(front, cover)]
    ridges = [*zip(rear[1:-1], front[1:-1], strict=True)]
    if form.hipped:
        ridges += [(end[index], end[index + 1]) for end in (rear, front) for index in range(len(end) - 1)]
    starts, ends = np.add(ridges, (0, 0, 0.04)).transpose(1, 0, 2)
    mesh.append(rods(starts, ends, 0.2, cover.toned(draws.uniform(0.8, 1.35))._replace(lines=0.0)))
    gutter = materials.plain(draws, materials.WHITES if draws.chance(0.6) else materials.DARKS)
    mesh.append(box(Rect(0, 0, 0, eaves.length + 0.2, eaves.width + 0.2), height - 0.2, height - 0.03, gutter))
    if fitted:
        shares, rises = np.array(form.profile).T
        slopes = Rect(0, 0, 0, max(eaves.length - 1.4 * hip - 1, 1.0), eaves.width)
        mesh += _slope_fittings(
            draws, slopes, lambda v: height + rise * float(np.interp(v / half_width, shares, rises)), cover
        )
    return placed(mesh, eaves)


def _slope_fittings(draws: Draws, slopes: Rect, height_at: Callable[[float], float], cover: Material) -> Mesh:
    def pane(area: Rect, lift: float, material: Material) -> Mesh:
        corners: list[Vector] = [(x, y, height_at(y) + lift) for x, y in area.corners()]
        return [fan(corners, material)]

    mesh: Mesh = []
    steep = height_at(slopes.width * 0.2) - height_at(slopes.width * 0.4) > slopes.width * 0.08
    glass, frame = materials.glazing(draws), materials.plain(draws, materials.SHEET_METAL)
    style = draws.weighted(
        {"bare": 3.0, "skylights": 3.0, "solar": 1.2, "dormers": 1.4 if steep else 0.0, "patches": 1.5}
    )
    for side in (-1, 1):
        slope = slopes.part(0, side * slopes.width * 0.26, slopes.length, slopes.width * 0.3)
        if style == "solar" and side > 0:
            mesh += pane(
                slope.sized(slope.length * draws.uniform(0.4, 0.95), slope.width), 0.14, materials.solar_panel(draws)
            )
        window = draws.uniform(0.7, 1.3), min(draws.uniform(0.3, 0.8) * slope.width, 4.0)
        for bay in slope.grid(draws.uniform(2.2, 4.5), slope.width):
            z = height_at(bay.y)
            if style == "skylights" and draws.chance(0.65):
                mesh += pane(bay.sized(*window).grown(0.1), 0.1, frame) + pane(bay.sized(*window), 0.13, glass)
            elif style == "dormers" and draws.chance(0.7):
                dormer = bay.part(0, 0, 2.6, 1.7, QUARTER_TURN)
                mesh += pitched(draws, dormer, z + 0.35, 0.6, FORMS["gable"], cover, fitted=False)
            elif style == "patches" and draws.chance(0.35):
                mesh += pane(bay.grown(-0.2), 0.06, cover.toned(draws.uniform(0.6, 1.5)))
            elif draws.chance(0.4):
                size = draws.choice((0.3, 0.3, 0.45, 0.8))
                vent = bay.part(draws.around(1), -bay.y * draws.uniform(0.2, 0.8), size, size)
                mesh.append(box(vent, z - 0.3, height_at(vent.y) + size * 1.2, frame))
    return mesh


def flat(draws: Draws, deck: Rect, height: float, cover: Material, fitted: bool) -> Mesh:
    coping = materials.plain(draws, materials.PLASTERS + materials.MEMBRANES)
    mesh = [box(deck.grown(-0.05), height - 0.1, height + 0.05, cover)]
    mesh += rim(deck.grown(0.03), height - 0.1, height + draws.uniform(0.15, 0.8), draws.uniform(0.2, 0.4), coping)
    if fitted:
        kit, crowding = [draws.choice(_DECK_FITTINGS) for _ in range(4)], draws.uniform(0.35, 0.85)
        for bay in deck.grown(-0.6).grid(4.6, 3.4):
            if draws.chance(crowding):
                room = bay.part(
                    draws.around(0.4), draws.around(0.4), min(bay.length, 5.4) - 0.8, min(bay.width, 3.4) - 0.8
                )
                mesh += placed(draws.choice(kit)(draws, Rect(0, 0, 0, room.length, room.width)), room, height + 0.05)
    return mesh


def air_handler(draws: Draws, room: Rect) -> Mesh:
    case = room.sized(room.length * draws.uniform(0.35, 1.0), room.width * draws.uniform(0.45, 0.8))
    top, grille = draws.uniform(0.8, 1.6), materials.plain(draws, materials.DARKS)
    fans = [cell for cell in case.grid(case.width * 0.9, case.width) if draws.chance(0.7)]
    mesh = [box(case, 0, top, materials.weathered(draws, (*materials.WHITES, 0xA8ACAC, 0x888C8C)))]
    return mesh + [drum(cell, min(cell.length, cell.width) * 0.36, top, top + 0.06, grille) for cell in fans]


def _skylight(draws: Draws, room: Rect) -> Mesh:
    kerb = room.sized(room.length * draws.uniform(0.3, 1.0), room.width * draws.uniform(0.4, 0.8))
    glass = materials.glazing(draws)
    panes = [box(cell.grown(-0.07), 0.35, 0.5, glass, 0.1) for cell in kerb.grid(1.1, kerb.width)]
    return [box(kerb, 0, 0.35, materials.plain(draws, materials.WHITES)), *panes]


def _stair_head(draws: Draws, room: Rect) -> Mesh:
    hut = room.sized(room.length * draws.uniform(0.6, 1.0), room.width * draws.uniform(0.7, 1.0))
    return [
        box(hut, 0, 2.2, materials.plain(draws, materials.PLASTERS)),
        box(hut.grown(0.1), 2.2, 2.35, materials.flat_roof(draws)),
    ]


def _duct(draws: Draws, room: Rect) -> Mesh:
    steel = materials.plain(draws, (0xB8BCC0, 0x989CA0), 0.6)
    elbow = room.part(room.length / 2, room.width / 4, 0.8, room.width * 0.7)
    return [box(room.sized(room.length, 0.5), 0.2, 0.6, steel), box(elbow, 0.2, 0.7, steel)]


def _vents(draws: Draws, room: Rect) -> Mesh:
    metal = materials.plain(draws, materials.SHEET_METAL)
    return [drum(cell, draws.uniform(0.15, 0.4), 0, 0.6, metal, 8) for cell in room.cells(3, 2) if draws.chance(0.45)]


def _water_tank(draws: Draws, room: Rect) -> Mesh:
    plastic = materials.plain(draws, (0x28282C, 0xE4E4E0, 0x4070A8, 0xB8BCC0), 0.5)
    if draws.chance(0.4):
        return [barrel(min(room.length, 2.2), 0.5, 0.8, plastic, 0.2)]
    return [drum(cell, 0.55, 0, 1.4, plastic) for cell in room.sized(2.6, 1).cells(draws.integer(1, 3), 1)]


def solar_rack(draws: Draws, room: Rect) -> Mesh:
    corners = zip(room.sized(room.length, room.width * 0.75).corners(), (0.3, 0.3, 1.0, 1.0), strict=True)
    return [fan([(x, y, z) for (x, y), z in corners], materials.solar_panel(draws))]


def _repair(draws: Draws, room: Rect) -> Mesh:
    return [box(room.sized(room.length, room.width * draws.uniform(0.5, 1)), 0, 0.02, materials.flat_roof(draws))]


_DECK_FITTINGS = (air_handler, air_handler, _skylight, _stair_head, _duct, _vents, _water_tank, solar_rack, _repair)
