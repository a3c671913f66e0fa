import numpy as np
import pytest
from scipy.special import stdtrit

from harness.scoring.bootstrap import Resamples
from harness.scoring.precision import MOST_LABELS_IN_FLOAT32, average_precision, folded_steps, run_down
from harness.scoring.run_sums import RunSums
from harness.scoring.statistics import student_t


@pytest.mark.parametrize("seed", range(10))
def test_totals_are_exact_for_runs_that_would_overflow_16_bits(seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(0, 256, (7, 150)).astype(np.uint8)
    image = rng.integers(0, 7, 3000)
    bounds = np.sort([0, 0, 257, 257, 514, *rng.integers(0, 3000, 4), 3000, 3000])
    totals = Resamples(np.arange(7), weights, 255).measure(image, bounds[:-1], np.diff(bounds), lambda sums: sums)
    assert np.array_equal(totals, [weights[rows].sum(axis=0) for rows in np.split(image, bounds[1:-1])])


@pytest.mark.parametrize("largest", [1, 7, 8, 63, 64])
def test_run_sums_do_not_overflow_when_every_weight_is_the_largest(largest):
    lengths = np.array([0, 1, 3, 4, 5, 31, 32, 33, 36, 37, 1024, 1025, 70_000])
    plan = RunSums.plan(np.zeros(70_000, np.int64), 0 * lengths, lengths, largest)
    assert plan.of(np.full((1, 2), largest, np.uint8)).tolist() == [[length * largest] * 2 for length in lengths]


@pytest.mark.parametrize("freedom", [*range(1, 8), 19, 100, 999, 6479, 200_000])
def test_students_quantile_equals_scipys(freedom):
    for probability in (0.6, 0.95, 0.975, 1 - 0.05 / 30, 1 - 0.05 / 5000):
        assert student_t(freedom, probability) == pytest.approx(stdtrit(freedom, probability), rel=1e-6)


@pytest.mark.parametrize("rows", [1, 2, 15, 16, 17, 32, 50])
def test_run_down_equals_accumulate(rows):
    values = np.random.default_rng(rows).random((rows, 3))
    steps = np.minimum(folded_steps(rows), rows - 1)
    assert np.array_equal(run_down(np.maximum, values[steps]), np.maximum.accumulate(values)[steps])


def test_single_precision_finds_the_same_steps_of_the_grid():
    rng = np.random.default_rng(0)
    labels = np.append(rng.integers(1, MOST_LABELS_IN_FLOAT32, 5000), np.arange(1, 50) * 100)
    hits = np.minimum(labels, np.round(labels * rng.integers(0, 101, len(labels)) / 100))
    single = average_precision(*np.array([[[hits]], [[hits]]], np.float32), labels.astype(np.float32))
    expected = np.searchsorted(np.linspace(0, 1, 101), hits / labels, "right") / 101 * (hits > 0)
    assert single == pytest.approx(expected, abs=1e-6)
