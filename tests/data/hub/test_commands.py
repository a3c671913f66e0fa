import json
import subprocess
import sys

from harness.cli import main
from harness.data.benchmark import Benchmark
from tests.data.hub.samples import REPO, TEST_SHARDS, contents
from tests.data.hub.server import XetFile

ADDRESS = f"hf://{REPO}@v1"


def test_push_then_pull(hub, tiny, capsys):
    assert main(["data", "push", str(tiny.folder), "--repo", REPO, "--private"]) == 0
    assert ADDRESS in capsys.readouterr().out
    assert hub.repos[REPO].private
    assert main(["data", "pull", ADDRESS]) == 0
    assert "tiny@v1 test: 6 images" in capsys.readouterr().out
    assert contents(Benchmark.open(tiny.folder).cache / "images") == contents(tiny.folder / "images")


def test_eval_downloads_what_it_needs_and_then_works_offline(hub, published, tmp_path, capsys):
    (tmp_path / "model.py").write_text("def detect(image):\n    return [[8, 10, 20.5, 16, 0.9]]\n")

    def overall(*options):
        command = ["eval", "--model", "python:model.py:detect", "--benchmark", ADDRESS, "--resamples", "0", "--json"]
        assert main([*command, *options]) == 0
        return json.loads(capsys.readouterr().out)["overall"]

    assert overall("--split", "test", "--limit", "2", "--out", "limited")["images"] == 2
    assert [path for path, _ in hub.downloads if path in TEST_SHARDS] == TEST_SHARDS[:1]
    online = overall("--out", "online")
    assert (online["ap50"], online["images"]) == (1, 2)
    hub.stop()
    assert overall("--out", "offline") == online


def test_a_failure_exits_with_a_message(tiny, monkeypatch, capsys):
    monkeypatch.delenv("HF_TOKEN")
    assert main(["data", "push", str(tiny.folder), "--repo", REPO]) == 2
    assert "hf auth login" in capsys.readouterr().err
    assert main(["data", "pull", ADDRESS]) == 2
    assert "no such data set" in capsys.readouterr().err


def test_the_clients_default_settings_transfer_by_xet(hub, tiny, tmp_path):
    """In a process of its own, set up by the environment alone. Xet's store is a folder, which its client supports."""
    hub.xet_store = tmp_path / "xet"
    script = f"""
import pathlib, harness.cli, harness.data.hub.card
harness.data.hub.card.shipped = pathlib.Path
assert harness.cli.main(["data", "push", "tiny", "--repo", "{REPO}"]) == 0
assert harness.cli.main(["data", "pull", "{ADDRESS}"]) == 0
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert isinstance(hub.repos[REPO].files()["data/test-00000-of-00001.parquet"], XetFile)
    assert contents(Benchmark.open(tiny.folder).cache / "images") == contents(tiny.folder / "images")
