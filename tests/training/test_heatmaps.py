"""Targets, loss and decoding agree with each other."""

import numpy as np
import pytest

from harness.training.crops import Crop
from harness.training.planes import Planes
from harness.training.recipe import Architecture

pytestmark = pytest.mark.heavy
STRIDE = 8
PLAIN = Planes.of(("car", "tank"), Architecture())
SHARED = Planes.of(("parcel", "drone", "camera"), Architecture(payloads=True))


def targets_of(corners, category=None, ignored=None, exact_sides=True, planes=PLAIN, tight_boxes=False):
    import torch

    from harness.training.loss import make_targets

    count = len(corners)
    labels = np.array(corners, float), np.array(category or [0] * count), np.array(ignored or [False] * count)
    crop = Crop(np.zeros((128, 128, 3), np.uint8), *labels, exact_sides)
    return make_targets([crop], planes, STRIDE, torch.device("cpu"), tight_boxes)


def decoded(logits, geometry):
    from harness.training.network import Maps, decode

    found = decode(Maps(logits, geometry), STRIDE)[0].numpy()
    found = found[found[:, 4] > 0.5]
    return found[np.lexsort((found[:, 5], found[:, 0].round()))]


@pytest.mark.parametrize("step", [(18, 0), (0, 18), (13, 13), (13, -13)])
@pytest.mark.parametrize("start", range(40, 48))
def test_tightly_parked_cars_stay_apart(start, step):
    import torch

    sides = {(18, 0): (15, 36), (0, 18): (36, 15)}.get(step, (34, 34))
    centres = np.array([start + 0.3, start + 16.3]) + np.outer(range(3), step)
    corners = np.hstack([centres - np.divide(sides, 2), centres + np.divide(sides, 2)])
    targets = targets_of(corners)
    # Unequal scores, since ties would survive any peak test.
    logits = targets.heat.logit(0.01) - 0.01 * torch.arange(256).reshape(16, 16)
    found = decoded(logits, targets.geometry)[:, :4]
    assert found[found.sum(1).argsort() if step[1] >= 0 else slice(None)] == pytest.approx(corners, abs=0.01)


def test_two_classes_can_share_a_cell():
    corners = [(20, 30, 80, 60), (44, 39, 56, 51)]
    targets = targets_of(corners, category=[1, 0])
    found = decoded(targets.heat.logit(0.01), targets.geometry)
    assert found[:, :4] == pytest.approx(np.array(corners), abs=0.01)
    assert found[:, 5].tolist() == [1, 0]


def test_two_peaks_on_one_object_give_one_box():
    targets = targets_of([(30, 30, 66, 66)])
    logits = targets.heat * 0 - 9
    logits[0, 0, 5, 5], logits[0, 0, 6, 6] = 1, 2
    assert decoded(logits, targets.geometry)[:, 4] == pytest.approx([logits.max().sigmoid().item()])


def test_an_ignored_label_costs_nothing_either_way():
    from harness.training.loss import detection_loss
    from harness.training.network import Maps

    targets = targets_of([(9, 9, 41, 25), (64, 64, 120, 96)], ignored=[False, True])

    def cost_of_a_peak(row, column):
        logits = (targets.heat == 1) * 40.0 - 20
        logits[0, 0, row, column] = 20
        return detection_loss(Maps(logits, targets.geometry), targets).item()

    assert cost_of_a_peak(10, 11) == pytest.approx(0, abs=1e-6)
    assert cost_of_a_peak(14, 2) > 10


def test_a_rotated_crop_teaches_centres_but_not_sides():
    weight = targets_of([(8, 8, 40, 24)], exact_sides=False).geometry_weight
    assert weight[:, :, :2].any() and not weight[:, :, 2:].any()


@pytest.mark.parametrize("cut", [(-10, 40, 30, 56), (98, 40, 138, 56), (40, -10, 56, 30), (40, 98, 56, 138)])
def test_an_object_cut_by_the_edge_keeps_its_whole_box_and_scores_less(cut):
    targets = targets_of([cut])
    found = decoded(targets.heat.logit(0.01), targets.geometry)
    assert found[:, :5] == pytest.approx(np.array([[*cut, 0.99 * 0.75**2]]), abs=0.01)


def test_an_ignored_label_may_start_outside_the_crop():
    judged = targets_of([(-20, -20, 16, 8)], ignored=[True]).judged[0, 0]
    assert (judged == 0).nonzero().tolist() == [[0, 0], [0, 1]]


def test_doubt_about_its_kind_costs_a_payload_no_score_and_gives_one_box():
    from harness.training.network import Maps, decode

    corners = [(20, 30, 80, 50), (44, 52, 56, 61)]
    targets = targets_of(corners, category=[1, 2], planes=SHARED)
    assert targets.kind[targets.kind_weight > 0].unique().tolist() == [1]
    kinds = targets.heat * 0
    kinds[:, 1] = 0.01
    found = decode(Maps(targets.heat.logit(0.01), targets.geometry, kinds), STRIDE)[0].numpy()
    found = found[found[:, 4] > 0.1]
    found = found[found[:, 5].argsort()]
    assert found[:, :5] == pytest.approx(np.array([[*box, 0.99] for box in corners]), abs=0.01)
    assert [SHARED.classes[SHARED.categories()[int(row)]] for row in found[:, 5]] == ["drone", "camera"]


def test_a_wrong_kind_has_a_cost():
    from harness.training.loss import detection_loss
    from harness.training.network import Maps

    targets = targets_of([(44, 52, 56, 61)], category=[2], planes=SHARED)

    def cost_of(kind):
        kinds = targets.heat * 0
        kinds[:, kind] = 20
        return detection_loss(Maps((targets.heat == 1) * 40.0 - 20, targets.geometry, kinds), targets).item()

    assert cost_of(1) == pytest.approx(0, abs=1e-6)
    assert cost_of(0) > 5


def test_a_tight_box_has_a_bump_of_its_own_shape():
    for tight_boxes, aspect in (False, 1), (True, 3):
        warm = targets_of([(8, 44, 128, 76)], tight_boxes=tight_boxes).heat[0, 0] > 0.4
        assert warm.any(0).sum() / warm.any(1).sum() == pytest.approx(aspect, abs=0.4)
