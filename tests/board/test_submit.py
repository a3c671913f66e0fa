import json
import os
import pty
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.board import packing
from harness.board.provenance import shareable_model
from harness.board.splits import split_labels
from harness.board.standings.scores import rescore
from harness.board.submission import Submission, find_submissions
from harness.board.submitting import submit
from harness.data.claims import HEAT_SIDE, Claim, Heat
from harness.data.records import Detections
from harness.runs.folder import RunFolder
from harness.runs.packed import read_packed, write_packed
from harness.runs.record import ModelRecord
from harness.scoring.detection import Scoring, score_detections
from harness.scoring.entry import Entry
from harness.scoring.payload.baselines import BASELINES
from tests.board.submitting import (
    BRIGHT_SPOTS,
    CARD,
    OPTIONS,
    aerial,
    as_new_user,
    edit_json,
    entered,
    results_file,
    simulated,
)

FOLDER = Path("submissions/aerial/v1/ada__detect")


@pytest.fixture(autouse=True)
def new_user(monkeypatch, tmp_path_factory):
    as_new_user(monkeypatch, tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    home = tmp_path_factory.mktemp("private-home")
    (home / "spots.py").write_text(BRIGHT_SPOTS)
    return harness.evaluate(f"python:{home / 'spots.py'}:detect", out=home / "run", resamples=0, quiet=True)


@pytest.fixture
def run(made):
    return Path(shutil.copytree(made.run, "run"))


def test_a_run_becomes_a_folder_with_the_same_score_and_no_local_path(cli, run, made):
    status, out, _ = cli("submit", run, *OPTIONS.split(), "--link", "https://example.org/paper", "--parameters", 7)
    submission = Submission.open(FOLDER)
    assert (status, find_submissions(Path("submissions"))) == (0, [FOLDER])
    assert all(words in out for words in ("rank 1 of 1", f"git add {FOLDER}", "gh pr create", "Not auditable"))
    assert (submission.card.parameters, submission.card.auditable, submission.splits) == (7, False, ("mini",))
    assert submission.command.startswith(
        "harness eval --model python:spots.py:detect --benchmark aerial@v1 --split mini"
    )
    assert not any(b"private-home" in file.read_bytes() for file in FOLDER.iterdir())
    entry = submission.entry("mini")
    assert score_detections(entry.data, entry.detections, Scoring(0)).overall.ap50 == pytest.approx(made.overall.ap50)


def test_the_declarations_are_never_guessed(cli, run):
    status, _, err = cli("submit", run, "--licence", "Freeware", "--trained-on-guns", "no")
    assert status == 2
    assert all(words in err for words in ("not an SPDX", "--training-data", "--trained-on-renders yes|no"))
    assert "--trained-on-guns" not in err
    assert sorted(path.name for path in Path().iterdir()) == ["run"]


def test_a_terminal_is_asked_until_it_answers(run):
    ours, theirs = pty.openpty()
    os.write(ours, b"Freeware\nMIT\nFootage\n\nmaybe\nyes\nn\n")
    done = subprocess.run([sys.executable, "-m", "harness", "submit", run], stdin=theirs, stderr=theirs, timeout=300)
    os.close(ours), os.close(theirs)
    card = Submission.open(FOLDER.with_name("ada-example__detect")).card
    assert (done.returncode, card.licence, card.trained_on_renders, card.trained_on_guns) == (0, "MIT", True, False)


def test_options_win_over_a_card_file_and_nothing_is_overwritten_unasked(cli, run):
    Path("card.toml").write_text(
        'name = "Filed"\nauthors = ["Bo"]\nlicence = "MIT"\ntraining_data = "x"\n'
        "trained_on_renders = true\ntrained_on_guns = true\n"
    )
    command = ("submit", run, "--card", "card.toml", "--name", "../Théa's <b>", "--submissions", "elsewhere", "--json")
    folder = Path(json.loads(cli(*command)[1])["folder"])
    first = Submission.open(folder)
    assert (folder, first.card.trained_on_guns) == (Path("elsewhere/aerial/v1/bo__thea-s-b"), True)
    status, _, err = cli(*command, "--trained-on-guns", "no")
    assert (status, "--overwrite" in err, Submission.open(folder).digest) == (2, True, first.digest)
    assert cli(*command, "--trained-on-guns", "no", "--overwrite")[0] == 0
    second = Submission.open(folder)
    assert (second.card.trained_on_guns, second.run.submitted) == (False, first.run.submitted)
    assert [path.name for path in Path("elsewhere").iterdir()] == ["aerial"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda record: record.update(complete=False), "is unfinished"),
        (lambda record: record["data"].update(images_before_limit=300), "without --limit"),
        (lambda record: record["data"].update(benchmark=None), "your own data"),
        (lambda record: record["data"].update(benchmark="aerial@v1+seed7"), "has no leaderboard"),
        (lambda record: record["data"].update(split="val"), "for tuning"),
        (lambda record: record["data"].update(split="test"), "other labels"),
        (lambda record: record["data"]["rules"].update(protocol="box"), "not made under the protocol"),
    ],
)
def test_runs_that_cannot_stand_beside_the_others_are_refused(cli, run, change, words):
    record = json.loads((run / "run.json").read_text())
    change(record)
    edit_json(run / "run.json", **record)
    status, _, err = cli("submit", run, *OPTIONS.split())
    assert (status, words in err, Path("submissions").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda answers: answers[1:], "is unfinished"),
        (lambda all: [replace(one, digest="0") for one in all], "other images"),
    ],
)
def test_a_run_that_missed_an_image_or_saw_others_is_refused(cli, run, change, words):
    folder = RunFolder(run)
    folder.finish(change([*folder.answers(["vehicle"]).values()]), ["vehicle"])
    status, _, err = cli("submit", run, *OPTIONS.split())
    assert (status, words in err) == (2, True)


@pytest.mark.parametrize(
    ("spec", "args", "shared"),
    [
        ("/home/ada/best.pt", {"api_key": "k", "conf": "0.1"}, ("best.pt", {"conf": "0.1"})),
        (r"C:\Users\Ada B\model.onnx", {"names": r"C:\Users\Ada B\n.txt"}, ("model.onnx", {"names": "n.txt"})),
        ("onnx:work/ada/m.onnx", {"url": "https://ada:pw@example.org"}, ("onnx:m.onnx", {})),
        ("hf:facebook/detr-resnet-50@abc", {"prompt": "yes/no?"}, None),
        ("vlm:/home/ada/vlm/", {"adapter": "~/ada/lora/"}, ("vlm:vlm", {"adapter": "lora"})),
        (
            "droneground:../p.toml",
            {"detector.model": "onnx:/a/d.onnx"},
            ("droneground:p.toml", {"detector.model": "onnx:d.onnx"}),
        ),
    ],
)
def test_folders_and_keys_are_dropped_from_the_model(run, spec, args, shared):
    record = RunFolder(run).record()
    record.model = ModelRecord(spec, args, "", None)
    model = shareable_model(record)
    assert (model.spec, model.args) == (shared or (spec, args))


def test_a_spec_that_is_given_loses_only_this_machines_folders():
    for given, kept in (("onnx:/home/me/best.onnx", "onnx:best.onnx"), ("droneground:configs/a.toml",) * 2):
        folder, finding = entered("Given", simulated(0), model=given)
        assert (Submission.open(folder).card.model, kept in finding.notes[0]) == (kept, kept != given)


def test_the_command_is_quoted_for_a_shell():
    spec = "hf:x'; rm -rf $HOME #"
    folder, _ = entered("quoted", simulated(0), model=spec)
    assert shlex.split(Submission.open(folder).command)[:4] == ["harness", "eval", "--model", spec]


def test_a_file_that_stops_half_way_needs_a_word_that_it_is_whole(cli):
    whole = simulated(0)
    file = results_file("half.json", whole.take(whole.image < 150))
    status, _, err = cli("submit", file, *OPTIONS.split())
    assert (status, "--all-images-seen" in err) == (2, True)
    assert cli("submit", file, *OPTIONS.split(), "--all-images-seen")[0] == 0


def test_a_table_without_scores_is_submitted_with_the_option_that_its_refusal_names(cli):
    found, files = simulated(0), aerial().images.files
    rows = (f"{files[image]},{','.join(map(str, box))},0" for image, box in zip(found.image, found.boxes, strict=True))
    Path("found.csv").write_text("\n".join(["file_name,left,top,width,height,class", *rows]))
    command = "submit", "found.csv", *OPTIONS.split(), "--classes", "vehicle"
    assert "--assume-score" in cli(*command)[2]
    assert cli(*command, "--assume-score", 1)[0] == 0


def test_a_test_entry_also_covers_mini():
    whole = simulated(0, "test")
    folder, finding = submit(results_file("test.json", whole, aerial("test")), CARD)
    entry = Submission.open(folder).entry("mini")
    file = aerial().images.files[5]
    own = whole.boxes[whole.image == aerial("test").images.files.index(file)]
    assert [score.split for score in finding.scores] == ["test", "mini"]
    assert np.allclose(np.sort(entry.detections.boxes[entry.detections.image == 5], 0), np.sort(own, 0), atol=0.051)


def test_the_tail_is_cut_only_where_no_score_minds(monkeypatch):
    monkeypatch.setattr(packing, "SMALL_ENOUGH", 8000)
    tail = Entry("tail", aerial(), simulated(0, recall=1, alarms=120, alarm_score=0.3))
    cut = packing.pack_entry(Path("cut.parquet"), tail, ["mini"], may_cut=True)
    assert (cut.boxes < 9000, cut.cut_shift <= 0.0005, cut.least_score > 0) == (True, True, True)
    assert len(read_packed(Path("cut.parquet"), aerial()).detections) == cut.boxes

    noisy = simulated(0, recall=1, alarms=60)
    noisy = replace(noisy, scores=np.random.default_rng(0).random(len(noisy)))
    assert packing.pack_entry(Path("kept.parquet"), replace(tail, detections=noisy), ["mini"], True).boxes == len(noisy)
    assert packing.pack_entry(Path("all.parquet"), tail, ["mini"], may_cut=False).boxes == 100 * 288


def test_scores_that_five_decimals_would_flatten_are_refused(cli):
    tiny = simulated(0)
    status, _, err = cli(
        "submit", results_file("tiny.json", replace(tiny, scores=tiny.scores * 1e-7)), *OPTIONS.split()
    )
    assert (status, "Spread the scores" in err, sorted(os.listdir())) == (2, True, ["tiny.json"])  # noqa: PTH208


def test_captions_points_and_heatmaps_survive_packing():
    data = split_labels("payload@v1", "mini")
    heat = Heat((3, 4, 90, 80), np.random.default_rng(0).integers(0, 256, (HEAT_SIDE, HEAT_SIDE), np.uint8))
    points = np.array([[700.5, 20.5], [1.5, 21.5]])
    claims = [(Claim("ein Paket ✓", (1.5, 2, 3, 4), 0.75, points, heat), Claim("", (0, 0, 1, 1), 0.9, points[:0]))]
    claims += [(Claim("whole frame"),), *[()] * (len(data.images) - 2)]
    boxes = Detections(np.array([0, 7]), np.array([0, 1]), np.ones((2, 4)), np.array([0.5, 0.25]))
    write_packed(Path("packed.parquet"), data, boxes, claims)
    packed = read_packed(Path("packed.parquet"), data)
    first, second = packed.claims[0]
    assert (first.caption, first.box, first.score, first.heat.window) == (
        "ein Paket ✓",
        (1.5, 2, 3, 4),
        0.75,
        heat.window,
    )
    assert np.array_equal(first.points, points)
    assert np.array_equal(first.heat.levels, heat.levels)
    assert (second.caption, second.points.shape, second.heat) == ("", (0, 2), None)
    assert (packed.claims[1:], packed.detections.image.tolist()) == (claims[1:], [0, 7])


def test_the_baselines_run_and_enter_with_no_option_and_no_flag(cli):
    for name in BASELINES:
        result = harness.evaluate(f"baseline:{name}", benchmark="payload", track="given-crop", out=name, resamples=0)
        assert result.overall.presence_f1 == result.baselines[name]["presence_f1"]
        assert result.overall.pointing == pytest.approx(result.baselines[name]["pointing"])
        folder, finding = submit(name, {})
        submission = Submission.open(folder)
        assert (finding.flags, submission.card.auditable, submission.entry("mini").track) == ([], True, "given-crop")
        assert submission.command.endswith("--split mini --track given-crop")
    assert rescore(submission).splits["mini"].worst is None
    assert "Add --track given-crop" in cli("eval", "--model", "baseline:never-loaded", "--benchmark", "payload")[2]
    assert "never-loaded" in cli("eval", "--model", "baseline:nope", "--benchmark", "payload")[2]


@pytest.fixture
def study():
    lines = ['format_version = 1\nname = "More snow"\ntargets = ["weather=snowy"]\n[test]\nbenchmark = "aerial"']
    for seed, (arm, recall) in enumerate([("targeted", 0.9), ("random", 0.8)] * 2):
        file = results_file(f"{arm}{seed}.json", simulated(seed, recall=recall))
        lines.append(f'[[run]]\narm = "{arm}"\nseed = {seed // 2}\npredictions = "{file}"\nimages = 9\nsteps = 9')
    Path("arms.toml").write_text("\n".join(lines))
    return Path("submissions/aerial/v1/ada__more-snow")


def test_a_study_is_submitted_and_can_be_submitted_again_in_place(cli, study):
    exact = json.loads(cli("study", "report", "arms.toml", "--json")[1])["contrasts"][0]["overall"]["delta"]
    status, out, _ = cli("submit", "arms.toml", *OPTIONS.split(), "--json")
    assert (status, json.loads(out)["scores"][0]["value"]) == (0, pytest.approx(exact, abs=1e-4))
    assert Submission.open(study).is_study
    assert cli(*shlex.split(Submission.open(study).command)[1:])[0] == 0
    assert cli("submit", study, *OPTIONS.split(), "--overwrite")[0] == 0
    assert tomllib.loads((study / "arms.toml").read_text())["test"] == {"benchmark": "aerial@v1", "split": "mini"}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"random-0.boxes', '"../../../../random-0.boxes', "is not a .boxes.parquet file in this folder"),
        ('split = "mini"', 'data = "../labels.json"', "[test] must name"),
    ],
)
def test_a_study_cannot_point_outside_its_folder(cli, study, old, new, words):
    submit("arms.toml", CARD, github="ada")
    (study / "arms.toml").write_text((study / "arms.toml").read_text().replace(old, new))
    status, out, _ = cli("validate")
    assert (status, words in out) == (1, True)


def test_a_rerun_that_scores_far_better_is_of_another_model(cli):
    run = harness.evaluate("baseline:always-loaded", benchmark="payload", track="given-crop", resamples=0).run
    Path("none.json").write_text("[]")
    folder, _ = submit("none.json", CARD, benchmark="payload", track="given-crop", all_images_seen=True)
    status, out, _ = cli("verify", folder, run, "--maintainer", "Mo")
    assert (status, "either way" in out) == (1, True)


def test_only_a_run_that_bears_the_entry_out_is_recorded(cli, run):
    submit(run, CARD, github="ada")
    better, _ = entered("better", simulated(0))
    status, out, _ = cli("verify", better, run, "--maintainer", "Mo")
    assert (status, "Not reproduced" in out, Path("leaderboard").exists()) == (1, True, False)
    assert cli("verify", FOLDER, run, "--maintainer", "Mo")[0] == 0
    assert "reproduced by a maintainer" in cli("validate", FOLDER)[1]

    record = json.loads((run / "run.json").read_text())
    edit_json(run / "run.json", data=record["data"] | {"benchmark": "aerial@v1+seed7"})
    assert cli("verify", FOLDER, run, "--maintainer", "Mo")[0] == 0
    assert 'method = "fresh-seed"' in Path("leaderboard/verified/aerial/v1/ada__detect.toml").read_text()

    with (FOLDER / "submission.toml").open("a") as card:
        card.write("parameters = 1\n")
    assert "reproduced" not in cli("validate", FOLDER)[1]
