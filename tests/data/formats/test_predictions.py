import argparse
import json
from pathlib import Path

import pytest

import harness
from harness import InputError
from harness.cli.options import add_label_options, add_prediction_options
from harness.data.formats.hints import HintOptions
from harness.data.load import LABEL_FORMATS, PREDICTION_FORMATS
from tests.data.formats import sets
from tests.data.formats.sets import FOUND, coco, corners, pictures, texts, ultralytics_json, write

YOLO = texts("labels", sets.yolo_row) | pictures("images") | {"classes.txt": "\n".join(sets.CLASSES)}
LABELS = {
    "coco": {"gt.json": coco()},
    "coco from 0": {"gt.json": coco(first=0)},
    "roboflow": {"gt.json": coco(parent="cars")},
    "label studio": {"gt.json": coco("images/0a1b2c3d-{}.jpg", first=0)},
    "yolo": YOLO,
    "cvat": {"annotations.xml": sets.cvat()},
    "voc": sets.voc("."),
    "dota": texts("labelTxt", sets.dota_row) | pictures("images"),
}
NAMED = {
    "document": {"x.bbox.json": coco(first=7, objects=FOUND)},
    "score first": texts(".", lambda name, box, score: (name, score, *box), FOUND),
    "score last": texts(".", lambda name, box, score: (name, *box, score), FOUND),
    "visdrone": texts(".", sets.visdrone_row, FOUND),
    "dota": {
        f"Task1_{kind}.txt": "".join(
            f"{image} {score} {' '.join(map(str, corners(box)))}\n"
            for image, own in FOUND.items()
            for name, box, score in own
            if name == kind
        )
        for kind in sets.CLASSES
    },
}
NUMBERED = {
    "yolo": texts("labels", sets.yolo_row, FOUND),
    "yolo oriented": texts(".", sets.yolo_oriented_row, FOUND),
    "json": {"predictions.json": ultralytics_json()},
    "old json": {"predictions.json": ultralytics_json(first=0)},
    "oriented json": {"predictions.json": ultralytics_json(shape=lambda box: {"poly": corners(box)})},
}


def ap50(predictions="found", data="set", **options):
    return harness.score(predictions, data=data, resamples=0, **options).overall.ap50


@pytest.fixture
def right():
    write({"gt.json": coco(), "dt.json": coco(objects=FOUND)["annotations"]}, "plain")
    value = ap50("plain/dt.json", "plain/gt.json")
    assert 0.3 < value < 0.9
    return pytest.approx(value)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("predictions", NAMED)
def test_named_classes_join_any_labels(labels, predictions, right):
    assert ap50(write(NAMED[predictions], "found"), write(LABELS[labels])) == right


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("predictions", NUMBERED)
def test_numbered_classes_join_or_are_refused_until_they_are_named(labels, predictions, right):
    write(NUMBERED[predictions], "found")
    write(LABELS[labels])
    if labels in ("voc", "dota"):
        with pytest.raises(InputError, match="name the numbers, from 0, with --classes"):
            ap50()
    elif labels in ("coco", "roboflow") and predictions == "old json":
        with pytest.raises(InputError, match="--class-map"):
            ap50()
    else:
        assert ap50() == right
    assert ap50(classes=sets.CLASSES) == right


def test_ultralytics_numbering_is_noted_and_can_be_stated(right):
    write(YOLO | {"classes.txt": "car\nvan\ntruck\nbus"})
    write(NUMBERED["json"], "found")
    assert "count from 1" in harness.score("found", data="set", resamples=0).notes[0]
    assert ap50() == ap50(predictions_format="ultralytics") == right
    with pytest.raises(InputError, match="--class-map"):
        ap50(predictions_format="coco")


def test_boxes_without_scores_name_the_option():
    write(YOLO)
    with pytest.raises(InputError, match=r"have no scores.*save_conf=True.*--assume-score 1"):
        ap50("set/labels")
    result = harness.score("set/labels", data="set", assume_score=1, resamples=0)
    assert (result.overall.ap50, "unranked" in result.notes[0]) == (pytest.approx(1), True)


def test_fractions_against_labels_without_sizes_name_the_option(right):
    write(texts("labelTxt", sets.dota_row))
    write(NUMBERED["yolo"], "found")
    with pytest.raises(InputError, match=r"size of 4 images is not known.*--image-size"):
        ap50(classes=sets.CLASSES)
    assert ap50(classes=sets.CLASSES, image_size=sets.SIZE) == right


def test_a_document_of_results_lends_its_sizes(right):
    write({name: text for name, text in YOLO.items() if text is not None})
    assert ap50(write(NAMED["document"], "found") / "x.bbox.json") == right


def test_fractions_after_a_score_are_not_taken_for_yolos(right):
    write(YOLO)
    write(texts(".", lambda name, box, score: ((row := sets.yolo_row(name, box))[0], score, *row[1:]), FOUND), "found")
    with pytest.raises(InputError, match="--predictions-format text --box-format cxcywhn"):
        ap50()
    assert ap50(predictions_format="text", box_format="cxcywhn") == right


def test_corners_in_plain_rows_are_not_taken_for_sizes(right):
    write(YOLO)
    write(texts(".", lambda name, box, score: (name, score, *corners(box)[:2], *corners(box)[4:6]), FOUND), "found")
    with pytest.raises(InputError, match="--box-format xyxy"):
        ap50()
    assert ap50(box_format="xyxy") == right


def test_classes_that_the_labels_lack_are_dropped_on_request(right):
    write(YOLO)
    strangers = "".join(f"{name} 0.9 1 1 9 9\n" for name in ("traffic light", "dog", "kite"))
    write(NAMED["score first"] | {"./shot0.txt": NAMED["score first"]["./shot0.txt"] + strangers}, "found")
    with pytest.raises(InputError, match=r"shot0\.txt, line 10: .*traffic light.*'\*=ignore'"):
        ap50()
    assert ap50(class_map={"*": "ignore"}) == right


def test_every_command_takes_the_options(cli, right):
    write(texts("labels", sets.yolo_row))
    write(pictures("."), "far")
    write(NUMBERED["yolo"], "found")
    Path("model.py").write_text("def find(image):\n    return [[1, 1, 30, 30, 0.5, 'car']]\n")
    options = "--data", "set", "--images", "far", "--classes", "car,van,truck", "--format", "YOLO", "--json"
    assert json.loads(cli("score", "found", *options)[1])["overall"]["ap50"] == right
    assert cli("eval", "--model", "python:model.py:find", "--out", "run", "--no-report", *options)[0] == 0
    for a, b in ("run", "found"), ("found", "found"):
        status, out, _ = cli("compare", a, b, *options)
        assert (status, json.loads(out)["overall"]["delta"] > 0) == (0, a == "run")
    assert cli("compare", "run", "found")[0] == 0


def test_options_that_would_do_nothing_are_refused(cli):
    write(NUMBERED["yolo"], "found")
    status, _, error = cli("score", "found", "--benchmark", "aerial", "--image-size", "9x9")
    assert (status, "--image-size says how to read your own labels" in error) == (2, True)
    with pytest.raises(TypeError, match="imagesize"):
        harness.score("found", data="set", imagesize=9)


def test_the_command_line_offers_every_hint_and_format():
    parser = argparse.ArgumentParser()
    add_label_options(parser)
    add_prediction_options(parser)
    assert set(vars(parser.parse_args([]))) >= HintOptions.__optional_keys__
    assert all(name in parser.format_help() for name in (*LABEL_FORMATS, *PREDICTION_FORMATS))


def test_a_score_in_per_cent_may_come_last(right):
    write(texts(".", lambda name, box, score: (name, *box, 100 * score), FOUND), "found")
    assert ap50(data="plain/gt.json") == right


def test_a_class_after_the_score_names_the_format_that_has_it_there(right):
    write(texts(".", lambda name, box, score: (*box, score, sets.VISDRONE_IDS[name]), FOUND), "found")
    with pytest.raises(InputError, match="--predictions-format visdrone"):
        ap50(data="plain/gt.json")
    assert ap50(data="plain/gt.json", predictions_format="visdrone") == right


def test_boxes_that_no_reading_puts_on_a_label_get_a_note(right):
    write(texts(".", lambda name, box, score: (name, score, 900, 900, *box[2:]), FOUND), "found")
    assert "hardly any of its best boxes" in harness.score("found", data="plain/gt.json", resamples=0).notes[0]


def test_ultralytics_numeric_stems_are_not_taken_for_ids(right):
    labels, stems = coco(), dict(zip(FOUND, (3, 2, 1, 0), strict=True))
    for image, stem in zip(labels["images"], stems.values(), strict=True):
        image["file_name"] = f"{stem:04}.jpg"
    rows = [
        {"image_id": (stem := stems[row.pop("image_id")]), "file_name": f"{stem:04}.jpg"} | row
        for row in ultralytics_json()
    ]
    write({"gt.json": labels})
    assert ap50(write({"predictions.json": rows}, "found")) == right


def test_an_empty_file_of_an_unknown_image_is_refused_by_its_name(right):
    with pytest.raises(InputError, match="found: the image 'other' is not in"):
        ap50(write({"other.txt": ""}, "found"), "plain/gt.json")
