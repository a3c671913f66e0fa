"""Files as real tools and data sets wrote them."""

import json
from collections import defaultdict
from pathlib import Path

import pytest

import harness
from harness import InputError
from harness.data.load import load_dataset, load_predictions
from tests.data.formats.sets import read, write


def ap50(predictions, data, **options):
    return harness.score(predictions, data=data, resamples=0, **options).overall.ap50


@pytest.mark.parametrize(
    ("path", "images", "labels"),
    [
        ("formats/dota", 1, 64),
        ("formats/dota/labelTxt/P1888.txt", 1, 64),
        ("formats/keras-retinanet-csv", 3, 252),
        ("formats/roboflow-yolo", 3, 84),
        ("formats/roboflow-yolo/test", 3, 43),
        ("formats/same-gt-many-formats/voc", 100, 273),
        ("metrics/cocoapi", 100, 839),
        ("metrics/padilla-toy", 10, 12),
        ("real-drones", 200, 212),
    ],
)
def test_labels_load(test_data, path, images, labels):
    data = load_dataset(test_data / path)
    assert (len(data.images), len(data.labels)) == (images, labels)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("formats/same-gt-many-formats", "several label files.*Pass one of them to --data"),
        ("formats/same-gt-many-formats/yolo", "size of 100 images is not known.*--image-size"),
        ("formats/same-gt-many-formats/openimages.csv", "size of 100 images is not known.*--image-size"),
        ("metrics/ultralytics", "size of 54 images is not known.*--image-size"),
        ("metrics/ultralytics/test.yaml", "size of 54 images is not known.*--image-size"),
        ("formats/mmdet", "as predictions are.*labels in --data"),
        ("formats/visdrone-predictions", "as results do"),
        ("formats/linz-ugrc", "holds no labels"),
    ],
)
def test_the_others_say_what_is_missing(test_data, path, message):
    with pytest.raises(InputError, match=message):
        load_dataset(test_data / path)


def test_predictions_without_labels_load(test_data):
    assert len(load_predictions(test_data / "formats/mmdet").scores) == 480
    found = load_predictions(folder := test_data / "formats/visdrone-predictions")
    assert len(found.scores) == sum(len(file.read_text().split()) for file in folder.glob("*.txt"))
    assert (found.class_names[found.class_keys[0]], found.boxes[0, 2], found.scores[0]) == ("car", 40.17601, 0.88732624)


def test_dotas_image_is_found(test_data):
    data = read(test_data / "formats/dota/labelTxt/P1888.txt")
    assert (data.image_path(0).is_file(), data.rules.metres_per_px) == (True, 0.266170468393)


@pytest.mark.parametrize("protocol", ["box", "coco"])
@pytest.mark.parametrize("copy", ["voc", "yolo", "cvat_annotations.xml", "openimages.csv"])
def test_copies_of_the_same_labels_give_the_same_ap50(test_data, copy, protocol):
    folder = test_data / "formats/same-gt-many-formats"
    found, coco = folder / "coco_dets.json", folder / "cvat_coco_instances_default.json"
    expected = pytest.approx(ap50(found, coco, protocol=protocol), abs=1e-3)
    assert ap50(found, folder / copy, protocol=protocol) == expected
    assert ap50(found, folder / copy, protocol=protocol, image_size=folder / "voc") == expected


@pytest.mark.parametrize("labels", ["", "labels", "test.yaml"])
def test_ultralytics_json_gives_pycocotools_numbers(test_data, labels):
    folder = test_data / "metrics/ultralytics"
    expected = json.loads((folder / "expected.json").read_text())["computed_here_pycocotools_2.0.11"]
    result = harness.score(folder / "predictions.json", data=folder / labels, image_size="676x380", protocol="coco")
    assert round(result.overall.ap50, 4) == 0.8976
    assert result.coco == pytest.approx(expected, abs=1e-4)


def test_ultralytics_text_files_give_the_same_once_they_have_scores(test_data):
    """They were saved without `save_conf`. The JSON has the same rows in the same order, with their scores."""
    folder, scores = test_data / "metrics/ultralytics", defaultdict(list)
    options = {"data": folder, "image_size": "676x380", "protocol": "coco"}
    with pytest.raises(InputError, match=r"no scores.*--assume-score"):
        ap50(folder / "pred_txt", **options)
    for row in json.loads((folder / "predictions.json").read_text()):
        scores[row["image_id"]].append(row["score"])
    for file in (folder / "pred_txt").iterdir():
        rows = zip(file.read_text().splitlines(), scores[file.stem], strict=True)
        write({file.name: "".join(f"{line} {score}\n" for line, score in rows)}, "found")
    assert round(ap50(Path("found"), **options), 4) == 0.8976


@pytest.mark.parametrize("labels", ["gt.json", "gt_voc"])
@pytest.mark.parametrize("predictions", ["dt.json", "dets_classname_abs_xywh"])
def test_padillas_example_in_each_form(test_data, labels, predictions):
    folder = test_data / "metrics/padilla-toy"
    assert ap50(folder / predictions, folder / labels, protocol="coco") == pytest.approx(0.89026403)
