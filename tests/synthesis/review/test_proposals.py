import json

import msgspec
import pytest

from harness.errors import InputError
from harness.synthesis.review.proposals import (
    DECISIONS_FILE,
    PROPOSALS_FILE,
    ImageDecision,
    Picture,
    Proposal,
    Proposals,
    Review,
    record,
)
from harness.synthesis.review.rates import Rate, approval_rates
from tests.synthesis.review.samples import decided, proposed_folder


def car(x, annotators="m", image="a.png", category="car"):
    return Proposal.of(image, category, (x, 0, 40, 20), annotators)


def propose(folder, *boxes, images=("a.png",)):
    pictures = [Picture(file, 400, 400) for file in images]
    Proposals(classes=("car", "bus"), annotators=("m", "n"), images=pictures, boxes=boxes).save(folder)


def states(folder, image="a.png"):
    return [(box.box[0], box.state) for box in Review.open(folder).boxes[image]]


def test_an_id_follows_from_the_image_the_class_and_the_box_alone():
    assert car(1, "m").id == car(1.001, "mn").id
    assert len({car(1).id, car(2).id, car(1, image="b.png").id, car(1, category="bus").id}) == 4


def test_the_last_decision_counts_and_the_rest_stay_model_labelled(tmp_path):
    propose(tmp_path, car(0), car(100), car(200))
    record(tmp_path, [decided(car(0), "rejected"), decided(car(100), "rejected"), decided(car(300, ""), "added")])
    record(tmp_path, [decided(car(0), "approved")])
    assert states(tmp_path) == [(0, "approved"), (100, "rejected"), (200, "model-labelled"), (300, "added")]
    assert [box.box[0] for box in Review.open(tmp_path).labels("a.png")] == [0, 200, 300]


def test_an_image_is_reviewed_once_its_boxes_are_decided_and_it_has_been_searched(tmp_path):
    propose(tmp_path, car(0))
    seen = [Review.open(tmp_path).image_state("a.png")]
    for decision in (decided(car(0), "approved"), ImageDecision("a.png", True), ImageDecision("a.png", False)):
        record(tmp_path, [decision])
        seen.append(Review.open(tmp_path).image_state("a.png"))
    assert seen == ["model-labelled", "partly-reviewed", "reviewed", "partly-reviewed"]


def test_decisions_survive_new_images_and_an_annotator_that_moves_the_boxes(tmp_path):
    propose(tmp_path, car(0), car(100), car(200))
    record(tmp_path, [decided(car(0), "approved"), decided(car(100), "rejected"), decided(car(200), "approved")])
    record(tmp_path, [decided(car(300, ""), "added")])
    moved = (car(4, "mn"), car(103, "mn"), car(150, "n"), car(305, "n"), car(0, image="b.png"))
    propose(tmp_path, *moved, images=("b.png", "a.png"))
    assert states(tmp_path) == [
        (0, "approved"),
        (100, "rejected"),
        (150, "model-labelled"),
        (300, "added"),
        (200, "approved"),
    ]
    assert states(tmp_path, "b.png") == [(0, "model-labelled")]
    assert approval_rates(Review.open(tmp_path)).annotators["n"] == Rate(4, 2, 1, 2 / 3)


@pytest.mark.parametrize(
    ("state", "newcomers", "unreviewed"),
    [
        ("rejected", [car(10)], 1),  # it may fit where the rejected one did not
        ("approved", [car(10)], 0),
        ("approved", [car(1, category="bus")], 1),
        ("approved", [car(1), car(2)], 1),
        ("approved", [car(1), car(0)], 1),
    ],
)
def test_a_decision_passes_to_at_most_one_like_box(tmp_path, state, newcomers, unreviewed):
    propose(tmp_path, *newcomers)
    record(tmp_path, [decided(car(0), state)])
    assert sorted(one for _, one in states(tmp_path)) == sorted([state] + ["model-labelled"] * unreviewed)


def test_applying_decisions_agrees_with_reading_them(tmp_path):
    propose(tmp_path, car(0))
    live = Review.open(tmp_path)
    drawn = car(90, "")
    for box, state in [(drawn, "added"), (car(0), "rejected"), *[(drawn, "model-labelled")] * 2, (car(0), "approved")]:
        record(tmp_path, [decided(box, state)])
        live.apply(decided(box, state))
        assert live == Review.open(tmp_path)


def test_a_line_cut_off_by_a_crash_loses_nothing_else(tmp_path):
    propose(tmp_path, car(0), car(100))
    record(tmp_path, [decided(car(0), "approved"), decided(car(100), "approved")])
    log = tmp_path / DECISIONS_FILE
    log.write_bytes(log.read_bytes()[:-20])
    assert states(tmp_path) == [(0, "approved"), (100, "model-labelled")]
    record(tmp_path, [decided(car(100), "rejected")])
    assert states(tmp_path) == [(0, "approved"), (100, "rejected")]
    log.write_bytes(log.read_bytes() + b"{oops}\n")
    with pytest.raises(InputError, match=r"decisions.jsonl, line 3: .*delete that line"):
        Review.open(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2, "boxes": 0}, "format version 2"),
        ({"images": [Picture("../a.png", 1, 1)]}, "outside the folder"),
        ({"classes": ["bus"]}, r"boxes\[0\]: its image or class"),
        ({"boxes": [Proposal("x", "a.png", "car", (0, 0, -1, 1))]}, r"boxes\[0\].box\[2\]"),
    ],
)
def test_bad_proposals_are_refused(tmp_path, change, message):
    propose(tmp_path, car(0))
    path = tmp_path / PROPOSALS_FILE
    path.write_bytes(msgspec.json.encode(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Review.open(tmp_path)


def test_the_command_prints_the_rates_without_serving(tmp_path, cli):
    first, second, _ = proposed_folder(tmp_path / "set").boxes
    record(tmp_path / "set", [decided(first, "approved"), decided(second, "rejected")])
    status, out, _ = cli("data", "review", "set", "--rates")
    assert status == 0
    assert [line.split()[-4:] for line in out.splitlines()[1:4]] == [
        ["3", "1", "1", "50.0%"],
        ["2", "1", "0", "100.0%"],
        ["3", "1", "1", "50.0%"],
    ]
    rates = json.loads(cli("data", "review", "set", "--json")[1])
    assert (rates["total"]["rate"], rates["model_labelled"], rates["images"]) == (0.5, 1, 3)
    status, _, error = cli("data", "review", "elsewhere")
    assert status == 2 and "harness data generate" in error
