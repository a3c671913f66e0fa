"""Seeded noise in tables: harmless changes give the clean result, and damage gives a result or a message."""

import contextlib
import csv
import io
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import InputError
from harness.data.formats import coco, table_cells
from harness.data.formats.csv_file import Header
from harness.data.formats.csv_labels import read_labels
from harness.data.formats.hints import Hints
from harness.data.formats.sheet import with_sheet
from harness.data.formats.table_predictions import read_predictions
from tests.cases import document, image, save
from tests.data.formats.tables import BOXES, EXPECTED, fields, labels_of, table, written

HEADER, LAYOUT = "file_name,xmin,ymin,xmax,ymax,class,score", "file x y X Y class score"
TABLES = [
    table(HEADER, LAYOUT),
    table("", "file x y X Y class"),
    table("image_id,width,height,bbox,category_id,name,area,iscrowd,conf", "file W H xywh id class w - score"),
    table("file,class,x,y,w,h,img_w,img_h,score", "file id cx/ cy/ w/ h/ W H score", ";", ","),
    "file_name,sun,group\n" + "".join(f"tile{n}.jpg,{n * 97.5},g{n % 3}\n" for n in range(1, 20)),
]
NOISE = [*",;\t|\"'\n\r .-+e0919[]()#°\0\ufeff²٣", "1e999", "nan", "-1", "9" * 30, "1,000", "name", "x", ",,", "é"]


def saved_otherwise(rng):
    separator, decimal = rng.choice(",;\t|"), rng.choice(".,")
    rows = list(csv.reader(io.StringIO(table(HEADER, LAYOUT, "\t", decimal)), delimiter="\t"))
    order = rng.sample(range(7), 7)
    rows[0] = [rng.choice([str.upper, str.title, str])(cell) for cell in rows[0]]
    lines = [[rng.choice(["Labels", "Name, place; date", f"sep={separator}"])] for _ in range(rng.randrange(3))]
    pad, tail = rng.choice(["", "", " "]), [""] * rng.randrange(2)
    for row in rows:
        lines += [[row[at] + pad for at in order] + tail] + [[""] * rng.choice([0, 2, 7])] * (rng.random() < 0.1)
    text = io.StringIO()
    quoting, end = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]), rng.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting).writerows(lines)
    return rng.choice(["", "\ufeff"]) + text.getvalue()


def damaged(rng, text):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = rng.choice([text[:at] + rng.choice(NOISE) + text[at + rng.choice([0, 1, 5]) :]] * 9 + [text[:at]])
    return text


def test_any_mix_of_spellings_gives_the_clean_result():
    for seed in range(150):
        path = written(saved_otherwise(random.Random(seed)))
        assert labels_of(read_labels(path, Hints())) == EXPECTED, seed
        assert read_predictions(path, Hints()).scores.tolist() == [box[6] for box in BOXES], seed


@pytest.mark.parametrize("clean", range(len(TABLES)))
def test_a_damaged_table_is_read_or_refused(clean):
    data = coco.read_labels(save("gt.json", document([], [image(n) for n in range(1, 20)])))
    for seed in range(120):
        path = written(damaged(random.Random(seed), TABLES[clean]))
        with contextlib.suppress(InputError):
            boxes = read_labels(path, Hints()).labels.boxes
            assert np.isfinite(boxes).all() and (boxes[:, 2:] >= 0).all(), seed
        with contextlib.suppress(InputError):
            assert np.isfinite(read_predictions(path, Hints()).scores).all(), seed
        with contextlib.suppress(InputError):
            assert all(len(one.codes) == 19 for one in with_sheet(data, path).images.attributes.values()), seed


def test_arrow_splits_a_table_as_the_csv_module_does_or_declines():
    header, accepted = Header(",", 1, HEADER.split(","), []), 0
    for seed in range(400):
        rng = random.Random(seed)
        text = table(HEADER, LAYOUT, quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
        text = HEADER + "\n" + damaged(rng, text.partition("\n")[2]).replace("\r", "\n")
        if fast := table_cells._regular_columns(text, header):
            slow, accepted = table_cells._irregular_columns(written(text), text, header), accepted + 1
            assert cells_by_line(*fast) == cells_by_line(*slow), seed
    assert accepted > 50


def cells_by_line(columns, lines):
    rows = ([cell.as_py().strip() for cell in row] for row in zip(*columns, strict=True))
    return {line: cells for line, cells in zip(lines, rows, strict=True) if any(cells)}


def test_a_parquet_file_with_odd_types_or_bytes_is_read_or_refused():
    rows = [fields(*box) for box in BOXES]
    clean = {
        name: [row[key] for row in rows]
        for name, key in {"image": "file", "label": "id", "bbox": "xywh", "score": "score"}.items()
    }
    odd = [None, True, b"\xff", "x", 1.5, 2**63 - 1, [], [None] * 4, [[1]], ["a"] * 4, {"a": 1}, np.datetime64(1, "s")]
    tables = [clean | {name: [value] * len(rows)} for name in [*clean, "area", "iscrowd", "other"] for value in odd]
    refused = 0
    for seed, columns in enumerate(tables + [clean] * 60):
        pq.write_table(pa.table(columns), path := written("", "table.parquet"))
        if columns is clean:
            content, rng = bytearray(path.read_bytes()), random.Random(seed)
            content[rng.randrange(len(content))] = rng.randrange(256)
            path.write_bytes(content)
        for read in read_labels, read_predictions:
            try:
                read(path, Hints())
            except InputError:
                refused += 1
    assert 0 < refused < 2 * (len(tables) + 60)
