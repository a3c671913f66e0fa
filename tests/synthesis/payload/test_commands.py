import json
from collections import Counter
from pathlib import Path

import pytest
import yaml

from harness.data.catalogue import find_benchmark
from harness.data.images import read_image
from harness.data.payloads import CLASSES, KINDS, caption_for
from harness.synthesis.payload import design, train_split


def captions(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_list_shows_every_split(cli):
    rows = [row for row in json.loads(cli("data", "list", "--json")[1])["splits"] if row["name"] == "payload"]
    on_disk = {row["split"]: (row["images"], row["images_on_disk"]) for row in rows}
    assert on_disk == {"mini": (200, 200), "guns": (560, 0), "val": (700, 0), "test": (3500, 0)}


def test_a_fresh_seed_builds_a_payload_benchmark(cli, monkeypatch):
    whole = design.balanced_shoots
    monkeypatch.setattr(design, "balanced_shoots", lambda split, seed: whole(split, seed)[:1])
    assert cli("data", "build", "payload", "--seed", 7, "--split", "val", "--out", "fresh")[0] == 0
    fresh = find_benchmark("fresh").split("val")
    assert (fresh.name, fresh.task, fresh.classes) == ("payload@v1+seed7 val", "payload", CLASSES)
    assert fresh.image_path(0).read_bytes() != fresh.image_path(1).read_bytes()
    assert not set(fresh.images.files) & set(find_benchmark("payload").split("val").images.files)


@pytest.mark.parametrize("kind", ["coco", "yolo"])
def test_an_export_has_a_caption_for_each_drone(cli, kind):
    assert cli("data", "export", "payload", "--format", kind, "--out", "set")[0] == 0
    mini, rows = find_benchmark("payload").split("mini"), captions("set/captions_mini.jsonl")
    assert Counter(row["caption"] for row in rows) == {caption_for(one): 16 for one in KINDS} | {caption_for(None): 96}
    for row in rows:
        labels = mini.labels.take(mini.labels.image == mini.images.files.index(row["file_name"]))
        assert [row["bbox"]] == labels.boxes[labels.category == CLASSES.index("drone")].tolist()
        assert (row["caption"] == caption_for("gun")) == (CLASSES.index("gun") in labels.category)
        assert Path("set/images/mini", row["file_name"]).is_file()


def test_train_is_exported_at_the_size_and_mix_asked_for_and_shares_its_cache(cli):
    options = "--split", "train", "--images", 2, "--mix", "payload=tank", "--workers", 1
    assert cli("data", "export", "payload", *options, "--format", "yolo", "--out", "set")[0] == 0
    assert {row["caption"] for row in captions("set/captions_train.jsonl")} == {caption_for("tank"), caption_for(None)}
    assert yaml.safe_load(Path("set/data.yaml").read_text())["names"] == list(CLASSES)
    smaller = train_split(1, mix={"payload": {"tank": 1}})
    assert (smaller.task, len(list(smaller.image_root.iterdir()))) == ("payload", 2)


def test_a_preview_has_a_labelled_close_up_of_every_kind_at_every_width(cli):
    assert cli("data", "preview", "payload", "--size", 64, "--out", "sheet.png")[0] == 0
    close_ups = read_image(Path("sheet.png"))[-5 * 66 :, 84 : 84 + 6 * 66].reshape(5, 66, 6, 66, 3)
    assert (close_ups == (255, 230, 0)).all(axis=-1).any(axis=(1, 3)).all()
