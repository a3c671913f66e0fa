"""COCO files as people save them, and the ways in which they go wrong."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import InputError
from harness.data.formats import coco
from harness.data.load import load_dataset
from tests.cases import document, image, label, prediction, random_case, save, scored

BOX = [100, 100, 40, 20]
LABELS, FOUND = document([label(BOX)]), [prediction(BOX)]


@pytest.mark.parametrize(
    ("labels", "found", "message"),
    [
        (LABELS, [*FOUND, prediction(BOX, float("inf"))], r"dt\.json, at \[1\]: the score inf must be a finite"),
        (LABELS, [*FOUND, prediction([9, 9, -4, 5])], r"dt\.json, at \[1\]: .* negative width or height"),
        (LABELS, [prediction([1e300, 0, 1, 1])], r"dt\.json, at \[0\]: .* finite pixels"),
        (LABELS, [prediction(BOX[:3])], r"dt\.json, at \[0\]\.bbox: .*4 numbers"),
        (LABELS, [label(BOX)], r"dt\.json, at \[0\]: .*`score`"),
        (LABELS, [*FOUND, prediction(BOX, image_id=7)], r"dt\.json, at \[1\]: the image 7 is not in"),
        (LABELS, LABELS, r"dt\.json, at annotations\[0\]: .*`score`"),
        (FOUND, FOUND, r"gt\.json: .*COCO labels are an object"),
        (document([label([0, float("nan"), 1, 1])]), FOUND, r"gt\.json, at annotations\[0\]: .* finite"),
        (document([label([0, 0, 1, -1])]), FOUND, r"gt\.json, at annotations\[0\]: .* negative"),
        (document([label(BOX, image_id=2)]), FOUND, r"annotations\[0\]: the image_id 2 is not among the images"),
        (document([label(BOX, category_id=2)]), FOUND, r"annotations\[0\]: the category_id 2 is not among"),
        (document([], [image(1), image(1, file_name="b")]), FOUND, r"images\[0\] and images\[1\]: the id '1'"),
        (document([], [image(1), image(2, file_name="tile1.jpg")]), FOUND, r"the file_name 'tile1\.jpg' is ambiguous"),
        (document([], [image(1, width=-5)]), FOUND, r"images\[0\]: the size"),
        (LABELS | {"images": []}, FOUND, "lists no images"),
    ],
)
def test_bad_rows_are_refused_by_file_and_place(labels, found, message):
    with pytest.raises(InputError, match=message):
        scored(labels, found)


def test_a_file_cut_off_anywhere_is_refused_as_such():
    whole = json.dumps(LABELS)
    for length in range(len(whole)):
        Path("gt.json").write_text(whole[:length])
        with pytest.raises(InputError, match=r"gt\.json, line 1, column \d+: the JSON is cut off"):
            load_dataset("gt.json")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gt.json", b'{"info": ' + b"[" * 100_000, "nested"),
        ("gt.json", b'{"images": [{"id": "\xff"}]}', "not UTF-8"),
        ("gt.json.gz", gzip.compress(json.dumps(LABELS).encode())[:-9], "not a whole gzip"),
        ("gt.pkl", b"", "in no known format"),
    ],
    ids=["deep", "not-utf8", "cut-gzip", "other-format"],
)
def test_unreadable_files_are_refused(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_dataset(name)


def test_damaged_bytes_never_raise_anything_else():
    rng, whole = np.random.default_rng(0), json.dumps(document([label(BOX)], [image(1, scene="a")])).encode()
    refused = 0
    for _ in range(400):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] = rng.choice(list(b'"{}[],:-e.09 \xff'))
        Path("gt.json").write_bytes(damaged)
        try:
            load_dataset("gt.json")
        except InputError:
            refused += 1
    assert 200 < refused < 400


def test_a_byte_order_mark_and_numbers_in_quotes_change_nothing():
    quoted = [{"image_id": "1", "category_id": "1", "bbox": list(map(str, BOX)), "score": "0.9"}]
    Path("bom.json").write_text(json.dumps(LABELS, indent=1), "utf-8-sig", newline="\r\n")
    assert coco.labels_json(load_dataset("bom.json")) == coco.labels_json(load_dataset(save("gt.json", LABELS)))
    assert scored(LABELS, quoted).overall == scored(LABELS, FOUND).overall


def test_results_in_a_whole_document_join_by_file_and_class_name():
    results = document([prediction(BOX, image_id=9, category_id=4)], [image(9, file_name="tile1.jpg")], {4: "Car"})
    assert scored(LABELS, results).overall.ap50 == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_written_labels_read_back_the_same(seed):
    written = coco.labels_json(load_dataset(save("gt.json", random_case(seed)[0])))
    coco.write_labels(Path("again.json.gz"), written)
    assert coco.labels_json(load_dataset("again.json.gz")) == written


@pytest.mark.parametrize(
    ("labels", "images"),
    [("labels.json", "."), ("labels.json", "images"), ("annotations/instances_val.json", "images/val")],
)
def test_images_are_found_in_the_usual_places(labels, images):
    for path in (Path("set", labels), Path("set", images, "tile1.jpg")):
        path.parent.mkdir(parents=True, exist_ok=True)
        save(path, LABELS)
    data = load_dataset("set")
    assert data.image_path(0).resolve() == Path("set", images, "tile1.jpg").resolve()
    assert data.name.startswith("set")


def test_a_folder_with_several_label_files_is_ambiguous():
    for name in ("train.json", "val.json"):
        save(name, LABELS)
    with pytest.raises(InputError, match=r"several label files \(train\.json, val\.json\)"):
        load_dataset(".")


@pytest.mark.parametrize("extra", [{}, {"note": "a}, {b"}, {"parts": [{"a": 1}, {"b": 2}]}])
@pytest.mark.parametrize("indent", [None, 1])
def test_reading_in_batches_equals_reading_whole(extra, indent, monkeypatch):
    labels, found = random_case(1)
    whole = scored(labels, found).to_dict()
    Path("dt.json").write_text(json.dumps([row | extra for row in found], indent=indent))
    for size in (1, 50, 333):
        monkeypatch.setattr("harness.data.formats.json_file._BATCH_BYTES", size)
        assert harness.score("dt.json", data="gt.json", resamples=0).to_dict() == whole
