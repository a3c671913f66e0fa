from dataclasses import replace

import numpy as np
import pytest

from harness.data.formats import coco
from harness.data.records import Detections, Rules
from harness.scoring.detection import Scoring, score_detections
from tests.cases import document, grid, image, label, prediction, save, scored

BOXES = grid(3)


def scenes(found_of_three, images_each, **fields):
    """Scenes in which every image has three labels, of which the model finds the given number."""
    names = [name for name in found_of_three for _ in range(images_each)]
    images = [
        image(number, scene=name, **{key: value(number) for key, value in fields.items()})
        for number, name in enumerate(names)
    ]
    labels = [label(box, number) for number in range(len(names)) for box in BOXES]
    found = [prediction(box, 0.9, number) for number, name in enumerate(names) for box in BOXES[: found_of_three[name]]]
    return document(labels, images), found


def with_rules(labels, found_rows, rules):
    data = coco.read_labels(save("gt.json", labels), rules)
    found = data.labels.take(np.array(found_rows, int))
    return score_detections(data, Detections(found.image, found.category, found.boxes, np.ones(len(found))), Scoring())


def test_slices_are_each_value_and_the_crossing():
    labels, found = scenes({"a": 3, "b": 3}, 2, light=lambda number: "xy"[number % 2])
    wheres = [tuple(entry.where.values()) for entry in scored(labels, found).slices]
    assert wheres == [("a",), ("b",), ("x",), ("y",), ("a", "x"), ("a", "y"), ("b", "x"), ("b", "y")]


def test_more_than_500_cells_are_not_crossed():
    labels, found = scenes(dict.fromkeys(map("s{}".format, range(30)), 3), 2, tag=lambda number: f"t{number % 20}")
    result = scored(labels, found)
    assert len(result.slices) == 50
    assert "not crossed" in result.notes[0]


def test_standard_fields_and_groups_are_not_slices():
    standard = dict.fromkeys(["license", "date_captured", "coco_url", "flickr_url", "group"], lambda row: f"v{row % 2}")
    result = scored(*scenes({"a": 3}, 4, **standard))
    assert [entry.where for entry in result.slices] == [{"scene": "a"}]
    assert result.overall.groups == 2


@pytest.mark.parametrize(
    ("images_each", "options", "verdicts"),
    [
        (25, {"resamples": 200}, ["ok", "weak"]),
        (19, {"resamples": 200}, ["too-few", "too-few"]),
        (25, {"resamples": 0}, [None, None]),
    ],
)
def test_a_verdict_needs_twenty_groups_and_resamples(images_each, options, verdicts):
    slices = scored(*scenes({"easy": 3, "hard": 1}, images_each), **options).slices
    assert [entry.verdict for entry in slices] == verdicts
    assert [entry.flagged for entry in slices] == [False, True]


def test_many_images_of_few_groups_are_too_few():
    result = scored(*scenes({"easy": 3, "hard": 1}, 50, group=lambda number: number // 10), resamples=200)
    assert [entry.verdict for entry in result.slices] == ["too-few", "too-few"]


def test_resampling_is_seeded():
    case = scenes({"easy": 3, "fair": 2, "hard": 1}, 10)
    first, again, other = (scored(*case, resamples=100, seed=seed).overall.interval for seed in (0, 0, 1))
    assert first == again != other


def test_objects_and_vehicle_counts_are_judged_by_recall():
    labels, _ = scenes({"a": 3}, 60, vehicles=lambda _: "1-3")
    for row, annotation in enumerate(labels["annotations"]):
        annotation["attributes"] = {"colour": "camo" if row % 3 == 0 else "red"}
    rules = Rules(by_recall=("vehicles",), objects=("colour",))
    result = with_rules(labels, [row for row in range(180) if row % 6], rules)
    camo = result.slice(colour="camo")
    assert (camo.judged_by, camo.recall, camo.ap50, camo.false_alarms, camo.verdict) == (
        "recall",
        0.5,
        None,
        None,
        "weak",
    )
    assert (result.slice(vehicles="1-3").judged_by, result.slice(scene="a").judged_by) == ("recall", "ap50")


def test_an_effect_counts_only_images_that_have_a_twin():
    images = [
        image(number, group=number // 2, weather=["snowy", "sunny"][number % 2], season="fall") for number in range(61)
    ]
    labels = document([label(box, one["id"]) for one in images for box in BOXES[:2]], images)
    found = [row for row in range(120) if row % 4]  # one label of each snowy twin is missed, and both of the lone image
    (effect,) = with_rules(labels, found, Rules(twins=("season", "weather"))).effects
    assert (effect.attribute, effect.value, effect.baseline, effect.pairs) == ("weather", "sunny", "snowy", 30)
    assert [effect.delta, *effect.interval] == pytest.approx([50 / 101] * 3)


def test_the_benchmarks_cap_keeps_the_best_of_each_image():
    data = coco.read_labels(save("gt.json", scenes({"a": 3}, 2)[0]))
    found = Detections(data.labels.image, data.labels.category, data.labels.boxes, np.linspace(1, 0.01, 6))
    result = score_detections(replace(data, rules=Rules("centre", cap=2)), found, Scoring(0))
    assert result.overall.recall == pytest.approx(2 / 3)
    assert "cap of 2 predictions dropped boxes scored 0.6 or less from 2 images" in result.notes[0]


def test_labels_in_a_handful_of_groups_are_too_few():
    images = [image(number, scene="a" if number < 25 else "b") for number in range(50)]
    labels = [label(box, number) for number in (0, *range(25, 50)) for box in grid(60)]
    found = [prediction(one["bbox"], 0.9, one["image_id"]) for one in labels[60:]]
    assert scored(document(labels, images), found, resamples=50).slice(scene="a").verdict == "too-few"
