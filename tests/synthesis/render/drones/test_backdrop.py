import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from harness.synthesis.render.drones.backdrop import atmosphere_of, backdrop, precipitate
from harness.synthesis.render.drones.backdrop.shot import project, shot_of
from harness.synthesis.render.drones.backdrop.strokes import draw_strokes
from harness.synthesis.render.drones.taxonomy import ENVIRONMENTS, WEATHERS


@pytest.mark.parametrize(("environment", "weather"), list(product(ENVIRONMENTS, WEATHERS)))
def test_every_place_is_a_well_exposed_frame(environment, weather):
    seed = ENVIRONMENTS.index(environment) * 5 + WEATHERS.index(weather)
    air = atmosphere_of(seed, environment, weather)
    image = backdrop(air, 60 * seed, 6 + seed * 7 % 17, 3.0)
    assert (image.shape, image.dtype) == ((720, 1280, 3), np.float32)
    assert 0 <= image.min() < image.max() < 30
    assert 0.15 < image.mean() * air.exposure < 0.9
    assert math.hypot(*air.sun_direction) == pytest.approx(1)


def test_the_seed_settles_the_frame_and_time_moves_only_the_sky():
    air = atmosphere_of(1, "desert", "overcast")
    first, later = backdrop(air, 0, 8, 0), backdrop(air, 0, 8, 30)
    assert np.array_equal(first, backdrop(air, 0, 8, 0))
    assert not np.array_equal(first[:200], later[:200])
    assert np.array_equal(first[560:], later[560:])
    assert np.abs(first - backdrop(replace(air, seed=2), 0, 8, 0)).mean() > 0.01


@pytest.mark.parametrize("environment", ["city", "forest", "mountains"])
def test_neighbouring_cameras_meet_at_their_edges(environment):
    air = atmosphere_of(4, environment, "clear")
    right, left = backdrop(air, 0, 0, 0), backdrop(air, 60, 0, 0)
    assert np.abs(right[:, 0] - left[:, -1]).mean() < np.abs(right[:, 0] - left[:, 0]).mean() / 4


def test_the_sun_shows_where_the_light_comes_from():
    air = replace(atmosphere_of(3, "desert", "clear"), sun_direction=(0.0, 0.8, 0.6))
    brightness = backdrop(air, 100, 28, 0).sum(axis=2)
    row, column = np.unravel_index(brightness.argmax(), brightness.shape)
    expected = project(shot_of(air, math.radians(100), math.radians(28)), np.array(air.sun_direction) * 1e6)
    assert (column, row) == pytest.approx(tuple(expected[:2]), abs=12)


@pytest.mark.parametrize("weather", WEATHERS)
def test_only_rain_and_snow_fall_and_they_hide_little(weather):
    air = atmosphere_of(5, "coast", weather)
    first, again, other = np.zeros((3, 720, 1280, 3), np.float32)
    for image, seed in ((first, 1), (again, 1), (other, 2)):
        precipitate(image, air, seed)
    assert first.any() == (weather in ("rain", "snow")) == (not np.array_equal(first, other))
    assert np.array_equal(first, again)
    assert (first > 0).mean() < 0.05


def test_a_thin_wire_is_faint_unbroken_and_hidden_by_what_is_nearer():
    image, depth = np.zeros((20, 40, 3), np.float32), np.full((20, 40), 100, np.float32)
    depth[:, 20:] = 5
    draw_strokes(
        image, depth, np.array([[(-9, 8, 10), (50, 11, 10)]]), np.full((1, 2), 0.3), np.ones((1, 3)), np.ones(1)
    )
    assert image[..., 0].sum(axis=0) == pytest.approx([0.3] * 20 + [0] * 20, abs=0.01)


def test_unknown_conditions_and_steep_cameras_are_refused():
    with pytest.raises(ValueError, match="moon"):
        atmosphere_of(0, "moon", "clear")
    with pytest.raises(ValueError, match="pitch"):
        backdrop(atmosphere_of(0, "city", "clear"), 0, 80, 0)
