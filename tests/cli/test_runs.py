"""`eval` and `score` agree about a run."""

from pathlib import Path

import pytest
from PIL import Image

import harness
from tests.cases import document, grid, image, label, prediction, save

BOXES = grid(3)


@pytest.fixture(autouse=True)
def files(isolated):
    images = [image(number, width=200, height=100) for number in range(14)]
    labels = [label(box, one["id"], 1 + row) for one in images for row, box in enumerate(BOXES)]
    for one in images:
        Image.new("RGB", (200, 100)).save(one["file_name"])
    save("gt.json", document(labels, images, {1: "car", 2: "boat", 3: "plane"}))
    save("dt.json", [prediction(one["bbox"], 0.9, one["image_id"], one["category_id"]) for one in labels])


def evaluated(shift=0, scale=1, **options):
    rows = [[x / scale, y / scale, (x + w) / scale, (y + h) / scale, 0.9] for x, y, w, h in BOXES]
    answer = [[*row, (kind + shift) % 3] for kind, row in enumerate(rows)]
    return harness.evaluate(lambda _: answer, data="gt.json", out="run", quiet=True, resamples=0, **options)


def test_a_sheet_gives_the_same_slices_through_a_run():
    rows = "".join(f"tile{n}.jpg,{n if 0 < n < 13 else ''},v{n % 2},{n % 3}\n" for n in range(14))
    Path("sheet.csv").write_text(f"file_name,month,license,width\n{rows}")
    direct = harness.score("dt.json", data="gt.json", attributes="sheet.csv", resamples=0)
    assert evaluated(attributes="sheet.csv").slices == direct.slices
    assert direct.slice(month="12").images == direct.slice(license="v0").images - 6 == 1


def test_other_labels_are_scored_by_the_runs_protocol():
    evaluated(protocol="centre")
    assert harness.score("run", data="gt.json").protocol == "centre"
    assert harness.score("run", data="gt.json", protocol="box").protocol == "box"


def test_labels_for_images_of_another_size_are_refused():
    evaluated()
    save("large.json", document([], [image(0)]))
    with pytest.raises(harness.InputError, match=r"saw tile0\.jpg at 200×100"):
        harness.score("run", data="large.json")


@pytest.mark.parametrize(("mistake", "note"), [({"shift": 1}, "boat on car"), ({"scale": 200}, "like fractions")])
def test_a_model_that_answers_in_other_terms_gets_a_note(mistake, note):
    assert note in evaluated(**mistake).notes[0]
