"""Houses with gardens and driveways."""

from ...engine.plane import QUARTER_TURN, Path, Rect
from .. import materials
from ..layout import parking, plots, roads, scatter
from ..layout.occupancy import PAVED, ROAD
from ..layout.site import EVERYWHERE, Layer, Road, Setting, Site
from ..objects import buildings, clutter


def _street(site: Site, path: Path, marked_share: float = 0.35) -> Road:
    draws = site.draws
    verge = draws.choice((0.0, 1.5, 2.0))
    road = roads.street(
        site, path, 2, draws.choice((0, 2, 2)), draws.uniform(1.2, 1.7), verge, marked=draws.chance(marked_share)
    )
    roads.street_trees(site, road, (1.6, 3.6), 0.5 if verge else 0.1)
    return road


def _homes(site: Site, *streets: Road) -> None:
    for road in streets:
        plots.frontage(site, road, plots.home, (15, 22), site.draws.uniform(22, 28))


def avenue(site: Site) -> None:
    _homes(site, _street(site, roads.straight(site.draws.around(9))))


def crescent(site: Site) -> None:
    _homes(site, _street(site, roads.winding(site, 7, site.draws.around(6))))


def corner(site: Site) -> None:
    main = _street(site, roads.straight(-10))
    _homes(site, main, _street(site, roads.across(site, site.draws.around(14), start=-10)))


def cul_de_sac(site: Site) -> None:
    road, radius = _street(site, roads.straight(end=0), 0.0), site.draws.uniform(9, 11)
    bulb = Rect().grown(radius)
    site.paint(bulb.grown(1.6), site.pavement, Layer.PAVEMENT, rounding=99)
    site.paint(bulb, site.asphalt, Layer.ROAD, rounding=99)
    site.claim_along(Path.arc(Rect(), radius / 2), radius + 2, ROAD | PAVED)
    site.offer([frame.sized(6.2, 0) for frame in Path.arc(Rect(), radius - 1.5).every(6.5)], 1.0)
    for turn in (-1.35, 0.0, 1.35):
        plots.home(site, Rect(angle=turn).part(radius + 13.5, 0, 17, 25, -QUARTER_TURN))
    _homes(site, road)


def terraces(site: Site) -> None:
    def terrace(site: Site, plot: Rect) -> None:
        row = plot.part(0, -plot.width / 2 + 2.9, plot.length, 5.6)
        site.paint(row, materials.pavers(site.draws), Layer.DRIVE, ROAD | PAVED)
        parking.bays(site, row, materials.road_paint(site.draws))
        for unit in plot.part(0, 0.5, plot.length - 2, 10).grid(site.draws.uniform(8, 12), 99):
            site.build(unit, buildings.HOUSE)
            scatter.fence(site, unit.part(0, 9, unit.length, 8).sides()[1:3], materials.TIMBERS)
        scatter.clutter(site, plot, clutter.GARDEN, 7)

    road = roads.street(site, roads.straight(site.draws.around(8)), parking=0, pavement=1.5, marked=False)
    plots.frontage(site, road, terrace, (22, 36), 25)


def back_lane(site: Site) -> None:
    """The backs of two rows of houses, with garages on a lane between them."""
    lane = roads.alley(site, roads.straight(), site.draws.uniform(5.2, 6.5), materials.gravel(site.draws))

    def back_yard(site: Site, plot: Rect) -> None:
        site.paint(plot, materials.lawn(site.draws), Layer.FIELD)
        garage, pad = site.draws.shuffled(plot.part(0, 3.7 - plot.width / 2, plot.length - 1, 6.6).cells(2, 1))
        site.build(garage, buildings.OUTBUILDING)
        parking.yard(site, pad, materials.concrete(site.draws))
        site.build(plot.part(0, 6, plot.length - 3, 10), buildings.HOUSE)
        scatter.fence(site, plot.sides()[1:2], materials.TIMBERS + materials.WHITES)
        scatter.clutter(site, plot, clutter.GARDEN, 4)

    plots.frontage(site, lane, back_yard, (13, 17), 25)


def corner_shop(site: Site) -> None:
    road = _street(site, roads.straight(-8))
    lot = plots.beside(road, site.draws.around(6), 1, site.draws.uniform(24, 34), 17.5, 0.8)
    parking.car_park(site, lot)
    site.build(lot.part(0, 16, lot.length - 3, 13), buildings.HALL._replace(heights=(3.5, 5.0)))
    scatter.clutter(site, lot.grown(3), (clutter.skip, clutter.bins, clutter.container, clutter.planter), 5)
    _homes(site, road)


def _gardens(site: Site) -> None:
    scatter.awnings(site, 3)
    scatter.shade_trees(site, site.draws.integer(0, 14), (2.8, 4.6))
    scatter.trees(site, EVERYWHERE, site.draws.integer(8, 40))
    scatter.shrubs(site, site.tile, 25)


SETTING = Setting(
    materials.lawn,
    {"broadleaf": 4, "conifer": 1},
    0.22,
    (avenue, crescent, corner, cul_de_sac, terraces, back_lane, corner_shop),
    _gardens,
)
