"""Paired intervals and the regression gate keep their promises on simulated models. `pytest -s` prints the rates."""

from dataclasses import replace

import numpy as np
import pytest

from harness.scoring.comparison.scorer import compare_entries
from harness.scoring.detection import Scoring
from tests.scoring.comparison.simulation import Captioners, Detectors
from tests.scoring.simulation import Detector

RIVALS = {
    "detectors, B a little better": Detectors(1.6, lead=0.3),
    "detectors at 98 and 96": Detectors(4.0, misses=(0.005, 0.025)),
    "detectors that seldom disagree": Detectors(4.5, noise=0.1, misses=(0, 0.01)),
    "detectors far apart": Detectors(0.3, misses=(0.1, 0.35)),
    "detectors with few vehicles": Detectors(3, misses=(0.01, 0.05), shared=Detector(0.005, 4, 0.3, 1.5)),
    "captioners at 84 and 90": Captioners((1.0, 1.3)),
    "captioners at 99 and 96": Captioners((2.4, 1.75)),
    "captioners at 96 and 69": Captioners((1.7, 0.5)),
}
EQUALS = {"detectors": Detectors(1.6), "detectors at 98": Detectors(4.0), "captioners": Captioners((1.3, 1.3))}


def coverage(rivals, groups, copies, slices, seed=7, population=10_000):
    """For each metric that is defined, the share of slices whose interval holds the true difference."""
    rng, truth = np.random.default_rng(seed), rivals.truth(population)
    found = [one for _ in range(slices // 25) for one in rivals.differences(rng, 25, groups, copies)]
    intervals = {name: [one[name].interval() for one in found if one[name].has_interval] for name in truth}
    return {
        name: np.mean([low <= truth[name] <= high for low, high in ends])
        for name, ends in intervals.items()
        if len(ends) > slices / 2
    }


def failures(rivals, groups, runs, seed=7):
    rng = np.random.default_rng(seed)
    return np.mean([compare_entries(*rivals.entries(rng, 9, groups), Scoring(200)).regression for _ in range(runs)])


@pytest.mark.parametrize(("groups", "copies"), [(8, 4), (30, 1)])
@pytest.mark.parametrize("name", RIVALS)
def test_intervals_cover(name, groups, copies):
    rates = coverage(RIVALS[name], groups, copies, slices=200)
    print({metric: f"{rate:.1%}" for metric, rate in rates.items()})
    assert min(rates.values()) >= 0.92


def test_intervals_cover_where_both_recalls_sit_on_points_of_the_grid():
    assert coverage(RIVALS["detectors at 98 and 96"], 300, 1, slices=100)["ap50"] >= 0.92


@pytest.mark.parametrize("name", ["detectors, B a little better", "captioners at 84 and 90"])
def test_intervals_are_not_needlessly_wide(name):
    found = [next(iter(one.values())) for one in RIVALS[name].differences(np.random.default_rng(7), 100, 100)]
    width = np.mean([np.ptp(one.interval()) for one in found])
    times = width / (2 * 1.96 * np.std([one.delta for one in found]))
    print(f"{times:.2f} times as wide as the spread of the differences calls for")
    assert times <= 1.4


@pytest.mark.parametrize("name", EQUALS)
def test_equally_good_models_seldom_fail_the_gate(name):
    rate = failures(EQUALS[name], groups=30, runs=40)
    print(f"failed in {rate:.1%}")
    assert rate <= 0.05


def test_a_loss_of_three_points_fails_the_gate():
    assert failures(replace(EQUALS["detectors"], misses=(0.01, 0.04)), groups=100, runs=10) >= 0.9


def main():
    """The longer run behind docs/compare.md: `python -m tests.scoring.test_comparison_calibration`."""
    for name, rivals in RIVALS.items():
        for groups, copies in [(8, 4), (20, 1), (20, 8), (100, 1), (720, 1)]:
            rates = coverage(rivals, groups, copies, slices=500 if groups < 720 else 200, seed=11, population=50_000)
            first, *others = rates.values()
            rest = f", other metrics {min(others):.1%} or more" if others else ""
            print(f"{name}, {groups} groups of {copies}: covered in {first:.1%}{rest}", flush=True)
    for name, rivals in EQUALS.items():
        for groups in (8, 30, 100):
            print(
                f"equal {name}, {groups} groups a scene: failed in {failures(rivals, groups, 200, 11):.1%}", flush=True
            )


if __name__ == "__main__":
    main()
