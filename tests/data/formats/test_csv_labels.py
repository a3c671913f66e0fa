"""Labels in CSV and Parquet tables."""

import csv
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from harness import InputError
from harness.data.formats import coco
from harness.data.formats.csv_labels import read_labels
from harness.data.formats.hints import Hints
from harness.data.formats.table_columns import holds_labels
from harness.data.load import load_dataset
from tests.data.formats.tables import BOXES, EXPECTED, SIZE, fields, labels_of, table, written

HEADER, LAYOUT = "file_name,xmin,ymin,xmax,ymax,class", "file x y X Y class"
CLEAN = table(HEADER, LAYOUT)
SPELLINGS = {
    "clean": CLEAN,
    "keras-retinanet": table("", LAYOUT),
    "keras-retinanet from a spreadsheet": "\ufeffBoxes\n\n" + table("", f"{LAYOUT} -", ";", ","),
    "Roboflow": table("filename,width,height,class,xmin,ymin,xmax,ymax", "file W H class x y X Y"),
    "the box's size beside its corners": table(f"{HEADER},width,height", f"{LAYOUT} w h"),
    "corner and size": table("image,label,x,y,width,height", "file class x y w h"),
    "both sizes": table("image,label,x,y,w,h,width,height", "file class x y w h W H"),
    "makesense": table(
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height", "class x y w h file W H"
    ),
    "centres": table("file,class,x_center,y_center,width,height", "file class cx cy w h"),
    "YOLO's fractions": table("file,class,x,y,w,h,img_w,img_h", "file class cx/ cy/ w/ h/ W H"),
    "Open Images": table(
        "ImageID,Source,LabelName,XMin,XMax,YMin,YMax,IsGroupOf,width,height",
        "file - class x/ X/ y/ Y/ - W H",
        ",",
        ",",
    ),
    "x0 to x1": table("file,class,x0,y0,x1,y1", "file class x y X Y"),
    "words and units": table("File Name,Left (px),Top (px),Right (px),Bottom (px),Class Name", LAYOUT),
    "a list of corner and size": table("image_id,width,height,bbox,category", "file W H xywh class"),
    "a list of corners": table("image_id,width,height,bbox,category", "file W H xyxy class"),
    "numbers beside names": table(f"{HEADER},name", "file x y X Y id class"),
    "semicolons and decimal commas": table(HEADER, LAYOUT, ";", ","),
    "tabs": table(HEADER, LAYOUT, "\t"),
    "all in quotes": table(HEADER, LAYOUT, quoting=csv.QUOTE_ALL),
    "spaces before quotes": table(HEADER, LAYOUT, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "spaces": CLEAN.replace(",", " , "),
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "a sep line and a title": "sep=,\nLabels, May\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,,\n\n"),
    "short empty rows": CLEAN.replace("\n", "\n,,\n  \n"),
    "stray case": CLEAN.replace("a.jpg,1200", "A.JPG,1200").replace("522.0,car", "522.0,Car "),
    "a full-width letter": CLEAN.replace("car", "\uff43ar", 1),
    "a pandas index": "\n".join(f"{n or ''},{line}" for n, line in enumerate(CLEAN.splitlines())),
    "two files joined": CLEAN.replace("b.jpg", f"{HEADER}\nb.jpg", 1),
}


def read(text, **hints):
    return read_labels(written(text), Hints(**hints))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_labels(spelling):
    data = read(SPELLINGS[spelling])
    assert (labels_of(data), data.images.attributes, holds_labels(written(SPELLINGS[spelling]))) == (EXPECTED, {}, True)


def test_width_and_height_are_the_images_only_where_they_are_not_the_boxs():
    assert read(SPELLINGS["Roboflow"]).images.sizes.tolist() == [[*SIZE]] * 2
    assert not read(SPELLINGS["the box's size beside its corners"]).images.sizes.any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "a header but no rows"),
        ("file_name,scene\na.jpg,urban\n", "no header row names the columns of a box"),
        (table("", f"{LAYOUT} score"), "no header row names the columns of a box"),
        (table("xmin,ymin,xmax,ymax,class", "x y X Y class"), "names the image"),
        (table("file,x1,y1,x2,y2,x3,y3,x4,y4", "file x y X y X Y x Y"), "four corners"),
        (CLEAN.replace("1200.0", ""), "line 3: lacks a number"),
        (CLEAN.replace("1200.0", "NaN"), "line 3: lacks a number"),
        (CLEAN.replace("1200.0", "inf"), "line 3: .* must be finite"),
        (
            "Title\n\n" + CLEAN.replace("\n", "\n\n").replace("1200.0", "12OO"),
            "line 7: the xmin '12OO' is not a number",
        ),
        (CLEAN.replace("1200.0", '"1,200"'), "line 3: the xmin 1,200 may have a thousands mark"),
        ("file;x1;y1;x2;y2\na.jpg;900;5;1.200;50\n", "line 2: the x2 1.200 may have a thousands mark"),
        (CLEAN.replace("1200.0", "1200,0"), "line 3: has more cells than the header"),
        (CLEAN.replace("1200.0", "1300"), "line 3: .* negative width"),
        (CLEAN.replace("small van", '"small van', 1), "line 4: .* Check its quotes"),
        (CLEAN.replace("small van", ""), "line 4: lacks a class"),
        (CLEAN.replace("b.jpg", ""), "line 5: lacks the image's name"),
        (CLEAN + "c.jpg,,,,,car\n", "line 7: lacks a number"),
        (SPELLINGS["Roboflow"].replace("2000,1000", "640,640", 1), "line 3: width and height are neither"),
        (table("file,x,y,width,height", "file x y W H"), "look like the image's"),
        (table("file,class,xmin,ymin,xmax,ymax", "file class x/ y/ X/ Y/"), "--image-size"),
        ('file,bbox\na.jpg,"[1, 2, 3]"\n', "line 2: the bbox has 3 numbers"),
        ('file,bbox\na.jpg,"[10, 20, 30, 40]"\n', "could be xywh .* or xyxy .* --label-box-format"),
        ("file,x,y,w,h\na.jpg,.5,.5,.1,.1\n", "could be xywhn .* or cxcywhn"),
        (table(f"{HEADER},iscrowd", f"{LAYOUT} class"), "line 2: the iscrowd 'car' is neither yes nor no"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_stated_layout_settles_a_list():
    data = read('file,bbox\na.jpg,"[10, 20, 30, 40]"\n', label_box_format="xyxy")
    assert labels_of(data) == [("a.jpg", "object", [10, 20, 20, 20])]


def test_keras_retinanet_with_its_mapping_empty_images_and_another_machines_paths(tmp_path):
    (tmp_path / "images").mkdir()
    for name in "abc":
        Image.new("RGB", (8, 8)).save(tmp_path / "images" / f"{name}.jpg")
    written("small van,0\nbus,1\ncar,2\n", "class_mapping.csv")
    data = read("".join(f"D:\\data\\{line}\n" for line in ["c.jpg,,,,,", *table("", LAYOUT).splitlines()]))
    assert (labels_of(data), data.classes) == (EXPECTED, ("small van", "bus", "car"))
    assert data.image_path(0) == tmp_path / "images/c.jpg"


def test_open_images_names_its_classes_elsewhere_and_ignores_groups():
    written("/m/01,Car\n/m/02,Van\n", "class-descriptions-boxable.csv")
    text = "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf\n0f,/m/01,0,.5,.25,1,0\n0f,/m/02,0,1,0,1,1\n"
    data = read(text, image_size=(40, 20))
    assert (labels_of(data)[0], data.labels.ignored.tolist()) == (("0f", "Car", [0, 5, 20, 15]), [False, True])


def test_columns_with_one_value_for_each_image_are_attributes():
    data = read(
        "file,image_id,x1,y1,x2,y2,scene,colour,group\n"
        "a.jpg,7,1,1,9,9,urban,red,f\na.jpg,7,2,2,9,9,,blue,f\nb.jpg,9,,,,,forest,,f\n"
    )
    assert {name: column.to_list() for name, column in data.images.attributes.items()} == {"scene": ["urban", "forest"]}
    assert (data.images.groups.values, data.images.ids) == (("f",), [7, 9])


def test_a_parquet_table():
    rows = [{"image": box[0], "label": box[1], "bbox": fields(*box)["xywh"]} for box in BOXES]
    pq.write_table(pa.Table.from_pylist(rows), path := written("", "labels.parquet"))
    assert labels_of(read_labels(path, Hints())) == EXPECTED


@pytest.mark.parametrize("text", ["", "car,0\n", "file_name,scene\na.jpg,urban\n", table(f"{HEADER},score", LAYOUT)])
def test_other_tables_are_not_taken_for_labels(text):
    assert not holds_labels(written(text))


def test_the_public_keras_retinanet_sample(test_data):
    data = read_labels(test_data / "formats/keras-retinanet-csv/annotations_val.csv", Hints())
    assert (len(data.images), len(data.labels), len(data.classes), data.classes[3]) == (3, 252, 10, "car")
    assert labels_of(data)[0][1:] == ("car", [871, 572, 54, 92])


def test_the_public_open_images_sample_has_the_boxes_of_its_coco_copy(test_data):
    folder = test_data / "formats/same-gt-many-formats"
    copy = folder / "cvat_coco_instances_default.json"
    ours = sorted(labels_of(read_labels(folder / "openimages.csv", Hints(image_size=copy))))
    theirs = sorted(labels_of(coco.read_labels(copy)))
    assert [(*row[:2], pytest.approx(row[2], abs=1e-3)) for row in ours] == theirs


@pytest.mark.parametrize("first", ["a.jpg,n/a,1,9,9,car", "a.jpg,1,9,9,car", "a.jpg,1,1,9,9,car,red"])
def test_a_faulty_first_row_without_a_header_is_not_taken_for_a_title(first):
    with pytest.raises(InputError, match="line 2"):
        load_dataset(written(f"Survey\n{first}\nb.jpg,1,1,9,9,car\n"))


def test_a_folder_stands_for_its_one_parquet_table():
    Path("set").mkdir()
    pd.read_csv(written(CLEAN)).to_parquet("set/boxes.parquet")
    assert labels_of(load_dataset("set")) == EXPECTED
