import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from PIL import Image

import harness
from harness.errors import InputError
from harness.scoring.detection import Scoring, score_detections
from harness.study import plan_study, report_study
from harness.study.balance import Budget
from harness.study.deltas import measure_study
from tests import cases
from tests.study.simulation import World


@pytest.fixture
def edited(finished):
    """Writes the finished study's `arms.toml` here, after a change."""

    def write(change):
        arms = tomllib.loads((finished[0] / "arms.toml").read_text())
        for run in arms["run"]:
            run["predictions"] = str(finished[0] / run["predictions"])
        change(arms)
        Path("arms.toml").write_text(tomli_w.dumps(arms))
        return "arms.toml"

    return write


def last(**fields):
    return lambda arms: arms["run"][-1].update(fields)


def test_gains_are_the_scorers_differences_paired_by_seed():
    data, detect = World().test_set(np.random.default_rng(0), 30)
    skills = {("base", None): [1, 1], ("targeted", 7): [0, 3], ("targeted", 2): [0, 2], ("random", 2): [2, 1]}
    skills["random", 7] = [2, 1.5]
    found = {key: detect(skill) for key, skill in skills.items()}
    budgets = [Budget(arm, seed, *(() if arm == "base" else (10, 5))) for arm, seed in skills]
    result = measure_study("x", budgets, lambda one: (data, found[one.arm, one.seed]), ["scene=urban"], Scoring(100))
    urban = {key: score_detections(data, one, Scoring(0)).slice(scene="urban").ap50 for key, one in found.items()}
    for against in ("random", "base"):
        expected = [urban["targeted", seed] - urban[against, seed if against == "random" else None] for seed in (2, 7)]
        gain = result.contrast("targeted", against).on_targets
        assert gain.by_seed == pytest.approx(expected)
        assert gain.interval[0] < gain.delta == pytest.approx(np.mean(expected))
    assert [gain.where for gain in result.contrasts[0].worse] == [{"scene": "rural"}]
    assert len(result.to_pandas()) == 3 * 3


def test_the_summary_fits_a_terminal_and_equals_the_runs(finished, cli):
    status, out, _ = cli("study", "report", finished[0])
    assert status == 0
    assert "targeted − random" in out
    assert max(map(len, out.splitlines())) <= 80
    assert json.loads(cli("study", "report", finished[0], "--json")[1]) == finished[1].to_dict() | {"page": None}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (last(images=9), r"unequal: targeted \(seed 0\) had 8 images and random \(seed 1\) had 9"),
        (last(steps=6), "unequal.*6"),
        (last(steps=0), "does not say how many steps"),
        (last(seed=5), "random has the seeds 0, 5"),
        (last(seed=0), "listed twice"),
        (last(arm="lucky"), "no arm 'lucky'"),
        (last(predictions="nowhere"), "nowhere: no such file"),
        (lambda arms: arms["run"][-1].update(predictions=arms["run"][0]["predictions"]), "Give each its own"),
        (lambda arms: arms["run"][-1].update(predictions=arms["run"][0]["predictions"][:-4] + "val"), "sets differ"),
        (lambda arms: arms.update(targets=["scene=moon"]), "scene=moon is no slice"),
        (lambda arms: arms.update(run=arms["run"][:2]), "needs the arm targeted"),
        (lambda arms: arms.update(format_version=2), "format_version"),
    ],
)
def test_unfair_or_broken_studies_are_refused(edited, change, message):
    with pytest.raises(InputError, match=f"arms.toml: .*{message}"):
        report_study(edited(change), resamples=0)


@pytest.mark.parametrize(("protocol", "message"), [("centre", "scoring rules"), (None, "other contents")])
def test_other_rules_or_pixels_are_another_test_set(edited, sets, protocol, message):
    shutil.copytree(sets / "test", "test")
    if not protocol:
        Image.new("RGB", (64, 64)).save("test/tile0.png")
    harness.evaluate(lambda image: [], data="test", protocol=protocol, out="run", resamples=0, quiet=True)
    with pytest.raises(InputError, match=message):
        report_study(edited(last(predictions="run")), resamples=0)


def test_a_plan_is_reported_from_files_of_results_made_elsewhere(finished, sets):
    plan_study(finished[0] / "base" / "val", pool=sets / "pool", seeds=1, out="plan")
    arms = tomllib.loads(Path("plan/arms.toml").read_text()) | {"test": {"data": str(sets / "val")}}
    labels = json.loads((sets / "val" / "labels.json").read_text())["annotations"]
    for run, found in zip(arms["run"], (90, 180, 120), strict=True):
        cases.save(f"plan/{run['arm']}.json", [label | {"score": 0.5} for label in labels[:found]])
        run.update(predictions=f"{run['arm']}.json", steps=100)
    Path("plan/arms.toml").write_text(tomli_w.dumps(arms))
    result = report_study("plan")
    assert result.contrasts[0].on_targets.delta == 1
    assert [note.split()[:3] for note in result.notes] == [
        ["One", "seed:", "the"],
        ["There", "is", "no"],
        ["The", "targets", "were"],
    ]


def test_doubts_about_a_file_reach_the_report_and_its_options_leave_runs_alone(finished, sets):
    labels = json.loads((sets / "test" / "labels.json").read_text())["annotations"]
    cases.save("half.json", [label | {"score": 1} for label in labels if label["image_id"] < 20])
    budget = {"seed": 0, "images": 8, "steps": 5}
    runs = [
        {"arm": "targeted", "predictions": str(finished[0] / "targeted/seed-0/test"), **budget},
        {"arm": "random", "predictions": "half.json", **budget},
    ]
    arms = {"format_version": 1, "name": "n", "targets": ["scene=urban"], "run": runs}
    Path("arms.toml").write_text(tomli_w.dumps(arms | {"test": {"data": str(sets / "test"), "box_format": "xywh"}}))
    assert report_study(".", resamples=0).notes[0].startswith("random (seed 0): 40 of 60 labelled images have no")
    Path("arms.toml").write_text(tomli_w.dumps(arms))
    with pytest.raises(InputError, match=r"Pass --data .* keys under \[test\]"):
        report_study(".", resamples=0)


def test_a_packed_copy_stands_alone_and_gives_the_same_result(finished):
    report_study(finished[0], pack="packed")
    assert report_study("packed").contrasts == finished[1].contrasts
    assert str(finished[0].parent) not in Path("packed/arms.toml").read_text()

    content = bytearray(Path("packed/base.boxes.parquet").read_bytes())
    content[60:80] = bytes(20)
    Path("packed/base.boxes.parquet").write_bytes(content)
    with pytest.raises(InputError, match=r"base.boxes.parquet: cannot be read"):
        report_study("packed")


def test_the_page_may_lie_in_the_packed_folder_but_cannot_be_a_folder(finished):
    report_study(finished[0], pack="packed", html="packed/study.html", resamples=0)
    assert {"study.html", "arms.toml"} <= {path.name for path in Path("packed").iterdir()}
    Path("pages.html").mkdir()
    with pytest.raises(InputError, match=r"--html pages\.html: is a folder"):
        report_study(finished[0], html="pages.html")


def test_a_cut_that_moves_a_score_is_refused(finished):
    with pytest.raises(InputError, match="moves an AP50 by"):
        report_study(finished[0], pack="packed", least_score=0.895, resamples=0)
    report_study(finished[0], pack="packed", least_score=0.5, resamples=0)
    assert tomllib.loads(Path("packed/arms.toml").read_text())["packing"] == {"least_score": 0.5, "largest_shift": 0}


def test_the_page_shows_every_contrast_and_keeps_users_text_as_text(edited, cli):
    name = "<script>alert(1)</script>"
    status, out, _ = cli("study", "report", edited(lambda arms: arms.update(name=name)), "--html", "study.html")
    page = Path("study.html").read_text()
    assert (status, out.splitlines()[-1]) == (0, "Report: study.html")
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert all(words in page for words in ("targeted − random", "no new data − base model", "urban (target)"))
