import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from pycocotools.coco import COCO

import harness
from harness.data.catalogue import find_benchmark
from harness.data.images import read_image
from harness.data.load import load_dataset
from harness.synthesis import studio
from harness.synthesis.aerial import design


@pytest.fixture
def one_layout(monkeypatch):
    """Cuts every split down to its last layout, which is a full one."""
    whole = design.balanced_shoots
    monkeypatch.setattr(design, "balanced_shoots", lambda split, seed: whole(split, seed)[-1:])


def test_list_says_which_images_are_here(cli):
    rows = json.loads(cli("data", "list", "--json")[1])["splits"]
    assert [(row["split"], row["images"], row["images_on_disk"]) for row in rows[:3]] == [
        ("mini", 288, 288),
        ("val", 1296, 0),
        ("test", 6480, 0),
    ]
    assert "rendered on first use" in cli("data", "list")[1]


def test_a_fresh_seed_builds_a_benchmark_that_can_be_evaluated(cli, one_layout, monkeypatch):
    command = "data", "build", "aerial", "--seed", 7, "--split", "val", "--out", "fresh"
    assert cli(*command)[0] == 0
    result = harness.evaluate("reference", benchmark="fresh", split="val", quiet=True)
    assert (result.data, result.overall.images, result.overall.groups) == ("aerial@v1+seed7 val", 4, 1)
    assert not set(find_benchmark("fresh").split("val").images.files) & set(
        find_benchmark("aerial").split("val").images.files
    )

    lost, rendered, render = next(Path("fresh/images").iterdir()), [], studio._render
    pixels = lost.read_bytes()
    lost.write_bytes(b"")
    monkeypatch.setattr(studio, "_render", lambda *job: rendered.extend(job[2]) or render(*job))
    assert cli(*command)[0] == 0
    assert ([shot.file for shot in rendered], lost.read_bytes()) == ([lost.name], pixels)

    status, _, err = cli("data", "build", "--seed", 8, "--out", "fresh")
    assert (status, "already holds aerial@v1+seed7" in err) == (2, True)
    Path("fresh/benchmark.toml").unlink()
    assert "unfinished build from another seed" in cli("data", "build", "--seed", 8, "--out", "fresh")[2]
    assert "Add --benchmark" in cli("score", result.run, "--split", "val")[2]


def test_a_coco_export_opens_in_pycocotools_and_as_data(cli):
    assert cli("data", "export", "aerial", "--out", "set")[0] == 0
    mini, exported = find_benchmark("aerial").split("mini"), load_dataset("set")
    assert len(COCO("set/annotations/instances_mini.json").anns) == len(mini.labels)
    assert np.array_equal(exported.labels.boxes, mini.labels.boxes)
    assert exported.images.attributes.keys() == mini.images.attributes.keys()
    assert exported.image_path(0).read_bytes() == mini.image_path(0).read_bytes()


def test_a_yolo_export_has_the_counted_labels_clipped_to_the_tile(cli):
    assert cli("data", "export", "--format", "YOLO", "--out", "set")[0] == 0
    mini = find_benchmark("aerial").split("mini")
    files = [Path("set/labels/mini", file).with_suffix(".txt") for file in mini.images.files]
    rows = np.array([line.split() for file in files for line in file.read_text().splitlines()], float)[:, 1:] * 384
    boxes = mini.labels.boxes[~mini.labels.ignored]
    corners = np.clip(np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]), 0, 384)
    assert np.hstack([rows[:, :2] - rows[:, 2:] / 2, rows[:, :2] + rows[:, 2:] / 2]) == pytest.approx(corners, abs=1e-3)
    index = yaml.safe_load(Path("set/data.yaml").read_text())
    assert (index["train"], index["val"], index["names"]) == (None, "images/mini", ["vehicle"])
    assert Path("set/attributes_mini.csv").read_text().startswith("file_name,scene,season,weather,vehicles,group\n")


def test_a_preview_has_a_labelled_tile_for_every_cell(cli):
    assert cli("data", "preview", "--size", 64, "--out", "sheet.png")[0] == 0
    tiles = read_image(Path("sheet.png"))[-9 * 66 :, -16 * 66 :].reshape(9, 66, 16, 66, 3)
    assert (tiles.mean(axis=(1, 3, 4)) < 250).all()
    assert (tiles == (255, 230, 0)).all(axis=-1).any(axis=(1, 3)).mean() > 0.7


def test_train_is_rendered_at_the_size_and_mix_asked_for(cli):
    options = "--split", "train", "--images", 3, "--mix", "scene=desert", "--workers", 1
    assert cli("data", "export", *options, "--out", "set")[0] == 0
    assert load_dataset("set").images.attributes["scene"].to_list() == ["desert"] * 3


@pytest.mark.heavy
def test_ultralytics_reads_a_yolo_export(cli, monkeypatch, tmp_path):
    cli("data", "export", "--format", "yolo", "--out", "set")
    monkeypatch.setenv("YOLO_OFFLINE", "true")
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path))
    from ultralytics.data.dataset import YOLODataset

    labels = YOLODataset("set/images/mini", data={"names": {0: "vehicle"}, "channels": 3}, augment=False).labels
    assert sum(len(entry["cls"]) for entry in labels) == find_benchmark("aerial").manifest.splits["mini"].labels


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("export", "--out", "."), "is not an empty folder"),
        (("export", "--out", "set", "--images", 5), "Add --split train"),
        (("export", "--out", "set", "--split", "tset"), "has no split 'tset'"),
        (("export", "--out", "set", "--split", "train", "--images", 0), "--images must be between"),
        (("export", "--out", "set", "--split", "train", "--split", "vall"), "has no split 'vall'"),
        (("preview", "--out", "a.png", "--split", "val", "--size", 9), "--size must be between"),
        (("build", "--split", "train"), "train has no fixed size"),
        (("build", "aerial@v9"), "no such benchmark"),
        (("pull", "aerial"), "names no Hub copy"),
    ],
)
def test_bad_input_exits_2_and_touches_nothing(cli, arguments, message):
    Path("mine.txt").write_text("keep")
    status, _, err = cli("data", *arguments)
    assert (status, message in err) == (2, True), err
    assert [path.name for path in Path().iterdir()] == ["mine.txt"]
