"""Predictions in CSV and Parquet tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from harness import InputError
from harness.data.load import load_predictions
from harness.models.detector import Found
from harness.runs.answer import Answer
from harness.runs.table import write_answers
from tests.cases import document, image, label, save
from tests.data.formats.tables import BOXES, SIZE, fields, table, written

HEADER, LAYOUT = "file_name,xmin,ymin,xmax,ymax,class,score", "file x y X Y class score"
CLEAN = table(HEADER, LAYOUT)
BY_ID = table("image_id,category_id,bbox,score", "file id xywh score").replace("a.jpg", "1").replace("b.jpg", "2")
SPELLINGS = {
    "clean": CLEAN,
    "semicolons, decimal commas and a title": "\ufeffRun 7\r\n" + table(HEADER, LAYOUT, ";", ","),
    "Windows paths": CLEAN.replace("a.jpg", "D:\\tiles\\A.JPG"),
    "an image without boxes": CLEAN + "c.jpg,,,,,,\n",
    "padding": CLEAN + "c.jpg,0,0,0,0,car,0\n" * 9,
    "COCO results through pandas": BY_ID,
    "ids that pandas made floats": BY_ID.replace("\n1,0,", "\n1.0,0.0,"),
    "YOLOv5's data frame": table("xmin,ymin,xmax,ymax,confidence,class,name,image", "x y X Y score id class file"),
    "corner and size": table("image,label,x,y,width,height,conf", "file class x y w h score"),
    "centres as fractions": table("image,label,cx,cy,w,h,conf", "file class cx/ cy/ w/ h/ score"),
    "Open Images": table("ImageID,LabelName,Score,XMin,XMax,YMin,YMax", "file class score x/ X/ y/ Y/"),
    "a printed tensor": table("image,label,xyxy,conf", "file class xyxy score")
    .replace("[", "tensor([")
    .replace("]", "])"),
}


@pytest.fixture(autouse=True)
def labels():
    images = [image(n, file_name=f"{name}.jpg", width=SIZE[0], height=SIZE[1]) for n, name in enumerate("abc", 1)]
    rows = [label(box[2:6], 1 + (box[0] == "b.jpg"), fields(*box)["id"]) for box in BOXES]
    save("gt.json", document(rows, images, {0: "car", 1: "small van"}))


def ap(path, **options):
    return harness.score(path, data="gt.json", protocol="coco", resamples=0, **options).to_dict()["coco"]["AP"]


def parquet(**columns):
    rows = [{name: cell(fields(*box)) for name, cell in columns.items()} for box in BOXES]
    pd.DataFrame(rows).astype({"image": "category"}).to_parquet("found.parquet")
    return "found.parquet"


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_the_labels_own_boxes_is_perfect(spelling):
    assert ap(written(SPELLINGS[spelling])) == pytest.approx(1)


@pytest.mark.parametrize(
    "box",
    [
        lambda row: row["xywh"],
        lambda row: np.array(row["xywh"], np.float32),
        lambda row: {"x1": row["x"], "y1": row["y"], "x2": row["X"], "y2": row["Y"]},
    ],
)
def test_a_parquet_file_may_hold_a_box_in_one_column(box):
    path = parquet(image=lambda row: row["file"], label=lambda row: row["id"], box=box, score=lambda row: row["score"])
    assert ap(path) == pytest.approx(1)


def test_a_list_of_corners_is_checked_against_the_labels():
    path = written(table("image,label,bbox,score", "file class xyxy score"))
    with pytest.raises(InputError, match="--box-format xyxy"):
        ap(path)
    assert ap(path, box_format="xyxy") == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table(HEADER.removesuffix(",score"), "file x y X Y class"), "no scores.*--assume-score"),
        (CLEAN.replace("0.75", ""), "line 4: the score nan"),
        (CLEAN.replace("0.75", "75%"), "line 4: the score '75%' is not a number"),
        (CLEAN.replace("b.jpg", "d.jpg"), "line 5: the image 'd.jpg' is not in"),
        (CLEAN.replace("small van", "boat"), "line 4: no label has the category boat"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        ap(written(text))


def test_a_header_alone_found_nothing():
    assert ap(written(HEADER)) == 0


def test_a_cut_off_parquet_file_is_refused():
    whole = Path(parquet(image=lambda row: row["file"])).read_bytes()
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        ap(written(whole[:-20], "cut.parquet"))


def test_a_runs_table_scores_alone_as_in_its_run():
    def answer(file):
        rows = [box for box in BOXES if box[0] == file]
        classes = np.array([fields(*box)["id"] for box in rows], np.int64)
        numbers = np.array([box[2:] for box in rows]).reshape(-1, 5)
        return Answer(file, "digest", Found(numbers[:, :4], numbers[:, 4], classes), None, ())

    write_answers(Path("predictions.parquet"), [answer(f"{name}.jpg") for name in "abc"], ["car", "small van", "boat"])
    assert ap("predictions.parquet") == pytest.approx(1)


def test_a_submissions_table_says_how_it_is_scored():
    submissions = Path(harness.__file__).parents[1] / "submissions"
    with pytest.raises(InputError, match=r"is a submission's table.*harness validate"):
        ap(written(min(submissions.rglob("predictions.parquet")).read_bytes(), "copy.parquet"))


@pytest.mark.parametrize(
    ("limit", "most", "suffix"),
    [
        ("formats.table_cells.MOST_ROWS", 2, "parquet"),
        ("formats.table_cells.MOST_FILE_BYTES", 99, "parquet"),
        ("files.MOST_FILE_BYTES", 99, "csv"),
    ],
)
def test_a_table_past_a_limit_is_refused(monkeypatch, limit, most, suffix):
    getattr(pd.read_csv(written(CLEAN)), f"to_{suffix}")(path := Path(f"large.{suffix}"))
    assert len(load_predictions(path).scores) == len(BOXES)
    monkeypatch.setattr(f"harness.data.{limit}", most)
    with pytest.raises(InputError, match=f"large.{suffix}: .*over the limit"):
        load_predictions(path)


def test_a_header_is_looked_for_below_as_many_rows_as_the_docs_say():
    assert len(load_predictions(written("Title\n" * 49 + CLEAN)).scores) == len(BOXES)
    with pytest.raises(InputError, match="no header row"):
        load_predictions(written("Title\n" * 50 + table("image_id,x,y,w,h,score", "id x y w h score")))
