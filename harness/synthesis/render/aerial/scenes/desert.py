"""Sand and stone, with hardly a plant."""

from ...engine.plane import Rect
from .. import materials
from ..layout import land, parking, plots, roads, scatter
from ..layout.site import Layer, Setting, Site
from ..objects import buildings, clutter


def desert_highway(site: Site) -> None:
    road = roads.country_road(site, roads.winding(site, 2, site.draws.around(9)), site.draws.choice((2, 2, 4)))
    for side in (-1, 1):
        drift = road.path.at(road.path.length / 2, side * road.half_width).sized(60, 1)
        scatter.blotches(site, drift, site.dirt._replace(opacity=0.7, cover=0.7), 4, 2.5, Layer.WEATHER)


def dune_camp(site: Site) -> None:
    land.dunes(site)
    road = roads.track(site, roads.winding(site, 6, -9), 3.2)
    plots.campsite(site, plots.beside(road, 0, 1, site.draws.uniform(22, 32), 17))


def walled_village(site: Site) -> None:
    road = roads.track(site, roads.winding(site, 2, site.draws.around(10)), 5.5)
    plots.frontage(
        site, road, lambda site, plot: plots.compound(site, plot.grown(-1.5)), (22, 30), site.draws.uniform(19, 23)
    )


def well_pad(site: Site) -> None:
    road = roads.track(site, roads.straight(-17), 5.0)
    stock = (
        clutter.silo,
        clutter.pipes,
        clutter.container,
        clutter.plant_unit,
        clutter.propane_tank,
        clutter.drums,
        clutter.caravan,
    )
    plots.depot(site, plots.beside(road, 0, 1, site.draws.uniform(26, 36), site.draws.uniform(20, 28), 1), stock)


def roadhouse(site: Site) -> None:
    road = roads.country_road(site, roads.straight(-12))
    forecourt = plots.beside(road, site.draws.around(6), 1, site.draws.uniform(26, 38), 14, -1.2)
    parking.yard(site, forecourt, site.draws.choice((site.dirt, materials.concrete(site.draws, 5.0))))
    for cell in forecourt.part(0, 12, forecourt.length - 4, 9).grid(10, 9):
        site.build(cell.grown(-site.draws.uniform(0, 1.2)), buildings.ADOBE_HOUSE)
    scatter.clutter(site, forecourt.grown(8), clutter.WORKS, 7)
    scatter.trees(site, forecourt.grown(6), 10)


def wadi(site: Site) -> None:
    land.wash(site, roads.winding(site, 9, angle=site.draws.uniform(0.8, 2.3)), site.draws.uniform(7, 13))
    road = roads.track(site, roads.winding(site, 6))
    parking.yard(site, plots.beside(road, site.draws.around(10), 1, 20, 9), site.dirt._replace(opacity=0.6))


def open_sand(site: Site) -> None:
    """Drivers choose their own line."""
    land.dunes(site)
    for _ in range(site.draws.integer(3, 6)):
        line = roads.winding(site, 9, site.draws.around(15), site.draws.around(0.5))
        roads.ruts(site, line, 0.6)
        site.offer([frame.sized(6.2, 0) for frame in line.every(8.5)], 1.0, parked=False)


def oasis(site: Site) -> None:
    road = roads.track(site, roads.winding(site, 3, -6), 4.5)
    grove = plots.beside(road, 12, 1, 26, 22, 2)
    land.pond(site, grove.sized(11, 7))
    scatter.trees(site, grove, 40, (3.0, 4.4), "palm")
    plots.compound(site, plots.beside(road, -6, -1, 26, 21))
    parking.yard(site, Rect(*grove.at(-24, -6), 0, 16, 10), site.dirt)


def _wastes(site: Site) -> None:
    scatter.awnings(site, site.draws.integer(0, 7))
    land.bare_patches(site, 4, 14)
    land.stones(site, site.draws.integer(4, 45))
    scatter.shrubs(site, site.tile, site.draws.integer(4, 40), 0.8)
    for _ in range(site.draws.integer(0, 3)):
        roads.ruts(site, roads.winding(site, 10, site.draws.around(20), site.draws.angle()), 0.25, Layer.FIELD)


SETTING = Setting(
    lambda draws: materials.soil(draws, materials.SANDS, draws.uniform(0.005, 0.05)),
    {"palm": 2, "shrub": 1},
    0.42,
    (desert_highway, dune_camp, walled_village, well_pad, roadhouse, wadi, open_sand, oasis),
    _wastes,
    materials.SANDS,
    weeds=0.2,
)
