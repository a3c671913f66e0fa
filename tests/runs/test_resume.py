import json
import signal
import subprocess
import sys
from pathlib import Path

import filelock
import pytest
from PIL import Image

import harness
from harness.errors import InputError
from harness.models.onnx_yolo import OnnxDetector
from harness.runs import runner
from harness.runs.folder import RunFolder
from tests.models.support import picture, red_onnx
from tests.runs.support import boxes_in, evaluate, find_red, one_car_each, predictions, record

KILLS_ITSELF = """
import os, signal
from harness.runs import runner

runner._LONGEST_UNSAVED_SECONDS = -1

def detect(image):
    rows, columns = (image[..., 0] > 200).nonzero()
    with open("seen.txt", "a") as seen:
        print(columns.min(), file=seen)
    if columns.min() == 7 and os.path.exists("kill"):
        os.kill(os.getpid(), signal.SIGKILL)
    return [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1, 1 / (3 + columns.min())]]
"""


@pytest.fixture
def shown(monkeypatch):
    """Where the car was in each image that an ONNX model was shown."""
    seen, start = [], OnnxDetector.start

    def watched(self, images, wanted):
        seen.extend(find_red(image)[0][0] for image in images)
        return start(self, images, wanted)

    monkeypatch.setattr(OnnxDetector, "start", watched)
    return seen


def stop_at(monkeypatch, left):
    """Press Ctrl-C when an ONNX model is shown the image whose car is at `left`."""
    start = OnnxDetector.start

    def interrupted(self, images, wanted):
        if find_red(images[0])[0][0] == left:
            raise KeyboardInterrupt
        yield from start(self, images, wanted)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(OnnxDetector, "start", interrupted)
        patch.setattr(runner, "_LONGEST_UNSAVED_SECONDS", -1)
        evaluate("red.onnx", batch_size=1)


def test_a_killed_process_is_not_scored_and_resumes_with_the_same_predictions(cli):
    Path("model.py").write_text(KILLS_ITSELF)
    arguments = ["--model", "python:model.py:detect", "--data", one_car_each(10), "--batch-size", "1", "--json"]

    def run(out):
        Path("seen.txt").write_text("")
        return subprocess.run([sys.executable, "-m", "harness", "eval", *arguments, "--out", out], capture_output=True)

    Path("kill").touch()
    assert run("run").returncode == -signal.SIGKILL
    status, _, error = cli("score", "run")
    assert status == 2
    assert "run: is unfinished, at 7 of 10 images. Repeat its `harness eval` command" in error

    Path("kill").unlink()
    resumed = run("run")
    assert Path("seen.txt").read_text().split() == ["0", "7", "8", "9"]  # the first checks that the model is the same
    unbroken = run("unbroken")
    assert predictions("run") == predictions("unbroken")
    assert json.loads(resumed.stdout) | {"run": ""} == json.loads(unbroken.stdout) | {"run": ""}
    assert not Path("run/unfinished").exists()


def test_a_finished_run_is_not_predicted_again_whatever_the_batch_size_labels_or_scoring(shown):
    labels = one_car_each()
    evaluate(red_onnx("red.onnx"))
    created = record()["created"]
    document = json.loads(labels.read_text())
    labels.write_text(json.dumps(document | {"annotations": document["annotations"][:2]}))
    assert evaluate("red.onnx", batch_size=2, protocol="coco").overall.labels == 2
    assert shown == [0, 1, 2, 3, 4, 5]
    assert record()["created"] == created


def test_a_limited_run_says_so_cannot_stand_for_the_whole_and_can_be_extended(shown):
    one_car_each()
    assert "This run was limited to the first 2 of 6 images." in evaluate(red_onnx("red.onnx"), limit=2).notes
    with pytest.raises(InputError, match=r"no answer of its own .*2\.png.* cannot count as images in which nothing"):
        harness.score("run", data="data")
    assert evaluate("red.onnx").overall.images == 6
    assert shown == [0, 1, 2, 3, 4, 5]


def test_only_a_changed_image_is_predicted_again(shown):
    one_car_each(3)
    evaluate(red_onnx("red.onnx"))
    before = record()["data"]["images_sha256"]
    Image.fromarray(picture(64, 48, [(40, 10, 20, 10)])).save("data/1.png")
    evaluate("red.onnx")
    assert shown == [0, 1, 2, 40]
    assert [box[0] for box in boxes_in()] == [0, 2, 40]
    assert record()["data"]["images_sha256"] != before


def test_a_run_stopped_before_a_changed_image_is_not_scored_with_its_old_answer(monkeypatch):
    one_car_each(3)
    evaluate(red_onnx("red.onnx"))
    Image.fromarray(picture(64, 48, [(40, 10, 20, 10)])).save("data/1.png")
    stop_at(monkeypatch, 40)
    with pytest.raises(InputError, match="is unfinished"):
        harness.score("run")


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        (lambda: red_onnx("red.onnx", "raw") and {}, "weights"),
        (lambda: {"model_args": {"conf": 0.5}}, "model arguments"),
        (lambda: {"tile": 32}, "tile, overlap, keep scale"),
        (lambda: one_car_each(7) and {}, "data"),
    ],
)
def test_another_run_is_never_mixed_in(monkeypatch, shown, change, difference):
    one_car_each()
    red_onnx("red.onnx")
    stop_at(monkeypatch, 3)
    options = change()
    with pytest.raises(InputError, match=f"run: holds a run that differs in its {difference}. .*--overwrite"):
        evaluate("red.onnx", **options)
    assert len(RunFolder(Path("run")).answers(["vehicle"])) == 3


@pytest.mark.parametrize(
    ("setting", "value"), [("class_map", {"van": "vehicle"}), ("device", "cuda"), ("libraries", {"onnxruntime": "1"})]
)
def test_another_class_map_device_or_library_version_is_never_mixed_in(setting, value):
    one_car_each(1)
    evaluate(red_onnx("red.onnx"))
    Path("run/run.json").write_text(json.dumps(record() | {"settings": record()["settings"] | {setting: value}}))
    with pytest.raises(InputError, match=f"differs in its {setting.replace('_', ' ')}"):
        evaluate("red.onnx")


def test_overwrite_starts_again_and_spares_other_files(shown):
    one_car_each(2)
    evaluate(red_onnx("red.onnx"))
    Path("run/notes.txt").write_text("mine")
    evaluate(red_onnx("red.onnx", "raw"), overwrite=True)
    assert shown == [0, 1, 0, 1]
    assert Path("run/notes.txt").read_text() == "mine"


def test_labels_in_a_folder_that_is_no_run_are_never_replaced():
    one_car_each(1)
    Path("data/labels.json.gz").write_bytes(b"the only copy")
    with pytest.raises(InputError, match=r"data: has no run\.json, but files that a run would replace"):
        evaluate(find_red, data="data/labels.json", out="data", overwrite=True)
    assert Path("data/labels.json.gz").read_bytes() == b"the only copy"


def test_without_out_the_same_command_finds_its_folder_and_another_gets_its_own():
    one_car_each(1)
    first, again = (evaluate(red_onnx("red.onnx"), out=None).run for _ in range(2))
    assert first == again != evaluate(red_onnx("red.onnx", "raw"), out=None).run
    assert Path(first).match("runs/red.onnx_data_*")


def test_python_weights_that_no_hash_covers_are_told_apart_by_their_answers():
    one_car_each()
    hidden = {"score": 0.9}

    def model(image):
        return [[*row[:4], hidden["score"]] for row in find_red(image)]

    evaluate(model, limit=2)
    first = evaluate(model, limit=2, out=None).run
    hidden["score"] = 0.5
    with pytest.raises(InputError, match="predictions this model does not repeat"):
        evaluate(model)
    assert evaluate(model, out=None).run == f"{first}-2"
    assert {row["score"] for row in predictions(f"{first}-2")} == {0.5}


def test_blank_answers_of_a_python_model_are_not_trusted():
    one_car_each()
    hidden = {"works": False}

    def model(image):
        return find_red(image) if hidden["works"] else []

    assert evaluate(model).overall.ap50 == 0
    hidden["works"] = True
    assert evaluate(model).overall.ap50 == 1


def test_a_run_that_failed_before_its_first_answer_does_not_block_the_folder():
    one_car_each(1)
    with pytest.raises(InputError, match="ZeroDivisionError"):
        evaluate(lambda image: 1 / 0)
    Path("run/labels.json.gz").unlink()  # as after a kill between its first two writes
    assert evaluate(find_red).overall.ap50 == 1


def test_deleting_a_damaged_part_loses_only_its_own_answers(monkeypatch, shown):
    one_car_each()
    red_onnx("red.onnx")
    stop_at(monkeypatch, 3)
    part = Path("run/unfinished/00000000.parquet")
    part.write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"00000000\.parquet: is damaged .* Delete it"):
        evaluate("red.onnx")
    part.unlink()
    stop_at(monkeypatch, 4)
    assert evaluate("red.onnx").overall.ap50 == 1
    assert shown == [0, 1, 2, 0, 3, 4, 5]


def test_two_evaluations_cannot_share_a_folder():
    one_car_each(1)
    with filelock.FileLock("run/.lock"), pytest.raises(InputError, match="another evaluation is writing here"):
        evaluate(find_red)


def test_out_must_be_a_folder():
    with pytest.raises(InputError, match=r"labels\.json: cannot be a run folder"):
        evaluate(find_red, out=one_car_each(1))
