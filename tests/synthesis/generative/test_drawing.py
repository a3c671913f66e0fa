"""Sampling, planning edits and averaging boxes."""

from collections import Counter

import numpy as np
from scipy.stats import chisquare

from harness.models.detector import Found
from harness.synthesis.generative.balance import plan_edits
from harness.synthesis.generative.merging import merged
from harness.synthesis.generative.prompts import Objects, Templates, drawn_values
from harness.synthesis.generative.taxonomy import DEFAULT


def test_values_are_uniform_and_independent_and_a_new_one_changes_only_the_images_that_it_wins():
    drawn = [drawn_values(DEFAULT, 0, number) for number in range(1440)]
    cells = Counter(tuple(values.values()) for values in drawn)
    assert len(cells) == 144
    assert chisquare(list(cells.values())).pvalue > 0.01
    grown = DEFAULT.grown("weather", "foggy")
    for number, before in enumerate(drawn[:200]):
        assert drawn_values(grown, 0, number) in (before, before | {"weather": "foggy"})


def test_a_prompt_never_asks_for_more_kinds_than_objects():
    objects = Objects(["car"], (0, 2), {"colours": ["red", "blue", "green"]})
    phrases = {objects.drawn(0, number) for number in range(200)}
    assert {"no car at all", "car, 1 in all (colours: red)", "car, 2 in all (colours: blue, red)"} < phrases
    assert not any("1 in all" in phrase and phrase.count(",") > 1 for phrase in phrases)


def test_a_value_with_braces_stays_text():
    assert Templates("{ Sky }, {objects}").for_image({"sky": "{objects}"}, "no car") == "{objects}, no car"


def test_targets_follow_the_complementary_distribution():
    sources = {str(row): {"sky": sky} for row, sky in enumerate("a" * 9 + "b" * 7 + "c" * 3 + "z")}
    targets = Counter(plan_edits({"sky": "abc"}, sources, [], [], [], 1, seed)[0].target for seed in range(400))
    assert set(targets) == {"b", "c"}
    assert chisquare([targets["b"], targets["c"]], [100, 300]).pvalue > 0.01


def test_planning_ends_when_the_set_is_even_and_never_repeats_an_edit():
    sources = {str(row): {"sky": sky} for row, sky in enumerate("aaab")}
    plan = plan_edits({"sky": "abc"}, sources, [], [], [], 99, 0)
    assert Counter(edit.target for edit in plan) == {"b": 2, "c": 3}
    again = plan_edits({"sky": "abc"}, sources, [], plan, [], 99, 0)
    assert len({*plan, *again}) == len(plan) + len(again) == 7
    assert plan_edits({"sky": "abc"}, {}, [], [], [], 99, 0) == []


def found(*lefts, category=0):
    return Found(
        np.array([[x, 0, 20, 10] for x in lefts], float).reshape(-1, 4),
        np.ones(len(lefts)),
        np.full(len(lefts), category),
    )


def test_overlapping_boxes_are_averaged_with_one_from_each_annotator():
    groups = merged({"none": found(), "a": found(0, 6, 6.5, 100), "b": found(5, 1), "c": found(0, category=1)}, 0.5)
    assert [(group.mean[0], group.category, list(group.boxes)) for group in groups] == [
        (0.5, 0, ["a", "b"]),
        (5.5, 0, ["a", "b"]),
        (100, 0, ["a"]),
        (0, 1, ["c"]),
    ]
