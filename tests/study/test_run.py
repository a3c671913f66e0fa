import json
import shutil
import sys
from pathlib import Path

import filelock
import pytest

from harness.errors import InputError
from harness.study import run_study
from harness.study.design import Design, read_toml
from tests.study.support import COMMAND, LEARNER, write_set, write_study

DOCS = Path(__file__).parents[2] / "docs"


def test_targeting_wins_where_the_base_model_is_blind(finished):
    folder, result = finished
    assert not result.notes
    assert result.targets == ["scene=urban"]
    assert [arm.name for arm in result.arms] == ["base", "continued", "targeted", "random"]
    assert [(arm.images, arm.steps) for arm in result.arms] == [(0, None), (0, 5), (8, 5), (8, 5)]
    assert result.arms[2].boxes == [24, 24]
    headline = result.contrasts[0]
    assert (headline.arm, headline.against) == ("targeted", "random")
    assert headline.on_targets.delta > 0.2
    assert headline.elsewhere.delta == result.contrast("continued", "base").overall.delta == 0
    assert json.loads((folder / "plan.json").read_text())["data"] == "val"


def test_every_arm_trains_on_equally_many_images(finished):
    logs = [log.read_text() for log in finished[0].glob("*/seed-*/training/train.log")]
    assert logs == ["learnt from 28 images\n"] * 6


def test_a_repeated_run_trains_only_what_is_new(finished, sets, cli):
    shutil.copytree(finished[0], "study", symlinks=True, ignore=shutil.ignore_patterns("test", "val"))
    other = write_set("elsewhere", 9, forest=12)
    data = {name: str(sets / name) for name in ("train", "pool", "val", "test")} | {"other_pools": {"far": str(other)}}
    status, out, err = cli("study", "run", write_study("study.toml", sets, seeds=[1], data=data), "--json")
    assert status == 0
    assert [line for line in err.splitlines() if line.startswith("Training")] == ["Training random-far/seed-1."]
    result = json.loads(out)
    assert [one["against"] for one in result["contrasts"][:2]] == ["random", "random-far"]
    assert result["notes"][0].startswith("One seed")


def test_changed_settings_are_not_mixed_with_finished_arms(finished, sets):
    with pytest.raises(InputError, match="base: belongs to a study that differs in trainer"):
        run_study(write_study("study.toml", sets, base={"steps": 6}), out=finished[0], quiet=True)


def test_a_refused_change_keeps_the_plan(finished, sets):
    shutil.copytree(finished[0], "study", symlinks=True, ignore=shutil.ignore_patterns("test", "val"))
    with pytest.raises(InputError, match="differs in training data"):
        run_study(write_study("study.toml", sets, supplement={"images": 5}), quiet=True)
    assert Path("study/plan.json").read_bytes() == (finished[0] / "plan.json").read_bytes()


def test_a_folder_of_other_work_is_left_alone(sets):
    Path("study/base/data").mkdir(parents=True)
    Path("study/base/data/mine.txt").write_text("mine")
    with pytest.raises(InputError, match="holds base, and no study was run there"):
        run_study(write_study("study.toml", sets), quiet=True)
    assert [path.name for path in Path("study").rglob("*")] == ["base", "data", "mine.txt"]


def test_mending_the_spec_keeps_the_training_and_its_paths_start_at_the_study_file(sets, cli):
    Path("home").mkdir()
    shutil.copy(LEARNER, "home/mine.py")
    trainer = COMMAND | {"command": COMMAND["command"][:-1], "spec": "python:misspelt.py:detect"}
    changes = {"seeds": [0], "base": {"steps": 5, "init": "fetched.pt"}}
    status, _, err = cli("study", "run", write_study("home/study.toml", sets, trainer=trainer, **changes))
    assert status == 2
    assert "change [trainer] or [evaluation]" in err

    Path("home/fetched.pt").write_text("as ultralytics leaves the weights that it downloads")
    trainer["spec"] = "python:mine.py:detect"
    status, out, err = cli("study", "run", write_study("home/study.toml", sets, trainer=trainer, **changes), "--json")
    assert status == 0
    assert "Training base" not in err
    assert "does not use {init}" in json.loads(out)["notes"][-1]


def test_a_failed_command_shows_its_output_and_can_be_fixed(sets, cli):
    broken = COMMAND | {"command": [sys.executable, "-c", "import sys; sys.exit(sys.argv[1])", "$HOME {x} {out}{data}"]}
    status, _, err = cli("study", "run", write_study("study.toml", sets, trainer=broken))
    assert status == 2
    assert "the command exited with 1" in err
    assert "$HOME {x} /" in err
    status, _, err = cli("study", "run", write_study("study.toml", sets, trainer=COMMAND | {"weights": "best.pt"}))
    assert status == 2
    assert "best.pt: the command did not write it; it left colours.json, train.log" in err
    Path("study/base/training/epoch-4.ckpt").touch()
    cli("study", "run", write_study("study.toml", sets, trainer=COMMAND | {"weights": "last.pt"}))
    assert Path("study/base/training/epoch-4.ckpt").exists()


def test_two_studies_cannot_share_a_folder(sets):
    with filelock.FileLock("study/.lock"), pytest.raises(InputError, match="another study is writing here"):
        run_study(write_study("study.toml", sets))


@pytest.mark.parametrize("leaky", ["train", "pool", "val"])
def test_test_images_are_refused_before_any_training(sets, leaky):
    data = {name: str(sets / name) for name in ("train", "pool", "val", "test")} | {leaky: str(sets / "test")}
    with pytest.raises(InputError, match="shares 60 images with test"):
        run_study(write_study("study.toml", sets, data=data), quiet=True)
    assert not Path("study/base").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seeds": [1, 1]}, "repeats a seed"),
        ({"seed": 1}, "unknown field `seed`"),
        ({"base": {}}, "either the `weights`"),
        ({"base": {"weights": "none.pt"}}, "none.pt: no such file"),
        ({"supplement": {"images": 0}}, "supplement.images"),
        ({"data": {"train": "a", "pool": "b", "val": "c"}}, "both `val` and `test`"),
        ({"trainer": {"kind": "other", "steps": 1}}, "trainer.kind"),
        ({"trainer": COMMAND | {"command": "train.py {data} {out}"}}, "Expected `array`"),
        ({"trainer": COMMAND | {"command": ["train", "{out}"]}}, "all arms are the same"),
        ({"trainer": COMMAND | {"weights": "/models/last.pth"}}, "a file within {out}"),
        ({"trainer": COMMAND | {"weights": "../../../last.pth"}}, "a file within {out}"),
        ({"trainer": COMMAND | {"model_args": {}}}, "scored on the same model"),
        ({"trainer": COMMAND | {"command": ["no-such-program", "{data}", "{out}"]}}, "no-such-program: No such file"),
        ({"trainer": {"kind": "ultralytics", "steps": 1, "args": {"epochs": 3}}}, "cannot hold epochs"),
    ],
)
def test_mistakes_in_the_study_file_are_named(sets, changes, message):
    with pytest.raises(InputError, match=message):
        run_study(write_study("study.toml", sets, **changes), quiet=True)


def test_the_documented_study_file_is_valid():
    assert read_toml(DOCS / "narrow-diet.toml", Design).supplement.images == 80
