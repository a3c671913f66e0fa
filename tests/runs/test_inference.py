import json
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import harness
from harness.data.load import load_dataset
from harness.errors import InputError
from harness.models.detector import Found, ModelInfo
from harness.runs import decoding, inference
from harness.runs.folder import RunFolder
from tests.models.support import fixed_onnx, picture, red_onnx, write_data
from tests.runs.support import boxes_in, evaluate, find_red, one_car_each, predictions

FAILS_ON_THE_FOURTH = """
from tests.runs.support import find_red

def detect(image):
    [row] = find_red(image)
    if row[0] == 3:
        {}
    return [row]
"""


def answers(detect, data, tile=None, **info):
    detector = SimpleNamespace(detect=detect, info=ModelInfo(["car"], "", "cpu", **info))
    loop = inference.Inference(detector, [0], tile, 16, batch_size=2)
    return list(loop.answers(data, range(len(data.images))))


def nothing(images):
    return [Found.from_corners([], [], []) for _ in images]


def finished():
    return sorted(RunFolder(Path("run")).answers(["vehicle"]))


@pytest.mark.parametrize("tile", ["off", "on"])
def test_mixed_sizes_give_the_same_predictions_at_batch_1_and_8(tile):
    sizes = [(64, 64), (64, 64), (150, 70), (40, 90), (40, 90), (200, 130), (64, 64), (33, 64), (64, 64)]
    write_data("data", [picture(*size, [(row, 12, 20, 12)]) for row, size in enumerate(sizes)])
    model = red_onnx("red.onnx", "raw", ("batch", 3, "height", "width"), imgsz=[64, 64])
    for batch_size in (1, 8):
        evaluate(model, batch_size=batch_size, tile=tile, out=f"by{batch_size}")
    assert predictions("by1") == predictions("by8")
    assert len(boxes_in("by8")) == len(sizes)


def test_later_images_are_decoded_while_the_model_runs_but_not_all_of_them(monkeypatch):
    data, decode = load_dataset(one_car_each(12)), decoding.decode_image
    model_runs, decoded_meanwhile, started, seen = threading.Event(), threading.Event(), [], []

    def watched(content, path):
        started.append(path)
        if path.name == "2.png" and model_runs.wait(20):
            decoded_meanwhile.set()
        return decode(content, path)

    def detect(images, _):
        model_runs.set()
        seen.append((decoded_meanwhile.wait(20), len(started)))
        return nothing(images)

    monkeypatch.setattr(decoding, "decode_image", watched)
    answers(detect, data)
    assert seen[0][0]
    assert seen[0][1] <= 6


def test_narrow_windows_are_padded_for_a_model_that_stretches_and_boxes_in_the_padding_are_dropped():
    data, shapes = load_dataset(write_data("data", [picture(100, 30)])), []

    def detect(images, _):
        shapes.extend(image.shape for image in images)
        return [Found.from_corners([[28, 5, 36, 15], [28, 45, 36, 55]], [0.9, 0.8], [0, 0]) for _ in images]

    [answer] = answers(detect, data, (64, 64), stretches=True)
    assert shapes == [(64, 64, 3)] * 2
    assert answer.found.boxes.tolist() == [[28, 5, 8, 10], [64, 5, 8, 10]]


@pytest.mark.parametrize(("max_det", "reported"), [(2, True), (4, False)])
def test_the_models_own_cap_is_reported_when_it_bites(max_det, reported):
    one_car_each(2)
    rows = [[0, 0, 9, 9, 0.9, 0], [20, 0, 29, 9, 0.4, 0], [40, 0, 49, 9, 0.2, 0], [0] * 6]
    notes = evaluate(fixed_onnx("few.onnx", [rows]), model_args={"max_det": max_det}).notes
    note = "The model reached its own cap of 2 boxes on 2 images, so boxes scored below 0.4 may be missing."
    note += " If that is high, use a smaller --tile."
    assert [line for line in notes if "own cap" in line] == [note] * reported
    assert harness.score("run", resamples=0).notes == notes


def test_150_objects_in_one_image_all_count():
    cars = [(8 * column, 8 * row, 6, 6) for row in range(10) for column in range(15)]
    write_data("data", [picture(120, 80, cars)], [cars])
    assert evaluate(find_red).overall.ap50 == 1


def test_classes_are_mapped_printed_and_overridden(cli):
    one_car_each(1)
    rows = [[0, 18, 20, 28, 0.9, 1], [0, 18, 20, 28, 0.8, 2], [30, 30, 40, 40, 0.7, 0], [50, 30, 60, 40, 0.6, 2]]
    model = fixed_onnx("coco.onnx", [rows], names={0: "person", 1: "car", 2: "truck"})
    command = "eval", "--model", model, "--data", "data", "--out", "run", "--overwrite"
    assert "Classes: car, truck → vehicle (1 more is dropped)" in cli(*command)[2]
    assert [row["x"] for row in predictions()] == [0, 50]  # a car that is also a truck is one vehicle
    assert "person, car → vehicle" in cli(*command, "--class-map", "truck=ignore", "--class-map", "person=vehicle")[2]
    assert [row["x"] for row in predictions()] == [0, 30]


def test_a_class_that_the_model_does_not_name_is_refused():
    one_car_each(1)
    with pytest.raises(InputError, match=r"0\.png: has the classes \[2\].*--model-arg classes="):
        evaluate(fixed_onnx("bare.onnx", [[[0, 0, 9, 9, 0.9, 2]]]))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("row[2] = float('nan')", ["box 0", "must be finite"]),
        ("row[4] = float('inf')", ["box 0", "score inf must be a finite number"]),
        ("row[2] = 0", ["box 0", "negative width"]),
        ("raise KeyError('head')", ["raised KeyError at", "model.py, line 7", "Fix it"]),
        ("return None", ["its reply cannot be read"]),
    ],
)
def test_a_bad_answer_exits_2_naming_the_image_and_keeps_the_rest(cli, fault, words):
    Path("model.py").write_text(FAILS_ON_THE_FOURTH.format(fault))
    status, output, error = cli("eval", "--model", "python:model.py:detect", "--data", one_car_each(), "--out", "run")
    assert (status, output) == (2, "")
    assert [word for word in ["3.png", "kept in run", *words] if word not in error] == []
    assert finished() == ["0.png", "1.png", "2.png"]


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("<html>")], ids=["missing", "damaged"])
def test_an_unreadable_image_exits_2_and_the_run_resumes_once_it_is_mended(cli, damage):
    command = "eval", "--model", red_onnx("red.onnx"), "--data", one_car_each(), "--out", "run", "--json"
    damage(Path("data/3.png"))
    status, _, error = cli(*command)
    assert status == 2
    assert "3.png: " in error
    assert "take it out of the labels. Finished predictions are kept in run" in error
    one_car_each()
    status, output, error = cli(*command)
    assert "run already has 3 of 6 images" in error
    assert json.loads(output)["overall"]["ap50"] == 1


def test_a_librarys_own_error_names_the_image_or_the_batch_size():
    data = load_dataset(one_car_each())

    def needs_room_for(most):
        def detect(images, _):
            if len(images) > most:
                raise RuntimeError("out of memory\nand a page of advice")
            return nothing(images)

        return detect

    with pytest.raises(InputError, match=r"0\.png: the model raised RuntimeError \(out of memory\).*--device"):
        answers(needs_room_for(0), data)
    with pytest.raises(InputError, match="only in a batch, here of 2: lower --batch-size"):
        answers(needs_room_for(1), data)


def test_a_model_that_prints_does_not_spoil_the_json():
    Path("noisy.py").write_text("""
import os, subprocess, sys
print("loading")

def detect(image):
    print("from Python")
    sys.__stdout__.write("past the redirection\\n")
    os.write(1, b"from C\\n")
    subprocess.run("echo from a child", shell=True)
    return [[0, 10, 20, 20, 0.9]]
""")
    arguments = ["eval", "--model", "python:noisy.py:detect", "--data", one_car_each(1), "--json"]
    done = subprocess.run([sys.executable, "-m", "harness", *arguments], capture_output=True, text=True)
    assert json.loads(done.stdout)["overall"]["ap50"] == 1
    assert all(words in done.stderr for words in ("loading", "from Python", "past the", "from C", "from a child"))


def test_scores_of_a_thousandth_survive_the_run_folder():
    one_car_each(1)
    evaluate(lambda image: [[0, 10, 20, 20, 0.001], [30, 10, 50, 20, 0.0011]])
    np.testing.assert_allclose([row["score"] for row in predictions()], [0.001, 0.0011], rtol=1e-6)
