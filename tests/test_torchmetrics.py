"""The torchmetrics `Metric` gives what `harness.score` gives, alone and across processes."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.data.records import PROTOCOLS
from tests.cases import random_case, scored

pytestmark = pytest.mark.heavy


@pytest.fixture
def sliced():
    from harness.torchmetrics import SlicedAP50

    return SlicedAP50


def case():
    labels, predictions = random_case(3, ties=True, per_image=30)
    for row, image in enumerate(labels["images"]):
        image |= {"scene": "Schnee ❄" if row < 2 else image["scene"], "night": row % 2 == 0, "group": f"g{row // 2}"}
    return labels, predictions


def batch(labels, predictions):
    """As a data loader and a model would give it."""
    import torch

    def columns(rows, image, **names):
        own = [row for row in rows if row["image_id"] == image["id"]]
        return {name: torch.tensor([row[key] for row in own], dtype=torch.float64) for name, key in names.items()}

    images = labels["images"]
    target = [
        columns(labels["annotations"], image, boxes="bbox", labels="category_id", iscrowd="iscrowd")
        | {"image_id": torch.tensor([image["id"]]), "group": image["group"]}
        | {"attributes": {"scene": image["scene"], "light": image["light"], "night": torch.tensor(image["night"])}}
        for image in images
    ]
    return [columns(predictions, image, boxes="bbox", labels="category_id", scores="score") for image in images], target


def plain(scores):
    return {name: value.item() for name, value in scores.items()}


def expected(result):
    slices = [one for one in result.slices if len(one.where) == 1 and one.labels]
    named = {f"ap50/{name}/{value}": one.ap50 for one in slices for name, value in one.where.items()}
    return pytest.approx({"ap50": result.overall.ap50} | named)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_it_equals_score_intervals_included(sliced, protocol):
    metric, (preds, target) = sliced("xywh", protocol=protocol, resamples=50), batch(*case())
    metric.update(preds[3:], target[3:])
    metric.update(preds[:3], target[:3])
    ours, theirs = metric.result(), scored(*case(), protocol=protocol, resamples=50)
    assert (ours.overall, ours.coco) == (theirs.overall, theirs.coco)
    assert sorted(map(repr, ours.slices)) == sorted(map(repr, theirs.slices))
    assert metric.compute()["ap50_low/night/true"] == pytest.approx(theirs.slice(night="true").interval[0])


def test_it_sits_in_a_collection_beside_mean_average_precision(sliced):
    from torchmetrics import MetricCollection
    from torchmetrics.detection import MeanAveragePrecision

    preds, target = batch(*case())
    for one in (*preds, *target):
        one["labels"], one["boxes"] = one["labels"].long(), one["boxes"].reshape(-1, 4)
        one["boxes"][:, 2:] += one["boxes"][:, :2]
    for one in target:
        one["iscrowd"] = one["iscrowd"].long()
        del one["image_id"]  # without ids, equal scores are in order of arrival for both
    metrics = MetricCollection([sliced(protocol="coco"), MeanAveragePrecision()], prefix="val/").clone()
    metrics.update(preds, target)
    scores = metrics.compute()
    assert scores["val/ap50"] == pytest.approx(scores["val/map_50"].item())
    assert scores["val/coco/AP"] == pytest.approx(scores["val/map"].item())
    assert scores["val/ap50/scene/Schnee ❄"].shape == ()


def test_forward_scores_the_batch_and_reset_forgets(sliced):
    metric, (preds, target) = sliced("xywh"), batch(*case())
    metric(preds[2:], target[2:])
    assert metric(preds[:2], target[:2])["ap50"] == pytest.approx(scored(*case()).slice(scene="Schnee ❄").ap50)
    assert plain(metric.compute()) == expected(scored(*case()))
    metric.reset()
    metric.update([], [])
    assert math.isnan(metric.compute()["ap50"])


def test_a_single_precision_attribute_keeps_its_short_name(sliced):
    import torch

    one = {"boxes": [[0, 0, 8, 8]], "labels": [0], "scores": [1]}
    target = [one | {"attributes": {"gsd": value}} for value in (0.1, torch.tensor(0.1))]
    assert plain(sliced()([one, one], target)) == {"ap50": 1, "ap50/gsd/0.1": 1}


def test_half_precision_with_gradients_is_read(sliced):
    import torch

    box, kind = torch.tensor([[0, 0, 8, 8]], dtype=torch.bfloat16, requires_grad=True), torch.tensor([0])
    found = {"boxes": box, "labels": kind, "scores": torch.ones(1).half()}
    assert plain(sliced()([found], [{"boxes": box, "labels": kind}])) == {"ap50": 1}


@pytest.mark.parametrize(
    ("found", "truth", "message"),
    [
        ({"scores": [math.nan]}, {}, r"preds\[0\], box 0: the score nan"),
        ({"scores": []}, {}, "one number for each"),
        ({"boxes": [[5, 5, 2, 2]]}, {}, "read as xyxy.*negative width"),
        ({"boxes": [1, 2, 3]}, {}, "shape"),
        ({"labels": [0.5]}, {}, "whole numbers"),
        ({}, {"labels": ["car"]}, r"target\[0\]: 'labels' must be a tensor or an array of numbers"),
        ({}, {"attributes": ["snow"]}, "must be a dict"),
        ({}, {"attributes": {"colour": ["red", "blue"]}}, "one word or number"),
    ],
)
def test_bad_input_is_explained(sliced, found, truth, message):
    sound = {"boxes": [[0, 0, 8, 8]], "labels": [0], "scores": [1]}
    with pytest.raises(harness.InputError, match=message):
        sliced().update([sound | found], [sound | truth])


def test_an_id_on_two_different_images_is_refused(sliced):
    preds, target = batch(*case())
    with pytest.raises(harness.InputError, match="image_id 0"):
        sliced("xywh")(preds, [one | {"image_id": 0} for one in target])


def test_two_processes_agree_with_one():
    root = Path(__file__).parents[1]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    environment = os.environ | loopback | {"PYTHONPATH": str(root), "OMP_NUM_THREADS": "1"}
    ranks = [
        subprocess.Popen([sys.executable, "-m", "tests.test_torchmetrics", rank], env=environment) for rank in "01"
    ]
    assert [rank.wait() for rank in ranks] == [0, 0]
    for rank in "01":
        assert json.loads(Path(f"rank{rank}.json").read_text()) == [expected(scored(*case()))] * 3


def work_as(rank):
    """Only rank 0 meets the snow, and one image goes to both. Then rank 1 gets no image at all."""
    from datetime import timedelta

    import torch.distributed

    from harness.torchmetrics import SlicedAP50

    meeting = Path("meeting").resolve().as_uri()
    torch.distributed.init_process_group("gloo", meeting, timedelta(minutes=3), world_size=2, rank=rank)
    metric, (preds, target) = SlicedAP50("xywh"), batch(*case())
    for row in range(2, len(preds)) if rank else range(3):
        metric(preds[row : row + 1], target[row : row + 1])
    found = [plain(metric.compute())]
    found.append(found[0] | {"ap50": metric.result().overall.ap50})
    metric.reset()
    if rank == 0:
        metric.update(preds, target)
    Path(f"rank{rank}.json").write_text(json.dumps([*found, plain(metric.compute())]))
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    work_as(int(sys.argv[1]))
