"""Commands other than `eval` and `score` take the options that the readers' messages name."""

import json
from pathlib import Path

import pytest

from harness.cli.options import training_data
from harness.data.formats.hints import Hints
from harness.study.design import Files, read_as
from harness.study.pool import load_pool
from tests.data.formats import sets
from tests.data.formats.sets import LABELS, as_scene, pictures, texts, write


def test_training_reads_labels_as_it_is_told():
    write(texts("valid/labels", sets.yolo_row) | {"train/labels/other.txt": ""})
    write(pictures("."), "far")
    options = {"data": "set", "split": "val", "images": "far", "classes": "car,van,truck", "steps": 2}
    assert as_scene(training_data(options)[0]) == LABELS
    assert options == {"steps": 2}
    assert training_data({"images": "7"}) == (None, 7)


@pytest.mark.parametrize("option", [("--images", "far"), ("--classes", "car"), ("--split", "val")])
def test_they_are_refused_without_labels(cli, option):
    status, _, err = cli("finetune", "--model", "vlm:nowhere", "--out", "adapter", *option)
    assert (status, f"{option[0]} says how to read your own labels" in err) == (2, True)


def test_finetune_refuses_bad_labels_before_it_looks_for_the_model(cli):
    write(texts("labels", sets.yolo_row))
    command = "finetune", "--model", "vlm:nowhere", "--out", "adapter", "--data", "set"
    assert "--image-size" in cli(*command)[2]
    assert "needs drones" in cli(*command, "--image-size", "400x200", "--classes", "drone,bird,kite")[2]
    assert not Path("adapter").exists()


@pytest.mark.parametrize("labels", [sets.voc("Annotations"), texts("labelTxt", sets.dota_row)])
def test_a_pool_is_labelled_in_any_format(labels):
    assert as_scene(load_pool(write(labels | pictures("images")), None, Hints())) == LABELS


def test_a_study_files_paths_are_relative_to_it():
    home = Path("home")
    files = Files(labels="a", images="b", image_size="c.json", classes="d.yaml", ignore_difficult=True)
    paths = {"data": "a", "images": "b", "image_size": "c.json", "classes": "d.yaml"}
    assert read_as(files, home) == {name: home / path for name, path in paths.items()} | {"ignore_difficult": True}
    plain = read_as(Files(labels="hf://datasets/a/b", image_size="9x9", classes="car,van"), home)
    assert (plain["data"], plain["image_size"], plain["classes"]) == ("hf://datasets/a/b", "9x9", "car,van")


def test_a_studys_arms_are_read_with_the_keys_that_a_refusal_names(cli):
    write(texts("labels", sets.yolo_row) | {"scenes.csv": "file,scene\nshot0,urban\nshot1,urban\nshot2,rural"}, "s")
    arms = 'format_version = 1\nname = "n"\ntargets = ["scene=urban"]\n'
    for arm in ("targeted", "random"):
        write(texts(arm, sets.yolo_row), "s")
        arms += f'[[run]]\narm = "{arm}"\nseed = 0\nimages = 1\nsteps = 1\npredictions = "{arm}"\n'
    arms += '[test]\ndata = "labels"\nattributes = "scenes.csv"\n'
    for key, value in ("image_size", '"400x200"'), ("assume_score", 1):
        status, _, err = cli("study", "report", write({"arms.toml": arms}, "s"))
        assert (status, key in err.partition("keys under [test]")[2]) == (2, True)
        arms += f"{key} = {value}\n"
    result = json.loads(cli("study", "report", write({"arms.toml": arms}, "s"), "--json", "--resamples", 0)[1])
    assert [arm["overall"]["ap50"] for arm in result["arms"]] == [pytest.approx(1)] * 2
