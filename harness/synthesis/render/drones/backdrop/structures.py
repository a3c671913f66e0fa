"""Buildings, machines and ships, in the detail that shows from afar."""

import math
from itertools import pairwise

from ...engine.arrays import Colour, Vector, mixed, scaled
from .scenery import Scenery, Spot, Windows

WHITE, STEEL, DARK, RED = (0.68, 0.68, 0.66), (0.17, 0.18, 0.19), (0.03, 0.03, 0.035), (0.36, 0.06, 0.04)
TIMBER = (0.1, 0.075, 0.055)
_WALLS = (WHITE, (0.5, 0.45, 0.36), (0.27, 0.13, 0.09), (0.36, 0.36, 0.35), (0.52, 0.43, 0.28), (0.33, 0.24, 0.18))
_ROOFS = ((0.2, 0.075, 0.045), (0.05, 0.052, 0.06), (0.1, 0.07, 0.055), (0.12, 0.12, 0.125), (0.27, 0.12, 0.07))
_CARGO = (RED, (0.04, 0.1, 0.24), (0.3, 0.3, 0.3), (0.4, 0.2, 0.06), (0.05, 0.15, 0.12))


def tower(scenery: Scenery, spot: Spot, height: float) -> None:
    draws = scenery.draws
    length, width, wall = (
        draws.uniform(20, 48),
        draws.uniform(16, 32),
        scaled(draws.choice(_WALLS), draws.uniform(0.6, 1)),
    )
    if draws.chance(min(height / 220, 0.6)):
        wall = mixed((0.04, 0.06, 0.08), (0.2, 0.24, 0.26), draws.uniform())
        windows = Windows(draws.uniform(3, 6), 3.9, 0.9, 0.78, draws.uniform(0.22, 0.55))
    else:
        panes = draws.choice(((0.5, 0.5), (0.65, 0.5), (1.0, 0.42), (0.55, 0.85)))
        windows = Windows(draws.uniform(3, 5), 3.3, *panes, draws.uniform(0.06, 0.2))
    for share in draws.choice(((1.0,), (1.0,), (0.78, 0.22), (0.6, 0.27, 0.13))):
        spot = scenery.block(spot, (length, width, math.ceil(height * share / 3.3) * 3.3), wall, windows=windows)
        length, width = length * 0.76, width * 0.8
    scenery.block(spot, (length / 0.75, width / 0.79, 1.0), scaled(wall, 0.85))
    for _ in range(draws.integer(1, 4)):
        size = (length * draws.uniform(0.15, 0.6), width * 0.5, draws.uniform(2, 6))
        scenery.block(spot.moved(draws.around(length * 0.3)), size, mixed(wall, STEEL, draws.uniform()))
    if height > 110 and draws.chance(0.2):
        scenery.block(spot, (length, width, length * 0.7), wall, (0, 0))
    if draws.chance(0.45):
        along = draws.around(length * 0.2)
        scenery.rod(spot.at(along, 0, 0), spot.at(along, 0, 7 + height * draws.uniform(0.03, 0.2)), 0.7, STEEL, 0.3)


def house(scenery: Scenery, spot: Spot) -> None:
    draws = scenery.draws
    length, width, pitch = draws.uniform(9, 16), draws.uniform(7, 9.5), draws.uniform(2.0, 3.8)
    wall, roof = draws.choice(_WALLS), draws.choice(_ROOFS)
    windows = Windows(draws.uniform(2.6, 3.6), 2.8, draws.uniform(0.34, 0.48), 0.44, 0.04)
    eaves = scenery.block(spot, (length, width, 2.8 * draws.choice((1, 2, 2))), wall, windows=windows)
    _roof(scenery, eaves, (length, width, pitch), wall, roof, hipped=draws.chance(0.35))
    chimney = scenery.block(eaves.moved(draws.around(length * 0.3), 0.8), (0.8, 0.6, pitch + 0.8), _WALLS[2])
    if draws.chance(0.6):
        wing = spot.moved(draws.sign() * length * 0.45, draws.around(3), turn=math.pi / 2)
        eaves = scenery.block(wing, (width + 1, 6, 2.8), wall, windows=windows)
        _roof(scenery, eaves, (width + 1, 6, pitch * 0.6), wall, roof, hipped=False)
    scenery.block(spot.moved(draws.around(length * 0.3)), (1.0, width + 0.1, 2.1), draws.choice((TIMBER, DARK, WHITE)))
    if draws.chance(0.6):
        hedge = draws.choice((TIMBER, (0.2, 0.16, 0.12), (0.025, 0.045, 0.02)))
        scenery.block(spot.moved(0, draws.sign() * 9), (length + 6, 0.4, draws.uniform(1, 1.7)), hedge)
    if draws.chance(0.4):
        scenery.rod(chimney.at(0, 0, 0), chimney.at(0, 0, 1.7), 0.05, STEEL)
        scenery.rod(chimney.at(-0.7, 0, 1.6), chimney.at(0.7, 0, 1.6), 0.05, STEEL)


def _roof(scenery: Scenery, eaves: Spot, size: Vector, wall: Colour, roof: Colour, hipped: bool) -> None:
    length, width, pitch = size
    scenery.block(eaves, (length + 0.5, width + 1, pitch), roof, (0.45 if hipped else 1, 0))
    scenery.block(eaves.moved(0, 0, -0.14), (length + 0.55, width + 1.05, 0.16), mixed(wall, WHITE, 0.6))
    if not hipped:
        scenery.block(eaves, (length + 0.6, width, pitch * 0.88), wall, (1, 0))


def barn(scenery: Scenery, spot: Spot) -> None:
    draws = scenery.draws
    length, width, wall = (
        draws.uniform(16, 36),
        draws.uniform(10, 15),
        draws.choice(((0.22, 0.06, 0.04), TIMBER, WHITE)),
    )
    eaves = scenery.block(spot, (length, width, 5.5), wall, windows=Windows(9, 5.5, 0.3, 0.6, 0.0))
    _roof(scenery, eaves, (length, width, width * 0.3), wall, draws.choice(_ROOFS), hipped=False)
    height = draws.uniform(11, 19)
    for index in range(draws.integer(0, 3)):
        for turn in range(4):  # four crossed slabs make a round silo
            foot = spot.moved(length / 2 + 5 + 6.5 * index, turn=turn * math.pi / 4)
            top = scenery.block(foot, (5.5, 2.28, height), (0.4, 0.41, 0.42))
            scenery.block(top, (5.5, 2.28, 1.8), (0.3, 0.31, 0.32), (0.1, 0.1))


def _lattice(scenery: Scenery, spot: Spot, height: float, widths: tuple[float, float], colour: Colour) -> None:
    bays = 10
    halves = [(widths[1] + (widths[0] - widths[1]) * (1 - bay / bays) ** 2) / 2 for bay in range(bays + 1)]
    corners = ((1, 1), (1, -1), (-1, -1), (-1, 1))
    rings = [[spot.at(a * half, b * half, height * bay / bays) for a, b in corners] for bay, half in enumerate(halves)]
    for lower, upper in pairwise(rings):
        for corner in range(4):
            scenery.rod(lower[corner], upper[corner], 0.2, colour)
            scenery.rod(lower[corner], upper[corner - 1], 0.09, colour)
            scenery.rod(lower[corner - 1], upper[corner], 0.09, colour)


def mast(scenery: Scenery, spot: Spot) -> None:
    draws = scenery.draws
    height = draws.uniform(28, 60)
    _lattice(scenery, spot, height, (draws.uniform(2, 6), 0.9), draws.choice((STEEL, STEEL, RED)))
    scenery.rod(spot.at(0, 0, height), spot.at(0, 0, height + 5), 0.16, STEEL)
    for _ in range(6):
        panel = spot.moved(0, 0, height * draws.uniform(0.78, 0.95), draws.angle()).moved(1.2)
        scenery.block(panel, (0.4, 0.6, 2.2), scaled(WHITE, 0.7))


def crane(scenery: Scenery, spot: Spot) -> None:
    draws = scenery.draws
    height, jib, paint = draws.uniform(45, 90), draws.uniform(35, 55), draws.choice(((0.5, 0.33, 0.04), RED, WHITE))
    _lattice(scenery, spot, height + 7, (2.2, 2.0), paint)
    top, hook = spot.moved(0, 0, height, draws.angle()), jib * draws.uniform(0.3, 0.9)
    scenery.rod(top.at(-14, 0, 0), top.at(jib, 0, 0), 0.5, paint)
    scenery.rod(top.at(0, 0, 1.7), top.at(jib - 2, 0, 1.7), 0.3, paint)
    for step in range(int(jib / 2)):
        scenery.rod(top.at(2 * step, 0, 1.7 * (step % 2)), top.at(2 * step + 2, 0, 1.7 * (1 - step % 2)), 0.18, paint)
    for reach in (-13, jib * 0.65):
        scenery.rod(top.at(0, 0, 7), top.at(reach, 0, 1), 0.14, STEEL)
    scenery.rod(top.at(hook, 0, 0), top.at(hook, 0, -draws.uniform(8, 30)), 0.12, DARK)
    scenery.block(top.moved(-12, 0, -2.5), (4, 1.6, 3), STEEL)
    scenery.block(top.moved(2, 1, -2.5), (2, 1.6, 2.2), WHITE)


def turbine(scenery: Scenery, spot: Spot, time: float) -> None:
    height, phase = scenery.draws.uniform(70, 100), scenery.draws.angle() + 1.3 * time
    scenery.rod(spot.at(0, 0, -5), spot.at(0, 0, height), 4.4, WHITE, 0.55)
    scenery.rod(spot.at(-6, 0, height), spot.at(4, 0, height), 3.8, WHITE)
    for blade in range(3):
        turn = phase + blade * math.tau / 3
        tip = spot.at(4, height * 0.52 * math.cos(turn), height * (1 + 0.52 * math.sin(turn)))
        scenery.rod(spot.at(4, 0, height), tip, 3.0, WHITE, 0.2)


def lamp(scenery: Scenery, spot: Spot, height: float) -> None:
    scenery.rod(spot.at(0, 0, 0), spot.at(0, 0, height), 0.17, STEEL, 0.55)
    scenery.rod(spot.at(0, 0, height), spot.at(0, 1.2, height + 0.35), 0.08, STEEL)
    scenery.rod(spot.at(0, 1.2, height + 0.35), spot.at(0, 1.8, height + 0.38), 0.2, STEEL, 0.7)


def power_line(scenery: Scenery, spots: list[Spot], pylons: bool) -> None:
    arms = ((6.0, 24.0), (7.5, 30.0), (5.0, 36.0)) if pylons else ((0.9, 8.4),)
    hangers = [(side * reach, up) for reach, up in arms for side in (-1, 1)]
    for spot in spots:
        if pylons:
            _lattice(scenery, spot, 41, (8, 0.8), STEEL)
        else:
            scenery.rod(spot.at(0, 0, 0), spot.at(0, 0, 9), 0.26, TIMBER, 0.7)
        for across, up in hangers:
            for lift in (0, 2) if pylons else (0,):
                scenery.rod(spot.at(0, 0, up + lift), spot.at(0, across, up), 0.2 if pylons else 0.11, STEEL)
    for first, second in pairwise(spots):
        for across, up in hangers:
            start, end = first.at(0, across, up), second.at(0, across, up)
            points = [(mixed(start, end, step / 10), step * (10 - step) * up / 130) for step in range(11)]
            for a, b in pairwise((x, y, z - sag * (1 if pylons else 0.5)) for (x, y, z), sag in points):
                scenery.rod(a, b, 0.06 if pylons else 0.022, DARK)


def fence(scenery: Scenery, spots: list[Spot]) -> None:
    for first, second in pairwise(spots):
        scenery.rod(first.at(0, 0, 0), first.at(scenery.draws.around(0.06), 0, 1.25), 0.1, TIMBER)
        for up in (0.6, 1.05):
            scenery.rod(first.at(0, 0, up), second.at(0, 0, up), 0.012, STEEL)


def ship(scenery: Scenery, spot: Spot) -> None:
    draws = scenery.draws
    length = draws.uniform(70, 210)
    deck = scenery.block(spot, (length, length / 7, length / 22), draws.choice((DARK, *_CARGO[:2])), (1.08, 1))
    size = (length / 11, length / 8, length / 10)
    bridge = scenery.block(deck.moved(-length * 0.4), size, WHITE, windows=Windows(3, 3, 0.6, 0.3))
    scenery.rod(bridge.at(0, 0, 0), bridge.at(0, 0, 9), 0.9, STEEL)
    scenery.rod(deck.at(length / 2, 0, 0), deck.at(length / 2, 0, 11), 0.7, WHITE)
    for stack in range(draws.choice((0, 8, 8))):
        size = (length / 11, length / 8, length * draws.uniform(0.02, 0.06))
        scenery.block(deck.moved(length * (stack / 10 - 0.28)), size, draws.choice(_CARGO))


def yacht(scenery: Scenery, spot: Spot) -> None:
    deck = scenery.block(spot, (9, 3, 1.1), WHITE, (1.2, 1))
    scenery.rod(deck.at(1, 0, 0), deck.at(1, 0, 13), 0.2, STEEL)
    scenery.block(deck.moved(0.5, 0, 1), (8, 0.2, 11.5), WHITE, (0.02, 1))


def lighthouse(scenery: Scenery, spot: Spot) -> None:
    for band in range(4):
        spot = scenery.block(spot, (5.5 * 0.9**band, 5.5 * 0.9**band, 5.5), RED if band % 2 else WHITE, (0.9, 0.9))
    lantern = scenery.block(scenery.block(spot, (4.8, 4.8, 0.6), DARK), (2.6, 2.6, 2.5), STEEL)
    scenery.block(lantern, (3.2, 3.2, 1.8), RED, (0, 0))
