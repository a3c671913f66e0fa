"""Where things stand in each environment.

The place is cut into sectors around the rig. Each has draws of its own, so only those in view need be made.
"""

import math
from collections.abc import Callable

import numpy as np

from ...engine.arrays import Array, mixed, scaled
from ...engine.draws import Draws
from . import structures
from .atmosphere import Atmosphere
from .landforms import SEA_LEVEL, Land
from .scenery import Scenery, Spot
from .terrain import heights
from .trees import BARE, BROADLEAF, BUSH, PINE, POPLAR, SPRUCE, VARIANTS

_SECTORS = 24
_SECTOR = math.tau / _SECTORS
_IN_VIEW = math.radians(50)  # half the view, half a sector, and room for what leans in from outside
_STATURES = {BROADLEAF: (8, 17), POPLAR: (13, 22), SPRUCE: (11, 23), PINE: (13, 21), BUSH: (1, 3)}
_MIXED = {BROADLEAF: 6.0, POPLAR: 0.7, SPRUCE: 1.0, PINE: 0.4}
_AUTUMN = ((0.17, 0.12, 0.035), (0.14, 0.075, 0.035), (0.13, 0.125, 0.03))


class _Planner:
    def __init__(self, air: Atmosphere, land: Land, time: float) -> None:
        self.air, self.land, self.time, self.bearing = air, land, time, 0.0
        self.scenery = Scenery(place := Draws("place", air.seed))
        self.grid = math.atan2(land.sin, land.cos)
        self.autumn = place.uniform(0.3, 0.8) if place.chance(0.2) else 0.02
        self.conifers, self.centre = place.choice((0.1, 0.5, 0.95)), place.angle()
        self.closeness = place.uniform(0.95, 1.55) * (0.85 if air.weather == "fog" else 1.0)
        self.windy, self.leafless = place.chance(0.6), place.chance(0.15) or air.weather == "snow"

    @property
    def draws(self) -> Draws:
        return self.scenery.draws

    def _grounded(self, places: Array, angles: Array, afloat: bool = False) -> list[Spot]:
        levels = heights(self.land, places)
        fit = levels <= SEA_LEVEL if afloat else levels > -0.3
        return [Spot(*row) for row in np.column_stack([places, levels, angles])[fit].tolist()]

    def spots(self, expected: float, near: float, far: float, afloat: bool = False, stray: float = 1.0) -> list[Spot]:
        """Scattered over the present sector, clear of the road. Less `stray` spaces them more evenly."""
        count, draws = int(expected + self.draws.uniform()), self.draws
        bearings = (
            self.bearing
            + ((np.arange(count) + 0.5 + stray * draws.uniforms(count, -0.5, 0.5)) / max(count, 1) - 0.5) * _SECTOR
        )
        reach = near * (far / near) ** draws.uniforms(count) * self.closeness
        places = np.column_stack([np.cos(bearings), np.sin(bearings)]) * reach[:, None]
        angles = self.grid + np.floor(draws.uniforms(count, 0, 4)) * math.pi / 2 + draws.uniforms(count, -0.1, 0.1)
        clear = np.abs(places @ (-self.land.sin, self.land.cos) - self.land.road_offset) > self.land.road * 0.7
        return self._grounded(places[clear], angles[clear], afloat)

    def row(self, angle: float, offset: float, spacing: float, count: int) -> list[Spot]:
        """Along a line that passes `offset` to the left of the rig."""
        along = (np.arange(count) - count / 2 + self.draws.uniform()) * spacing
        cos, sin = math.cos(angle), math.sin(angle)
        places = np.column_stack([along * cos - offset * sin, along * sin + offset * cos])
        return self._grounded(places, np.full(count, angle))

    def plant(self, spots: list[Spot], kinds: dict[int, float], size: float = 1.0) -> None:
        draws = self.draws
        for x, y, z, _ in spots:
            kind = draws.weighted(kinds)
            stature = draws.uniform(*_STATURES[kind]) * size
            if self.air.environment == "desert":
                colour = mixed((0.1, 0.115, 0.055), (0.22, 0.17, 0.1), draws.uniform())
            elif kind in (SPRUCE, PINE):
                colour = mixed((0.028, 0.055, 0.033), (0.06, 0.085, 0.033), draws.uniform())
            elif self.leafless:
                kind, colour = BUSH if kind == BUSH else BARE, (0.08, 0.07, 0.05)
            elif draws.chance(self.autumn):
                colour = scaled(draws.choice(_AUTUMN), draws.uniform(0.7, 1.1))
            else:
                colour = mixed((0.042, 0.075, 0.028), (0.105, 0.135, 0.042), draws.uniform())
            shape = kind * VARIANTS + draws.integer(0, VARIANTS)
            self.scenery.trees.append((x, y, z, draws.angle(), stature, shape, *colour))

    def build(self, spots: list[Spot], structure: Callable[[Scenery, Spot], None]) -> None:
        for spot in spots:
            structure(self.scenery, spot)

    def turbines(self, spots: list[Spot]) -> None:
        for spot in spots if self.windy else ():
            structures.turbine(self.scenery, spot._replace(angle=self.centre), self.time)


def _city(plan: _Planner) -> None:
    downtown = 0.6 + 0.4 * math.cos(plan.bearing - plan.centre)
    for spot in plan.spots(2.5, 260, 480):
        structures.tower(plan.scenery, spot, plan.draws.uniform(10, 32))
    for spot in plan.spots(15, 450, 2400):
        tallest = min(math.hypot(spot.x, spot.y) * 0.2, 260) * downtown
        structures.tower(plan.scenery, spot, 22 + tallest * plan.draws.uniform() ** 2)
    plan.build(plan.spots(0.25, 350, 800), structures.crane)
    plan.build(plan.spots(0.1, 220, 500), structures.mast)
    plan.plant(plan.spots(6, 95, 200), _MIXED, 0.7)
    plan.plant(plan.spots(8, 70, 190), {BUSH: 1})


def _suburb(plan: _Planner) -> None:
    for houses, reach in ((0.8, 80), (1, 110), (2, 160), (3, 230), (3, 330)):
        plan.build(plan.spots(houses, reach, reach * 1.15, stray=0.3), structures.house)
    plan.plant(plan.spots(1.2, 65, 110) + plan.spots(34, 110, 800), _MIXED, 0.85)
    plan.plant(plan.spots(6, 45, 110), {BUSH: 1}, 0.8)
    plan.build(plan.spots(0.07, 200, 500), structures.mast)


def _farmland(plan: _Planner) -> None:
    plan.build(plan.spots(0.3, 130, 450), structures.barn)
    plan.build(plan.spots(0.25, 160, 600), structures.house)
    plan.plant(plan.spots(1.0, 80, 300) + plan.spots(50, 600, 2000), _MIXED)
    hedge = plan.draws.uniform(160, 500)
    plan.plant(plan.spots(plan.draws.choice((0, 3, 14)), hedge, hedge * 1.15), _MIXED)
    plan.plant(plan.spots(plan.draws.choice((0, 26)), hedge, hedge * 1.05), {BUSH: 1}, 1.5)
    plan.turbines(plan.spots(0.7, 700, 2400))


def _forest(plan: _Planner) -> None:
    kinds = {SPRUCE: plan.conifers, PINE: plan.conifers * 0.3, BROADLEAF: 1 - plan.conifers, POPLAR: 0.04}
    edge = 115 + 35 * math.sin(2 * plan.bearing + plan.centre)
    plan.plant(plan.spots(20, edge, edge * 1.8) + plan.spots(90, edge * 1.8, 1100), kinds, 1.1)
    plan.plant(plan.spots(10, edge * 0.7, edge * 1.1), {BUSH: 1}, 1.2)
    plan.plant(plan.spots(2.5, edge * 0.45, edge), kinds, 0.4)
    plan.build(plan.spots(0.03, 250, 500), structures.mast)


def _mountains(plan: _Planner) -> None:
    stand = max(0.6 + math.sin(3 * plan.bearing + plan.centre), 0.1)
    plan.plant(plan.spots(5 * stand, 130, 330) + plan.spots(110 * stand, 380, 1300), {SPRUCE: 8, PINE: 1})
    plan.plant(plan.spots(3, 35, 200), {BUSH: 1}, 0.45)
    plan.build(plan.spots(0.15, 200, 600), structures.house)


def _desert(plan: _Planner) -> None:
    plan.plant(plan.spots(4 if plan.land.dunes else 26, 32, 700), {BUSH: 1}, 0.4)
    plan.plant(plan.spots(0 if plan.land.dunes else 0.4, 80, 400), {BROADLEAF: 1}, 0.35)
    plan.build(plan.spots(0.04, 250, 700), structures.mast)


def _coast(plan: _Planner) -> None:
    plan.build(plan.spots(0.4, 900, 3800, afloat=True), structures.ship)
    plan.build(plan.spots(0.3, 220, 1200, afloat=True), structures.yacht)
    plan.turbines(plan.spots(0.5, 2200, 4500, afloat=True))
    plan.build(plan.spots(0.12, 200, 900), structures.lighthouse)
    plan.build(plan.spots(2.5, 160, 1200), structures.house)
    plan.plant(plan.spots(20, 220, 1200), {PINE: 1, BROADLEAF: 2}, 0.7)
    plan.plant(plan.spots(7, 30, 250), {BUSH: 1}, 0.5)


def _lines(plan: _Planner) -> None:
    """What runs through many sectors."""
    draws, land, environment = plan.draws, plan.land, plan.air.environment
    side = math.copysign(1, land.road_offset)
    verge = land.road_offset + side * (land.road / 2 + 1)
    if environment in ("city", "suburb"):
        for spot in plan.row(plan.grid + math.pi * (side > 0), -abs(verge) - 14, 34, 14):
            structures.lamp(plan.scenery, spot, 9 if environment == "city" else 6.5)
    if environment in ("suburb", "farmland", "desert") and draws.chance(0.45):
        structures.power_line(plan.scenery, plan.row(plan.grid, -side * draws.uniform(38, 70), 45, 14), pylons=False)
    if draws.chance({"farmland": 0.7, "desert": 0.35, "mountains": 0.2, "suburb": 0.2}.get(environment, 0)):
        structures.power_line(plan.scenery, plan.row(draws.angle(), draws.uniform(170, 380), 260, 9), pylons=True)
    if environment in ("farmland", "mountains") and draws.chance(0.6):
        structures.fence(plan.scenery, plan.row(plan.grid, verge + side * 8, 3.5, 70))


_PLANS = {
    "city": _city,
    "coast": _coast,
    "desert": _desert,
    "farmland": _farmland,
    "forest": _forest,
    "mountains": _mountains,
    "suburb": _suburb,
}


def scenery_in_view(air: Atmosphere, land: Land, heading: float, time: float) -> Scenery:
    plan = _Planner(air, land, time)
    _lines(plan)
    for sector in range(_SECTORS):
        plan.bearing = sector * _SECTOR
        if math.cos(plan.bearing - heading) > math.cos(_IN_VIEW):
            plan.scenery.draws = Draws("sector", air.seed, sector)
            _PLANS[air.environment](plan)
    return plan.scenery
