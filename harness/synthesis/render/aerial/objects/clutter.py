"""Unlabelled things that stand about, many of them the size and shape of a car."""

from collections.abc import Callable

from ...engine.draws import Draws
from ...engine.mesh import Mesh, Part, barrel, box, drum, fan, lathe, loft, lump, placed, rim
from ...engine.plane import Rect
from ..materials import (
    DARKS,
    INDUSTRIAL_PAINTS,
    MEMBRANES,
    SHEET_METAL,
    TARPS,
    TIMBERS,
    WHITES,
    glazing,
    metal_roof,
    plain,
    weathered,
)
from . import roofs
from .heavy import wheels
from .natural import person

Maker = Callable[[Draws], Mesh]


def _area(length: float, width: float) -> Rect:
    return Rect(0, 0, 0, length, width)


def _drawbar(draws: Draws, body: Rect) -> Part:
    nose = body.length / 2
    return fan([(nose, -0.4, 0.5), (nose + 1.2, 0, 0.5), (nose, 0.4, 0.5)], plain(draws, DARKS + SHEET_METAL[:2]))


def container(draws: Draws, length: float = 0.0) -> Mesh:
    steel = weathered(draws, INDUSTRIAL_PAINTS, draws.uniform(0.3, 0.5))
    return [box(_area(length or draws.choice((3.0, 6.06, 6.06, 12.2)), 2.44), 0, 2.6, steel)]


def skip(draws: Draws) -> Mesh:
    base = _area(draws.uniform(2.6, 6.0), draws.uniform(1.6, 2.3))
    steel = weathered(draws, INDUSTRIAL_PAINTS)
    load = _debris(draws, base.grown(-0.45), draws.integer(2, 22), 0.5)
    return [*rim(base, 0, 1.3, 0.12, steel), box(base.grown(-0.1), 0, 0.4, steel.toned(0.5)), *load]


def bins(draws: Draws) -> Mesh:
    size, count = draws.choice((0.65, 0.65, 1.25)), draws.integer(1, 5)
    cells = _area(count * (size + 0.12), size).cells(count, 1)
    return [
        box(cell.sized(size, size), 0, 1.1, plain(draws, (0x34503C, 0x303234, 0x345484, 0x70747A)), 0.04)
        for cell in cells
    ]


def trailer(draws: Draws) -> Mesh:
    bed = _area(draws.uniform(2.4, 6.0), draws.uniform(1.4, 2.2))
    mesh = [box(bed, 0.4, 0.55, weathered(draws, TIMBERS + DARKS, 0.3)), _drawbar(draws, bed)]
    mesh += rim(bed, 0.5, draws.uniform(0.6, 1.1), 0.08, plain(draws, SHEET_METAL + DARKS))
    return mesh + wheels(-0.2, bed.width + 0.25, 0.7, 0.25) + _debris(draws, bed.grown(-0.4), draws.integer(0, 5), 0.55)


def caravan(draws: Draws) -> Mesh:
    shell = _area(draws.uniform(4.0, 8.5), draws.uniform(2.1, 2.5))
    vents = [cell.part(0, draws.around(0.4), 0.5, 0.5) for cell in shell.cells(3, 1) if draws.chance(0.6)]
    mesh = [box(shell, 0.3, 2.5, weathered(draws, WHITES), 0.1), _drawbar(draws, shell)]
    return mesh + [box(vent, 2.5, 2.7, plain(draws, WHITES + SHEET_METAL[:4])) for vent in vents]


def semitrailer(draws: Draws) -> Mesh:
    return [box(_area(draws.uniform(9, 13.6), 2.55), 1.0, 3.9, weathered(draws, WHITES, draws.choice((0.0, 0.6))))]


def boat(draws: Draws) -> Mesh:
    length, beam = draws.uniform(3.6, 6.5), draws.uniform(0.7, 1.1)
    outline = ((-0.5, 0.01), (-0.49, 0.85), (-0.1, 1.0), (0.2, 0.88), (0.38, 0.5), (0.5, 0.02))
    covered = draws.chance(0.35)
    inside = 1.35 if covered else 0.6
    section = (
        (-0.7, 0.1),
        (-1.0, 1.0),
        (-0.8, 1.05),
        (-0.7, inside),
        (0.7, inside),
        (0.8, 1.05),
        (1.0, 1.0),
        (0.7, 0.1),
    )
    hull = plain(draws, TARPS if covered else WHITES + SHEET_METAL[:2], 0.4)
    mesh = [loft([[(x * length, y * beam * share, z) for y, z in section] for x, share in outline], hull)]
    seat = plain(draws, TIMBERS + TARPS)
    mesh += [box(Rect(x * length, 0, 0, 0.4, beam * 1.4), 0.6, 0.9, seat) for x in (-0.3, -0.05, 0.17)]
    return [*mesh, box(Rect(-length / 2 - 0.15, 0, 0, 0.5, 0.35), 0.4, 1.2, plain(draws, DARKS))]


def propane_tank(draws: Draws) -> Mesh:
    radius, paint = draws.uniform(0.4, 0.75), plain(draws, WHITES, 0.5)
    return [
        barrel(draws.uniform(2.2, 4.8), radius, radius + 0.2, paint, radius),
        drum(Rect(), 0.18, 0.5, 2 * radius + 0.4, paint.toned(0.6)),
    ]


def shed(draws: Draws) -> Mesh:
    base = _area(draws.uniform(2.4, 5.2), draws.uniform(1.8, 3.0))
    form = roofs.FORMS[draws.choice(("gable", "gable", "shed", "vault"))]
    roof = roofs.pitched(draws, base, 2.0, draws.uniform(0.25, 0.5), form, metal_roof(draws, 0.5), fitted=False)
    return [box(base.grown(-0.15), 0, 1.95, plain(draws, TIMBERS)), *roof]


def shelter(draws: Draws) -> Mesh:
    """A bus stop, kiosk or subway entrance."""
    base = _area(draws.uniform(3.5, 7.0), draws.uniform(1.5, 2.6))
    glass = glazing(draws)
    panes = [box(cell.grown(-0.07), 2.4, 2.46, glass) for cell in base.grid(draws.uniform(0.6, 1.6), 9)]
    return [
        box(base, 2.2, 2.4, plain(draws, SHEET_METAL)),
        box(base.part(0, base.width / 2, base.length, 0.08), 0, 2.2, glass),
        *panes,
    ]


def stairwell(draws: Draws) -> Mesh:
    """The way down to a subway."""
    well, stone = _area(draws.uniform(4.5, 9.0), draws.uniform(2.2, 3.6)), plain(draws, MEMBRANES)
    treads = well.grown(-0.3).grid(0.42, 9)
    steps = [box(t.sized(0.26, t.width), 0, 0.1, stone.toned(0.3 + i / len(treads))) for i, t in enumerate(treads)]
    return [*rim(well, 0, 0.9, 0.3, stone.toned(1.3)), box(well, 0, 0.02, plain(draws, DARKS)), *steps]


def motorbike(draws: Draws) -> Mesh:
    frame = plain(draws, DARKS)
    tank = box(_area(0.9, 0.42), 0.5, 0.9, plain(draws, INDUSTRIAL_PAINTS, 0.8), 0.05)
    return [box(_area(2.0, 0.2), 0, 0.65, frame), tank, box(Rect(0.55, 0, 0, 0.1, 0.75), 0.95, 1.05, frame)]


def plant_unit(draws: Draws) -> Mesh:
    return roofs.air_handler(draws, _area(draws.uniform(2, 4.5), 2.4))


def cabinet(draws: Draws) -> Mesh:
    """A generator, compressor or transformer. Its vents are small and off centre, or they would be a car's windows."""
    case = _area(draws.uniform(2.0, 4.4), draws.uniform(1.3, 2.2))
    top, paint = draws.uniform(1.2, 2.0), weathered(draws, INDUSTRIAL_PAINTS + WHITES + MEMBRANES, 0.7)
    grille, side = plain(draws, DARKS + MEMBRANES), draws.sign() * case.width / 4
    vents = [cell.part(0, side, 0.5, 0.4) for cell in case.grid(0.8, 9) if draws.chance(0.6)]
    exhaust = drum(case.part(case.length * 0.3, -side), 0.2, top, top + 0.7, grille, 8)
    return [box(case, 0, top, paint), exhaust, *(box(vent, top, top + 0.04, grille) for vent in vents)]


def pallets(draws: Draws) -> Mesh:
    columns, rows = draws.integer(1, 5), draws.integer(1, 3)
    palette = draws.choice((TIMBERS, TIMBERS, WHITES, INDUSTRIAL_PAINTS))
    cells = _area(columns * 1.35, rows * 1.15).cells(columns, rows)
    return [
        box(cell.part(0, 0, 1.2, 1.0, draws.around(0.08)), 0, draws.uniform(0.2, 1.7), weathered(draws, palette, 0.3))
        for cell in cells
    ]


def drums(draws: Draws) -> Mesh:
    columns, rows = draws.integer(1, 6), draws.integer(1, 4)
    paint = weathered(draws, INDUSTRIAL_PAINTS + DARKS)
    return [drum(cell, 0.3, 0, 0.9, paint, 8) for cell in _area(columns * 0.7, rows * 0.7).cells(columns, rows)]


def _stack(draws: Draws, palette: tuple[int, ...], radius: float) -> Mesh:
    length, count, material = draws.uniform(3, 8), draws.integer(4, 11), plain(draws, palette)
    mesh: Mesh = []
    for index in range(count):
        member = barrel(length, radius, radius * draws.uniform(1, 3.5), material.toned(draws.uniform(0.7, 1.3)))
        mesh += placed([member], Rect(draws.around(0.35), (index - count / 2) * radius * 1.9, draws.around(0.02)))
    return mesh


def logs(draws: Draws) -> Mesh:
    return _stack(draws, TIMBERS, draws.uniform(0.14, 0.24))


def pipes(draws: Draws) -> Mesh:
    return _stack(draws, SHEET_METAL + DARKS, draws.uniform(0.08, 0.2))


def _debris(draws: Draws, area: Rect, count: int, floor: float) -> Mesh:
    stock = [plain(draws, palette) for palette in (TIMBERS, WHITES, SHEET_METAL, DARKS, TIMBERS)]
    scale = min(area.width, 2.0)
    mesh = []
    for _ in range(count):
        size = draws.uniform(0.25, 1.0) * scale, draws.uniform(0.08, 0.45) * scale
        piece = area.part(draws.around(area.length / 2), draws.around(area.width / 2), *size, draws.angle())
        mesh.append(box(piece, floor, floor + draws.uniform(0.1, 0.7), draws.choice(stock)))
    return mesh


def junk(draws: Draws) -> Mesh:
    return _debris(draws, _area(draws.uniform(2, 6), draws.uniform(1.5, 3)), draws.integer(12, 60), 0.0)


def machinery(draws: Draws) -> Mesh:
    """Blocks, drums and tubes heaped on a frame, never twice the same."""
    base = _area(draws.uniform(2.5, 5.5), draws.uniform(1.3, 2.4))
    paints = [weathered(draws, palette) for palette in (INDUSTRIAL_PAINTS, WHITES + SHEET_METAL, DARKS)]
    mesh = rim(base, 0.3, 0.5, 0.12, draws.choice(paints))
    for _ in range(draws.integer(3, 9)):
        spot = base.part(draws.around(base.length * 0.38), draws.around(base.width * 0.3), turn=draws.around(0.3))
        size, top, paint = draws.uniform(0.5, 1.6), draws.uniform(0.6, 1.7), draws.choice(paints)
        block = box(_area(size, draws.uniform(0.4, base.width)), 0.3, top, paint, 0.08)
        mesh += placed(
            [
                draws.choice(
                    (block, block, drum(Rect(), size / 2.5, 0.3, top, paint), barrel(size * 1.6, 0.3, top, paint))
                )
            ],
            spot,
        )
    return mesh


def pen(draws: Draws) -> Mesh:
    """A hutch with a fenced run."""
    run = _area(draws.uniform(3, 5.5), draws.uniform(1.6, 2.6))
    hutch = run.part(run.length * 0.3, 0, run.length * 0.4, run.width)
    return [*rim(run, 0, 0.9, 0.1, plain(draws, TIMBERS + WHITES)), box(hutch, 0, 1.3, metal_roof(draws, 0.6))]


def tarpaulin(draws: Draws) -> Mesh:
    size = draws.uniform(1.2, 2.6), draws.uniform(0.8, 1.4), draws.uniform(0.6, 1.3)
    return [lump(size, draws.uniforms((4, 10), 0.85, 1.15), plain(draws, TARPS, 0.3))]


def tyres(draws: Draws) -> Mesh:
    rubber = plain(draws, DARKS)
    ring = [(0.45, 0.0), (0.42, 0.3), (0.22, 0.3), (0.2, 0.0)]
    return [lathe(Rect(draws.around(1.8), draws.around(0.8)), ring, rubber, 8) for _ in range(draws.integer(3, 12))]


def round_bales(draws: Draws) -> Mesh:
    straw = plain(draws, (0xBCA874, 0xA89868, 0xE4E8E4, 0x9C9470))
    count = draws.choice((1, 1, 1, 2, 3, 5))
    return [
        part
        for cell in _area(count * 1.35, 1).cells(count, 1)
        for part in placed([barrel(1.25, 0.78, 0.75, straw)], cell)
    ]


def hay_stack(draws: Draws) -> Mesh:
    columns, rows = draws.integer(1, 5), draws.integer(1, 4)
    straw = plain(draws, (0xBCA874, 0xA09C6C))
    cells = _area(columns * 2.3, rows * 1.25).cells(columns, rows)
    return [
        box(cell.grown(-0.04), 0, 0.9 * draws.integer(1, 4), straw.toned(draws.uniform(0.85, 1.15))) for cell in cells
    ]


def implement(draws: Draws) -> Mesh:
    """A harrow or seed drill."""
    frame, steel = _area(draws.uniform(1.5, 3.5), draws.uniform(2.2, 4.5)), weathered(draws, INDUSTRIAL_PAINTS)
    tines = [box(cell.sized(frame.length, 0.1), 0.1, 0.55, steel) for cell in frame.cells(1, draws.integer(4, 9))]
    return [
        *rim(frame, 0.5, 0.7, 0.14, steel),
        *tines,
        _drawbar(draws, frame),
        *wheels(0, frame.width + 0.3, 0.7, 0.25),
    ]


def trough(draws: Draws) -> Mesh:
    base = _area(draws.uniform(2, 4.5), draws.uniform(0.7, 1.4))
    return [*rim(base, 0, 0.6, 0.1, plain(draws, SHEET_METAL)), box(base.grown(-0.1), 0, 0.4, glazing(draws))]


def silo(draws: Draws, radius: float = 0.0) -> Mesh:
    radius = radius or draws.uniform(1.4, 3.2)
    top, steel = draws.uniform(4, 9), weathered(draws, WHITES + SHEET_METAL[:2])
    peak = top + min(radius * 0.45, 1.0)
    shell = lathe(Rect(), [(radius, 0), (radius, top), (radius - 0.15, top), (0.3, peak), (0, peak)], steel, 24)
    return [shell, box(Rect(radius / 2, 0, 0, radius, 0.4), top, peak + 0.1, steel.toned(0.6))]


def trampoline(draws: Draws) -> Mesh:
    radius = draws.uniform(1.5, 2.2)
    return [
        drum(Rect(), radius, 0.7, 0.8, plain(draws, TARPS), 16),
        drum(Rect(), radius - 0.3, 0.8, 0.82, plain(draws, DARKS), 16),
    ]


def tent(draws: Draws) -> Mesh:
    base = _area(draws.uniform(2.2, 4.5), draws.uniform(1.8, 3.0))
    return [box(base, 0.2, draws.uniform(1.3, 2.2), plain(draws, (*TARPS, 0xC07840, 0xB04C44)), base.width * 0.48)]


def table(draws: Draws) -> Mesh:
    wood = plain(draws, TIMBERS + WHITES[:1])
    return [
        box(Rect(0, y, 0, 1.9, width), top - 0.08, top, wood)
        for y, width, top in ((-0.7, 0.28, 0.45), (0, 0.8, 0.75), (0.7, 0.28, 0.45))
    ]


def planter(draws: Draws) -> Mesh:
    base = _area(draws.uniform(2, 5), draws.uniform(1, 2))
    greens = plain(draws, (0x4C6038, 0x54483C))._replace(role="grass", grain=0.3)
    return [*rim(base, 0, 0.5, 0.16, plain(draws, TIMBERS + WHITES)), box(base.grown(-0.15), 0, 0.42, greens)]


# These fill their footprint, so the ground darkens around them as it does around a car.
BLOCKY = frozenset((container, skip, bins, shed, semitrailer, plant_unit, pallets, hay_stack, trough, planter, cabinet))

GARDEN = (
    pen,
    junk,
    shed,
    shed,
    trampoline,
    table,
    planter,
    bins,
    tarpaulin,
    boat,
    trailer,
    propane_tank,
    tent,
    caravan,
)
FARM = (
    trailer,
    trailer,
    implement,
    hay_stack,
    round_bales,
    propane_tank,
    junk,
    junk,
    machinery,
    machinery,
    pen,
    shed,
    trough,
    cabinet,
    tyres,
    caravan,
    boat,
    pipes,
    drums,
    tarpaulin,
)
WORKS = (
    container,
    container,
    skip,
    skip,
    pallets,
    pallets,
    drums,
    pipes,
    junk,
    machinery,
    plant_unit,
    cabinet,
    trailer,
    propane_tank,
    tyres,
)
STREET = (bins, person, person, person, planter, shelter, shelter, stairwell, table, plant_unit, cabinet, motorbike)
ALLEY = (bins, junk, tent, tarpaulin, drums, pallets, person, motorbike, motorbike, skip, shed, cabinet)
CAMP = (tent, tent, caravan, table, boat, trailer, tarpaulin, propane_tank)
