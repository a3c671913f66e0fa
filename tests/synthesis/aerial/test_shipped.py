"""The committed `aerial` benchmark, against the renderer that is supposed to have made it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

import harness
from harness.data.benchmark import missing_files
from harness.data.catalogue import find_benchmark, shipped
from harness.data.images import read_image
from harness.data.progress import Progress
from harness.synthesis.aerial.design import split_shots
from harness.synthesis.aerial.labelling import RULES, TAXONOMY
from harness.synthesis.build import render_images
from tests.cases import prediction, save

QUIET = Progress(quiet=True)


@pytest.fixture(scope="module")
def aerial():
    return find_benchmark("aerial@v1")


@pytest.mark.parametrize("split", ["mini", "val", "test"])
def test_the_labels_follow_the_design(aerial, split):
    data, manifest = aerial.split(split), aerial.manifest
    cells = zip(*(data.images.attributes[name].to_list() for name in ("scene", "season", "weather")), strict=True)
    designed = split_shots(split, manifest.generator.seed)
    assert dict(zip(data.images.files, cells, strict=True)) == {
        shot.file: (shoot.layout.scene, shot.season, shot.weather) for shoot, shot in designed
    }
    assert manifest.splits[split].labels == (~data.labels.ignored).sum()
    assert (manifest.rules, manifest.taxonomy) == (RULES, TAXONOMY)


def test_mini_is_shipped_whole_and_has_the_labels_of_test(aerial):
    mini, test = aerial.split("mini"), aerial.split("test")
    assert missing_files(mini, aerial.folder / "images") == []
    part = test.take(np.flatnonzero(np.isin(test.images.files, mini.images.files)))
    assert part.images.ids == mini.images.ids
    assert np.array_equal(part.labels.boxes, mini.labels.boxes)


def test_the_renderer_has_not_drifted_in_any_scene(aerial):
    mini = aerial.split("mini")
    sample = mini.take(np.unique(mini.images.attributes["scene"].codes, return_index=True)[1])
    render_images(aerial, sample, QUIET, workers=2)
    for row, file in enumerate(sample.images.files):
        again = read_image(aerial.cache / "images" / file).astype(int)
        assert np.abs(again - read_image(sample.image_path(row))).mean() < 1, file


def test_tiles_that_do_not_show_their_labels_are_refused(aerial):
    val = aerial.split("val")
    tile = val.take(val.labels.image[~val.labels.ignored][:1])
    moved = replace(tile, labels=replace(tile.labels, boxes=tile.labels.boxes + 1))
    with pytest.raises(harness.InputError, match="differ from the labels"):
        render_images(aerial, moved, QUIET, workers=1)


def test_eval_renders_only_the_images_that_it_needs(aerial):
    result = harness.evaluate("reference", split="test", limit=2, quiet=True)
    assert (result.data, result.overall.images) == ("aerial@v1 test", 2)
    assert len(list((aerial.cache / "images").iterdir())) == 2


def test_scoring_needs_no_images_and_gives_every_slice_and_effect(aerial):
    test = aerial.split("test")
    labels = test.labels.take(test.images.attributes["weather"].codes[test.labels.image] != 2)
    found = [
        prediction(box, 1, test.images.ids[row]) for box, row in zip(labels.boxes.tolist(), labels.image, strict=True)
    ]
    result = harness.score(save("dt.json", found), benchmark="aerial", split="test", resamples=50)
    assert not aerial.cache.exists()
    assert [entry.where for entry in result.slices if entry.verdict == "weak" and entry.judged_by == "ap50"] == [
        {"weather": "snowy"}
    ]
    assert sum(len(entry.where) == 3 for entry in result.slices) == 144
    assert {name for entry in result.slices for name in entry.where} == set(TAXONOMY)
    effects = {(effect.value, effect.baseline): effect for effect in result.effects}
    assert (len(effects), effects["sunny", "snowy"].pairs) == (12, 540)
    assert (effects["sunny", "snowy"].delta, effects["sunny", "dry"].delta) == pytest.approx((1, 0))


@pytest.mark.parametrize("split", ["mini", "val"])
def test_predictions_are_scored_only_on_the_split_that_they_were_made_for(aerial, split):
    data = aerial.split(split)
    rows = zip(data.labels.boxes.tolist(), data.labels.image, strict=True)
    save("dt.json", [prediction(box, 1, data.images.ids[row]) for box, row in rows])
    assert harness.score("dt.json", benchmark="aerial", resamples=0).data == f"aerial@v1 {split}"
    with pytest.raises(harness.InputError, match=f"Pass --split {split}"):
        harness.score("dt.json", benchmark="aerial", split="test")


def test_the_reference_scores_above_80_and_its_run_scores_the_same(cli):
    status, out, _ = cli("eval", "--model", "reference", "--out", "run", "--json")
    result = json.loads(out)
    assert (status, result["protocol"], result["overall"]["images"]) == (0, "centre", 288)
    assert result["overall"]["ap50"] > 0.8
    assert not any("own cap" in note for note in result["notes"])  # the protocol's lower cap comes first
    assert json.loads(cli("score", "run", "--json")[1]) == result
    assert "cannot count as images in which nothing was found" in cli("score", "run", "--split", "test")[2]
    assert max(map(len, cli("score", "run")[1].splitlines())) <= 80


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("labels/mini.json.gz", b"\x1f\x8b", b"", "does not have the checksum"),
        ("benchmark.toml", b"format_version = 1", b"format_version = 2", "Upgrade the harness"),
        ("benchmark.toml", b'name = "aerial"', b'name = "../aerial"', r"\$\.name"),
        ("benchmark.toml", b"[rules]", b"[rules", "Fix the file"),
    ],
)
def test_a_damaged_benchmark_is_refused(aerial, file, old, new, message):
    shutil.copytree(aerial.folder, "copy", ignore=shutil.ignore_patterns("images"))
    Path("copy", file).write_bytes(Path("copy", file).read_bytes().replace(old, new, 1))
    with pytest.raises(harness.InputError, match=message):
        find_benchmark("copy").split("mini")


def test_the_card_has_hub_metadata_and_the_manifests_counts(aerial):
    card = (shipped("datasets_cards") / "aerial.md").read_text(encoding="utf-8")
    metadata = yaml.safe_load(card.split("---\n")[1])
    assert metadata["license"] == "cc-by-4.0"
    assert {entry["split"] for entry in metadata["configs"][0]["data_files"]} == set(aerial.manifest.splits)
    for name, split in aerial.manifest.splits.items():
        assert f"| `{name}` | {split.images:,} | {split.labels:,} |" in card
