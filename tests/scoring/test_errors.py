"""The six error types: on drawn cases, against hotcoco, and under every protocol."""

import numpy as np
import pytest
from hotcoco import COCO, COCOeval

from harness.api.entries import open_entry
from harness.data.records import PROTOCOLS
from harness.scoring.errors import ERROR_TYPES, HIT, IGNORED, Errors
from harness.scoring.matching import find_overlaps
from harness.scoring.protocols import rank
from tests.cases import document, grid, image, label, prediction, random_case, save, scored

HOTCOCO_NAMES = dict(zip(ERROR_TYPES, ["Cls", "Loc", "Both", "Dupe", "Bkg", "Miss"], strict=True))
CLASSES = {1: "car", 2: "boat"}


def opened(predictions="dt.json", labels="gt.json", protocol="box"):
    entry = open_entry(
        predictions, data=labels, protocol=protocol, box_format="xywh", image_key="id", class_map=same_classes(labels)
    )
    ranked = rank(entry.data, entry.detections)
    return Errors.of(ranked, find_overlaps(ranked.labels, ranked.detections)), np.ones(len(entry.data.images), bool)


def same_classes(labels):
    return {key: key for key in COCO(str(labels)).get_cat_ids()}


def errors_of(labels, predictions, protocol="box"):
    return opened(save("dt.json", predictions), save("gt.json", labels), protocol)


def costs_of(*arguments):
    errors, everywhere = errors_of(*arguments)
    return errors.costs(everywhere)


def hotcoco_errors(predictions="dt.json", labels="gt.json"):
    truth = COCO(str(labels))
    evaluation = COCOeval(truth, truth.load_res(str(predictions)), "bbox")
    evaluation.evaluate()
    found = evaluation.tide_errors()
    return {name: (found["counts"][short], found["delta_ap"][short]) for name, short in HOTCOCO_NAMES.items()}


def test_each_box_gets_its_type():
    cars = [[200 * column, 0, 40, 20] for column in range(5)]
    labels = document([*map(label, cars), label([0, 400, 200, 200], iscrowd=1)], categories=CLASSES)
    boxes = [
        (cars[0], 1),
        (cars[1], 2),
        ([420, 0, 40, 20], 1),
        ([620, 0, 40, 20], 2),
        (cars[0], 1),
        ([0, 200, 40, 20], 1),
        ([50, 450, 40, 20], 1),
    ]
    found = [prediction(box, 0.9 - row / 10, category_id=kind) for row, (box, kind) in enumerate(boxes)]
    errors, _ = errors_of(labels, found)
    assert errors.kind.tolist() == [HIT, 0, 1, 2, 3, 4, IGNORED]
    assert errors.ranked.labels.boxes[errors.missed].tolist() == cars[3:]


def test_of_two_loose_boxes_on_a_label_only_the_better_is_repaired():
    found = [prediction([20, 0, 40, 20], 0.9), prediction([0, 10, 40, 20], 0.8)]
    costs = costs_of(document([label([0, 0, 40, 20])]), found)
    assert (costs["location"], costs["missed"]) == ((2, 1.0), (0, 0.0))


def test_a_box_ten_times_as_wide_is_still_a_location_error():
    assert costs_of(document([label([0, 0, 10, 10])]), [prediction([0, 0, 99, 10])])["location"].errors == 1


def test_a_model_that_finds_nothing_loses_all_to_misses():
    assert costs_of(document([*map(label, grid(3))]), [])["missed"] == (3, 1.0)


def test_images_without_labels_have_counts_but_no_gain():
    errors, _ = errors_of(document([label([0, 0, 9, 9])], [image(1), image(2)]), [prediction([0, 0, 9, 9], 0.9, 2)])
    assert errors.costs(np.array([False, True]))["background"] == (1, None)


def test_counts_and_gains_equal_hotcocos_on_the_coco_example(test_data):
    files = test_data / "metrics/cocoapi/dt.json", test_data / "metrics/cocoapi/gt.json"
    errors, everywhere = opened(*files, "coco")
    ours, theirs = errors.costs(everywhere), hotcoco_errors(*files)
    assert [cost.errors for cost in ours.values()] == [count for count, _ in theirs.values()]
    # Some classes here are wholly missed. hotcoco keeps them at AP 0 once their labels are gone; we skip them.
    assert [cost.gain for cost in ours.values()][:-1] == pytest.approx([gain for _, gain in theirs.values()][:-1])


@pytest.mark.parametrize("seed", range(15))
def test_counts_equal_hotcocos_on_crowded_images(seed):
    labels, predictions = random_case(seed, per_image=40)
    labels["annotations"] = [one | {"iscrowd": 0} for one in labels["annotations"]]
    ours, theirs = costs_of(labels, predictions, "coco"), hotcoco_errors()
    assert [cost.errors for cost in ours.values()] == [count for count, _ in theirs.values()]
    for name in ("class", "location", "both", "duplicate", "background"):
        assert ours[name].gain == pytest.approx(theirs[name][1]), name


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_slice_costs_what_removing_its_background_boxes_gains(protocol):
    cars = [label(box, number) for number in (1, 2) for box in grid(4)]
    labels = document(cars, [image(1, scene="a"), image(2, scene="b")])
    hits = [prediction(one["bbox"], 0.1 * (row + 1), one["image_id"]) for row, one in enumerate(cars)]
    alarms = [prediction([500, 500, 40, 20], 0.25), prediction([500, 500, 40, 20], 0.9, 2)]
    before, after = (scored(labels, found, protocol=protocol).slice(scene="a").ap50 for found in (hits + alarms, hits))
    errors, _ = errors_of(labels, hits + alarms, protocol)
    assert after > before
    assert errors.costs(np.array([True, False]))["background"] == (1, pytest.approx(after - before))


@pytest.mark.parametrize("protocol", ["box", "centre"])
@pytest.mark.parametrize("seed", range(5))
def test_row_order_does_not_matter(protocol, seed):
    labels, predictions = random_case(seed, ties=True, per_image=40)
    turned = labels | {"annotations": labels["annotations"][::-1]}
    assert costs_of(labels, predictions, protocol) == costs_of(turned, predictions[::-1], protocol)
