"""Tall blocks, wide streets and long shadows."""

from ...engine.plane import Path, Rect
from .. import materials
from ..layout import parking, plots, roads, scatter
from ..layout.occupancy import ROAD
from ..layout.site import EVERYWHERE, Layer, Road, Setting, Site
from ..layout.traffic import stand_heavy
from ..objects import buildings, clutter, heavy, overhead


def _street(site: Site, path: Path, lanes: int, median: float = 0.0) -> Road:
    draws = site.draws
    road = roads.street(site, path, lanes, draws.choice((0, 2, 2)), draws.uniform(2.4, 4.0), median=median)
    roads.street_trees(site, road, (1.8, draws.uniform(2.5, 4.8)), draws.choice((0.0, 0.5, 0.9)))
    return road


def _blocks(site: Site, *streets: Road) -> None:
    def block_or_green(site: Site, plot: Rect) -> None:
        (plots.green if site.draws.chance(0.15) else plots.block)(site, plot)

    for road in streets:
        plots.frontage(site, road, block_or_green, (14, 28), site.draws.uniform(16, 22))
    plots.huddle(site, EVERYWHERE, buildings.BLOCK, 20.0)


def canyon(site: Site) -> None:
    _blocks(site, _street(site, roads.straight(), site.draws.choice((2, 3, 4))))


def boulevard(site: Site) -> None:
    _blocks(
        site,
        _street(
            site, roads.winding(site, 2, site.draws.around(8)), site.draws.choice((4, 4, 6)), site.draws.uniform(2.2, 4)
        ),
    )


def crossroads(site: Site) -> None:
    main = _street(site, roads.straight(site.draws.sign() * 7), site.draws.choice((2, 4, 4, 6)))
    _blocks(site, main, _street(site, roads.across(site, site.draws.sign() * 9, 0.25), site.draws.choice((2, 4))))


def t_junction(site: Site) -> None:
    main = _street(site, roads.straight(-8), 4)
    _blocks(site, main, _street(site, roads.across(site, site.draws.around(14), 0.15, start=-8), 2))


def roundabout(site: Site) -> None:
    _blocks(site, *roads.roundabout(site, site.draws.uniform(8.5, 12), site.draws.integer(3, 5)))


def city_car_park(site: Site) -> None:
    road = _street(site, roads.straight(-22), 2)
    lot = plots.beside(road, 0, 1, site.draws.uniform(28, 44), site.draws.choice((17.5, 23, 34)), 0.5)
    parking.car_park(site, lot)
    plots.block(site, lot.part(0, lot.width / 2 + 10.5, lot.length, 20))
    _blocks(site, road)


def housing_estate(site: Site) -> None:
    draws = site.draws
    site.paint(site.tile.grown(2), materials.meadow(draws), Layer.LAND)
    lot = Rect(0, draws.around(4), 0, 70, draws.choice((12.0, 17.5)))
    parking.car_park(site, lot)
    for side in (-1, 1):
        slab = lot.part(draws.around(12), side * (lot.width / 2 + draws.uniform(11, 15)), draws.uniform(28, 50), 13)
        site.paint(slab.grown(2), site.pavement, Layer.YARD)
        site.build(slab, buildings.BLOCK)
    scatter.trees(site, site.tile, 22)


def tramway(site: Site) -> None:
    for side in (-1, 1):
        roads.railway(site, roads.straight(side * 1.7))
        site.solids.append(overhead.wires(Rect(0, side * 1.7, 0, EVERYWHERE.length, 0.1), 5.8))
        if site.draws.chance(0.4):
            stand_heavy(site, heavy.tram, Rect(site.draws.around(25), side * 1.7))
    carriageways = [roads.street(site, roads.straight(side * 9.6), 2, 2, 2.5) for side in (-1, 1)]
    _blocks(site, *carriageways)


def _street_life(site: Site) -> None:
    scatter.shade_trees(site, site.draws.integer(0, 14))
    scatter.clutter(site, site.tile, clutter.STREET, 10, avoid=ROAD)
    scatter.trees(site, site.tile, 8)


SETTING = Setting(
    materials.pavers,
    {"broadleaf": 1},
    0.08,
    (canyon, boulevard, crossroads, t_junction, roundabout, city_car_park, housing_estate, tramway),
    _street_life,
)
