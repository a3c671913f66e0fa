"""Putting vehicles on a site."""

import math

from ...engine.material import Material
from ...engine.mesh import bounds, placed
from ...engine.plane import Rect
from .. import materials
from ..objects import clutter
from ..objects.cars import PAINTS, Car, car_mesh, choose_car
from ..objects.heavy import HeavyMaker
from ..taxonomy import MAX_VEHICLES
from .occupancy import BUILT, HIDDEN, LANE, VEHICLE, WATER, Occupancy
from .site import TILE_METRES, Layer, Site, Slot, Vehicle, measure

_EDGE_MARGIN = 0.6  # no centre is this near the tile's edge, so that lean cannot carry one across it
_CORNER_MARGIN = 2.2  # nor this near two edges, where over half of the car could be outside
_NEIGHBOUR_REACH = 6.0  # cars this far outside the tile can still show or cast shade in it


def stand_heavy(site: Site, make: HeavyMaker, frame: Rect) -> None:
    colour = site.draws.weighted({"white": 3, "red": 2, "green": 2, "blue": 2, "brown": 1})
    paint = Material(materials.pick(site.draws, PAINTS[colour]), "vehicle", mottle=0.06, gloss=0.6)
    mesh = make(site.draws, paint)
    footprint, height = measure(mesh, frame)
    if site.ground.is_clear(footprint.grown(0.3), BUILT | WATER | VEHICLE):
        site.occupy(footprint.grown(0.3), height, VEHICLE)
        site.shade_beneath(footprint.grown(-0.1))
        site.vehicles.append(Vehicle(placed(mesh, frame), footprint, "other", make.__name__, colour))


def park_cars(site: Site, count: int) -> bool:
    """Put `count` cars in the tile and some around it.

    Fails unless the most that a tile may hold would fit, so that the count tells nothing about the plan.
    """
    draws, taken = site.draws, Occupancy()
    inside: list[tuple[Car, Rect, bool]] = []
    outside: list[tuple[Car, Rect, bool]] = []
    for slot in sorted(site.slots, key=lambda slot: -math.log(1 - draws.uniform()) / slot.weight):
        nearer, further = sorted(TILE_METRES / 2 - abs(offset) for offset in site.tile.local(*slot.frame[:2]))
        if nearer > _EDGE_MARGIN and further > _CORNER_MARGIN:
            group = inside
        elif -_NEIGHBOUR_REACH < nearer < -_EDGE_MARGIN and len(inside) < count:
            group = outside
        else:
            continue
        car = choose_car(draws, site.setting.pickup_share, site.held_out_shapes, slot.frame.length)
        footprint = slot.frame.sized(car.body.length, car.body.width)
        if _fits(site, slot, footprint) and taken.is_clear(footprint.grown(0.16), VEHICLE):
            taken.claim(footprint.grown(0.1), VEHICLE)
            group.append((car, footprint, slot.parked))
        if len(inside) == MAX_VEHICLES:
            for chosen in inside[:count] + outside:
                _add(site, *chosen)
            _vacated(site)
            return True
    return False


def _fits(site: Site, slot: Slot, footprint: Rect) -> bool:
    blocked = BUILT | WATER | VEHICLE | (LANE if slot.parked else 0)
    return site.ground.is_clear(footprint.grown(0.05), blocked) and site.ground.is_clear(footprint.grown(-0.6), HIDDEN)


def _add(site: Site, car: Car, footprint: Rect, parked: bool) -> None:
    site.ground.claim(footprint.grown(0.25), VEHICLE)
    mesh = placed(car_mesh(car, parked), footprint)
    site.vehicles.append(Vehicle(mesh, footprint, car.body.type, car.body.name, car.colour))
    site.shade_beneath(footprint)
    if not parked and site.draws.chance(0.05):
        site.finishing.append(lambda: _hitch_trailer(site, footprint))
    behind = [footprint.part(-3.0, side * 0.75, 8.0, 0.28) for side in (-1, 1)]
    site.paint(behind, materials.stain("snow_rut", 0x8C8E94, 0.4, 0.7), Layer.WEATHER, softness=0.2, lift=-0.04)


def _hitch_trailer(site: Site, car: Rect) -> None:
    trailer = clutter.trailer(site.draws)
    tongue = float(bounds(trailer)[1][0])
    site.stand(trailer, car.part(-car.length / 2 - tongue - 0.55, 0), avoid=BUILT | WATER | VEHICLE)


def _vacated(site: Site) -> None:
    """What the weather leaves where a car has gone: a dry patch, a bare one or a heap of cleared snow."""
    draws = site.draws
    for slot in site.slots_in_view(draws.integer(0, 8)):
        mark = slot.frame.sized(draws.uniform(3.6, 4.8), draws.uniform(1.6, 2.0))
        if not slot.parked or not site.ground.is_clear(mark, BUILT | LANE | WATER | VEHICLE):
            continue
        dry = materials.stain("dry_patch", 0xA8A49C, draws.uniform(0.1, 0.4), 0.9)
        site.paint(mark, dry, Layer.WEATHER, rounding=0.5, softness=0.3, ragged=0.06)
        if draws.chance(0.65):
            bare = materials.stain("snow_rut", 0x706C68, draws.uniform(0.7, 0.95), 0.8)
            site.paint(mark, bare, Layer.WEATHER, rounding=0.5, softness=0.3, ragged=0.18, lift=-0.08)
        else:
            heap = materials.snowbank(draws)._replace(relief=0.09)
            site.paint(mark, heap, Layer.WEATHER, rounding=0.9, softness=1.3, ragged=0.15, swell=0.6)
