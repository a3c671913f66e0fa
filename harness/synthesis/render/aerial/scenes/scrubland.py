"""Stony ground dotted with bushes."""

from .. import materials
from ..layout import land, parking, plots, roads, scatter
from ..layout.site import Setting, Site
from ..objects import clutter, natural


def lay_by(site: Site) -> None:
    road = roads.country_road(site, roads.winding(site, 6, -5))
    area = plots.beside(road, site.draws.around(8), 1, site.draws.uniform(20, 32), site.draws.uniform(6, 10), -1.5)
    parking.yard(site, area)
    scatter.clutter(site, area.grown(2), (natural.rock, clutter.bins, clutter.table), 5)


def forked_tracks(site: Site) -> None:
    roads.track(site, roads.winding(site, 7))
    roads.track(site, roads.winding(site, 7, angle=site.draws.uniform(0.5, 1.3)), 3.2)


def smallholding(site: Site) -> None:
    plots.cabin(
        site, plots.beside(roads.track(site, roads.winding(site, 3, -12)), 0, 1, site.draws.uniform(26, 36), 24)
    )


def gravel_pit(site: Site) -> None:
    road = roads.track(site, roads.winding(site, 3, -15), 5.5)
    pit = plots.beside(road, 0, 1, site.draws.uniform(26, 36), site.draws.uniform(18, 25))
    plots.depot(site, pit, (natural.heap, natural.heap, natural.rock, natural.rock, clutter.skip, clutter.container))


def dry_creek(site: Site) -> None:
    creek = roads.winding(site, 8, 9)
    land.wash(site, creek, site.draws.uniform(4, 8))
    road = roads.track(site, creek.shifted(-13))
    parking.yard(site, plots.beside(road, site.draws.around(10), -1, 18, 8), site.dirt)


def corral(site: Site) -> None:
    road = roads.track(site, roads.winding(site, 4, -5))
    land.paddock(site, plots.beside(road, site.draws.around(10), 1, site.draws.uniform(14, 22), 14, 3))
    plots.depot(site, plots.beside(road, site.draws.around(8), -1, 22, 14), clutter.FARM)


def trailer_camp(site: Site) -> None:
    road = roads.track(site, roads.winding(site, 5))
    for side in (-1, 1):
        pitch = plots.beside(road, site.draws.around(14), side, site.draws.uniform(14, 22), 12, 2)
        parking.driveway(site, road, pitch)
        plots.campsite(site, pitch)
        scatter.clutter(site, pitch.grown(3), (clutter.junk, clutter.tyres, clutter.caravan), 3, tidy=False)


def _scrub(site: Site) -> None:
    draws = site.draws
    scatter.shade_trees(site, draws.integer(0, 6), (2.4, 3.8))
    land.bare_patches(site, 5)
    land.trails(site, 3)
    land.stones(site, draws.integer(8, 40))
    scatter.shrubs(site, site.tile.grown(2), draws.integer(160, 380), draws.uniform(0.9, 1.5))
    scatter.thickets(site, draws.integer(3, 9), 12, 2.0)
    scatter.trees(site, site.tile, draws.integer(0, 9), (1.6, 3.0))


SETTING = Setting(
    lambda draws: materials.soil(draws, materials.STONY_SOILS, draws.uniform(0.15, 0.32)),
    {"broadleaf": 1, "conifer": 1},
    0.45,
    (lay_by, forked_tracks, smallholding, gravel_pit, dry_creek, corral, trailer_camp),
    _scrub,
)
