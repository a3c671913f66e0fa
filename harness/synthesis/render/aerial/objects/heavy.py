"""Lorries, buses and machines: vehicles that are labelled, but only so that they can be ignored."""

from collections.abc import Callable

from ...engine.arrays import srgb
from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, barrel, box, placed, rim
from ...engine.plane import Rect
from .. import materials

HeavyMaker = Callable[[Draws, Material], Mesh]

_RUBBER = Material(srgb(0x2C2C2C), "vehicle", grain=0.1)
_GLASS = Material(srgb(0x243036), "vehicle", gloss=1.0)


def wheels(x: float, track: float, diameter: float, width: float) -> Mesh:
    return [box(Rect(x, side * track / 2, 0, diameter, width), 0, diameter, _RUBBER, taper=0.05) for side in (-1, 1)]


def _cab(base: Rect, height: float, paint: Material) -> Mesh:
    return [
        box(base, 0.5, height * 0.62, paint),
        box(base.grown(-0.03), height * 0.62, height - 0.08, _GLASS, taper=0.12),
        box(base.grown(-0.12), height - 0.08, height, paint, taper=0.06),
    ]


def lorry(draws: Draws, paint: Material) -> Mesh:
    length = draws.uniform(7.5, 13.0)
    load = Rect(-1.15, 0, 0, length - 2.3, 2.5)
    mesh = [
        box(Rect(0, 0, 0, length, 1.9), 0.3, 1.0, _RUBBER),
        *_cab(Rect(length / 2 - 1.0, 0, 0, 2.0, 2.35), 2.9, paint),
    ]
    kind = draws.choice(("box", "box", "tipper", "tanker"))
    if kind == "box":
        return [*mesh, box(load, 1.0, 3.6, materials.weathered(draws, materials.WHITES, draws.choice((0.0, 0.6))))]
    if kind == "tanker":
        return mesh + placed([barrel(load.length, 1.15, 2.1, materials.plain(draws, materials.WHITES, 0.8), 0.5)], load)
    steel = materials.weathered(draws, materials.INDUSTRIAL_PAINTS)
    return [*mesh, *rim(load, 1.0, 2.4, 0.12, steel), box(load.grown(-0.1), 1.0, 1.6, materials.dirt(draws))]


def bus(draws: Draws, paint: Material) -> Mesh:
    return _coach(draws, paint, draws.uniform(9.0, 13.0))


def _coach(draws: Draws, paint: Material, length: float) -> Mesh:
    base = Rect(0, 0, 0, length, 2.5)
    kit = materials.plain(draws, materials.WHITES)
    hatches = [cell.sized(draws.uniform(0.6, 2.0), draws.uniform(0.7, 1.7)) for cell in base.cells(4, 1)]
    return _cab(base, 3.0, paint) + [box(hatch, 3.0, draws.uniform(3.05, 3.3), kit, 0.05) for hatch in hatches]


def tram(draws: Draws, paint: Material) -> Mesh:
    return [part for end in (-1, 1) for part in placed(_coach(draws, paint, 8.5), Rect(end * 4.4, 0))]


def tractor(draws: Draws, paint: Material) -> Mesh:
    roof = draws.choice((paint, materials.plain(draws, materials.WHITES)))
    mesh = [box(Rect(0.9, 0, 0, 2.1, 0.85), 0.6, 1.6, paint, 0.08), *_cab(Rect(-0.7, 0, 0, 1.5, 1.5), 2.7, roof)]
    return mesh + wheels(-0.9, 1.9, 1.7, 0.55) + wheels(1.3, 1.7, 1.1, 0.38)


def loader(draws: Draws, paint: Material) -> Mesh:
    arms = [box(Rect(2.2, side * 0.65, 0, 2.0, 0.18), 1.0, 1.3, paint) for side in (-1, 1)]
    bucket = rim(Rect(3.4, 0, 0, 0.9, 2.4), 0.0, 0.8, 0.14, materials.weathered(draws, materials.DARKS))
    return placed(tractor(draws, paint) + arms + bucket, Rect(-1.0, 0))
