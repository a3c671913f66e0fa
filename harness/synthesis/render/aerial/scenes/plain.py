"""Wide, flat and nearly treeless: big fields and grassland."""

from ...engine.plane import Path, Rect
from .. import materials
from ..layout import land, parking, plots, roads, scatter
from ..layout.occupancy import FIELD
from ..layout.site import Layer, Road, Setting, Site
from ..layout.traffic import stand_heavy
from ..objects import clutter, heavy, natural


def _big_fields(site: Site, road: Road, sides: tuple[int, ...] = (-1, 1)) -> None:
    for side in sides:
        area = plots.beside(road, 0, side, 110, 60, site.draws.uniform(1.5, 4))
        land.field(site, area.turned() if site.draws.chance(0.4) else area)
        if site.draws.chance(0.3):
            scatter.fence(site, area.sides()[:1], materials.TIMBERS, 1.1, 0.06)


def _pull_in(site: Site, road: Road, side: int = 1) -> Rect:
    area = plots.beside(road, site.draws.around(10), side, site.draws.uniform(16, 28), site.draws.uniform(7, 12), -1.5)
    parking.yard(site, area)
    return area


def highway(site: Site) -> None:
    _big_fields(site, roads.country_road(site, roads.straight(site.draws.around(10)), site.draws.choice((2, 4))))


def section_corner(site: Site) -> None:
    main, lane = roads.country_road(site, roads.straight()), roads.track(site, roads.across(site))
    for u in (-1, 1):
        for v in (-1, 1):
            land.field(site, Rect(u * (lane.reach + 26), v * (main.reach + 26), 0, 50, 50))


def harvest(site: Site) -> None:
    road = roads.track(site, roads.straight(-10))
    meadow = plots.beside(road, 0, 1, 110, 60, 1)
    land.field(site, meadow, land.hay(site.draws))
    _big_fields(site, road, (-1,))
    scatter.clutter(site, _pull_in(site, road), (clutter.trailer, clutter.implement, clutter.hay_stack), 3)
    stand_heavy(site, heavy.tractor, site.spot(Rect(0, 14, 0, 36, 12)))
    scatter.clutter(site, Rect(0, 16, 0, 60, 36), (clutter.round_bales,), 18, tidy=False)


def centre_pivot(site: Site) -> None:
    road = roads.track(site, roads.straight(-13))
    radius, crop = site.draws.uniform(45, 70), materials.crop(site.draws)
    hub = Rect(site.draws.around(25), radius - 7, -2.6)
    for ring in (radius - 12, radius - 35):
        site.stroke(Path.arc(hub, ring, 2.1), 24, crop, Layer.FIELD, FIELD, softness=0.6, ragged=0.2)
    for ring in (radius - 6, radius - 22):
        site.stroke(Path.arc(hub, ring, 2.1), 0.5, site.dirt, Layer.FIELD, softness=0.3)
    scatter.clutter(site, _pull_in(site, road, -1), (clutter.pipes, clutter.plant_unit, clutter.propane_tank), 4)


def irrigation_canal(site: Site) -> None:
    width = site.draws.uniform(2.5, 5)
    land.river(site, roads.straight(), width)
    for side in (-1, 1):
        road = roads.track(site, roads.straight(side * (width + 4.5)))
        _big_fields(site, road, (side,))


def showground(site: Site) -> None:
    """Cars parked in rows on the grass."""
    road = roads.track(site, roads.winding(site, 3, -15))
    for setback in (3, 15):
        row = plots.beside(road, site.draws.around(6), 1, site.draws.uniform(26, 44), 5.4, setback)
        parking.bays(site, row, None, site.draws.around(0.3))
        roads.ruts(site, Path([row.at(-40, 6), row.at(40, 6 + site.draws.around(2))]), 0.5)
    scatter.clutter(site, Rect(0, 20, 0, 50, 14), clutter.CAMP, 8)


def pasture(site: Site) -> None:
    road = roads.track(site, roads.winding(site, 6), 3.2)
    _pull_in(site, road)
    land.pond(site, plots.beside(road, site.draws.around(14), -1, site.draws.uniform(9, 16), 8, 6))
    scatter.clutter(site, site.tile, (*(natural.cow,) * 7, clutter.trough), site.draws.integer(8, 28), tidy=False)


def _grassland(site: Site) -> None:
    land.bare_patches(site, 3)
    land.trails(site, 2)
    scatter.shrubs(site, site.tile, 12, 0.9)
    strays = (
        clutter.round_bales,
        clutter.hay_stack,
        clutter.implement,
        clutter.machinery,
        clutter.trailer,
        natural.rock,
    )
    scatter.clutter(site, site.tile, strays, site.draws.integer(0, 5), tidy=False)


SETTING = Setting(
    materials.meadow,
    {"broadleaf": 1},
    0.4,
    (highway, section_corner, harvest, centre_pivot, irrigation_canal, showground, pasture),
    _grassland,
)
