import numpy as np
import pytest

from harness.synthesis.render.engine.draws import Draws


def test_a_key_names_its_stream() -> None:
    assert Draws(1, "a").seed() == Draws(1, "a").seed()
    assert len({Draws(*key).seed() for key in [(1, "a"), ("1", "a"), (1, "b"), ("a", 1), (2**63,), ()]}) == 6


def test_the_stream_is_pinned() -> None:
    assert Draws(7, "pinned").seed() == 558262963210292797


def test_integers_cover_their_range_and_no_more() -> None:
    draws = Draws(0)
    assert {draws.integer(-2, 3) for _ in range(200)} == {-2, -1, 0, 1, 2}
    with pytest.raises(ValueError, match="no integer"):
        draws.integer(3, 3)


def test_shuffling_keeps_the_items() -> None:
    shuffled = Draws(0).shuffled(range(20))
    assert shuffled != list(range(20))
    assert sorted(shuffled) == list(range(20))


def test_weights_set_the_odds() -> None:
    draws = Draws(0)
    picks = [draws.weighted({"never": 0.0, "rare": 1.0, "common": 3.0}) for _ in range(2000)]
    assert "never" not in picks
    assert picks.count("common") / len(picks) == pytest.approx(0.75, abs=0.04)


def test_bells_have_unit_variance() -> None:
    values = Draws(0).bells(200, 100)
    assert np.allclose([values.mean(), values.std()], [0, 1], atol=0.03)
