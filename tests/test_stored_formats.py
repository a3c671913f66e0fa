"""Every version of every stored format keeps opening. The samples in `stored` are never written again.

The expected numbers are what the code that wrote each sample printed.
"""

import json
import shutil
from pathlib import Path

import pytest

import harness
from harness.board import verification
from harness.data import benchmark
from harness.runs import record

STORED = Path(__file__).with_name("stored")


@pytest.fixture(autouse=True)
def samples(isolated):
    shutil.copytree(STORED, Path.cwd(), dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("name", "module"), [("run", record), ("benchmark", benchmark), ("verification", verification)]
)
def test_each_version_has_a_sample(name, module):
    assert all((STORED / f"{name}-{version}").is_dir() for version in range(1, module.FORMAT_VERSION + 1))


def test_run_1():
    overall = harness.score("run-1").overall
    assert (overall.ap50, overall.images, overall.labels, overall.false_alarms) == (1, 3, 24, 0)
    assert overall.interval == pytest.approx((0.5645355850422198, 1))


def test_run_1_with_captions():
    overall = harness.score("run-1-captions").overall
    assert (overall.presence_f1, overall.pointing) == pytest.approx((7 / 9, 3 / 7))


def test_benchmark_1():
    result = harness.evaluate("reference", benchmark="benchmark-1", split="test", quiet=True)
    assert (result.data, result.protocol, result.overall.labels) == ("sample@v1 test", "centre", 24)
    assert result.slice(scene="desert").images
    assert harness.score("run-1", benchmark="benchmark-1").overall.ap50 == 1


def test_study_1(cli):
    status, output, _ = cli("study", "report", "study-1", "--json")
    scores = {arm["name"]: arm["overall"]["ap50"] for arm in json.loads(output)["arms"]}
    assert status == 0
    assert scores == pytest.approx({"base": 34 / 101, "targeted": 1, "random": 51 / 101})


def test_submission_1_and_verification_1(cli):
    Path("leaderboard").mkdir()
    Path("verification-1").rename("leaderboard/verified")
    status, output, _ = cli("validate", *sorted(Path("submission-1").glob("*/*/*")), "--json")
    detector, captioner = json.loads(output)["submissions"]
    assert (status, detector["reproduced"], captioner["reproduced"]) == (0, True, False)
    assert detector["scores"][0]["value"] == pytest.approx(0.2465739541301309)
    assert detector["scores"][0]["interval"] == pytest.approx([0.2072143815485181, 0.29066863592584047])
    assert captioner["scores"][0]["value"] == pytest.approx(0.6431095406360424)


def test_generation_1_keeps_its_replies_and_its_review():
    assert harness.generate("generation-1/sample.toml", dry_run=True).calls_due == 0
    frozen = harness.generate("generation-1/sample.toml", freeze=True)
    result = harness.evaluate("python:generation-1/painter.py:find", benchmark=frozen.folder, quiet=True)
    assert (result.overall.images, result.overall.labels, result.overall.recall) == (3, 2, 1)  # one box was rejected
