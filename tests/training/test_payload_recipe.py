from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from harness.data.geometry import iou
from harness.data.images import read_image
from harness.training.detector import train_detector
from harness.training.planes import without_unseen_kinds
from harness.training.recipe import RECIPES, Architecture
from tests.models.support import detect, load, texture

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("one_thread")]

# A thin backbone from random weights needs no download.
TOY = structs.replace(
    RECIPES["payload"],
    architecture=Architecture("mobilenetv4_conv_small_035", width=16, payloads=True),
    pretrained=False,
    batch=2,
    crop=128,
    clutter_share=0,
    altered_share=0,
    learning_rate=1e-2,
    backbone_rate_share=1,
)
WIDTHS = (12, 16, 24, 32)


@pytest.fixture(scope="module")
def trained(make_flights, tmp_path_factory):
    return train_detector(make_flights(0, WIDTHS), tmp_path_factory.mktemp("run"), steps=300, recipe=TOY)


def test_it_learns_small_boxes_and_kinds_and_lists_no_gun(trained, make_flights):
    unseen, detector = make_flights(1, WIDTHS), load(trained)
    assert detector.info.classes == ["drone", "box", "bag"]
    hits = 0
    for row in range(len(unseen.images)):
        labels = unseen.labels.take(unseen.labels.image == row)
        best = detect(detector, read_image(unseen.image_path(row)))[0].take(np.arange(len(labels)))
        for box, category in zip(labels.boxes, labels.category, strict=True):
            named = best.classes == detector.info.classes.index(unseen.classes[category])
            hits += (named & (iou(best.boxes, box[None]) > 0.5)).any()
    assert hits >= 0.9 * len(unseen.labels)


@pytest.mark.parametrize("size", [(1, 1), (33, 500), (1280, 720)])
def test_it_takes_an_image_of_any_size(trained, size):
    [found] = detect(load(trained), texture(*size))
    assert np.isfinite(found.boxes).all()
    assert set(found.classes.tolist()) <= {0, 1, 2}


def test_a_stored_threshold_reaches_the_adapter_and_spoils_no_fine_tuning(trained, tmp_path):
    from harness.training.export import read_onnx, store_threshold

    copy = tmp_path / "copy.onnx"
    copy.write_bytes(trained.read_bytes())
    for threshold in 0.2, np.float64(0.35):
        store_threshold(copy, threshold)
    assert (load(trained).info.threshold, load(copy).info.threshold) == (None, 0.35)
    assert read_onnx(copy).classes == ("drone", "box", "bag")


@pytest.mark.parametrize(
    ("classes", "expected"), [(("Backpack", "parcel", "UAV"), [2, 1]), (("airplane", "drone", "payload"), [1, 2])]
)
def test_fine_tuning_starts_from_the_classes_of_the_same_meaning(trained, make_flights, classes, expected):
    import torch

    from harness.training.export import read_onnx
    from harness.training.network import Detector
    from harness.training.trainer import Trainer

    pixels = read_image(make_flights(1, (24,), images=2).image_path(1))
    [before] = detect(load(trained), pixels)
    detector = Detector(Trainer(TOY, classes, read_onnx(trained), "cpu").averaged)
    after = detector(torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255)[0].detach().numpy()
    after = after[np.isin(after[:, 5], expected)][:2]
    assert after[:, 4] == pytest.approx(before.scores[:2], abs=1e-3)
    assert after[after[:, 1].argsort(), 5].tolist() == expected


def test_a_gun_class_stays_only_if_it_has_labels(flights):
    unseen = without_unseen_kinds(flights)
    assert np.array_equal(
        np.take(unseen.classes, unseen.labels.category), np.take(flights.classes, flights.labels.category)
    )
    assert (unseen.classes, unseen.class_ids) == (("drone", "box", "bag"), (1, 3, 4))
    armed = replace(flights, classes=("drone", "box", "rifle", "bag"))
    assert without_unseen_kinds(armed).classes == armed.classes
