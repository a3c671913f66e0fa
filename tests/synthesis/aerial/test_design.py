import itertools
from collections import Counter

import pytest

from harness import InputError
from harness.synthesis.aerial import train_split
from harness.synthesis.aerial.design import balanced_shoots, split_shots, train_shoots
from harness.synthesis.render.aerial.taxonomy import SCENES
from harness.synthesis.train import parse_mix

SEEDS = pytest.mark.parametrize("seed", [1, 2, 77])


@SEEDS
@pytest.mark.parametrize(("split", "per_cell", "layouts"), [("mini", 2, 288), ("val", 9, 324), ("test", 45, 1620)])
def test_every_cell_is_equally_full_and_every_scene_has_the_same_counts(seed, split, per_cell, layouts):
    tiles = split_shots(split, seed)
    cells = Counter((shoot.layout.scene, shot.season, shot.weather) for shoot, shot in tiles)
    assert (len(cells), set(cells.values())) == (144, {per_cell})
    assert len({shoot.layout for shoot, _ in tiles}) == len({shoot.group for shoot, _ in tiles}) == layouts
    counts = [sorted(shoot.layout.vehicles for shoot, _ in tiles if shoot.layout.scene == scene) for scene in SCENES]
    assert all(own == counts[0] for own in counts)


@SEEDS
def test_each_choice_of_two_seasons_and_two_weathers_comes_five_times_a_scene(seed):
    shoots = balanced_shoots("test", seed)
    choices = Counter(
        (shoot.layout.scene, frozenset((shot.season, shot.weather) for shot in shoot.shots)) for shoot in shoots
    )
    assert (len(choices), set(choices.values())) == (9 * 36, {5})
    assert {shoot.layout.vehicles for shoot in shoots} == set(range(16))


@SEEDS
def test_splits_share_nothing_but_that_mini_is_in_test(seed):
    assert set(split_shots("mini", seed)) < set(split_shots("test", seed))
    train = list(itertools.islice(train_shoots(seed, {}), 2000))
    others = [*train, *balanced_shoots("val", seed)]
    shoots = [*others, *balanced_shoots("test", seed)]
    files = [shot.file for shoot in shoots for shot in shoot.shots]
    assert len({shoot.layout.seed for shoot in shoots}) == len(shoots)
    assert len(set(files)) == len(files)
    assert not any(shoot.layout.held_out_shapes for shoot in others)


def test_neighbouring_names_tell_nothing_of_each_other():
    scenes = [shoot.layout.scene for shoot, _ in sorted(split_shots("test", 1), key=lambda tile: tile[1].file)]
    assert sum(a == b for a, b in itertools.pairwise(scenes)) / len(scenes) == pytest.approx(1 / 9, abs=0.015)


def test_train_follows_the_mix():
    mix = parse_mix({"Scene": "Urban:3, forest", "weather": "snowy"})
    shoots = list(itertools.islice(train_shoots(0, mix), 2000))
    assert {shot.weather for shoot in shoots for shot in shoot.shots} == {"snowy"}
    assert Counter(shoot.layout.scene for shoot in shoots) == pytest.approx({"urban": 1500, "forest": 500}, abs=60)


@pytest.mark.parametrize(
    ("mix", "message"),
    [
        ({"colour": "red"}, "only these can be mixed"),
        ({"scene": "moon"}, "there is no 'moon'"),
        ({"scene": "urban:many"}, "write values with optional weights"),
        ({"scene": "urban:0"}, "one must be above 0"),
        ({"scene": "urban:nan"}, "weights must be"),
    ],
)
def test_a_bad_mix_is_refused(mix, message):
    with pytest.raises(InputError, match=message):
        train_split(1, mix=parse_mix(mix))
