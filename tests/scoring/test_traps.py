"""Small inputs that evaluators are known to get wrong."""

import numpy as np
import pytest

from harness import InputError
from tests.cases import document, grid, image, label, prediction, scored

BOX, ELSEWHERE = [100, 100, 40, 20], [500, 500, 40, 20]
PROTOCOLS = ["box", "centre", "coco"]


def perfect(count):
    return document([label(box) for box in grid(count)]), [prediction(box) for box in grid(count)]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_annotation_id_zero_is_an_ordinary_label(protocol):
    assert scored(document([label(BOX, id=0)]), [prediction(BOX)], protocol=protocol).overall.ap50 == pytest.approx(1)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_nan_boxes_are_refused_by_row(protocol):
    labels, _ = perfect(15)
    with pytest.raises(InputError, match=r"dt\.json, at \[0\]: the box \[nan"):
        scored(labels, [prediction([float("nan")] * 4)] * 15, protocol=protocol)


@pytest.mark.parametrize("protocol", ["box", "centre"])
def test_a_crowded_image_is_not_capped(protocol):
    result = scored(*perfect(150), protocol=protocol)
    assert (result.overall.ap50, result.notes) == (pytest.approx(1), [])


def test_the_coco_cap_is_reported_when_it_bites():
    result = scored(*perfect(150), protocol="coco")
    assert result.overall.ap50 == pytest.approx(0.663, abs=5e-4)
    assert "cap of 100" in result.notes[0]


def test_predictions_that_stop_at_a_round_number_are_reported():
    labels, predictions = perfect(150)
    assert "model's own cap" in scored(labels, predictions[:100]).notes[0]


@pytest.mark.parametrize("order", [1, -1])
def test_a_hit_and_a_false_alarm_with_one_score_give_a_half(order):
    tied = [prediction(BOX, 1.0), prediction(ELSEWHERE, 1.0)][::order]
    assert scored(document([label(BOX)]), tied).overall.ap50 == pytest.approx(0.5)


def test_half_the_labels_reach_51_points_of_the_grid():
    assert scored(document([label(BOX), label(ELSEWHERE)]), [prediction(BOX)]).overall.ap50 == pytest.approx(51 / 101)


@pytest.mark.parametrize("categories", [{1: "vehicle"}, {0: "parent", 1: "vehicle"}])
def test_a_category_that_no_label_has_is_refused_until_it_is_mapped(categories):
    case = document([label(BOX)], categories=categories), [prediction(BOX, category_id=0)]
    with pytest.raises(InputError, match=r"predictions use 0; the labels use 1 \(vehicle\).*--class-map 0=1"):
        scored(*case)
    assert scored(*case, class_map={0: 1}).overall.ap50 == pytest.approx(1)


def test_the_order_of_categories_changes_nothing():
    labels = [label(BOX), label(ELSEWHERE, category_id=2)]
    results = [
        scored(document(labels, categories=dict(pairs)), [prediction(BOX)]).to_dict()
        for pairs in ([(1, "car"), (2, "bus")], [(2, "bus"), (1, "car")])
    ]
    assert results[0] == results[1]
    assert [(one["name"], one["ap50"]) for one in results[0]["classes"]] == [("car", pytest.approx(1)), ("bus", 0)]


class TestImagesNamedByNumbers:
    labels = document([label(BOX, "a")], [image("a", file_name="0001.jpg"), image("b", file_name="1.jpg")])

    def test_a_padded_name_finds_its_image(self):
        assert scored(self.labels, [prediction(BOX, image_id="0001")]).overall.ap50 == pytest.approx(1)

    def test_a_bare_number_is_ambiguous(self):
        with pytest.raises(InputError, match=r"ambiguous: 0001\.jpg, 1\.jpg"):
            scored(self.labels, [prediction(BOX, image_id=1)])

    def test_a_padded_name_is_not_taken_for_another_images_id(self):
        labels = document([label(BOX, 2)], [image(2, file_name="0001.jpg"), image(1, file_name="1.jpg")])
        assert scored(labels, [prediction(BOX, image_id="0001")]).overall.ap50 == pytest.approx(1)

    def test_numbers_that_fit_only_as_file_names_are_not_read_as_ids(self):
        images = [image(number, file_name=f"{(number + 1) % 6}.jpg") for number in range(6)]
        labels = document([label(box, number) for number, box in enumerate(grid(6))], images)
        predictions = [prediction(box, image_id=(number + 1) % 6) for number, box in enumerate(grid(6))]
        with pytest.raises(InputError, match="--image-key name"):
            scored(labels, predictions)
        assert scored(labels, predictions, image_key="name").overall.ap50 == pytest.approx(1)


WRITTEN_AS = {
    "xyxy": lambda x, y, w, h: [x, y, x + w, y + h],
    "cxcywh": lambda x, y, w, h: [x + w / 2, y + h / 2, w, h],
    "xywhn": lambda x, y, w, h: [x / 1000, y / 800, w / 1000, h / 800],
    "xyxyn": lambda x, y, w, h: [x / 1000, y / 800, (x + w) / 1000, (y + h) / 800],
    "cxcywhn": lambda x, y, w, h: [(x + w / 2) / 1000, (y + h / 2) / 800, w / 1000, h / 800],
}


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("box_format", WRITTEN_AS)
def test_boxes_in_another_format_are_never_a_silent_low_score(box_format, protocol):
    labels, _ = perfect(20)
    predictions = [prediction(WRITTEN_AS[box_format](*box)) for box in grid(20)]
    with pytest.raises(InputError, match=f"--box-format {box_format},"):
        scored(labels, predictions, protocol=protocol)
    assert scored(labels, predictions, protocol=protocol, box_format=box_format).overall.ap50 == pytest.approx(1)


@pytest.mark.parametrize("box_format", WRITTEN_AS)
def test_even_one_box_in_another_format_is_named(box_format):
    result = scored(document([label(BOX)]), [prediction(WRITTEN_AS[box_format](*BOX))])
    assert f"--box-format {box_format}," in result.notes[0]


def test_a_slice_without_labels_is_null_and_shows_its_false_alarms():
    labels = document([label(BOX)], [image(1, scene="town"), image(2, scene="sea")])
    result = scored(labels, [prediction(BOX, 0.5), prediction(BOX, 0.9, image_id=2)], resamples=50)
    sea = result.to_dict()["slices"][0]
    assert (sea["where"], sea["ap50"], sea["interval"], sea["flagged"]) == ({"scene": "sea"}, None, None, False)
    assert sea["false_alarms"] == 1


def test_a_class_without_labels_is_left_out_of_the_mean():
    labels = document([label(BOX)], categories={1: "car", 2: "bus"})
    assert scored(labels, [prediction(BOX), prediction(BOX, category_id=2)]).overall.ap50 == pytest.approx(1)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_labels_without_predictions_score_zero(protocol):
    result = scored(document([label(BOX)]), [], protocol=protocol, resamples=20)
    assert (result.overall.ap50, result.overall.recall, result.notes) == (0, 0, ["There are no predictions."])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_data_without_labels_has_false_alarms_alone(protocol):
    result = scored(document([]), [prediction(BOX)], protocol=protocol, resamples=20)
    assert (result.overall.ap50, result.overall.false_alarms) == (None, 1)


def test_a_confidence_cut_gets_a_note():
    labels, _ = perfect(10)
    predictions = [prediction(box, 0.25 + index / 20) for index, box in enumerate(grid(8))]
    assert "A confidence cut lowers AP" in scored(labels, predictions).notes[0]
    assert not scored(labels, [*predictions, prediction(ELSEWHERE, 0.001)]).notes


def three_classes(shift, declared=(1, 2, 3)):
    labels = [label(box, category_id=1 + row % 3) for row, box in enumerate(grid(30))]
    found = [prediction(one["bbox"], category_id=one["category_id"] + shift) for one in labels]
    return document(labels, categories={key: f"kind{key}" for key in declared}), found


@pytest.mark.parametrize(("declared", "class_map"), [((0, 1, 2, 3), {}), ((1, 2, 3), {0: 1})])
def test_categories_that_are_off_by_one_are_refused_with_the_whole_map(declared, class_map):
    case = three_classes(-1, declared)
    with pytest.raises(InputError, match="--class-map 0=1 --class-map 1=2 --class-map 2=3"):
        scored(*case, class_map=class_map)
    assert scored(*case, class_map={0: 1, 1: 2, 2: 3, 9: "ignore"}).overall.ap50 == pytest.approx(1)


def test_wrong_categories_are_scored_as_wrong_once_they_are_stated():
    assert scored(*three_classes(-1, (0, 1, 2, 3)), class_map={0: 0, 1: 1, 2: 2}).overall.ap50 == 0


def test_fractions_are_refused_even_if_the_labels_have_no_image_sizes():
    with pytest.raises(InputError, match="like fractions of the image"):
        scored(document([label(BOX)], [{"id": 1}]), [prediction(WRITTEN_AS["xywhn"](*BOX))])


@pytest.mark.parametrize("order", [1, -1])
def test_another_format_is_found_among_tied_false_alarms(order):
    boxes = grid(150)
    rows = [prediction(WRITTEN_AS["xyxy"](*box), 1.0) for box in boxes][::order]
    with pytest.raises(InputError, match="--box-format xyxy,"):
        scored(document([label(box) for box in boxes[:15]]), rows)


@pytest.mark.parametrize("protocol", ["box", "centre"])
def test_a_poor_detector_in_a_full_car_park_is_scored(protocol):
    rng = np.random.default_rng(0)
    labels = document([label([100 + 22 * (row % 10), 100 + 45 * (row // 10), 20, 40]) for row in range(40)])
    for _ in range(40):
        guesses = [prediction([*rng.uniform(100, 280, 2), 20, 40], rng.random()) for _ in range(20)]
        assert scored(labels, guesses, protocol=protocol).overall.ap50 < 0.5


def test_two_labelled_categories_with_one_name_stay_apart():
    labels = document([label(BOX), label(ELSEWHERE, category_id=2)], categories={1: "car", 2: "car"})
    result = scored(labels, [prediction(BOX), prediction(ELSEWHERE, category_id=2)])
    assert [(entry.name, entry.ap50) for entry in result.classes] == [("car (1)", 1), ("car (2)", 1)]


def test_a_file_that_covers_few_of_the_images_gets_a_note():
    labels = document([label(BOX, number) for number in range(30)], [image(number) for number in range(30)])
    assert "29 of 30 labelled images have no predictions" in scored(labels, [prediction(BOX)]).notes[0]
