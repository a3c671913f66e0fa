"""Real mmdet and mmyolo networks, with random weights, in the interpreter that HARNESS_MMDET_PYTHON names."""

import ast
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from harness.errors import InputError
from harness.models import mmdet_model
from harness.runs.folder import RunFolder
from tests.models.support import BLUE, assert_same_boxes, detect, load, picture, texture, write_data

heavy = pytest.mark.heavy
RED = "checkout/projects/Red/configs/red.py"
IMAGES = [texture(150, 90, 1), texture(70, 110, 2)]
PATCH = [(16, 24, 8, 12)]
FATAL, RAISING, ENDLESS = (
    picture(64, 64, [(0, 0, 8, 8)], colour) for colour in [(0, 255, 0), (0, 255, 255), (255, 255, 0)]
)


@pytest.fixture(scope="module")
def python():
    assert os.environ.get("HARNESS_MMDET_PYTHON"), "HARNESS_MMDET_PYTHON must name a Python with mmdet and mmyolo"
    return os.environ["HARNESS_MMDET_PYTHON"]


@pytest.fixture(scope="module")
def made(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mm é")
    for row, image in enumerate(IMAGES):
        Image.fromarray(image).save(folder / f"{row}.png")
    script = Path(__file__).with_name("mmdet_checkout.py")
    done = subprocess.run([python, script, "0.png", "1.png"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="module")
def mm(python, made):
    def loaded(config=RED, checkpoint="red.pth", prefix="mmdet", **args):
        return load(f"{prefix}:{made / config}", checkpoint=made / checkpoint, python=python, **args)

    return loaded


@pytest.fixture(scope="module")
def red(mm):
    return mm()


@pytest.fixture(scope="module")
def idle_worker(python):
    return mmdet_model._Worker(python, "config.py")


def red_options(python, made):
    return f"--model=mmdet:{made / RED}", f"--model-arg=checkpoint={made / 'red.pth'}", f"--model-arg=python={python}"


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


def eventually(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.1)
    return False


@heavy
@pytest.mark.parametrize(
    ("prefix", "name", "tile", "stretches", "cap"),
    [("mmdet", "faster", 96, True, 100), ("mmyolo", "yolov8", 128, False, 300)],
)
def test_boxes_are_those_of_inference_detector(mm, made, prefix, name, tile, stretches, cap):
    detector = mm(f"{name}.py", f"{name}.pth", prefix)
    first, second = found = detect(detector, *IMAGES)
    for ours, own in zip(found, json.loads((made / "own.json").read_text())[name], strict=True):
        assert_same_boxes(ours, *own, px=0.001)
    assert len(set(first.scores)) > 50 < len(set(second.scores) - set(first.scores))
    assert name != "faster" or first.scores.min() < 0.05
    info = detector.info
    assert (info.classes, info.tile, info.stretches) == (["person", "car", "truck"], (tile, tile), stretches)
    assert info.cap == cap >= len(first)
    assert {prefix, "mmcv", "torch"} <= set(info.worker_libraries)


@heavy
def test_options_reach_the_config_and_the_worker_ends_with_the_detector(mm):
    overrides = {"model.test_cfg.rcnn.nms.iou_threshold": 1.0, "model.test_cfg.rpn.max_per_img": 2}
    detector = mm("faster.py", "faster.pth", classes="van", max_det=500, imgsz=64, **overrides)
    assert len(detect(detector, IMAGES[0])[0]) == 2 * 3
    assert (detector.info.classes, detector.info.tile) == (["van", "unnamed 1", "unnamed 2"], (64, 64))
    process = detector._worker._process
    del detector
    assert process.returncode == 0


@heavy
def test_custom_imports_load_from_a_checkout_and_find_red_but_not_blue(red):
    found, blue = detect(red, picture(64, 64, PATCH), picture(64, 64, PATCH, BLUE))
    assert (found.boxes.tolist(), len(blue)) == ([list(PATCH[0])], 0)


@heavy
def test_resizing_is_undone_and_scores_under_the_configs_threshold_are_kept(red):
    [found] = detect(red, picture(256, 128, [(200, 104, 40, 20)], (91, 90, 90)))
    np.testing.assert_allclose(found.boxes, [[200, 104, 40, 20]], atol=0.5)
    assert found.scores.item() == pytest.approx(1 / 255, abs=1e-5)


@heavy
def test_an_error_on_one_image_is_placed_and_leaves_the_worker_usable(red):
    with pytest.raises(InputError, match=r"AssertionError at .*red/__init__\.py, line \d+: too cyan"):
        detect(red, RAISING)
    assert len(detect(red, picture(64, 64, PATCH))[0]) == 1


@heavy
@pytest.mark.parametrize(
    ("changed", "line"),
    [
        (None, ""),
        ("checkout/configs/base.py", "test_dataloader['batch_size'] = 2"),
        ("checkout/projects/Red/red/__init__.py", "# edited"),
        ("red.pth", ""),
    ],
)
def test_the_hash_covers_the_bases_the_custom_code_and_the_weights_but_not_their_place(mm, made, red, changed, line):
    shutil.copytree(made / "checkout", "checkout")
    shutil.copy(made / ("half.pth" if changed == "red.pth" else "red.pth"), "red.pth")
    if line:
        Path(changed).write_text(Path(changed).read_text() + line)
    copy = mm(Path(RED).absolute(), Path("red.pth").absolute())
    assert (copy.info.weights_sha256 == red.info.weights_sha256) == (changed is None)
    assert copy.info.classes == ["car"]


@heavy
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"checkpoint": "empty.pth"}, "empty.pth lacks 1 of its weights, such as gain"),
        ({"checkpoint": "spare.pth"}, "has 1 weights that it has no place for, such as layer9"),
        ({"checkpoint": "wide.pth"}, "does not fit it: size mismatch for gain"),
        ({"checkpoint": "nan.pth"}, "not finite, such as gain"),
        ({"checkpoint": "0.png"}, "0.png is not a whole checkpoint"),
        ({"checkpoint": "nameless.pth"}, "names the classes. .* classes=A,B"),
        ({"config": "yolov8.py", "checkpoint": "many names.pth"}, "head has 3 classes, but 4 are named"),
        ({"config": "checkout/configs/base.py"}, "needs `model`"),
        ({"model.tset_cfg.score_thr": 0}, "has no model.tset_cfg"),
        ({"device": "cuda:99"}, "--device cuda:99: .* Try --device cpu"),
    ],
)
def test_what_does_not_fit_is_refused(mm, idle_worker, monkeypatch, options, message):
    # A worker takes seconds to start, and one that has refused a model can be asked for another.
    monkeypatch.setattr(mmdet_model, "_Worker", lambda *_: SimpleNamespace(ask=idle_worker.ask, stop=lambda: None))
    with pytest.raises(InputError, match=message):
        mm(**options)


@heavy
def test_a_config_away_from_its_custom_code_says_where_to_put_it(mm):
    Path("lost.py").write_text("model = test_dataloader = dict(a=1)\ncustom_imports = dict(imports='projects.ViTDet')")
    with pytest.raises(InputError, match=r"custom_imports name projects\.ViTDet, .* PYTHONPATH"):
        mm(Path("lost.py").absolute())


@heavy
def test_a_worker_that_dies_gives_its_error_and_the_run_keeps_what_was_finished(python, made, cli):
    good = picture(64, 64, PATCH)
    labels = write_data("data", [good, good, FATAL, good], [PATCH] * 4, ["car"])
    command = "eval", *red_options(python, made), "--data", labels, "--out", "run", "--resamples", 0, "--json"
    status, _, error = cli(*command)
    assert status == 2
    assert all(words in error for words in ("2.png: ", "exited with 7", "out of luck", "the same command resumes"))
    assert sorted(RunFolder(Path("run")).answers(("car",))) == ["0.png", "1.png"]

    Image.fromarray(good).save("data/2.png")
    status, output, error = cli(*command)
    assert (status, json.loads(output)["overall"]["ap50"]) == (0, 1)
    assert "already has 2 of 4" in error
    record = RunFolder(Path("run")).record()
    assert "mmdet" in record.settings.libraries
    assert list(record.model.args) == ["checkpoint"]


@heavy
def test_two_devices_find_the_objects_and_leave_no_worker(python, made, cli):
    import psutil

    labels = write_data("data", [picture(64, 64, PATCH)] * 2, [PATCH] * 2, ["car"])
    status, output, error = cli("eval", *red_options(python, made), "--data", labels, "--device=cpu,cpu", "--json")
    assert status == 0, error
    assert json.loads(output)["overall"]["ap50"] == 1

    def workers():
        here = (one.info for one in psutil.process_iter(["cwd", "cmdline"]) if one.info["cwd"] == str(Path.cwd()))
        return [one for one in here if "mmdet_worker" in " ".join(one["cmdline"] or [])]

    assert eventually(lambda: not workers())


@heavy
def test_a_busy_worker_does_not_outlive_a_harness_that_is_killed(python, made):
    command = [sys.executable, "-m", "harness", "eval", *red_options(python, made), "--data"]
    busy = Path("busy")
    with subprocess.Popen([*command, write_data("data", [ENDLESS], [PATCH], ["car"])]) as harness:
        eventually(lambda: harness.poll() is not None or (busy.exists() and busy.read_text()))
        worker = int(busy.read_text())
        assert is_running(worker)
        harness.send_signal(signal.SIGKILL)
    assert eventually(lambda: not is_running(worker))


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({}, "is only a config. Give its weights with --model-arg checkpoint=FILE"),
        ({"checkpoint": "gone.pth"}, "checkpoint=gone.pth: no such file"),
        ({"checkpoint": "a.pth", "python": "env/bin/python"}, "python=env/bin/python: no such program"),
        ({"checkpoint": "a.pth", "img_scale": "(8,8)"}, r"img_scale is not an option .* model\.\*"),
        ({"checkpoint": "a.pth"}, "has no mmengine. .* --model-arg python=PATH"),
        ({"checkpoint": "a.pth", "python": "./chatty"}, "has no mmengine"),
        ({"checkpoint": "a.pth", "python": "./broken"}, r"exited with 3\. The last that it printed:\n  no libc"),
        ({"checkpoint": "a.pth", "python": "./killed"}, "signal 9 .* out of memory"),
    ],
)
def test_a_missing_checkpoint_or_interpreter_is_refused(args, message):
    scripts = {
        "chatty": f'printf activated; exec "{sys.executable}" "$@"',
        "broken": "echo no libc >&2; exit 3",
        "killed": "kill -9 $$",
    }
    for name, text in (scripts | {"config.py": "", "a.pth": ""}).items():
        Path(name).write_text(f"#!/bin/sh\n{text}\n")
        Path(name).chmod(0o755)
    with pytest.raises(InputError, match=message):
        load("mmdet:config.py", **args)


def test_the_worker_is_written_in_the_syntax_of_old_interpreters():
    assert ast.parse(Path(mmdet_model.mmdet_worker.__file__).read_text(encoding="utf-8"), feature_version=(3, 8))
