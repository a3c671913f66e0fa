"""Intervals and verdicts keep their promises on simulated detectors. `pytest -s` prints the rates."""

import functools

import numpy as np
import pytest

from tests.scoring.simulation import Detector

SKILL_FOR_90, SKILL_FOR_95 = 1.43, 2.29
USUAL = Detector(miss_rate=0.015)
DETECTORS = {
    "usual at 90": (USUAL, SKILL_FOR_90),
    "usual at 95": (USUAL, SKILL_FOR_95),
    "few vehicles, many false alarms": (Detector(0.005, alarms=4, layout_spread=0.3, vehicles=3), 1.2),
    "very uneven layouts": (Detector(0.105, alarms=1, layout_spread=1.5, vehicles=8), 1.0),
    "recall just over a step of the grid": (Detector(0.019), 4.0),
}


SIZES = pytest.mark.parametrize(("groups", "copies"), [(20, 1), (20, 4), (100, 1)])


@functools.cache
def runs_on_equal_scenes(name, groups, copies):
    (detector, skill), rng = DETECTORS[name], np.random.default_rng(groups + copies)
    return [detector.result(rng, [skill] * 9, groups, copies).slices for _ in range(80)]


@SIZES
@pytest.mark.parametrize("name", DETECTORS)
def test_intervals_cover_without_being_needlessly_wide(name, groups, copies):
    detector, skill = DETECTORS[name]
    truth = detector.true_ap50(skill)
    slices = [entry for run in runs_on_equal_scenes(name, groups, copies) for entry in run]
    low, high = np.array([entry.interval for entry in slices]).T
    coverage = np.mean((low <= truth) & (truth <= high))
    width = np.mean(high - low) / np.ptp(np.quantile([entry.ap50 for entry in slices], [0.025, 0.975]))
    print(f"coverage {coverage:.1%}, {width:.2f} times as wide as the middle 95% of the scores")
    assert coverage >= 0.92
    assert width <= (1.25 if truth < 0.92 else 1.5)


@SIZES
def test_equal_scenes_are_seldom_called_weak(groups, copies):
    runs = [run for name in DETECTORS for run in runs_on_equal_scenes(name, groups, copies)]
    false_verdicts = np.mean([any(entry.verdict == "weak" for entry in run) for run in runs])
    print(f"false verdicts in {false_verdicts:.1%} of {len(runs)} runs")
    assert false_verdicts <= 0.07


def test_intervals_reach_over_a_step_of_the_grid_on_large_slices():
    detector, rng = Detector(miss_rate=0.009), np.random.default_rng(0)
    truth = detector.true_ap50(4.0)
    intervals = [entry.interval for _ in range(20) for entry in detector.result(rng, [4.0] * 9, 720).slices]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.92


@pytest.mark.parametrize(("miss_rate", "skill"), [(0.998, 0.0), (0.995, 2.0), (0.97, 0.0)])
def test_a_lucky_hit_does_not_blow_up_the_interval_of_a_blind_detector(miss_rate, skill):
    detector, rng = Detector(miss_rate, alarms=3), np.random.default_rng(0)
    truth = detector.true_ap50(skill)
    low, high = np.array([one.interval for _ in range(8) for one in detector.result(rng, [skill] * 9, 100).slices]).T
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92
    assert high.max() < 0.1


@pytest.mark.parametrize(("miss_rate", "skill"), [(0, 7.0), (0, 5.0), (0.002, 6.0)])
def test_one_false_alarm_does_not_blow_up_the_interval_of_a_near_perfect_detector(miss_rate, skill):
    detector, rng = Detector(miss_rate), np.random.default_rng(0)
    truth = detector.true_ap50(skill)
    low, high = np.array([one.interval for _ in range(8) for one in detector.result(rng, [skill] * 9, 100).slices]).T
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92
    assert low.min() > 0.9


@pytest.mark.parametrize(("groups", "copies"), [(720, 1), (180, 4)])
def test_a_scene_at_90_among_eight_at_95_is_found(groups, copies):
    skills, rng = [SKILL_FOR_90] + [SKILL_FOR_95] * 8, np.random.default_rng(0)
    assert [USUAL.true_ap50(skill) for skill in skills[:2]] == pytest.approx([0.90, 0.95], abs=0.002)
    found = np.mean([USUAL.result(rng, skills, groups, copies).slice(scene="0").verdict == "weak" for _ in range(25)])
    print(f"found in {found:.0%}")
    assert found >= 0.8
