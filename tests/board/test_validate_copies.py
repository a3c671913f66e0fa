import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs

import harness
from harness.board.copies import find_flags, flags_of, signature
from harness.board.splits import rows_within, split_labels
from harness.board.submission import Submission, find_submissions
from harness.board.submitting import submit
from harness.data.drones import Drones
from harness.data.payloads import KINDS, caption_for
from harness.data.records import Detections
from tests.board.submitting import CARD, OPTIONS, aerial, entered, results_file, simulated


def disguised(boxes, jitter=0.0, rescored=False, kept=1.0):
    rng = np.random.default_rng(1)
    boxes = boxes.take(rng.permutation(len(boxes))[: round(kept * len(boxes))])
    scores = rng.random(len(boxes)) if rescored else boxes.scores**2
    return replace(boxes, boxes=np.abs(boxes.boxes + rng.normal(0, jitter, boxes.boxes.shape)), scores=scores)


def as_boxes(data):
    labels = data.labels.take(~data.labels.ignored)
    return Detections(labels.image, labels.category, labels.boxes, np.ones(len(labels)))


def kinds(finding):
    return [flag.kind for flag in finding.flags]


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    run = harness.evaluate("reference", out=tmp_path_factory.mktemp("reference"), resamples=0, quiet=True).run
    folder, finding = submit(run, {}, github="harness", submissions=tmp_path_factory.mktemp("submissions"))
    return Submission.open(folder).entry("mini").detections, finding, run


def test_a_submission_of_the_labels_is_flagged_and_unranked_until_a_maintainer_reproduces_it(cli):
    from harness.board.standings.boards import would_rank

    folder, _ = entered("Labels", as_boxes(aerial()))
    status, out, _ = cli("validate")
    assert (status, "Like the labels" in out) == (0, True)
    assert "not ranked" in would_rank(Submission.open(folder), Path("submissions"))[0]

    record = Path("leaderboard/verified/aerial/v1/ada__labels.toml")
    record.parent.mkdir(parents=True)
    fields = 'format_version = 1\nmaintainer = "Mo"\ndate = 2027-01-04\nmethod = "fresh-seed"\n'
    for digest, words in (("0" * 64, "not ranked"), (Submission.open(folder).digest, "rank 1 of 1")):
        record.write_text(f'{fields}digest = "{digest}"\n')
        assert words in would_rank(Submission.open(folder), Path("submissions"))[0]


@pytest.mark.parametrize(
    "disguise", [{"kept": 0.9}, {"jitter": 2, "rescored": True}, {"jitter": 1, "rescored": True, "kept": 0.98}]
)
def test_disguised_labels_are_flagged(disguise):
    assert kinds(entered("Disguised", disguised(as_boxes(aerial()), **disguise))[1]) == ["labels"]


def test_an_honest_model_that_is_nearly_perfect_is_not(reference):
    assert (reference[1].scores[0].value > 0.98, reference[1].flags) == (True, [])


@pytest.mark.parametrize(
    "disguise",
    [
        disguised,
        lambda boxes: disguised(boxes, jitter=1.5, rescored=True),
        lambda boxes: disguised(boxes.take(boxes.scores > 0.1), jitter=1),
        lambda boxes: disguised(boxes.take(boxes.scores > 0.7)),
    ],
)
def test_the_later_of_two_alike_entries_is_flagged(reference, disguise):
    entered("Original", reference[0], "zoe")
    assert kinds(entered("Copy", disguise(reference[0]))[1]) == ["entry"]
    flags = find_flags(signature(Submission.open(folder)) for folder in find_submissions(Path("submissions")))
    assert {key: [flag.original for flag in own] for key, own in flags.items()} == {
        "aerial/v1/zoe__original": [],
        "aerial/v1/ada__copy": ["aerial/v1/zoe__original"],
    }


def test_a_newcomers_run_of_the_reference_is_a_repeat_and_no_suspect(cli, reference):
    submit(reference[2], {}, github="harness")
    status, out, _ = cli("submit", reference[2], *OPTIONS.split())
    assert (status, "near-copy" in out, "flagged" in out) == (0, False, False)
    assert all(words in out for words in ("A repeat of aerial/v1/harness__reference", "on our renders: yes"))
    assert cli("leaderboard", "build", "--out", "site")[0] == 0
    for page in ("boards/aerial-v1-mini.html", "entries/aerial-v1/ada__reference.html"):
        text = Path("site", page).read_text()
        assert ("repeat of an earlier entry" in text, "flagged as a possible copy" in text) == (True, False)


def test_a_model_may_go_on_from_mini_to_test():
    small = signature(Submission.open(entered("Small", simulated(0))[0]))
    whole = structs.replace(small, key="aerial/v1/ada__whole", images=10 * small.images)
    stranger = structs.replace(whole, owner="zoe")
    assert (flags_of(whole, [small]), len(flags_of(stranger, [small])), len(flags_of(small, [whole]))) == ([], 1, 1)
    assert flags_of(structs.replace(stranger, weights="0"), [structs.replace(small, weights="0")]) == []


def test_models_that_share_most_of_their_mistakes_are_not_copies(reference):
    boxes, rng = reference[0], np.random.default_rng(0)
    relative = replace(
        disguised(boxes, jitter=0.3), scores=disguised(boxes).scores ** 0.5 * rng.lognormal(0, 0.3, len(boxes))
    )
    entered("Parent", boxes, "zoe")
    assert entered("Fine-tuned", relative.take(relative.scores > 0.1))[1].flags == []
    assert [entered(f"Other {seed}", simulated(seed))[1].flags for seed in (0, 1)] == [[], []]


def captioned(name, seed, wrong, track="given-crop", changed=0, spared=()):
    """`wrong` is the chance of a random answer on the smallest drones, and on the others."""
    data, rng = split_labels("payload@v1", "test"), np.random.default_rng(seed)
    drones, rows = Drones.of(data), []
    for row, (image, box, kind) in enumerate(zip(drones.image, drones.boxes, drones.kind_names(), strict=True)):
        guess = rng.choice([*KINDS, *[None] * 6]) if rng.random() < wrong[int(box[2] >= 16)] else kind
        guess = kind if image in spared else guess
        caption = f"{name}: {caption_for('bag' if row < changed else guess)}"
        rows.append({"image_id": data.images.ids[image], "bbox": box.tolist(), "score": 1, "caption": caption})
    Path("captions.json").write_text(json.dumps(rows[::-1]))
    return kinds(submit("captions.json", CARD | {"name": name}, benchmark="payload", track=track)[1])


def test_answers_about_payloads_are_flagged_by_their_mistakes():
    assert captioned("first", 0, (0.3, 0.02)) == captioned("second", 1, (0.3, 0.02)) == []
    assert captioned("reworded", 0, (0.3, 0.02), changed=20) == ["entry"]
    assert captioned("flawless", 2, (0, 0)) == captioned("evenly", 3, (0.08, 0.08)) == ["labels"]
    assert captioned("boxed", 4, (0.5, 0.2), "end-to-end") == ["labels"]


def test_a_flawless_mini_is_luck_only_in_a_model_that_seldom_errs():
    mini = set(rows_within("payload@v1", "mini", "test").tolist())
    assert captioned("superb", 0, (0.2, 0.005), spared=mini) == []
    assert captioned("spliced", 1, (0.6, 0.2), spared=mini) == ["labels"]


def test_the_payload_labels_as_boxes_are_flagged():
    data = split_labels("payload@v1", "mini")
    file = results_file("labels.json", disguised(as_boxes(data), jitter=0.2), data)
    assert kinds(submit(file, CARD, benchmark="payload")[1]) == ["labels"]
