import shutil

import numpy as np
from msgspec.structs import replace

from harness.data.benchmark import Benchmark
from harness.data.catalogue import find_benchmark, shipped
from harness.data.hub import card, layout
from tests.data.hub.samples import REPO, contents


def test_the_shipped_mini_and_card_come_back_as_they_were_pushed(hub, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(card, "shipped", shipped)
    monkeypatch.setattr(layout, "SHARD_BYTES", 4 << 20)
    payload = find_benchmark("payload")
    copy = shutil.copytree(payload.folder, tmp_path / "copy")
    Benchmark(copy, replace(payload.manifest, splits={"mini": payload.manifest.splits["mini"]})).save()
    assert cli("data", "push", copy, "--repo", REPO)[0] == 0
    assert {"README.md", "payload.jpg"} <= hub.repos[REPO].files().keys()

    assert "payload@v1 mini: 200 images" in cli("data", "pull", f"hf://{REPO}@v1")[1]
    pulled, mini = find_benchmark(f"hf://{REPO}@v1").split("mini"), payload.split("mini")
    assert (pulled.task, pulled.classes, pulled.rules) == ("payload", mini.classes, mini.rules)
    assert np.array_equal(pulled.labels.boxes, mini.labels.boxes)
    assert pulled.image_root.is_relative_to(tmp_path / "cache")
    assert contents(pulled.image_root) == contents(mini.image_root)
