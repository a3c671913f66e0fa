"""The interval over seeds and groups keeps its promise on simulated studies. `pytest -s` prints the rates."""

import numpy as np
import pytest

from tests.study.simulation import World

CASES = {
    "seeds and groups both matter": (World(), 40, 3),
    "seeds matter most": (World(luck=0.4, own_noise=0.1), 150, 3),
    "only groups matter": (World(luck=0.0, gain=0.8, own_noise=0.1), 20, 3),
    "near the ceiling": (World(skill=3.0), 40, 3),
    "two seeds and no gain": (World(gain=0.0), 40, 2),
    "five seeds": (World(), 20, 5),
}


@pytest.mark.parametrize("name", CASES)
def test_intervals_cover_the_true_gain(name):
    (world, groups, seeds), rng = CASES[name], np.random.default_rng(0)
    headlines = [world.study(rng, groups, seeds, resamples=100).contrasts[0] for _ in range(100)]
    intervals = np.array([[gain.interval for gain in (one.overall, *one.slices)] for one in headlines])
    covered = (intervals[..., 0] <= world.true_gains()) & (world.true_gains() <= intervals[..., 1])
    print(f"{name}: coverage {covered.mean():.1%}; overall, rural and urban: {covered.mean(0)}")
    assert covered.mean() >= 0.92


def test_a_real_gain_is_found_where_it_is():
    world, rng = World(gain=0.8, luck=0.05), np.random.default_rng(0)
    headlines = [world.study(rng, 150, 3, resamples=100).contrasts[0] for _ in range(20)]
    assert np.mean([one.on_targets.sign == 1 for one in headlines]) >= 0.9
    assert np.mean([one.elsewhere.sign == 0 for one in headlines]) >= 0.9
