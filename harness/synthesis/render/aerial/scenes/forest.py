"""Closed canopy, opened only by roads and clearings."""

from ...engine.plane import Rect
from .. import materials
from ..layout import land, parking, plots, roads, scatter
from ..layout.occupancy import FIELD
from ..layout.site import Layer, Road, Setting, Site
from ..objects import clutter, natural


def _clearing(site: Site, road: Road, length: float, depth: float) -> Rect:
    area = plots.beside(road, site.draws.around(7), 1, length * site.draws.uniform(0.85, 1.15), depth, -1)
    site.paint(area.grown(2), materials.meadow(site.draws), Layer.FIELD, rounding=6, softness=2.5, ragged=0.9)
    return area


def forest_road(site: Site) -> None:
    roads.country_road(site, roads.winding(site, 8, site.draws.around(6)))


def trailhead(site: Site) -> None:
    road = roads.country_road(site, roads.winding(site, 3, -10))
    area = _clearing(site, road, 26, site.draws.uniform(9, 17))
    parking.yard(site, area)
    scatter.clutter(site, area.grown(2), (clutter.table, clutter.shed, clutter.bins, natural.rock), 5)


def log_landing(site: Site) -> None:
    road = roads.track(site, roads.winding(site, 4, -10), 5.0)
    plots.depot(
        site, _clearing(site, road, 30, 20), (clutter.logs, clutter.logs, clutter.logs, natural.heap, clutter.trailer)
    )


def campground(site: Site) -> None:
    plots.campsite(site, _clearing(site, roads.track(site, roads.winding(site, 5, -8)), 26, 16))


def cabins(site: Site) -> None:
    road = roads.track(site, roads.winding(site, 4, -9), 4.5)
    plots.cabin(site, _clearing(site, road, 28, 22))


def lakeside(site: Site) -> None:
    road = roads.track(site, roads.winding(site, 2, -12), 4.8)
    shore = _clearing(site, road, 28, 11)
    parking.yard(site, shore)
    land.pond(site, shore.part(site.draws.around(8), 22, 56, 30))
    scatter.clutter(site, shore.grown(3), (clutter.boat, clutter.boat, clutter.trailer, clutter.table), 6, tidy=False)


def firebreak(site: Site) -> None:
    cut = roads.across(site, site.draws.around(8), 0.5)
    site.stroke(
        cut, site.draws.uniform(9, 13), materials.meadow(site.draws), Layer.FIELD, FIELD, softness=2.0, ragged=0.8
    )
    roads.track(site, cut, 3.2)
    roads.track(site, roads.winding(site, 5), 5.0)


def _woods(site: Site) -> None:
    draws = site.draws
    scatter.shade_trees(site, draws.integer(6, 26), (3.6, 5.6))
    conifers, size = draws.choice((0.1, 0.3, 0.5, 0.85)), draws.uniform(3.8, 5.4)
    for cell in draws.shuffled(site.tile.grown(9).grid(size * 0.8, size * 0.8)):
        scatter.trees(site, cell, 1, (size * 0.6, size), "conifer" if draws.chance(conifers) else "broadleaf")
    scatter.shrubs(site, site.tile, 50, 1.5)
    land.stones(site, 6)


SETTING = Setting(
    materials.forest_floor,
    {"broadleaf": 1, "conifer": 1},
    0.35,
    (forest_road, trailhead, log_landing, campground, cabins, lakeside, firebreak),
    _woods,
)
