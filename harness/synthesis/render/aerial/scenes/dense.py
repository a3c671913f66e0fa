"""Low buildings packed wall to wall along narrow lanes."""

from ...engine.plane import Path, Rect
from .. import materials
from ..layout import land, parking, plots, roads, scatter
from ..layout.site import EVERYWHERE, Road, Setting, Site
from ..objects import clutter, natural


def _lane(site: Site, path: Path) -> Road:
    surface = site.draws.choice((site.asphalt, site.asphalt, site.pavement, site.dirt))
    return roads.alley(site, path, site.draws.uniform(5.4, 7.0), surface)


def _fill(site: Site, *lanes: Road) -> None:
    """Build along the lanes first, so that the houses face them, and then everywhere else."""
    for lane in lanes:
        for side in (-1, 1):
            for along in range(-48, 49, 8):
                plots.huddle(site, plots.beside(lane, along, side, 8, site.draws.uniform(7, 11)))
    plots.huddle(site, EVERYWHERE)


def lane_grid(site: Site) -> None:
    gap = site.draws.uniform(12, 15)
    lines = [roads.straight(-gap), roads.straight(gap), roads.across(site, site.draws.around(12))]
    _fill(site, *(_lane(site, line) for line in lines))


def old_town(site: Site) -> None:
    _fill(
        site,
        *(
            _lane(site, roads.winding(site, 6, site.draws.around(9), angle))
            for angle in (0.0, site.draws.uniform(1.0, 2.1))
        ),
    )


def high_street(site: Site) -> None:
    road = roads.street(site, roads.straight(site.draws.around(8)), pavement=1.3)
    _fill(site, road, _lane(site, roads.across(site, site.draws.around(18))))


def market_square(site: Site) -> None:
    square = Rect(0, 0, 0, site.draws.uniform(20, 28), site.draws.uniform(15, 21))
    parking.yard(site, square, site.pavement)
    scatter.clutter(site, square, (clutter.tent, clutter.tent, natural.person, clutter.pallets), 14)
    _fill(site, _lane(site, roads.straight(-square.width / 2 - 3)))


def vacant_lot(site: Site) -> None:
    lane = _lane(site, roads.winding(site, 2, -7))
    lot = plots.beside(lane, site.draws.around(8), 1, site.draws.uniform(16, 25), site.draws.uniform(12, 17))
    parking.yard(site, lot)
    scatter.clutter(site, lot, clutter.ALLEY, 6)
    _fill(site, lane)


def canal_side(site: Site) -> None:
    width = site.draws.uniform(4, 7)
    land.river(site, roads.straight(), width)
    _fill(site, *(_lane(site, roads.straight(side * (width / 2 + 4.6))) for side in (-1, 1)))


def _gaps(site: Site) -> None:
    scatter.awnings(site, site.draws.integer(0, 16))
    scatter.shade_trees(site, site.draws.integer(0, 8), (2.2, 3.8))
    scatter.clutter(site, site.tile, clutter.ALLEY, 25)
    scatter.trees(site, site.tile, 14, (1.5, 3.0))


SETTING = Setting(
    lambda draws: materials.gravel(draws).toned(0.7),
    {"broadleaf": 1},
    0.14,
    (lane_grid, old_town, high_street, market_square, vacant_lot, canal_side),
    _gaps,
)
