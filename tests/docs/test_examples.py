"""Runs each page's examples in order, in a folder that holds the files which they name."""

import json
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.board import splits
from harness.board.card import QUESTIONS
from harness.board.site import pages  # noqa: F401  it finds its templates once, and must find the real ones
from harness.cli import main
from harness.data import catalogue, machine
from tests.board.submitting import as_new_user
from tests.data.hub import test_detection_sets
from tests.data.hub.conftest import hub, own_session  # noqa: F401  its Hub is the only address that can be reached
from tests.data.hub.server import Repo
from tests.docs import belongings as have
from tests.docs.not_run import is_run
from tests.docs.pages import PAGES, examples
from tests.docs.small_benchmarks import write_package
from tests.gemini_server import reply, server  # noqa: F401
from tests.models.test_ultralytics import checkpoint, ultralytics  # noqa: F401
from tests.synthesis.generative.service import Service, step_of

LOOK_UP = socket.getaddrinfo
ANSWERS = {"licence": "MIT", "training_data": "Footage.", "trained_on_renders": "no", "trained_on_guns": "no"}
LOCAL_PROGRAMS = ("git", "cp")
NEEDS = {
    "README.md": ["best_pt", have.coco, have.study_sets, have.runs_to_compare],
    "CONTRIBUTING.md": [have.clone, have.onnx],
    "datasets_cards/aerial.md": ["best_pt"],
    "docs/benchmarks.md": ["best_pt", have.coco, have.archives, have.fresh_seed],
    "docs/compare.md": ["torch", have.coco, have.candidates],
    "docs/data.md": ["best_pt", have.other_formats],
    "docs/generate.md": ["best_pt", "imagining_gemini"],
    "docs/hub.md": ["best_pt", "datasets"],
    "docs/leaderboard.md": [have.entry],
    "docs/models.md": ["best_pt", have.coco, have.onnx],
    "docs/payload.md": [have.captions, have.drones],
    "docs/publishing.md": [have.onnx, have.fresh_seed, have.entry_to_audit],
    "docs/rasters.md": ["rasterio", have.raster],
    "docs/reference.md": [have.photographs, have.fine_tuned],
    "docs/review.md": [have.proposals],
    "docs/runs.md": [have.coco, have.onnx],
    "docs/study.md": ["best_pt", have.study_sets, have.study_file],
    "docs/submitting.md": [have.clone, have.captions, have.things_to_submit],
    "docs/tables.md": ["best_pt", "hub_data_set", have.other_formats],
    "docs/tag.md": ["best_pt", "describing_gemini", have.untagged],
    "docs/vlm.md": ["describing_gemini"],
}
"""A name is that of a fixture below. Those need extras, so they make their page's test heavy."""


def case(page):
    is_heavy = any(isinstance(need, str) for need in NEEDS.get(page, ()))
    return pytest.param(page, marks=[pytest.mark.heavy] * is_heavy)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return write_package(tmp_path_factory.mktemp("package"))


@pytest.fixture
def reader(package, tmp_path, monkeypatch):
    """Someone at a terminal of a machine with one core, whose benchmarks are small."""

    def answer(question):
        return next(text for field, text in ANSWERS.items() if QUESTIONS[field].lower() in question.lower())

    def forget_the_labels():
        splits.split_labels.cache_clear()
        splits.rows_within.cache_clear()

    monkeypatch.setattr(catalogue, "_PACKAGE", shutil.copytree(package, tmp_path / "package"))  # a push writes there
    monkeypatch.setattr(machine, "_share", 1)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("harness.cli.submit._ask", answer)
    as_new_user(monkeypatch, tmp_path)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    forget_the_labels()
    yield
    forget_the_labels()


@pytest.fixture
def best_pt(checkpoint):  # noqa: F811
    shutil.copy(checkpoint("yolo11n"), "best.pt")


@pytest.fixture
def torch():
    import torch  # noqa: F401


@pytest.fixture
def rasterio():
    import rasterio  # noqa: F401


@pytest.fixture
def datasets(hub, tmp_path, monkeypatch):  # noqa: F811
    """Importing that module's fixture would apply it to every test here."""
    return test_detection_sets.datasets.__wrapped__(hub, tmp_path, monkeypatch)


@pytest.fixture
def hub_data_set(hub, datasets):  # noqa: F811
    hub.repos["ORG/NAME"] = Repo()
    hub.repos["ORG/NAME"].commit({"data/test-00000-of-00001.parquet": test_detection_sets.shard(datasets)})


@pytest.fixture
def gemini(server, monkeypatch):  # noqa: F811
    only_the_hub = socket.getaddrinfo

    def look_up(host, port, *rest, **options):
        return (LOOK_UP if (host, port) == server.server_address else only_the_hub)(host, port, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return server


@pytest.fixture(scope="module")
def service():
    """It draws on the whole of `mini`, so it is made before the benchmarks are cut down."""
    return Service(side=64, fault_share=0)


@pytest.fixture
def imagining_gemini(gemini, service):
    gemini.answer = service


@pytest.fixture
def describing_gemini(gemini):
    boxes = [{"box_2d": [100, 100, 150, 200], "label": "car"}]
    attributes = {"top_down": True, "scene": "urban", "season": "summer", "weather": "sunny"}
    gemini.answer = lambda body: reply({"text": json.dumps(boxes if step_of(body) == "boxes" else attributes)})


def run(example, names):
    """Returns its exit status. A block that starts with a file's name is saved under it."""
    if not example.words:
        if file := re.match(r"# (\w+\.py)\b", example.text):
            Path(file[1]).write_text(example.text)
        else:
            exec(compile(example.text, example.place, "exec"), names)
        return 0
    if example.words[0] == "harness":
        return main(example.words[1:])
    assert example.words[0] in LOCAL_PROGRAMS, f"{example.place}: list `{example.text}` in not_run.py, with the reason"
    return subprocess.run(example.words, check=False).returncode


@pytest.mark.parametrize("page", [case(page) for page in PAGES if any(map(is_run, examples(page)))])
def test_the_examples_run(page, service, reader, request, monkeypatch):
    for need in NEEDS.get(page, ()):
        request.getfixturevalue(need) if isinstance(need, str) else need()
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    names = {"harness": harness}
    for example in filter(is_run, examples(page)):
        assert run(example, names) == 0, f"{example.place}: {example.text}"
