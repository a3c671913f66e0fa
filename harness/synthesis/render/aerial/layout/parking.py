"""Car parks and yards."""

import math

from ...engine.material import Material
from ...engine.plane import QUARTER_TURN, Path, Rect, between
from .. import materials
from . import markings, roads, scatter
from .occupancy import LANE, PAVED, PLOT, ROAD, YARD
from .site import Layer, Road, Site

_BAY_DEPTH = 5.4
_AISLE = 6.0
_YARD_WEIGHT = 1.5


def bays(site: Site, row: Rect, paint: Material | None, slant: float = 0.0, weight: float = 2.0) -> None:
    """Cars side by side along `row`; without paint they stand less neatly."""
    draws = site.draws
    pitch = (draws.uniform(2.35, 2.8) if paint else draws.uniform(2.6, 3.4)) / math.cos(slant)
    cells, slack = row.grid(pitch, 99), 0.03 if paint else 0.13
    slots = []
    for cell in cells:
        turn = slant + draws.sign() * QUARTER_TURN + draws.around(slack)
        slots.append(cell.part(draws.around(0.1), draws.around(0.2 + 3 * slack), 6.2, 0, turn))
        if draws.chance(0.4):
            drip = materials.stain("paving", 0x343230, draws.uniform(0.15, 0.5), 0.8)
            site.paint(
                cell.part(0, draws.around(1), 0.8, 1.3), drip, Layer.WEAR, rounding=0.4, softness=0.6, ragged=0.15
            )
    for first in range(0, len(slots), 6):
        site.offer(slots[first : first + 6], weight)
    if paint:
        dividers = [cell.part(cell.length / 2, 0, 0.12, row.width - 0.4, slant) for cell in cells[:-1]]
        site.paint(dividers, paint, Layer.MARKING)
        if draws.chance(0.2):
            markings.hatching(site, [cells[0].turned().grown(-0.4)], paint)


def car_park(site: Site, area: Rect) -> None:
    draws = site.draws
    surface = materials.asphalt(draws, "paving") if draws.chance(0.75) else materials.pavers(draws)
    site.paint(area.grown(0.25), site.pavement, Layer.YARD, rounding=1.0, lift=0.06)
    site.paint(area, surface, Layer.YARD, ROAD | PAVED | PLOT, rounding=0.8)
    scatter.repairs(site, area, surface)
    scatter.wear(site, area)
    paint, slant = materials.road_paint(draws, draws.chance(0.15)), draws.choice((0.0, 0.0, 0.0, 0.5, -0.5))
    gate = area.part(draws.sign() * (area.length / 2 - 3.2), 2.5 - area.width / 2, 5.0, 12.0)
    if any(road.path.distance_to(gate.x, gate.y) < road.reach + 5 for road in site.roads):
        site.paint(gate, surface, Layer.DRIVE, LANE)
    v, row = -area.width / 2 + 0.3, 0
    while v + _BAY_DEPTH <= area.width / 2:
        bays(site, area.part(0, v + _BAY_DEPTH / 2, area.length - 1.5, _BAY_DEPTH), paint, slant)
        v += _BAY_DEPTH
        if row % 2 == 0 and v + _AISLE <= area.width / 2 + 1:
            aisle = area.part(0, v + _AISLE / 2, area.length - 3, 2.5)
            site.ground.claim(aisle, LANE)
            site.offer([cell.sized(6.2, 0) for cell in aisle.grid(9, 9)], 0.1, parked=False)
            _aisle_marks(site, aisle, paint)
            v += _AISLE
        row += 1


def _aisle_marks(site: Site, aisle: Rect, paint: Material) -> None:
    tracks = [aisle.part(0, side, aisle.length, 0.7) for side in (-0.9, 0.9)]
    site.paint(tracks, materials.stain("tyre", 0x444446, 0.1, 0.8), Layer.WEAR, softness=0.6, ragged=0.15)
    if site.draws.chance(0.4):
        markings.arrow(site, site.spot(aisle.sized(aisle.length - 4, 1)), paint)


def yard(site: Site, area: Rect, surface: Material | None = None) -> None:
    """Open ground where cars are left in loose rows or anyhow."""
    draws = site.draws
    surface = surface or (site.dirt if draws.chance(0.6) else materials.gravel(draws))
    if surface.relief:
        site.paint(
            area.grown(0.5), surface, Layer.YARD, rounding=min(area.length, area.width) * 0.3, softness=1.2, ragged=0.7
        )
    else:
        site.paint(area, surface, Layer.YARD, ragged=0.05)
    site.ground.claim(area, YARD | PLOT)
    scatter.wear(site, area)
    for _ in range(int(min(area.length, area.width) / 5) - 1):
        radius = draws.uniform(0.25, 0.45) * min(area.length, area.width)
        centre = site.spot(area.grown(-radius - 0.5)).part(0, 0, turn=draws.angle())
        roads.ruts(site, Path.arc(centre, radius, draws.uniform(1.5, 3.5)), 0.3 if surface.relief else 0.08)
    for side in area.sides():
        if side.length > 6 and min(area.length, area.width) > 5:
            bays(site, side.part(0, 2.9, side.length - 3, _BAY_DEPTH), None, draws.around(0.3), _YARD_WEIGHT)
    loose = [
        site.spot(area.grown(-1.5)).part(0, 0, 6.2, 0, draws.angle()) for _ in range(int(area.length * area.width / 30))
    ]
    site.offer(loose, _YARD_WEIGHT * 0.4)


def driveway(site: Site, road: Road, to: Rect, width: float = 3.6) -> None:
    """A dirt spur from the nearest point of a road."""
    start = road.path.nearest(to.x, to.y)
    spur = between((start.x, start.y), (to.x, to.y), width)
    site.paint(spur, site.dirt, Layer.VERGE, YARD, rounding=1.5, softness=0.7, ragged=0.3)
    site.offer([cell.sized(6.2, 0) for cell in spur.grid(6.5, 9)], 0.4)
