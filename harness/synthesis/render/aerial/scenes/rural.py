"""Farms and villages among small fields."""

from ...engine.plane import Rect
from .. import materials
from ..layout import land, plots, roads, scatter
from ..layout.occupancy import PLOT, ROAD
from ..layout.site import EVERYWHERE, Layer, Road, Setting, Site
from ..objects import buildings, clutter


def _road(site: Site, y: float) -> Road:
    path = roads.winding(site, 2, y)
    return roads.country_road(site, path) if site.draws.chance(0.7) else roads.track(site, path, 5.0)


def _farmland(site: Site, *lanes: Road) -> None:
    def farmed(site: Site, plot: Rect) -> None:
        site.draws.choice((land.field, land.field, land.field, land.paddock))(site, plot)
        if site.draws.chance(0.3):
            scatter.hedge(site, plot.sides()[1], 1.1)

    for lane in lanes:
        plots.frontage(site, lane, farmed, (16, 40), 40)


def _farm(site: Site, road: Road, side: int = 1) -> Rect:
    plot = plots.beside(road, site.draws.around(8), side, site.draws.uniform(30, 42), 28)
    site.ground.claim(plot, PLOT)
    site.paint(plot, materials.lawn(site.draws), Layer.FIELD, softness=1.0, ragged=0.4)
    plots.homestead(site, plot)
    return plot


def farmstead(site: Site) -> None:
    road = _road(site, -13)
    _farm(site, road)
    _farmland(site, road)


def hamlet(site: Site) -> None:
    road = _road(site, site.draws.around(6))
    plots.frontage(
        site, road, lambda site, plot: plots.homestead(site, plot, working=site.draws.chance(0.4)), (22, 32), 26
    )


def stockyard(site: Site) -> None:
    road = _road(site, -19)
    court = plots.beside(road, 0, 1, site.draws.uniform(32, 44), 17)
    plots.depot(site, court, clutter.FARM)
    for pen in court.part(0, 19, 56, 17).cells(site.draws.integer(2, 5), 1):
        if not (site.draws.chance(0.3) and site.build(pen.grown(-1), buildings.BARN)):
            land.paddock(site, pen)
    _farmland(site, road)


def orchard_farm(site: Site) -> None:
    road = _road(site, -2)
    _farm(site, road)
    land.orchard(site, plots.beside(road, 0, -1, 80, 32, 1.5))


def village_crossroads(site: Site) -> None:
    main, lane = roads.country_road(site, roads.straight(-9)), roads.country_road(site, roads.across(site, -15, 0.1))
    plot = plots.beside(main, 8, 1, 32, 27)
    site.ground.claim(plot, PLOT)
    plots.homestead(site, plot)
    plots.frontage(site, main, plots.home, (18, 24), 24, sides=(-1,))
    _farmland(site, main, lane)


def ranch_house(site: Site) -> None:
    road = _road(site, -12)
    plots.frontage(site, road, plots.home, (22, 30), 32, sides=(1,))
    land.river(site, road.path.shifted(-road.reach - 3), 1.4)
    land.field(site, plots.beside(road, 0, -1, 90, 30, 6))


def grain_store(site: Site) -> None:
    road = _road(site, -16)
    court = plots.beside(road, 0, 1, site.draws.uniform(30, 40), 22)
    for cell in court.part(-8, 14.5, 24, 7).cells(3, 1):
        site.stand(clutter.silo(site.draws), cell)
    site.build(court.part(15, 18, 18, 13), buildings.BARN)
    plots.depot(site, court, clutter.FARM)
    _farmland(site, road)


def _margins(site: Site) -> None:
    scatter.awnings(site, 3)
    scatter.shade_trees(site, site.draws.integer(0, 9))
    land.bare_patches(site, 5)
    scatter.trees(site, EVERYWHERE, site.draws.integer(4, 24))
    scatter.thickets(site, 3, 8, 1.5)
    scatter.clutter(site, site.tile, clutter.FARM, 2, tidy=False, avoid=ROAD)


SETTING = Setting(
    materials.meadow,
    {"broadleaf": 5, "conifer": 1},
    0.42,
    (farmstead, hamlet, stockyard, orchard_farm, village_crossroads, ranch_house, grain_store),
    _margins,
)
