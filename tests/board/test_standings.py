"""Rescoring, its cache, divisions and rank ranges."""

import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from harness.api.entries import score_entry
from harness.board.standings import cache
from harness.board.standings.boards import Standings, would_rank
from harness.board.standings.ranks import Rank, clearly_better, ranks
from harness.board.submission import Submission
from harness.errors import InputError
from harness.scoring.bootstrap import Estimate
from harness.scoring.comparison.paired import Measured, Paired
from harness.scoring.detection import Scoring
from tests.board.simulated_entries import (
    AERIAL,
    label_boxes,
    record_reproduction,
    split_labels,
    write_captioner,
    write_detector,
    write_study,
)


@pytest.fixture
def root(tmp_path):
    return tmp_path / "submissions"


@pytest.fixture
def rescorings(monkeypatch):
    """The slugs that were scored rather than read from the cache."""
    seen, rescore = [], cache.rescore
    monkeypatch.setattr(cache, "rescore", lambda one: seen.append(one.slug) or rescore(one))
    return seen


def layout(root, title="aerial@v1 mini"):
    (board,) = (board for board in Standings.read(root, workers=1).boards if board.title == title)
    return {
        table.division and table.division.key: [row.entrant.submission.slug for row in table.rows]
        for table in board.tables
    }


def measured(value, noise, groups=100, step=0.0):
    return Measured(Estimate(value, (value + noise).astype(np.float32).astype(np.float64)), groups, 5.0 * groups, step)


@pytest.mark.parametrize("sort", ["plain", "skewed", "gaps", "uneven gaps", "uneven groups", "too few groups"])
def test_all_pairs_at_once_agree_with_the_paired_interval(sort):
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 0.01, (24, 1000))
    if sort == "skewed":  # so that the percentiles decide, and not Student's interval
        noise = -0.1 * (rng.random(noise.shape) < 0.025) * (np.arange(24) % 2)[:, None]
    if "gaps" in sort:
        noise[: 5 if "uneven" in sort else None, :40] = np.nan
    groups = {"uneven groups": range(10, 34), "too few groups": [4] * 24}.get(sort, [100] * 24)
    values, steps = rng.uniform(0.8, 0.9, 24), rng.uniform(0, 0.04, 24) * (sort != "skewed")
    scores = [measured(*one) for one in zip(values, noise, groups, steps, strict=True)]
    wanted = [(Paired.of(b, a).interval() or (0, 0))[0] > 0 for a, b in itertools.product(scores, repeat=2)]
    assert clearly_better(scores).ravel().tolist() == wanted
    assert any(wanted) == (sort != "too few groups")


def test_a_rank_ranges_over_those_that_cannot_be_told_apart():
    noise = np.random.default_rng(0).normal(0, 0.01, (6, 1000))
    scores = [measured(*one) for one in zip([0.9, 0.7, 0.705, 0.7, np.nan, 0.3], noise, strict=True)]
    assert ranks(scores) == [Rank(1, 1, 1), Rank(3, 2, 4), Rank(2, 2, 4), Rank(3, 2, 4), None, Rank(5, 5, 5)]


def test_pairing_separates_scores_whose_own_intervals_overlap():
    shared = np.random.default_rng(0).normal(0, 0.05, 1000)
    assert ranks([measured(0.8, shared), measured(0.81, shared)]) == [Rank(2, 2, 2), Rank(1, 1, 1)]


def test_a_test_run_is_on_the_smaller_boards_too_with_the_scores_of_harness_score(root):
    submission = Submission.open(write_detector(root, "a__b", 1, weak=("scene", "urban"), split="test"))
    standings = Standings.read(root)
    boards = standings.boards_of(standings.entrants[0])
    assert [(board.split, board.is_small) for board in boards] == [("test", False), ("mini", True)]
    scored, result = boards[1].rows[0].scored, score_entry(submission.entry("mini"), Scoring())
    assert scored.result.to_json() == result.to_json()
    assert (scored.worst.name, scored.worst.verdict) == ("urban", "weak")
    assert scored.scores["colour=red"].value == result.slice(colour="red").recall
    for score in scored.scores.values():  # the resampled values are those of this very score
        assert np.nanmean(score.measured.estimate.resampled) == pytest.approx(score.value, abs=0.015)


def test_tracks_renders_and_guns_are_ranked_apart(root):
    write_captioner(root, "a__plain", 1, 0.5)
    write_captioner(root, "a__better", 2, 2.0)
    write_captioner(root, "a__crop", 3, track="given-crop")
    write_captioner(root, "a__guns", 4, trained_on_guns=True)
    write_captioner(root, "a__renders", 5, trained_on_renders=True)
    assert layout(root, "payload@v1 mini") == {
        "end-to-end-no-renders": ["a__better", "a__plain"],
        "end-to-end-no-renders-guns": ["a__guns"],
        "end-to-end-renders": ["a__renders"],
        "given-crop-no-renders": ["a__crop"],
    }


def test_the_labels_as_predictions_are_unranked_until_a_maintainer_reproduces_them(root):
    write_detector(root, "a__honest", 1, trained_on_guns=True)
    copy = write_detector(root, "b__labels", 2, boxes=label_boxes(split_labels(AERIAL, "mini")))
    assert layout(root) == {"no-renders": ["a__honest"], None: ["b__labels"]}
    assert "not ranked" in would_rank(Submission.open(copy), root)[0]
    record_reproduction(root, copy)
    assert layout(root) == {"no-renders": ["b__labels", "a__honest"]}
    with (copy / "submission.toml").open("a") as card:
        card.write("# changed\n")
    assert layout(root)[None] == ["b__labels"]


def test_a_copy_under_another_name_is_unranked(root):
    original = write_detector(root, "a__first", 1)
    write_detector(root, "b__second", 2, boxes=Submission.open(original).entry("mini").detections)
    assert layout(root) == {"no-renders": ["a__first"], None: ["b__second"]}


def test_only_what_changed_is_scored_again(root, rescorings, monkeypatch, tmp_path):
    write_detector(root, "a__one", 1)
    first = Standings.read(root).entrants[0].rescored
    assert Standings.read(root).entrants[0].rescored == first
    write_detector(root, "a__two", 2, 2.0)
    assert layout(root) == {"no-renders": ["a__one", "a__two"]}
    assert rescorings == ["a__one", "a__two"]

    write_detector(root, "a__two", 2, 4.0)
    assert layout(root) == {"no-renders": ["a__two", "a__one"]}
    assert rescorings[2:] == ["a__two"]

    shutil.rmtree(root / "aerial/v1/a__two")
    for file in (tmp_path / "cache/standings").iterdir():
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 1
        file.write_bytes(content)
    assert Standings.read(root).entrants[0].rescored == first
    monkeypatch.setattr(cache, "_code_digest", lambda: "other code")
    Standings.read(root)
    assert rescorings[3:] == ["a__one", "a__one"]


def test_other_labels_outdate_the_cache_but_freezing_does_not(root):
    submission = Submission.open(write_detector(root, "a__one", 1))
    manifest = submission.benchmark.manifest

    def key(**changes):
        benchmark = replace(submission.benchmark, manifest=structs.replace(manifest, **changes))
        return cache._key(replace(submission, benchmark=benchmark))

    relabelled = manifest.splits | {"mini": structs.replace(manifest.splits["mini"], labels_sha256="0" * 64)}
    assert key(status="draft") == key(status="frozen") != key(splits=relabelled)


def test_every_bad_submission_is_named_even_if_it_was_cached(root):
    tampered, partial = write_detector(root, "a__tampered", 1), write_detector(root, "a__partial", 2)
    Standings.read(root)
    with (tampered / "predictions.parquet").open("ab") as file:
        file.write(b"!")
    (partial / "run.json").unlink()
    write_detector(root, "a__crowded", 3, alarms_an_image=90)
    write_detector(root, "a__misplaced", 4).rename(root / "aerial/a__misplaced")
    with pytest.raises(InputError, match="because of 4 submissions") as refusal:
        Standings.read(root)
    assert all(f"a__{name}" in str(refusal.value) for name in ("tampered", "partial", "crowded", "misplaced"))


def test_would_rank_places_a_draft_and_replaces_its_namesake(root, tmp_path):
    draft = Submission.open(write_detector(tmp_path / "drafts", "b__new", 2, 2.5))
    assert "rank 1 of 1" in would_rank(draft, root)[0]
    write_detector(root, "a__best", 1, 4.0)
    write_detector(root, "b__new", 3, 4.0)
    (write_detector(root, "c__broken", 4) / "run.json").unlink()
    place, left_out = would_rank(draft, root)
    assert place.startswith("aerial@v1 mini: AP50 ")
    assert place.endswith("rank 2 of 2 in “Not trained on our renders”.")
    assert "1 other submission" in left_out


def test_would_rank_refuses_a_bad_draft_and_shows_a_study(root):
    with pytest.raises(InputError, match="more than 100 boxes"):
        would_rank(Submission.open(write_detector(root, "a__crowded", 3, alarms_an_image=90)), root)
    finding, remark = would_rank(Submission.open(write_study(root, "a__study")), root)
    assert "on the targets" in finding
    assert "not ranked" in remark
