import numpy as np
import pytest

from harness.data.geometry import centres, spanning_pairs
from harness.scoring.ordering import lexsort


def pairs_of(outer, outer_key, inner, inner_key):
    batches = spanning_pairs(outer, outer_key, inner, inner_key)
    return [pair for one, other in batches for pair in zip(one.tolist(), other.tolist(), strict=True)]


@pytest.mark.parametrize("seed", range(12))
def test_spanning_pairs_hold_each_centre_in_a_box_once(seed):
    rng = np.random.default_rng(seed)
    reach = [rng.choice([5, 60, 900]), rng.choice([5, 900]), 40, rng.choice([40, 600])]
    outer, inner = (rng.integers(0, reach, (count, 4)).astype(float) for count in (300, 700))
    outer_key, inner_key = rng.integers(2, size=300), rng.integers(2, size=700)
    offset = centres(inner)[None] - outer[:, None, :2]
    inside = ((offset >= 0) & (offset <= outer[:, None, 2:])).all(axis=2) & (outer_key[:, None] == inner_key)
    pairs = pairs_of(outer, outer_key, inner, inner_key)
    assert len(pairs) == len(set(pairs))
    assert set(pairs) >= set(map(tuple, np.argwhere(inside).tolist()))
    assert all(outer_key[one] == inner_key[other] for one, other in pairs)


@pytest.mark.parametrize("rows", [0, 1, 2, 50, 3000])
@pytest.mark.parametrize("values", [1, 5, 5000])
def test_lexsort_equals_numpys(rows, values):
    keys = np.random.default_rng(rows).integers(0, [[2], [3], [values]], (3, rows))
    assert np.array_equal(lexsort(*keys), np.lexsort(keys))


def test_a_column_of_cars_is_not_compared_all_with_all():
    column = np.array([[0.0, 50 * row, 20, 40] for row in range(5000)])
    same_image = np.zeros(5000, np.int64)
    assert len(pairs_of(column, same_image, column, same_image)) < 20 * 5000
