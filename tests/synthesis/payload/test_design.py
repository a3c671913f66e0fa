import itertools
from collections import Counter

import pytest

from harness import InputError
from harness.synthesis.payload import PAYLOAD, train_split
from harness.synthesis.payload.design import split_shots, train_shots
from harness.synthesis.train import parse_mix

SEEDS = pytest.mark.parametrize("seed", [1, 2, 77])
FACTORS = {
    "payload": lambda moment: moment.flight.kind,
    "environment": lambda moment: moment.flight.environment,
    "weather": lambda moment: moment.flight.weather,
    "platform": lambda moment: moment.flight.platform,
    "drone_width": lambda moment: moment.width_bin,
    "blur": lambda moment: moment.blur,
}


def first_of_train(images, seed=0, mix=None):
    return list(itertools.islice(train_shots(seed, mix or {}), images))


def tally(shots, *factors):
    """Loaded frames in each cell of these factors, empty cells included."""
    counts = Counter(tuple(FACTORS[name](shoot.moment) for name in factors) for shoot, shot in shots if shot.load)
    return [counts[cell] for cell in itertools.product(*(PAYLOAD.taxonomy[name] for name in factors))]


def shares(shots):
    return Counter(
        "loaded" if shot.load else "unloaded" if shoot.moment.flight.kind else "empty" for shoot, shot in shots
    )


@SEEDS
@pytest.mark.parametrize(
    ("split", "pairs", "empty", "groups"),
    [("mini", 96, 8, 104), ("guns", 280, 0, 70), ("val", 336, 28, 91), ("test", 1680, 140, 455)],
)
def test_every_loaded_frame_has_its_twin(seed, split, pairs, empty, groups):
    shots = split_shots(split, seed)
    assert shares(shots) == Counter(loaded=pairs, unloaded=pairs, empty=empty)
    assert len({shoot.moment for shoot, _ in shots}) == pairs + empty
    assert len({shoot.group for shoot, _ in shots}) == len({shoot.moment.flight for shoot, _ in shots}) == groups


@SEEDS
def test_the_factors_of_test_are_even_and_kept_apart(seed):
    shots = split_shots("test", seed)
    exact = [(name,) for name in FACTORS] + [("payload", name) for name in ("environment", "weather", "drone_width")]
    for factors in [*exact, ("drone_width", "blur")]:
        assert len(set(tally(shots, *factors))) == 1, factors
    assert set(tally(shots, "payload", "platform")) == {16, 20}
    for factors in itertools.combinations(FACTORS, 2):
        counts = tally(shots, *factors)
        assert counts == pytest.approx([1680 / len(counts)] * len(counts), abs=12), factors
    assert len({(shoot.group, shoot.moment.width_bin) for shoot, shot in shots if shot.load}) == 1680


@SEEDS
def test_mini_is_balanced(seed):
    shots = split_shots("mini", seed)
    assert tally(shots, "payload") == [16] * 6
    assert set(tally(shots, "payload", "drone_width")) == {3, 4}
    for name in FACTORS:
        assert max(tally(shots, name)) - min(tally(shots, name)) <= 3, name


@SEEDS
def test_splits_share_nothing_but_that_mini_and_guns_are_in_test(seed):
    test, unseen = split_shots("test", seed), [*split_shots("val", seed), *first_of_train(3000, seed)]
    assert set(split_shots("mini", seed)) < set(test)
    assert split_shots("guns", seed) == [(shoot, shot) for shoot, shot in test if shoot.moment.flight.kind == "gun"]
    assert not any(shoot.moment.flight.kind == "gun" or shoot.moment.flight.test_shapes for shoot, _ in unseen)
    shots = test + unseen
    flights = {shoot.moment.flight for shoot, _ in shots}
    assert len({flight.seed for flight in flights}) == len({shoot.group for shoot, _ in shots}) == len(flights)
    assert len({shot.file for _, shot in shots}) == len(shots)


def test_names_tell_neither_twins_nor_loads():
    ordered = sorted(split_shots("test", 1), key=lambda pair: pair[1].file)
    assert sum(one[0] == other[0] for one, other in itertools.pairwise(ordered)) <= 5
    assert shares(ordered[:1750])["loaded"] == pytest.approx(840, abs=50)
    assert sum(
        shot.file == min(one.file for one in shoot.shots) for shoot, shot in ordered if shot.load
    ) == pytest.approx(840, abs=70)


def test_train_has_the_shares_of_test_and_grows_from_its_start():
    shots = first_of_train(2500)
    assert shares(shots) == Counter(loaded=1200, unloaded=1200, empty=100)
    assert shots[:301] == first_of_train(301)
    assert not {shot.file for _, shot in shots} & {shot.file for _, shot in first_of_train(2500, seed=1)}


def test_train_follows_the_mix_and_never_names_two_frames_alike():
    shots = first_of_train(2500, mix=parse_mix({"payload": "bag:3,tank", "drone_width": "5-16"}))
    assert tally(shots, "payload") == pytest.approx([900, 0, 0, 0, 300, 0], abs=50)
    assert tally(shots, "drone_width") == [1200, 0, 0, 0, 0]
    both = {(shot.file, shoot.moment, shot.load) for shoot, shot in shots + first_of_train(2500)}
    assert len({file for file, _, _ in both}) == len(both)


def test_train_refuses_guns():
    with pytest.raises(InputError, match="there is no 'gun' in train"):
        train_split(1, mix={"payload": {"gun": 1}})
