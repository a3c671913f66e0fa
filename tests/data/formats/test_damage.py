"""Every reader against seeded respellings and damage."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from harness import InputError
from harness.data.formats.hints import Hints
from harness.data.load import load_predictions
from tests.data.formats import sets
from tests.data.formats.sets import FOUND, read, texts, write

OPTIONS = {"image_size": sets.SIZE, "label_box_format": "xywh"}
TEXTS = {
    "yolo labels": texts(".", sets.yolo_row),
    "oriented labels": texts(".", sets.yolo_oriented_row),
    "dota labels": texts(".", sets.dota_row, head="imagesource:GoogleEarth\ngsd:0.25\n"),
    "visdrone labels": texts(".", sets.visdrone_row),
    "text labels": texts(".", lambda name, box: (name, *box)),
    "yolo predictions": texts(".", sets.yolo_row, FOUND),
    "visdrone predictions": texts(".", sets.visdrone_row, FOUND),
    "text predictions": texts(".", lambda name, box, score: (name, score, *box), FOUND),
    "dota predictions": {"Task1_car.txt": "".join(f"shot{at} 0.{at}5 1 1 9 1 9 8 1 8\n" for at in range(6))},
}
FILES = TEXTS | {
    "voc labels": sets.voc("."),
    "cvat labels": {"annotations.xml": sets.cvat()},
    "yaml labels": {"data.yaml": "path: .\nval: images\nnames: [car, van, truck]\n"} | texts("labels", sets.yolo_row),
    "oriented predictions": {
        "predictions.json": json.dumps(sets.ultralytics_json(shape=lambda box: {"poly": sets.corners(box)}))
    },
}
SPELLINGS = [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "\n \n" + text.replace("\n", " \n\n\t").rstrip(),
    lambda text: re.sub("[ ,]", "\t", text),
    lambda text: re.sub("[ ,]", ", ", text),
    lambda text: re.sub("[ ,]", ";", text).replace(".", ","),
    lambda text: text.replace(",", " ").replace(".", ","),
    lambda text: "# made by a tool\n" + text,
]


def boxes(kind):
    """A row for each box: its image, class, numbers and score."""
    if kind.endswith("labels"):
        return [(image, name, *box) for image, own in sets.as_scene(read(**OPTIONS)).items() for name, box in own]
    found = load_predictions(Path("set"), Hints())
    rows = zip(found.image, found.category, found.boxes.tolist(), found.scores.tolist(), strict=True)
    return [(found.image_keys[image], found.class_keys[category], *box, score) for image, category, box, score in rows]


@pytest.mark.parametrize("kind", TEXTS)
def test_spellings_give_the_same_boxes(kind):
    write(TEXTS[kind])
    clean = boxes(kind)
    for spell in SPELLINGS:
        write({name: spell(text) for name, text in TEXTS[kind].items()})
        assert boxes(kind) == clean


@pytest.mark.parametrize("kind", TEXTS)
def test_a_row_that_loses_or_gains_a_cell_is_refused_by_its_line(kind):
    rng, (name, text) = np.random.default_rng(0), next(iter(TEXTS[kind].items()))
    write(TEXTS[kind])
    for _ in range(30):
        rows = [re.split("[ ,]", line) for line in text.splitlines()]
        at = int(rng.integers(3, len(rows)))
        rows[at][2:3] = [] if rng.random() < 0.5 else [rows[at][2]] * 2
        write({name: "\n".join(map(" ".join, rows))})
        with pytest.raises(InputError, match=f"line {at + 1}:"):
            boxes(kind)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", FILES)
def test_damaged_bytes_are_refused_or_change_at_most_the_box_that_they_hit(kind):
    rng, path = np.random.default_rng(0), write(FILES[kind]) / next(iter(FILES[kind]))
    clean, whole, refused = boxes(kind), path.read_bytes(), 0
    pieces = [*(bytes([byte]) for byte in b' \n,;.-e9:"<>/[]\0\xff'), b"", b"nan", b"1e999", b"9" * 400, "٣".encode()]
    for _ in range(120):
        at = int(rng.integers(len(whole)))
        path.write_bytes(whole[:at] + pieces[rng.integers(len(pieces))] + whole[at + 1 :])
        try:
            rows = boxes(kind)
        except InputError:
            refused += 1
            continue
        assert np.isfinite([row[2:] for row in rows]).all()
        names = slice(2 if kind in ("cvat labels", "yaml labels") else 0, None)  # one name there serves many boxes
        joined = whole[at] == ord("\n") and kind in ("yolo labels", "oriented labels")  # two rows make a polygon
        assert len({row[names] for row in clean} - {row[names] for row in rows}) <= 1 + joined, path.read_bytes()
    assert refused > 10
