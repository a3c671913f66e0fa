import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import onnx
import pytest

from harness.errors import InputError
from harness.models import onnx_session
from tests.models.support import BLUE, detect, fixed_onnx, load, picture, red_onnx, write_data

LAYOUTS = ["raw", "end2end", "nms"]
DYNAMIC = ("batch", 3, "height", "width")
REFERENCE_METADATA = {"imgsz": [1024, 1024], "stride": 32, "resize": False}


def raw(*anchors, classes=1):
    """Rows of centre, size and class scores, as (1, 4 + classes, anchors)."""
    output = np.zeros((1, 4 + classes, 84))
    output[0, :, : len(anchors)] = np.transpose(anchors)
    return output


@pytest.mark.parametrize("layout", LAYOUTS)
def test_red_is_found_and_blue_is_not(layout):
    detector = load(red_onnx("red.onnx", layout))
    red, blue = detect(detector, picture(64, 64, [(10, 20, 30, 12)]), picture(64, 64, [(10, 20, 30, 12)], BLUE))
    assert red.boxes.tolist() == [[10, 20, 30, 12]]
    assert len(blue) == 0
    assert detector.info.classes == ["car"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(1, 3, 640, 640), (1, 3, 384, 640), DYNAMIC])
def test_letterbox_is_undone_near_the_bottom_of_a_full_hd_image(layout, shape):
    box = (1500, 1047, 60, 30)
    [found] = detect(load(red_onnx("red.onnx", layout, shape)), picture(1920, 1080, [box]))
    np.testing.assert_allclose(found.boxes, [box], atol=0.5)


@pytest.mark.parametrize("shape", [(1, 3, 64, 64), (3, 3, 64, 64), DYNAMIC])
def test_mixed_sizes_give_the_same_boxes_alone_and_in_a_batch(shape):
    detector = load(red_onnx("red.onnx", "raw", shape, imgsz=[64, 64]))
    sizes = [(64, 64)] * 4 + [(128, 64), (40, 90), (40, 90), (64, 64)]
    images = [picture(*size, [(2 * row, 8, 16, 20)]) for row, size in enumerate(sizes)]
    together = [found.boxes.tolist() for found in detect(detector, *images)]
    assert together == [detect(detector, image)[0].boxes.tolist() for image in images]
    np.testing.assert_allclose(together, [[(2 * row, 8, 16, 20)] for row in range(8)], atol=1.5)


def test_a_half_precision_input_is_fed_half_precision():
    detector = load(red_onnx("red.onnx", input_type=onnx.TensorProto.FLOAT16))
    assert detect(detector, picture(64, 48, [(4, 8, 10, 6)]))[0].boxes.tolist() == [[4, 8, 10, 6]]


def test_a_model_marked_not_to_resize_sees_every_pixel():
    detector = load(red_onnx("red.onnx", shape=DYNAMIC, **REFERENCE_METADATA))
    small, large = detect(detector, picture(101, 75, [(97, 71, 1, 3)]), picture(1300, 40, [(1201, 7, 1, 1)]))
    assert (small.boxes.tolist(), large.boxes.tolist()) == ([[97, 71, 1, 3]], [[1201, 7, 1, 1]])
    assert detector.info.tile == (1024, 1024)


def test_evaluating_needs_no_torch_and_sends_no_telemetry():
    write_data("data", [picture(96, 96, [(8, 8, 40, 16)])], [[(8, 8, 40, 16)]])
    red_onnx("red.onnx", shape=DYNAMIC, **REFERENCE_METADATA)
    script = """
import os, sys

def check(event, arguments):
    if event == "import":
        assert arguments[0] != "torch"
        assert arguments[0] != "onnxruntime" or os.environ["ORT_DISABLE_TELEMETRY"] == "1"

sys.addaudithook(check)
import harness
print(harness.evaluate("red.onnx", data="data", resamples=0).overall.ap50)
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert done.stdout == "1.0\n", done.stderr


@pytest.mark.parametrize(
    "output",
    [
        raw([10, 10, 8, 8, 0.0011], [40, 40, 8, 8, 0.0009]),
        [[[6, 6, 14, 14, 0.0011, 0], [36, 36, 44, 44, 0.0009, 0]]],
    ],
)
def test_scores_are_kept_down_to_a_thousandth(output):
    [found] = detect(load(fixed_onnx("faint.onnx", output)), picture(64, 64))
    assert found.boxes.tolist() == [[6, 6, 8, 8]]
    assert len(detect(load("faint.onnx", conf=0), picture(64, 64))[0]) == 2


def test_raw_output_is_suppressed_class_by_class():
    output = raw([20, 20, 20, 20, 0.9, 0], [21, 20, 20, 20, 0.8, 0], [21, 20, 20, 20, 0, 0.7], classes=2)
    path, image = fixed_onnx("two.onnx", output, names={0: "car", 1: "dog"}), picture(64, 64)
    assert detect(load(path), image)[0].classes.tolist() == [0, 1]
    assert detect(load(path, iou=0.95), image)[0].classes.tolist() == [0, 0, 1]
    assert load(path, max_det=1).detect([image], [1])[0].classes.tolist() == [1]


def test_the_cap_of_a_finished_output_is_its_rows():
    path = fixed_onnx("few.onnx", [[[0, 0, 9, 9, score, 0] for score in (0.2, 0.9, 0.5)]])
    assert (load(path).info.cap, load(path, max_det=50).info.cap) == (3, 3)
    assert detect(load(path, max_det=1), picture(64, 64))[0].scores == pytest.approx([0.9])
    with pytest.raises(InputError, match="Leave out --model-arg iou"):
        load(path, iou=0.5)


def test_a_shape_that_fits_both_layouts_must_be_stated():
    path = fixed_onnx("five.onnx", [[[0, 0, 9, 9, 0.5, 0]] * 5], names={0: "car"})
    with pytest.raises(InputError, match="layout=raw or layout=finished"):
        load(path)
    assert len(detect(load(path, layout="finished"), picture(64, 64))[0]) == 5


def test_metadata_of_the_wrong_kind_is_refused():
    with pytest.raises(InputError, match="its metadata 'names'"):
        load(fixed_onnx("odd.onnx", raw([9, 9, 4, 4, 0.6]), names=3))


def test_a_stored_threshold_is_passed_on_and_drops_no_box():
    detector = load(fixed_onnx("own.onnx", raw([9, 9, 4, 4, 0.2]), threshold=0.35))
    assert (detector.info.threshold, len(detect(detector, picture(64, 64))[0])) == (0.35, 1)
    assert load(fixed_onnx("bare.onnx", raw([9, 9, 4, 4, 0.2]))).info.threshold is None


@pytest.mark.parametrize("threshold", [35, -0.1, "high", float("nan")])
def test_a_threshold_that_is_no_score_is_refused(threshold):
    with pytest.raises(InputError, match="its metadata 'threshold'"):
        load(fixed_onnx("odd.onnx", raw([9, 9, 4, 4, 0.6]), threshold=threshold))


def test_classes_are_numbered_unless_named():
    path = fixed_onnx("bare.onnx", raw([9, 9, 4, 4, 0.1, 0.6], classes=2))
    assert load(path).info.classes == ["0", "1"]
    assert load(path, classes="dog, car").info.classes == ["dog", "car"]


@pytest.mark.parametrize(
    ("output", "metadata"),
    [
        (np.zeros((1, 1000)), {}),
        (np.zeros((1, 300, 7)), {"end2end": True}),
        (np.zeros((1, 252, 85)), {}),
        (np.zeros((1, 37, 84)), {"names": {0: "car"}}),
        (np.full((1, 252, 6), 0.5), {"names": {0: "car"}}),
        (np.zeros((2, 300, 6)), {}),
    ],
    ids=["classifier", "oriented", "yolov5", "masks", "yolov5 with one class", "not by image"],
)
def test_an_unknown_output_shape_is_an_error(output, metadata):
    with pytest.raises(InputError, match=r"odd\.onnx: its output of shape .* python: model"):
        detect(load(fixed_onnx("odd.onnx", output, **metadata)), picture(64, 64))


@pytest.mark.parametrize("anchor", [[9, 9, 4, 4, np.nan], [9, 9, np.inf, 4, 0.5]])
def test_output_that_is_not_finite_is_an_error(anchor):
    with pytest.raises(InputError, match=r"bad\.onnx: its output is not finite"):
        detect(load(fixed_onnx("bad.onnx", raw(anchor))), picture(64, 64))


def test_an_input_that_is_not_an_image_batch_is_refused():
    with pytest.raises(InputError, match=r"last\.onnx: takes .*not float images"):
        load(fixed_onnx("last.onnx", raw([9, 9, 4, 4, 0.5]), (1, 64, 64, 3)))


def test_a_cut_off_file_is_refused():
    path = red_onnx("cut.onnx")
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match=r"cut\.onnx: is not a whole ONNX model"):
        load(path)


def test_imgsz_sets_a_dynamic_input_and_is_refused_for_a_fixed_one():
    assert load(red_onnx("free.onnx", shape=DYNAMIC), imgsz=100).info.tile == (128, 128)
    with pytest.raises(InputError, match="fixed at 64×64"):
        load(red_onnx("fixed.onnx"), imgsz=128)


def test_the_hash_covers_weights_in_a_separate_file(tmp_path):
    graphs, hashes = set(), set()
    for score in (0.4, 0.6):
        (tmp_path / str(score)).mkdir()
        path = fixed_onnx(tmp_path / str(score) / "model.onnx", raw([9, 9, 4, 4, score]))
        onnx.save(onnx.load(path), path, save_as_external_data=True, location="model.onnx.data")
        graphs.add(path.read_bytes())
        hashes.add(load(path).info.weights_sha256)
    assert (len(graphs), len(hashes)) == (1, 2)


def test_devices(monkeypatch):
    runtime = onnx_session.onnxruntime
    monkeypatch.setattr(runtime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    assert onnx_session.onnx_device("auto") == "cpu"
    with pytest.raises(InputError, match="onnxruntime-gpu"):
        onnx_session.onnx_device("cuda")
    monkeypatch.setattr(runtime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    named = [onnx_session.onnx_device(name) for name in ("auto", "cuda", "cuda:1", "2", "cpu")]
    assert named == ["cuda:0", "cuda:0", "cuda:1", "cuda:2", "cpu"]


def test_a_silent_move_from_the_gpu_to_the_cpu_is_refused(monkeypatch, tmp_path):
    on_cpu = SimpleNamespace(get_providers=lambda: ["CPUExecutionProvider"], disable_fallback=lambda: None)
    monkeypatch.setattr(onnx_session.onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(onnx_session.onnxruntime, "InferenceSession", lambda *_, **__: on_cpu)
    with pytest.raises(InputError, match="cannot start cuda:0"):
        onnx_session.open_session(tmp_path / "model.onnx", "cuda:0", 1)
