"""Halls, yards, containers and tanks."""

from ...engine.plane import QUARTER_TURN, Rect
from .. import materials
from ..layout import land, parking, plots, roads, scatter
from ..layout.site import EVERYWHERE, Setting, Site
from ..layout.traffic import stand_heavy
from ..objects import buildings, clutter, heavy, natural


def trading_estate(site: Site) -> None:
    road = roads.street(site, roads.straight(site.draws.around(12)), parking=site.draws.choice((0, 2)), pavement=1.2)
    plots.frontage(site, road, plots.works, (24, 38), 32)


def loading_docks(site: Site) -> None:
    draws = site.draws
    plots.hardstanding(site, EVERYWHERE)
    site.build(Rect(0, 25, 0, draws.uniform(45, 70), 26), buildings.HALL)
    docks = [dock.part(0, 0, turn=QUARTER_TURN) for dock in Rect(0, 4.8, 0, 50, 0).grid(draws.uniform(3.8, 5), 9)]
    scatter.objects_at(site, docks, clutter.semitrailer, 0.45)
    stand_heavy(site, heavy.lorry, Rect(draws.around(15), -5, draws.around(0.4)))
    parking.car_park(site, Rect(draws.around(6), -18, 0, 52, 17.5))


def container_yard(site: Site) -> None:
    plots.hardstanding(site, EVERYWHERE)
    plots.container_stacks(site, Rect(0, 19, 0, 64, site.draws.uniform(16, 26)))
    plots.container_stacks(site, Rect(site.draws.around(20), -23, 0, 40, 12))
    for y in (0.5, -12):
        parking.bays(site, Rect(site.draws.around(8), y, 0, 34, 5.4), materials.road_paint(site.draws, yellow=True))
    stand_heavy(site, heavy.lorry, Rect(site.draws.around(20), -5.7))


def tank_farm(site: Site) -> None:
    road = roads.country_road(site, roads.straight(-3))
    bund = plots.beside(road, 0, 1, 60, 28)
    plots.hardstanding(site, bund)
    radius = site.draws.uniform(3.0, 6.0)
    for cell in bund.grid(2 * radius + 1.5, 2 * radius + 1.5):
        site.stand(clutter.silo(site.draws, radius * site.draws.choice((1.0, 1.0, 0.6))), cell)
    scatter.fence(site, bund.sides(), materials.MEMBRANES, 0.9, 0.35)
    scatter.clutter(site, bund, (clutter.pipes, clutter.plant_unit, clutter.propane_tank), 14)
    plots.frontage(site, road, plots.works, (26, 40), 28, sides=(-1,))


def scrapyard(site: Site) -> None:
    stock = (clutter.junk, clutter.junk, clutter.tyres, natural.heap, clutter.caravan, *clutter.WORKS)
    plot = Rect(0, -4, 0, site.draws.uniform(36, 50), site.draws.uniform(28, 36))
    site.build(plot.part(site.draws.around(10), plot.width / 2 + 7, 28, 16), buildings.BARN)
    plots.depot(site, plot, stock)
    scatter.fence(site, plot.grown(1).sides(), materials.SHEET_METAL, 2.2)


def rail_siding(site: Site) -> None:
    for index in range(site.draws.integer(1, 4)):
        line = roads.straight(-14 - 4.6 * index)
        roads.railway(site, line)
        for frame in line.every(13.2, start=site.draws.uniform(0, 13)):
            if site.draws.chance(0.35):
                site.stand(clutter.container(site.draws, 12.2), frame, avoid=0)
    for plot in Rect(0, 8, 0, site.draws.uniform(60, 80), 36).cells(2, 1):
        plots.works(site, plot)


def factory_car_park(site: Site) -> None:
    lot = Rect(site.draws.around(6), -8, 0, site.draws.uniform(36, 56), site.draws.choice((17.5, 23, 34)))
    parking.car_park(site, lot)
    grounds = lot.part(0, lot.width / 2 + 15, 64, 29)
    plots.hardstanding(site, grounds)
    site.build(grounds.part(site.draws.around(8), 2, site.draws.uniform(30, 50), 24), buildings.HALL)


def _waste_ground(site: Site) -> None:
    scatter.awnings(site, site.draws.integer(0, 7))
    land.bare_patches(site, 4)
    scatter.clutter(site, site.tile, clutter.WORKS, 12)
    scatter.shrubs(site, site.tile, 20)
    scatter.trees(site, site.tile, 4)


SETTING = Setting(
    lambda draws: materials.soil(draws, (0x8C887C, 0x989080, 0x807C70), 0.25),
    {"broadleaf": 1},
    0.3,
    (trading_estate, loading_docks, container_yard, tank_farm, scrapyard, rail_siding, factory_car_park),
    _waste_ground,
)
