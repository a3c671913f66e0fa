"""The scorer against pycocotools, torchmetrics and published figures."""

import json
import random

import numpy as np
import pytest

import harness
from harness.data.load import load_dataset
from harness.scoring.bootstrap import Resamples
from tests.cases import Oracle, document, random_case, scored


def assert_every_slice_agrees(result, oracle):
    assert result.slices
    for entry in (result.overall, *result.slices):
        assert entry.ap50 == pytest.approx(oracle.ap50(entry.where), abs=1e-12), entry.where


@pytest.mark.parametrize("seed", range(30))
def test_box_equals_pycocotools_on_every_slice(seed):
    case = random_case(seed)
    assert_every_slice_agrees(scored(*case, box_format="xywh"), Oracle(*case))


@pytest.mark.parametrize("seed", range(30))
def test_coco_equals_pycocotools_with_ties_and_over_the_cap(seed):
    case = random_case(seed, ties=True, per_image=300 if seed % 6 == 0 else 12)
    result, oracle = scored(*case, protocol="coco", box_format="xywh"), Oracle(*case)
    assert_every_slice_agrees(result, oracle)
    assert list(result.coco.values()) == pytest.approx(oracle.twelve_numbers(), abs=1e-12)


@pytest.mark.parametrize("seed", range(15))
def test_centre_equals_pycocotools_on_squares(seed):
    def squared(row):
        x, y, width, height = row["bbox"]
        sides = [max(side, 42.36) if row.get("iscrowd") else 42.36 for side in (width, height)]
        return row | {"bbox": [x + (width - sides[0]) / 2, y + (height - sides[1]) / 2, *sides]}

    labels, predictions = random_case(seed)
    squares = labels | {"annotations": [squared(row) for row in labels["annotations"]]}
    oracle = Oracle(squares, [squared(row) for row in predictions])
    assert_every_slice_agrees(scored(labels, predictions, protocol="centre", box_format="xywh"), oracle)


@pytest.mark.parametrize("protocol", ["box", "centre"])
@pytest.mark.parametrize("seed", range(15))
def test_row_order_changes_nothing_even_with_ties(seed, protocol):
    labels, predictions = random_case(seed, ties=True)
    options = {"protocol": protocol, "box_format": "xywh", "resamples": 20}
    before = scored(labels, predictions, **options).to_dict()
    for rows in (labels["images"], labels["annotations"], labels["categories"], predictions):
        random.Random(seed).shuffle(rows)
    assert scored(labels, predictions, **options).to_dict() == before


@pytest.mark.parametrize("seed", range(8))
def test_a_resample_equals_pycocotools_on_repeated_images(seed, monkeypatch):
    labels, predictions = random_case(seed)
    estimates = []
    monkeypatch.setattr("harness.scoring.detection._judge_slices", lambda _, whole: estimates.append(whole.estimates))
    scored(labels, predictions, resamples=10, box_format="xywh")
    drawn = Resamples.draw(load_dataset("gt.json").images, 10, 0)

    for column, value in enumerate(estimates[0]["ap50"].resampled):
        times = drawn.weights[drawn.group, column]
        copies = [one["id"] for one, count in zip(labels["images"], times, strict=True) for _ in range(count)]
        repeated = [
            [row | {"image_id": new} for new, old in enumerate(copies, 1) for row in rows if row["image_id"] == old]
            for rows in (labels["annotations"], predictions)
        ]
        truth = document([], [{"id": new + 1} for new in range(len(copies))])
        truth["categories"] = labels["categories"]
        truth["annotations"] = [row | {"id": number} for number, row in enumerate(repeated[0], 1)]
        assert value == pytest.approx(Oracle(truth, repeated[1]).ap50({}), abs=1e-6)  # resamples use single precision


def test_the_twelve_numbers_of_the_coco_api_sample(test_data):
    folder = test_data / "metrics" / "cocoapi"
    oracle = Oracle(*(json.loads((folder / name).read_text()) for name in ("gt.json", "dt.json")))
    result = harness.score(folder / "dt.json", data=folder / "gt.json", protocol="coco", resamples=0)
    assert list(result.coco.values()) == pytest.approx(oracle.twelve_numbers(), abs=1e-9)
    assert result.overall.ap50 == pytest.approx(result.coco["AP50"], abs=1e-12)


def test_the_toy_example_of_padilla_and_others(test_data):
    folder = test_data / "metrics" / "padilla-toy"
    result = harness.score(folder / "dt.json", data=folder / "gt.json", protocol="coco")
    assert result.overall.ap50 == pytest.approx(0.89026, abs=5e-6)


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_torchmetrics(seed):
    import torch
    from torchmetrics.detection import MeanAveragePrecision

    def tensors(rows, key, **columns):
        mine = [row for row in rows if row["image_id"] == key]
        return {name: torch.tensor(np.array([row[field] for row in mine])) for name, field in columns.items()}

    labels, predictions = random_case(seed)
    metric = MeanAveragePrecision(box_format="xywh")
    for one in labels["images"]:
        found = tensors(predictions, one["id"], boxes="bbox", labels="category_id", scores="score")
        truth = tensors(labels["annotations"], one["id"], boxes="bbox", labels="category_id", iscrowd="iscrowd")
        metric.update(*([side | {"labels": side["labels"].long()}] for side in (found, truth)))
    expected = metric.compute()
    result = scored(labels, predictions, protocol="coco", box_format="xywh")
    assert result.overall.ap50 == pytest.approx(expected["map_50"].item(), abs=1e-6)
    assert result.coco["AP"] == pytest.approx(expected["map"].item(), abs=1e-6)
