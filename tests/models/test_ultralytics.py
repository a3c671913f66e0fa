"""Real ultralytics networks, with random weights, against the library's own `predict`."""

import itertools
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from harness.errors import InputError
from harness.models import onnx_session  # noqa: F401  turns telemetry off before ultralytics loads onnxruntime
from harness.models.letterbox import Letterbox
from harness.models.ultralytics_import import import_ultralytics
from tests.models.support import (
    BLUE,
    assert_batching_changes_nothing,
    assert_same_boxes,
    detect,
    load,
    picture,
    texture,
    write_data,
)

pytestmark = [
    pytest.mark.heavy,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:Converting a tensor"),  # from their exporter
]

SIDE = 160
NAMES = {0: "person", 1: "car", 2: "truck"}


@pytest.fixture(scope="module")
def ultralytics(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        return import_ultralytics()


def save(network, path, task="detect", imgsz=SIDE):
    import torch

    torch.save({"model": network.eval(), "train_args": {"task": task, "imgsz": imgsz}}, path)
    return path


@pytest.fixture(scope="module")
def checkpoint(ultralytics, tmp_path_factory):
    import torch
    from ultralytics.nn import tasks

    folder = tmp_path_factory.mktemp("checkpoints")

    @cache
    def build(name):
        torch.manual_seed(0)
        task = "obb" if "obb" in name else "detect"
        kind = tasks.RTDETRDetectionModel if "rtdetr" in name else tasks.OBBModel if task == "obb" else None
        network = (kind or tasks.DetectionModel)(f"{name}.yaml", nc=len(NAMES), verbose=False)
        network.names = NAMES
        # Untrained batch norms let the signal die out, and then every image gets the same boxes.
        # With too much gain, the layers would instead enlarge rounding errors as a trained network does not.
        for module in network.eval().modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.train().momentum = 1.0
                module.weight.data.fill_(0.1)
        with torch.no_grad():
            network(torch.tensor(np.stack([texture(SIDE, SIDE, seed) for seed in (8, 9)])).permute(0, 3, 1, 2) / 255)
        return save(network, folder / f"{name}.pt", task)

    return build


@pytest.fixture(scope="module")
def red_checkpoint(ultralytics, tmp_path_factory):
    """One convolution and YOLO's head, set by hand to score red pixels and to give 16 px boxes."""
    import torch
    from ultralytics.nn.tasks import DetectionModel

    config = {"nc": 1, "backbone": [[-1, 1, "Conv", [16, 1, 8]]], "head": [[[0], 1, "Detect", ["nc"]]]}
    network = DetectionModel(config, verbose=False).requires_grad_(False)
    network.names = {0: "car"}
    stem, head = network.model
    stem.conv.weight.zero_()[0, :, 0, 0] = torch.tensor([10.0, -10, -10])
    for layer in head.cv3.modules():
        if isinstance(layer, torch.nn.Conv2d):
            middle = layer.kernel_size[0] // 2
            layer.weight.zero_()[0, 0, middle, middle] = 1
    head.cv3[0][-1].bias[:] = -8
    head.cv2[0][-1].weight.zero_()
    head.cv2[0][-1].bias.zero_().view(4, 16)[:, 1] = 30
    return save(network, tmp_path_factory.mktemp("red") / "red.pt", imgsz=640)


def own_boxes(model, image, **options):
    [result] = model.predict(image[..., ::-1].copy(), conf=0.001, device="cpu", verbose=False, **options)
    boxes = (result.obb if result.boxes is None else result.boxes).numpy()
    return boxes.xyxy, boxes.conf, boxes.cls


@pytest.mark.parametrize(
    ("name", "options"),
    [("yolov8n", {}), ("yolo26n", {}), ("yolo26n", {"nms": False}), ("yolov8n-rtdetr", {}), ("yolov8n-obb", {})],
)
def test_boxes_are_the_librarys_own(ultralytics, checkpoint, name, options):
    detector, image = load(checkpoint(name), **options), texture(300, 170)
    assert_same_boxes(detect(detector, image)[0], *own_boxes(ultralytics.YOLO(checkpoint(name)), image, **options))
    assert (detector.info.classes, detector.info.tile) == (list(NAMES.values()), (SIDE, SIDE))
    assert detector.info.stretches == ("rtdetr" in name)


@pytest.mark.parametrize("name", ["yolov8n", "yolov8n-obb"])
def test_mixed_sizes_give_the_same_boxes_alone_and_on_several_threads(checkpoint, name, monkeypatch):
    monkeypatch.setattr("torch.get_num_threads", lambda: 2)
    monkeypatch.setattr("harness.models.torch_cpu.usable_cores", lambda: 2)
    assert_batching_changes_nothing(load(checkpoint(name), max_det=20))


def test_red_is_found_and_blue_is_not(red_checkpoint):
    patch = [(64, 96, 8, 8)]
    red, blue = detect(load(red_checkpoint), picture(640, 640, patch), picture(640, 640, patch, BLUE))
    np.testing.assert_allclose(red.boxes, [[60, 92, 16, 16]], atol=0.01)
    assert len(blue) == 0


def test_letterbox_is_undone_near_the_bottom_of_a_full_hd_image(red_checkpoint):
    # Shrunk by 3 and padded by 12, the patch covers the network's pixel (504, 360), whose cell's centre is 4 px on.
    [found] = detect(load(red_checkpoint), picture(1920, 1080, [(1506, 1038, 15, 15)]))
    np.testing.assert_allclose(found.boxes, [[1500, 1032, 48, 48]], atol=0.5)


def test_scores_are_kept_down_to_a_thousandth(red_checkpoint):
    [found] = detect(load(red_checkpoint), picture(640, 640, [(64, 96, 8, 8)], (60, 0, 0)))
    assert 0.001 < found.scores.item() < 0.003


def test_a_slow_nms_does_not_blank_the_rest_of_a_batch(red_checkpoint, monkeypatch):
    from ultralytics.utils import nms

    from harness.models import ultralytics_model

    detector = load(red_checkpoint)
    # As on a GPU, where whole batches go through the library's NMS.
    monkeypatch.setattr(detector, "_replicas", None)
    monkeypatch.setattr(ultralytics_model, "_is_plain_on_cpu", lambda _: False)
    ticks = itertools.count(step=10.0).__next__
    for module in (nms, ultralytics_model):
        monkeypatch.setattr(module, "time", SimpleNamespace(time=ticks, perf_counter=ticks))
    assert [len(found) for found in detect(detector, *[picture(640, 640, [(64, 96, 8, 8)])] * 3)] == [1, 1, 1]


@pytest.mark.parametrize(("name", "options"), [("yolo26n", {"nms": False}), ("yolov8n-rtdetr", {})])
def test_a_cap_that_other_classes_use_up_still_shows(checkpoint, name, options):
    detector = load(checkpoint(name), conf=0, **options)
    [found] = detector.detect([texture(SIDE, SIDE)], [1])
    assert len(found) == detector.info.cap == 300


def test_nan_weights_are_an_error_not_an_empty_list(red_checkpoint):
    import torch

    network = torch.load(red_checkpoint, weights_only=False)["model"]
    network.model[-1].cv3[0][-1].bias[:] = torch.nan
    with pytest.raises(InputError, match=r"nan\.pt: its output is not finite"):
        detect(load(save(network, "nan.pt")), picture(64, 64))


@pytest.mark.parametrize(
    ("name", "message"), [("cut.pt", "ultralytics cannot load it"), ("yolov8n.yaml", r"is not a \.pt checkpoint")]
)
def test_files_that_are_not_checkpoints_are_refused(red_checkpoint, name, message):
    Path(name).write_bytes(red_checkpoint.read_bytes()[:999])
    with pytest.raises(InputError, match=f"{name}: {message}"):
        load(f"ultralytics:{name}")


def test_a_device_that_is_not_there_is_refused(red_checkpoint):
    with pytest.raises(InputError, match=r"--device cuda:99: .* Try --device cpu"):
        load(red_checkpoint, device="cuda:99")


def test_a_run_stays_offline_and_leaves_the_users_settings_and_threads_alone(red_checkpoint, tmp_path):
    settings = tmp_path / "config" / "Ultralytics" / "settings.json"
    settings.parent.mkdir(parents=True)
    settings.write_text(saved := '{"settings_version": "0.0.4", "sync": true, "api_key": "old"}')
    shutil.copy(red_checkpoint, "jo's yolov5s.pt")  # a name that ultralytics would change, and then download
    write_data("data", [picture(640, 640, [(64, 96, 8, 8)])], [[(60, 92, 16, 16)]])
    script = """
import os, sys

def refuse_network(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect", "socket.sendto"):
        print(event, file=sys.stderr, flush=True)
        os._exit(9)

sys.addaudithook(refuse_network)
import harness, torch
torch.set_num_threads(3)
result = harness.evaluate("jo's yolov5s.pt", data="data", device="cpu", resamples=0)
print(result.overall.ap50, torch.get_num_threads(), os.environ["YOLO_CONFIG_DIR"], "YOLO_OFFLINE" in os.environ)
assert "torchvision" not in sys.modules
"""
    # Ultralytics would keep quiet by itself if it saw that it is under test.
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "YOLO", "GITHUB"))
    }
    environment["YOLO_CONFIG_DIR"] = str(tmp_path / "config")
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert done.stdout.endswith(f"1.0 3 {tmp_path / 'config'} False\n"), done.stderr
    assert done.returncode == 0, done.stderr
    assert settings.read_text() == saved


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("yolov8n", {}),
        ("yolov8n", {"dynamic": True}),
        ("yolov8n", {"nms": True, "conf": 0.001}),
        ("yolo26n", {"nms": False}),
        ("yolo26n", {"nms": False, "dynamic": True, "max_det": 100}),
    ],
    ids=["raw", "dynamic raw", "nms", "end2end", "dynamic end2end"],
)
def test_onnx_exports_give_the_librarys_own_boxes(ultralytics, checkpoint, name, options):
    copy = shutil.copy(checkpoint(name), ".")
    path = ultralytics.YOLO(copy).export(format="onnx", imgsz=SIDE, simplify=False, device="cpu", **options)
    detector, image = load(path), texture(SIDE, 100)
    assert_same_boxes(detect(detector, image)[0], *own_boxes(ultralytics.YOLO(path), image, imgsz=SIDE))
    assert (detector.info.classes, detector.info.tile) == (list(NAMES.values()), (SIDE, SIDE))
    assert detector.info.cap == options.get("max_det", 300)


def test_an_oriented_onnx_export_is_an_error_not_an_empty_list(ultralytics, checkpoint):
    path = ultralytics.YOLO(shutil.copy(checkpoint("yolov8n-obb"), ".")).export(
        format="onnx", imgsz=64, simplify=False, device="cpu"
    )
    with pytest.raises(InputError, match=r"Run it with ultralytics:FILE\.pt"):
        load(path)


@pytest.mark.parametrize("size", [(1920, 1080), (333, 517), (50, 31), (160, 159)])
@pytest.mark.parametrize("stride", [None, 32])
def test_the_onnx_letterbox_makes_the_librarys_pixels(ultralytics, size, stride):
    from ultralytics.data.augment import LetterBox

    image = np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8)
    letterbox = Letterbox.fitting(size, (SIDE, SIDE), stride)
    planes = np.empty((3, *letterbox.canvas[::-1]), np.float32)
    letterbox.fill(image, planes)
    theirs = LetterBox(SIDE, auto=bool(stride))(image=image)
    np.testing.assert_allclose(planes.transpose(1, 2, 0) * 255, theirs, atol=1.001)
