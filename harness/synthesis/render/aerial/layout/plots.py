"""Properties. Each fills a plot whose length runs along its road and whose front is the side at -v."""

import math
from collections.abc import Callable, Iterable

from ...engine.arrays import srgb
from ...engine.material import Material
from ...engine.mesh import placed
from ...engine.plane import QUARTER_TURN, Rect
from .. import materials
from ..objects import buildings, clutter, heavy
from . import parking, scatter
from .occupancy import BUILT, LANE, PLOT, ROAD, WATER, YARD
from .site import Layer, Road, Site
from .traffic import stand_heavy

Filler = Callable[[Site, Rect], None]


def beside(road: Road, along: float, side: int, length: float, depth: float, setback: float = 0.0) -> Rect:
    """The plot that faces the road `along` metres from its middle."""
    frame = road.path.at(road.path.length / 2 + along, side * (road.reach + setback + depth / 2))
    return frame.part(0, 0, length, depth, 0.0 if side > 0 else math.pi)


def frontage(
    site: Site, road: Road, fill: Filler, lengths: tuple[float, float], depth: float, sides: Iterable[int] = (-1, 1)
) -> None:
    """Line a road with plots, wherever there is room."""
    for side in sides:
        along = -road.path.length / 2
        while along < road.path.length / 2:
            length = site.draws.uniform(*lengths)
            plot = beside(road, along + length / 2, side, length, depth)
            if site.matters(plot, 8.0) and site.ground.is_clear(
                plot.grown(-0.09 * min(length, depth)), ROAD | PLOT | WATER
            ):
                site.ground.claim(plot, PLOT)
                fill(site, plot)
                along += length
            else:
                along += 1.5


def _front(plot: Rect, u: float, setback: float, length: float, depth: float) -> Rect:
    return plot.part(u, -plot.width / 2 + setback + depth / 2, length, depth)


def home(site: Site, plot: Rect) -> None:
    draws, hand = site.draws, site.draws.sign()
    garden = materials.lawn(draws) if draws.chance(0.85) else materials.soil(draws, materials.FARM_SOILS, 0.2)
    site.paint(plot, garden, Layer.FIELD, softness=0.3, ragged=0.1)
    setback, cars = draws.uniform(5.8, 9.0), draws.choice((1, 2, 2))
    house = _front(
        plot, -hand * draws.uniform(0, 1), setback, plot.length - draws.uniform(3.5, 5.5), draws.uniform(8.5, 12.5)
    )
    drive = _front(plot, hand * (plot.length / 2 - 1.5 * cars - draws.uniform(1, 2.5)), -3.6, 2.9 * cars, setback + 5.0)
    surface = draws.choice(
        (materials.concrete, materials.concrete, materials.pavers, materials.gravel, materials.asphalt)
    )(draws)
    site.paint(drive, surface._replace(role="paving"), Layer.DRIVE, YARD, ragged=0.04)
    site.paint(_front(plot, -hand * 1.5, 0, 1.0, setback + 2), site.pavement, Layer.YARD, ragged=0.04)
    scatter.wear(site, drive)
    site.build(house, buildings.HOUSE)
    spaces = drive.part(0, drive.width / 2 - 4.6, drive.length, 0).cells(cars, 1)
    site.offer(
        [
            space.part(0, draws.around(0.3), setback - 0.4, 0, draws.sign() * QUARTER_TURN + draws.around(0.04))
            for space in spaces
        ],
        2.5,
    )
    back = _front(plot, 0, setback + house.width, plot.length - 2, max(plot.width - setback - house.width - 1, 1))
    _back_garden(site, back)
    scatter.shrubs(site, _front(plot, 0, setback - 1.6, plot.length, 1.0), draws.integer(2, 9), 1.0)
    scatter.trees(site, plot, draws.integer(1, 6))
    scatter.clutter(
        site,
        _front(plot, 0, 1, plot.length, setback + 6),
        (clutter.bins, clutter.bins, *clutter.GARDEN),
        draws.integer(0, 3),
    )
    boundary = plot.part(0, setback / 2, plot.length, plot.width - setback).sides()[1:3]
    if draws.chance(0.3):
        scatter.hedge(site, plot.sides()[1])
    else:
        scatter.fence(site, boundary, materials.TIMBERS + materials.WHITES)


def _back_garden(site: Site, area: Rect) -> None:
    draws = site.draws
    site.paint(
        _front(area, draws.around(3), -1, draws.uniform(3, 7), draws.uniform(3, 5)), materials.pavers(draws), Layer.YARD
    )
    pool = area.part(draws.around(2), 1, draws.uniform(4, 8), draws.uniform(2.4, 3.8))
    if area.width > 6 and draws.chance(0.25):
        water = Material(srgb(draws.choice((0x58B0C4, 0x488CB0, 0x406858))), "water", mottle=0.06)
        site.paint(pool.grown(0.7), materials.concrete(draws), Layer.YARD, rounding=0.5)
        site.paint(pool, water, Layer.DRIVE, WATER, rounding=draws.uniform(0.1, 1.4))
    scatter.clutter(site, area, clutter.GARDEN, draws.integer(1, 5))


def homestead(site: Site, plot: Rect, dwelling: buildings.Style = buildings.HOUSE, working: bool = True) -> None:
    """A house and outbuildings behind a yard."""
    draws, hand = site.draws, site.draws.sign()
    court = _front(plot, draws.around(2), -0.5, plot.length * draws.uniform(0.55, 0.8), draws.uniform(10, 15))
    parking.yard(site, court)
    behind = court.width - 1.0
    size = min(plot.length * 0.45, draws.uniform(10, 16)), draws.uniform(7, 11)
    site.build(_front(plot, hand * plot.length * 0.25, behind, *size), dwelling)
    if working:
        barn = _front(
            plot, -hand * plot.length * 0.26, behind, plot.length * draws.uniform(0.3, 0.46), draws.uniform(8, 14)
        )
        site.build(barn, buildings.BARN)
        if draws.chance(0.4):
            stand_heavy(
                site,
                draws.choice((heavy.tractor, heavy.tractor, heavy.loader)),
                site.spot(court).part(0, 0, turn=draws.angle()),
            )
    site.build(
        court.part(-hand * (court.length / 2 + 2.5), 1, draws.uniform(3.5, 6), draws.uniform(4, 8)),
        buildings.OUTBUILDING,
    )
    scatter.clutter(site, plot, clutter.FARM, draws.integer(5, 15), tidy=draws.chance(0.6))
    scatter.trees(site, plot.grown(2), draws.integer(2, 9))
    if draws.chance(0.5):
        scatter.fence(site, plot.sides()[1:], materials.TIMBERS + materials.WHITES, 1.3)


def cabin(site: Site, plot: Rect) -> None:
    homestead(site, plot, buildings.CABIN, working=False)


def hardstanding(site: Site, area: Rect) -> None:
    draws = site.draws
    surface = draws.choice(
        (materials.concrete(draws, draws.uniform(4, 6)), materials.asphalt(draws, "paving"), materials.gravel(draws))
    )
    site.paint(area, surface, Layer.YARD, YARD, ragged=0.15)
    scatter.repairs(site, area, surface)
    scatter.wear(site, area)


def works(site: Site, plot: Rect) -> None:
    """A hall behind a forecourt."""
    draws, apron = site.draws, site.draws.uniform(8, 17)
    hardstanding(site, plot.grown(-0.4))
    hall = _front(plot, draws.around(2), apron, plot.length - draws.uniform(5, 10), plot.width - apron - 1)
    site.build(hall, buildings.HALL)
    paint = materials.road_paint(draws, draws.chance(0.3)) if draws.chance(0.7) else None
    parking.bays(site, _front(plot, 0, apron - 5.9, hall.length, 5.4), paint)
    if apron > 14:
        parking.bays(site, _front(plot, 0, 0.6, plot.length - 8, 5.4), paint)
    if draws.chance(0.3):
        stand_heavy(site, heavy.lorry, site.spot(_front(plot, 0, 2, plot.length - 10, apron - 5)))
    scatter.clutter(site, plot, clutter.WORKS, draws.integer(6, 16))
    scatter.fence(site, plot.grown(-0.3).sides()[1:], materials.SHEET_METAL[:4], 1.9, 0.08)


def container_stacks(site: Site, area: Rect) -> None:
    length = site.draws.choice((6.06, 6.06, 12.2))
    for cell in area.grid(length + 0.6, 2.85):
        if (
            site.matters(cell, 5)
            and site.draws.chance(0.75)
            and site.ground.is_clear(cell.grown(-0.3), BUILT | LANE | ROAD)
        ):
            tiers = site.draws.integer(1, 4)
            site.occupy(cell, 2.6 * tiers)
            for tier in range(tiers):
                site.solids += placed(
                    clutter.container(site.draws, length), cell.part(site.draws.around(0.1), 0), 2.6 * tier
                )


def block(site: Site, plot: Rect) -> None:
    """A tall building behind a paved forecourt."""
    draws, setback = site.draws, site.draws.choice((0.3, 0.3, 2.0, 4.0))
    site.paint(plot, materials.pavers(draws), Layer.FIELD, YARD)
    footprint = _front(plot, 0, setback, plot.length - draws.choice((0.1, 0.1, 3.0)), plot.width - setback - 1)
    # A corner plot may overlap the pavement of the other street.
    if not site.build(footprint, buildings.BLOCK):
        site.build(footprint.grown(-2.2), buildings.BLOCK)
    scatter.clutter(site, _front(plot, 0, -3, plot.length, setback + 3), clutter.STREET, draws.integer(3, 9), avoid=0)


def green(site: Site, plot: Rect) -> None:
    """A small park."""
    site.paint(plot.grown(-0.3), materials.lawn(site.draws), Layer.YARD, rounding=2.0, ragged=0.05)
    site.paint(plot.part(0, 0, plot.length, 1.8, site.draws.around(0.5)), site.pavement, Layer.YARD, YARD)
    scatter.trees(site, plot, int(plot.length * plot.width / 45), (2.2, 5.0))
    scatter.shrubs(site, plot, 8)
    scatter.clutter(site, plot, clutter.STREET, 4)


def huddle(site: Site, area: Rect, style: buildings.Style = buildings.ROW_HOUSE, size: float = 11.0) -> None:
    """Buildings wall to wall, about `size` long but cut smaller wherever a road or a plot is in the way."""
    draws = site.draws
    area = area.turned() if area.width > area.length else area
    if not site.matters(area, 6):
        return
    if area.length < size * draws.uniform(0.77, 1.27):
        if draws.chance(0.07):
            scatter.trees(site, area.grown(-1), 2, (1.8, 3.2))
            scatter.clutter(site, area, clutter.ALLEY, 3)
            return
        free = site.ground.is_clear(area.grown(-0.3), PLOT)
        if (free and site.build(area.grown(-draws.uniform(0.05, 0.35)), style)) or area.length < size / 2:
            return
    share = draws.uniform(0.38, 0.62)
    huddle(site, area.part((share - 1) / 2 * area.length, 0, share * area.length, area.width), style, size)
    huddle(site, area.part(share / 2 * area.length, 0, (1 - share) * area.length, area.width), style, size)


def compound(site: Site, plot: Rect) -> None:
    """Flat-roofed houses along the back and one side of a walled court."""
    draws, hand = site.draws, site.draws.sign()
    parking.yard(site, _front(plot, -hand * 3.2, 0.5, plot.length - 8, plot.width - 8), site.dirt)
    back = _front(plot, 0, plot.width - 7.2, plot.length - 1, 7).grid(draws.uniform(6, 10), 9)
    wing = _front(plot, hand * (plot.length / 2 - 3.3), 0.5, 6.2, plot.width - 7.8).grid(9, draws.uniform(5, 9))
    for cell in back + wing:
        if draws.chance(0.8):
            site.build(cell.grown(-draws.uniform(0.05, 0.6)), buildings.ADOBE_HOUSE)
    scatter.fence(site, plot.sides()[1:], materials.ADOBE, 2.0, 0.35)
    scatter.clutter(site, plot, clutter.ALLEY + clutter.CAMP, draws.integer(3, 8))
    scatter.trees(site, plot.grown(3), 6)


def campsite(site: Site, plot: Rect) -> None:
    parking.yard(site, plot.grown(-1), site.dirt._replace(opacity=0.8, cover=0.75))
    scatter.clutter(site, plot, clutter.CAMP, int(plot.length * plot.width / 45), tidy=False)


def depot(site: Site, plot: Rect, stock: tuple[clutter.Maker, ...]) -> None:
    """A rough working yard with a hut, a machine and its stock."""
    parking.yard(site, plot)
    site.build(
        plot.part(site.draws.around(plot.length * 0.3), plot.width / 2 - 2, site.draws.uniform(6, 11), 5),
        buildings.OUTBUILDING,
    )
    if site.draws.chance(0.6):
        make = site.draws.choice((heavy.lorry, heavy.loader, heavy.tractor))
        stand_heavy(site, make, site.spot(plot.grown(-4)).part(0, 0, turn=site.draws.angle()))
    scatter.clutter(site, plot.grown(2), stock, int(plot.length * plot.width / 38), tidy=site.draws.chance(0.6))
