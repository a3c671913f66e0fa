import math
from pathlib import Path

import pytest

import harness
from harness import InputError
from harness.data import names
from harness.data.load import holds_labels, load_dataset
from tests.data.formats import sets
from tests.data.formats.sets import LABELS, as_scene, coco, pictures, read, texts, write

NAMES = "\n".join(sets.CLASSES)
YAML = f"names: {list(sets.CLASSES)}\n"
LINZ = "annotations_coco_FakeBBoxes:42.36px_ForIoU:0.500.json"
OTHER = coco(objects={"other": [("car", [1, 1, 9, 9])]})
YOLO = texts("labels", sets.yolo_row)
LISTED = "".join(f"data/images/train/{image}.jpg\n" for image in LABELS)
CVAT = '<annotations><image name="a"><{}/></image></annotations>'
TURNED = f"<robndbox><cx>20</cx><cy>20</cy><w>40</w><h>20</h><angle>{math.pi / 2}</angle></robndbox>"
LAYOUTS = {
    "cvat coco": {"annotations/instances_default.json": coco()} | pictures("images/default"),
    "cvat xml": {"annotations.xml": sets.cvat()} | pictures("images"),
    "cvat yolo": {"obj.names": NAMES, "train.txt": "data/obj_train_data/shot0.jpg"}
    | texts("obj_train_data", sets.yolo_row)
    | pictures("obj_train_data"),
    "label studio": {"result.json": coco("images\\{}.jpg", 0)} | pictures("images"),
    "label studio's own paths": {"result.json": coco("..\\..\\media\\upload\\4\\cb0618f6-{}.jpg", 0)}
    | pictures("images"),
    "addresses": {"result.json": coco("https://example.org/a%20b/{}.jpg")} | pictures("images"),
    "roboflow coco": {"valid/_annotations.coco.json": coco(parent="cars"), "train/_annotations.coco.json": OTHER}
    | pictures("valid"),
    "roboflow voc": sets.voc("valid") | pictures("valid") | {"train/other.xml": sets.voc_file("")},
    "coco 2017": {"annotations/instances_val2017.json": coco(), "annotations/instances_train2017.json": OTHER}
    | {"annotations/captions_val2017.json": {"images": [], "annotations": []}}
    | pictures("val2017"),
    "coco beside results": {"truth.json": coco(), "found.json": coco(objects=sets.FOUND)} | pictures("."),
    "yolo oriented": {"data.yaml": YAML + "val: images"} | texts("labels", sets.yolo_oriented_row) | pictures("images"),
    "yolo from another machine": {"data.yaml": YAML + "val: D:\\sets\\a\\images\\val"}
    | texts("labels/val", sets.yolo_row)
    | pictures("images/val"),
    "yolo splits without yaml": {"classes.txt": NAMES, "labels/train/other.txt": "", "images/train/other.jpg": None}
    | texts("labels/val", sets.yolo_row)
    | pictures("images/val"),
    "yolo with names alone": {"data.yaml": YAML} | YOLO | pictures("images"),
    "yolo from cvat's list": {"data.yaml": YAML + "train: train.txt"}
    | {"train.txt": "".join(f"data/images/train/{image}.jpg\n" for image in LABELS)}
    | texts("labels/train", sets.yolo_row)
    | pictures("images/train"),
    "yolo under its old name": {"data.yaml": YAML + "val: Cars-3/valid/images"}
    | texts("valid/labels", sets.yolo_row)
    | pictures("valid/images"),
    "yolo converted from dota": {"classes.txt": NAMES}
    | texts("labels/val_original", sets.dota_row)
    | texts("labels/val", sets.yolo_oriented_row)
    | pictures("images/val"),
    "yolo by flight": {"classes.txt": NAMES}
    | {name.replace("a/shot0", "b/shot0"): text for name, text in (texts("a", sets.yolo_row) | pictures("a")).items()},
    "dota": texts("labelTxt", sets.dota_row, head="imagesource:GoogleEarth\r\ngsd:null\r\n") | pictures("images"),
    "cvat's ultralytics": {"data.yaml": YAML + "path: .\ntrain: train.txt", "train.txt": LISTED}
    | texts("labels/train", sets.yolo_row)
    | pictures("images/train"),
    "yolo with keypoints": {"data.yaml": YAML + "val: images\nkpt_shape: [2, 2]"}
    | texts("labels", lambda name, box: (*sets.yolo_row(name, box), 0.5, 0.5, 0.6, 0.6))
    | pictures("images"),
    "roboflow darknet": {"valid/_darknet.labels": NAMES} | texts("valid", sets.yolo_row) | pictures("valid"),
    "roboflow oriented": {"data.yaml": YAML + "val: valid/images"}
    | texts("valid/labelTxt", sets.dota_row)
    | pictures("valid/images"),
    "dota with fewer images": texts("labelTxt", sets.dota_row) | pictures("images") | {"labelTxt/gone.txt": "gsd:1"},
    "voc with an empty list": sets.voc("Annotations")
    | pictures("JPEGImages")
    | {"ImageSets/Main/val.txt": "\n", "ImageSets/Main/test.txt": "\n".join(LABELS)},
    "dota splits": texts("val/labelTxt-v1.5", sets.dota_row)
    | pictures("val/images")
    | {"train/labelTxt/a.txt": "gsd:1"},
    "voc": sets.voc("Annotations") | pictures("JPEGImages"),
    "voc devkit": sets.voc("VOC2012/Annotations")
    | pictures("VOC2012/JPEGImages")
    | {"VOC2012/Annotations/other.xml": sets.voc_file(""), "VOC2012/ImageSets/Main/train.txt": "other"}
    | {"VOC2012/ImageSets/Main/val.txt": "\n".join(LABELS), "VOC2012/ImageSets/Main/car_val.txt": "shot0 -1"},
    "visdrone": texts("VisDrone2019-DET-val/annotations", sets.visdrone_row)
    | pictures("VisDrone2019-DET-val/images")
    | {"VisDrone2019-DET-train/annotations/other.txt": "1,1,9,9,1,4,0,0"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tools_folder_gives_the_same_labels_and_finds_its_images(layout):
    data = read(write(LAYOUTS[layout] | {"README.txt": "Made in 2024 from 1 2 3 4"}))
    assert as_scene(data) == LABELS
    assert all(data.image_path(row).is_file() for row in range(len(data.images)))
    assert holds_labels(Path("set"))


@pytest.mark.parametrize("layout", ["roboflow coco", "roboflow voc", "coco 2017", "voc devkit", "visdrone"])
def test_another_split_is_named_and_can_be_chosen(layout):
    write(LAYOUTS[layout])
    assert any("--split names another" in note for note in read().notes)
    assert as_scene(read(split="validation")) == LABELS
    assert list(as_scene(read(split="train", classes="car"))) == ["other"]
    with pytest.raises(InputError, match=r"has no test split \(it has: .*train"):
        read(split="test")


@pytest.mark.parametrize("folder", ["{}", "images/{}"])
def test_a_splits_file_finds_the_images_of_that_split(folder):
    write({"val_labels.json": coco()} | pictures(folder.format("train")) | pictures(folder.format("val")))
    assert read("set/val_labels.json").image_path(0) == Path("set", folder.format("val"), "shot0.jpg").absolute()


def test_vocs_lists_may_have_spaces_and_folders():
    stems = ["north/DJI 1", "south/DJI 1", "south/DJI 2"]
    write({f"Annotations/{name}.xml": sets.voc_file(sets.voc_object("car", [1, 1, 9, 9])) for name in stems})
    write({"ImageSets/Main/val.txt": "north/DJI 1\nD:\\south\\DJI 2.jpg\n"})
    assert read().images.files == [stems[0], stems[2]]


@pytest.mark.parametrize("option", [{"images": "far"}, {"image_size": "400x200"}])
def test_a_list_of_images_that_are_elsewhere_still_chooses_the_split(option):
    index = {"data.yaml": YAML + "val: val.txt", "val.txt": "".join(f"data/images/{name}.jpg\n" for name in LABELS)}
    write(YOLO | index | {"labels/of-train.txt": ""})
    write(pictures(".") | {"of-train.jpg": None}, "far")
    assert as_scene(read(**option)) == LABELS


def test_labels_whose_images_are_missing_are_left_out_of_a_run_but_not_of_a_score():
    write(LAYOUTS["dota with fewer images"])
    assert not read().images.attributes
    assert "left out for 1 missing image: gone" in read().notes[0]
    write(texts(".", sets.visdrone_row, sets.FOUND), "found")
    assert harness.score("found", data="set", resamples=0).overall.images == len(LABELS) + 1


def test_frames_of_one_name_are_found_without_a_look_at_each(monkeypatch):
    looks, folders = [], names._folders
    monkeypatch.setattr(names, "_folders", lambda name: looks.append(name) or folders(name))
    index = names.FileIndex([f"video{at}/img/1.jpg" for at in range(200)] + ["img/2.jpg"])
    assert [index.find(f"D:/set/video{at}/img/1") for at in range(200)] == [[at] for at in range(200)]
    assert [index.find(name) for name in ("a/img/2", "a/2", "other/img/1")] == [[200], [], []]
    assert len(looks) < 500


@pytest.mark.parametrize(
    ("name", "path", "advice"),
    [("a.zip", "set/a.zip", "Unpack it"), ("a.gpkg", "set", "as GeoJSON"), ("a.tif", "set/a.tif", "it to --images")],
)
def test_files_that_are_not_read_get_advice(name, path, advice):
    write({name: "x"})
    with pytest.raises(InputError, match=advice):
        read(path)


def test_training_takes_the_train_folder():
    assert load_dataset(write(LAYOUTS["roboflow coco"]), to_train=True).images.files == ["other.jpg"]


@pytest.mark.parametrize("option", [{"images": "far"}, {"image_size": "400x200"}, {"image_size": "far/sizes.json"}])
@pytest.mark.parametrize("index", [{"classes.txt": NAMES}, {"data.yaml": YAML + "val: images/val"}])
def test_fractions_without_images_name_the_options_that_give_sizes(option, index):
    write(YOLO | index)
    write(pictures("deep") | {"sizes.json": coco()}, "far")
    with pytest.raises(InputError, match=r"size of 4 images is not known .* --images DIR, or --image-size"):
        read()
    assert as_scene(read(**option)) == LABELS


@pytest.mark.parametrize("classes", ["car, van,truck", sets.CLASSES, "far/a.yaml", "far/a.names", Path("far/a.csv")])
def test_numbered_classes_are_named_by_an_option(classes):
    write(YOLO | pictures("images"))
    write({"a.yaml": YAML, "a.names": NAMES, "a.csv": "van,1\ncar,0\ntruck,2\n"}, "far/")
    Path("far").rename("set/far")
    unnamed = read()
    assert unnamed.classes == ("0", "1", "2")
    assert "--classes" in unnamed.notes[0]
    Path("set/far").rename("far")
    assert as_scene(read(classes=classes)) == LABELS


def test_images_without_labels_are_empty_and_labels_without_images_are_left_out():
    write(YOLO | pictures("images") | {"classes.txt": NAMES, "images/bare.png": None, "labels/gone.txt": ""})
    data = read()
    assert as_scene(data) == LABELS | {"bare": []}
    assert ["gone" in data.notes[0], "bare.png" in data.notes[1]] == [True, True]


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "0 0 9 0 9 9 0 9 small-vehicle 1\n20 0 29 0 29 9 20 9 small-vehicle"},
        {"a.xml": sets.voc_file(sets.voc_object("car", [0, 0, 9, 9], 1) + sets.voc_object("car", [20, 0, 9, 9]))},
    ],
)
def test_difficult_objects_count_unless_asked(files):
    data = read(write(files))
    assert (data.labels.ignored.tolist(), "--ignore-difficult" in data.notes[0]) == ([False, False], True)
    assert read(ignore_difficult=True).labels.ignored.tolist() == [True, False]


def test_an_image_may_be_named_like_a_split():
    write({"test.txt": "0 0.5 0.5 0.1 0.1", "test.jpg": None, "train.txt": "test.jpg"})
    assert (read().images.files, len(read().labels)) == (["test.jpg"], 1)


def test_spellings_of_a_class_are_one_class():
    write({"a.txt": "".join(f"0 0 9 0 9 9 0 9 {name} 0\n" for name in ("Small_Vehicle", *["small-vehicle"] * 2))})
    assert read().classes == ("small-vehicle",)
    data = read(classes="plane,small vehicle")
    assert (data.classes, data.labels.category.tolist()) == (("plane", "small vehicle"), [1, 1, 1])


def test_dotas_resolution_sizes_the_squares_or_is_sliced():
    write(texts(".", sets.dota_row, head="gsd:0,25\n"))
    assert (read().rules.metres_per_px, read().images.attributes) == (0.25, {})
    write({"far.txt": "gsd:0.5012\n", "unsure.txt": "gsd:None\n"})
    assert (read().rules.metres_per_px, read().images.attributes["gsd"].values) == (None, ("0.25", "0.501", "unknown"))


def test_nothing_counts_in_visdrones_regions_or_on_its_others():
    write({"a.txt": "100,0,200,100,0,0,0,0\n0,50,20,20,0,11,0,0,\n0,0,20,20,1,4,0,1\n0,100,20,20,0,4,0,0\n"})
    write({"b.txt": "100,0,200,100,0,0,0,0\n90,0,20,20,1,4,0,0\n89,50,20,20,1,4,0,0\n"}, "edge")
    assert read("edge").labels.ignored[:2].tolist() == [True, False]
    hit, in_region, on_other = "0,0,20,20,0.5,4,-1,-1\n", "150,20,20,20,0.9,4,-1,-1\n", "0,50,20,20,0.9,4,-1,-1\n"
    write({"a.txt": hit + in_region + on_other + "0,100,20,20,0.9,4,-1,-1\n9,9,9,9,1,11,-1,-1"}, "found")
    overall = harness.score("found", data="set", resamples=0).overall
    assert (overall.labels, overall.ap50) == (1, pytest.approx(1))


@pytest.mark.parametrize(
    "files",
    [
        {"a.xml": CVAT.format('box label="car" xtl="0" ytl="10" xbr="40" ybr="30" rotation="90"')},
        {"a.xml": CVAT.format('polygon label="car" points="10,0;30,5;20,40"')},
        {"a.xml": sets.voc_file(f"<object><name>car</name>{TURNED}</object>")},
        {
            "a.json": OTHER
            | {
                "annotations": [
                    {"image_id": 0, "category_id": 1, "bbox": [0, 10, 40, 20], "attributes": {"rotation": 90.0}}
                ]
            }
        },
        {"a.txt": "20 0 30 20 20 40 10 20 car 0"},
    ],
)
def test_a_turned_box_becomes_the_upright_one_around_it(files):
    assert read(write(files) / next(iter(files))).labels.boxes.tolist() == [pytest.approx([10, 0, 20, 40])]


@pytest.mark.parametrize("name", [LINZ, LINZ.replace(":", "_")])
def test_linz_is_scored_by_centres_with_cut_squares_made_whole(name):
    squares = [[30, 30, 42.36, 42.36], [0, 173.82, 26.18, 26.18]]
    labels = coco(objects={"a": [("car", box) for box in squares]})
    write({f"LINZ/{split}/{name}": labels for split in ("train", "test")} | {"LINZ/test/images/a.jpg": None})
    data = read("set/LINZ")
    assert (data.name, data.rules.protocol, data.rules.metres_per_px) == ("LINZ test", "centre", 0.125)
    assert data.image_path(0).is_file()
    write({"a.txt": "car 0.9 41 47 20 8\ncar 0.9 1 191 8 8"}, "found")
    assert harness.score("found", data="set", box_format="xywh", resamples=0).overall.ap50 == pytest.approx(1)
    assert read("set/LINZ", format="coco").labels.boxes.tolist() == squares


def test_plain_rows_in_pixels_must_be_told_their_box_format():
    write(texts(".", lambda name, box: (name, *box)))
    with pytest.raises(InputError, match=r"shot0\.txt, line 1: .* --label-box-format xywh"):
        read()
    assert as_scene(read(label_box_format="xywh")) == LABELS


def test_two_sets_in_a_folder_are_told_apart_by_format():
    write(sets.voc("voc") | texts("yolo", sets.dota_row))
    with pytest.raises(InputError, match=r"several label files \(voc, yolo\)\. Pass one of them to --data"):
        read()
    assert as_scene(read(format="voc")) == as_scene(read(format="dota")) == LABELS


BOMB = '<!DOCTYPE a [<!ENTITY b SYSTEM "classes.txt">]><annotation>&b;</annotation>'


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"a.xml": BOMB}, {}, "has a DOCTYPE"),
        ({"a.xml": sets.voc_file("<object>")}, {}, r"a\.xml: cannot be read as XML .*line 1"),
        ({"a.xml": sets.voc_file("<object><name>car</name></object>")}, {}, "object 1: has no bndbox"),
        ({"a.xml": sets.voc_file(sets.voc_object("", [0, 0, 9, 9]))}, {}, "object 1: has no class"),
        ({"a.xml": sets.voc_file(sets.voc_object("car", [9, 9, -5, 9]))}, {}, "negative width"),
        ({"annotations.xml": "<annotations><track/></annotations>"}, {}, "CVAT for images"),
        ({"a.txt": "gsd:1\n\n0 0 9 0 9 9 0 9 car 0\n0 0 9 0 9 9 0 car 0"}, {}, r"a\.txt, line 4"),
        ({"a.txt": "0 0 9 0 9 9 0 9 car 0.93"}, {}, "does not end in a class and 0, 1 or 2"),
        ({"a.txt": "1,1,9,9,0.5,4,-1,-1"}, {}, "as results do"),
        ({"a.txt": "1,1,9,9,1,4,0,0\n1,,9,9,1,4,0,0"}, {"format": "visdrone"}, "line 2: has an empty cell"),
        ({"a.txt": "1,1,9,9,1,4,0,0\n#DIV/0!,1,9,9,1,4,0,0"}, {}, "line 2: has more than numbers"),
        ({"a.txt": "1,1,9,9,1,12,0,0"}, {}, "not one of 0 to 11"),
        ({"result.json": [{"annotations": []}]}, {}, "export the labels as COCO"),
        ({LINZ: coco()}, {}, "not a square of 42.36 px.*--format coco"),
        ({"a.jpg": None}, {}, "holds no labels in a known format"),
        ({"gt.json": coco()}, {"format": "dota"}, "no labels in the format dota"),
        ({"gt.json": coco()}, {"format": "kitti"}, "--format must be one of"),
        ({"gt.json": coco()}, {"images": "set"}, "has none of the labelled images"),
        ({"gt.json": coco()}, {"images": "nowhere"}, "--images nowhere: no such folder"),
        ({"gt.json": coco()}, {"image_size": "0x9"}, "give WIDTHxHEIGHT"),
        (YOLO, {"classes": "car", "image_size": 9}, "line 2: has the class 1.*--classes"),
    ],
)
def test_bad_labels_are_refused_by_place_and_remedy(files, options, message):
    write(files)
    with pytest.raises(InputError, match=message):
        read(**options)


def test_a_folder_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("harness.data.formats.text_lines.MOST_FILES", 3)
    with pytest.raises(InputError, match=r"over the limit of 3 \.txt files"):
        read(write(YOLO))
