import sys
from pathlib import Path

import numpy as np
import pytest

from harness.errors import InputError
from harness.models.detector import Request
from harness.models.python_model import PythonDetector
from harness.models.user_code import UserCode
from tests.models.support import BLUE, detect, load, picture

IMAGE = picture(40, 30)


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def replying(reply, data_classes=("vehicle",), **attributes):
    def model(image):
        return reply

    vars(model).update(attributes)
    return PythonDetector(UserCode(model, request := Request("model", data_classes=data_classes)), request)


def from_source(source, name="detect", **options):
    Path("mine.py").write_text(source)
    return load(f"python:mine.py:{name}", **options)


def test_red_is_found_and_blue_is_not():
    detector = from_source("""
def detect(image):
    rows, columns = (image[..., 0] > 200).nonzero()
    return [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1, 0.001]] if len(rows) else []
""")
    red, blue = detect(detector, picture(40, 30, [(3, 4, 10, 5)]), picture(40, 30, [(3, 4, 10, 5)], BLUE))
    assert (red.boxes.tolist(), red.scores.tolist(), len(blue)) == ([[3, 4, 10, 5]], [0.001], 0)


@pytest.mark.parametrize(
    "reply",
    [
        [[1, 2, 5, 8, 0.5, 1]],
        np.array([[1, 2, 5, 8, 0.5, 1]], np.float32),
        [np.array([1, 2, 5, 8, 0.5, 1])],
        [(1, 2, 5, 8, 0.5, "Car")],
        {"boxes": np.array([[1, 2, 5, 8]]), "scores": np.array([0.5]), "labels": np.array([1])},
        {"boxes": [[1, 2, 5, 8]], "scores": [0.5], "labels": ["vehicle"]},
    ],
)
def test_every_form_of_reply(reply):
    [found] = detect(replying(reply, ("person", "vehicle")), IMAGE)
    assert (found.boxes.tolist(), found.scores.tolist(), found.classes.tolist()) == ([[1, 2, 4, 6]], [0.5], [1])


@pytest.mark.parametrize("reply", [[], np.zeros((0, 6)), {"boxes": [], "scores": []}])
def test_empty_replies(reply):
    assert detect(replying(reply), IMAGE)[0].boxes.shape == (0, 4)


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "a car",
        [1, 2, 5, 8, 0.5],
        [[1, 2, 5, 8]],
        [[1, 2, 5, 8, 0.5, 0, 0.3]],
        [[1, 2, 5, 8, 0.5], [1, 2, 5, 8, 0.5, 0]],
        [[1, 2, 5, 8, "high"]],
        {"boxes": [[1, 2, 5, 8]]},
        {"boxes": [[1, 2, 5, 8]], "scores": []},
        {"boxes": [[1, 2, 5, 8, 0, 0, 0, 0]], "scores": [0.5]},
    ],
)
def test_an_unknown_reply_is_an_error_not_an_empty_list(reply):
    with pytest.raises(InputError, match=r"python:model: its reply cannot be read .* Return rows of x1"):
        detect(replying(reply), IMAGE)


def test_several_classes_need_a_class_in_each_row():
    with pytest.raises(InputError, match="names no class, and there are 2"):
        detect(replying([[1, 2, 5, 8, 0.5]], ("car", "bus")), IMAGE)


@pytest.mark.parametrize("label", [2, -1, 0.5, "dog"])
def test_an_unknown_class_is_refused(label):
    with pytest.raises(InputError, match=r"returned the class .* `classes` attribute"):
        detect(replying([[1, 2, 5, 8, 0.5, label]]), IMAGE)


def test_a_model_declares_its_classes_tile_and_cap():
    detector = replying([[1, 2, 5, 8, 0.5, "car"]], classes={0: "dog", 2: "car"}, tile=256, max_det=50)
    assert (detector.info.classes, detector.info.tile, detector.info.cap) == (["dog", "1", "car"], (256, 256), 50)
    assert detect(detector, IMAGE)[0].classes.tolist() == [2]


@pytest.mark.parametrize(("name", "value"), [("classes", "car"), ("classes", []), ("tile", (64, 64)), ("max_det", 0)])
def test_a_bad_declaration_is_refused(name, value):
    with pytest.raises(InputError, match=f"its `{name}` is .* Make it"):
        replying([], **{name: value})


def test_a_class_is_built_from_typed_options_and_gets_batches_of_one_size():
    source = """
seen = []

class Model:
    def __init__(self, device="cpu", **options):
        seen.append((device, options))

    def predict_batch(self, images):
        seen.append(len(images))
        return [[] for _ in images]
"""
    options = {"size": 3, "flip": False, "half": "true", "title": "big one", "steps": "[1, 2]"}
    detect(from_source(source, "Model", device="cuda:1", **options), IMAGE, IMAGE, picture(8, 8))
    assert sys.modules["_harness_model_mine"].seen == [("cuda:1", options | {"half": True, "steps": [1, 2]}), 2, 1]


def test_a_module_is_found_by_name_and_a_file_finds_its_neighbours(monkeypatch):
    Path("folder").mkdir()
    Path("folder/neighbouring_rows.py").write_text("def detect(image, score=0.5): return [[0, 0, 4, 4, score]]")
    Path("folder/entry.py").write_text("from neighbouring_rows import detect")
    assert detect(load("python:folder/entry.py:detect"), IMAGE)[0].scores.tolist() == [0.5]
    monkeypatch.chdir("folder")
    assert detect(load("python:neighbouring_rows:detect", score=0.25), IMAGE)[0].scores.tolist() == [0.25]


def test_a_model_that_draws_on_its_input_spoils_nothing():
    image = picture(8, 8)
    detect(from_source("def detect(image):\n    image[:] = 0\n    return []"), image)
    assert (image == picture(8, 8)).all()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import json\ndef detect(image):\n    json.loads('{')", r"raised JSONDecodeError at \S*mine\.py, line 3"),
        ("import sys\ndef detect(image):\n    sys.exit(1)", r"raised SystemExit at \S*mine\.py, line 3"),
        ("import not_installed", "No module named 'not_installed'"),
        ("def detect(:", r"SyntaxError.*mine\.py, line 1"),
        ("def find(image): pass", "has nothing named 'detect'. Use one of: find"),
        ("detect = 3", "is not a function or a class"),
        ("class detect:\n    def predict_batch(self, images): return []", "gave 0 replies for 1 images"),
    ],
)
def test_faults_in_the_users_code_are_placed(source, message):
    with pytest.raises(InputError, match=message):
        detect(from_source(source), IMAGE)


def test_the_hash_covers_the_source_and_files_named_by_options():
    source, hashes = "def detect(image, weights): return []", []
    for edit, weights in ("", "a"), ("", "a"), ("", "b"), (" + []", "a"):
        Path("weights.bin").write_text(weights)
        hashes.append(from_source(source + edit, weights="weights.bin").info.weights_sha256)
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) == 3
