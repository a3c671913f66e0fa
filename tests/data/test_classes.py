import pytest

from harness.data.classes import map_model_classes
from harness.data.load import load_dataset
from harness.errors import InputError
from tests.cases import document, label, save

COCO = ["person", "bicycle", "car", "bus", "truck", "boat"]
DOTA = ["plane", "large-vehicle", "small-vehicle"]


def mapped(names, classes, unlabelled=(), **choices):
    categories = dict(enumerate(classes, 1))
    labels = [label([0, 0, 9, 9], category_id=key) for key, name in categories.items() if name not in unlabelled]
    positions = map_model_classes(names, load_dataset(save("gt.json", document(labels, None, categories))), choices)
    return {name: classes[at] for name, at in zip(names, positions, strict=True) if at is not None}


@pytest.mark.parametrize(
    "name", ["car", "Cars", "small-vehicle", "Small_Vehicle", "pickup", "pick-up", "van", "bus", "buses", "lorries"]
)
def test_names_of_vehicles(name):
    assert mapped([name, "person"], ["vehicle"]) == {name: "vehicle"}


def test_a_class_of_the_data_takes_its_own_name_first():
    assert mapped(COCO, ["vehicle", "Truck"]) == {"car": "vehicle", "bus": "vehicle", "truck": "Truck"}


def test_cars_and_lorries_stay_apart_where_the_data_parts_them():
    assert mapped(COCO, DOTA) == {"car": "small-vehicle", "bus": "large-vehicle", "truck": "large-vehicle"}
    assert mapped(DOTA, ["car"]) == {"small-vehicle": "car"}


@pytest.mark.parametrize("name", ["0", "LABEL_0", "class0", "item"])
def test_one_unnamed_class_means_the_datas_only_class(name):
    assert mapped([name], ["vehicle"]) == {name: "vehicle"}


@pytest.mark.parametrize("name", ["car", "vehicles", "0"])
def test_a_parent_category_without_labels_does_not_catch_the_boxes(name):
    assert mapped([name], ["vehicles", "Vehicle"], unlabelled=["vehicles"]) == {name: "Vehicle"}


def test_overrides_by_name_or_id_add_and_drop():
    choices = {"Boat": "vehicle", "bus": "ignore", "1": "1"}
    assert set(mapped(COCO, ["vehicle"], **choices)) == {"bicycle", "car", "truck", "boat"}


@pytest.mark.parametrize(
    ("names", "choices", "message"),
    [
        (["dog"], {}, r"\(dog\) matches .*\(vehicle\).*--class-map 'dog=vehicle'"),
        (["0", "1"], {}, "--class-map '0=vehicle'"),
        (COCO, {"tank": "vehicle"}, "no class 'tank' is predicted. There are: person"),
        (COCO, {"car": "auto"}, "the labels have no class 'auto'. Use ignore or one of: vehicle"),
    ],
)
def test_a_map_that_cannot_be_made_is_refused(names, choices, message):
    with pytest.raises(InputError, match=message):
        mapped(names, ["vehicle"], **choices)
