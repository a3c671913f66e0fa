from itertools import combinations, count

import pytest

from harness.synthesis.render.aerial.layout.site import Site, Vehicle
from harness.synthesis.render.aerial.objects.buildings import SHAPES
from harness.synthesis.render.aerial.objects.cars import BODIES, PAINTS
from harness.synthesis.render.aerial.scenes import SETTINGS
from harness.synthesis.render.aerial.sites import lay_out, plan_of
from harness.synthesis.render.aerial.taxonomy import COLOURS, MAX_VEHICLES, SCENES, Layout

PLANS = [(scene, index) for scene in SCENES for index in range(len(SETTINGS[scene].plans))]
RESERVED = {shape.name for shape in (*BODIES, *SHAPES) if shape.held_out}


def site_of(scene: str, plan: int, vehicles: int, held_out_shapes: bool = False) -> Site:
    layouts = (Layout(seed, scene, vehicles, held_out_shapes) for seed in count(2**62))
    return lay_out(next(layout for layout in layouts if plan_of(layout) == plan))


def cars_in_tile(site: Site) -> list[Vehicle]:
    return [car for car in site.vehicles if car.type != "other" and site.tile.distance_to(*car.footprint[:2]) == 0]


def shapes_used(site: Site) -> set[str]:
    return {vehicle.body for vehicle in site.vehicles} | {shape.name for shape in site.shapes}


@pytest.mark.parametrize(("scene", "plan"), PLANS)
def test_every_plan_holds_the_most_cars_apart_and_without_reserved_shapes(scene: str, plan: int) -> None:
    site = site_of(scene, plan, MAX_VEHICLES)
    assert len(cars_in_tile(site)) == MAX_VEHICLES
    assert not shapes_used(site) & RESERVED
    for first, second in combinations((vehicle.footprint for vehicle in site.vehicles), 2):
        assert all(first.distance_to(*corner) > 0 for corner in second.grown(-0.1).corners())


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("vehicles", [0, 7])
def test_every_scene_holds_the_count_asked_for(scene: str, vehicles: int) -> None:
    assert len(cars_in_tile(site_of(scene, 0, vehicles))) == vehicles


def test_reserved_shapes_are_mixed_in_when_allowed() -> None:
    used = shapes_used(site_of("dense", 0, 15, True)) | shapes_used(site_of("dense", 1, 15, True))
    for family in (BODIES, SHAPES):
        assert {shape.held_out for shape in family if shape.name in used} == {True, False}


def test_the_catalogue_is_as_wide_as_promised() -> None:
    assert tuple(SETTINGS) == SCENES
    assert min(len(setting.plans) for setting in SETTINGS.values()) >= 6
    assert set(PAINTS) == set(COLOURS)
    for family in (BODIES, SHAPES):
        assert len(family) == 4 * sum(shape.held_out for shape in family) >= 12


@pytest.mark.parametrize(("scene", "vehicles", "message"), [("moon", 1, "unknown scene"), ("urban", 16, "0 to 15")])
def test_an_impossible_layout_is_refused(scene: str, vehicles: int, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        Layout(0, scene, vehicles, False)
