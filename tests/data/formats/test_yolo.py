from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import InputError
from harness.data.export import export_splits
from harness.data.load import load_dataset
from tests.scoring.payload.frames import frame, write_frames

ROW = "1 0.5 0.25 0.2 0.1\n"


def write(files):
    for name, text in files.items():
        (path := Path("set", name)).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (200, 100)).save(path) if text is None else path.write_text(text)


def usual(row=ROW, index="val: images\nnames: [drone, box]"):
    return {"data.yaml": index, "images/a.jpg": None, "labels/a.txt": row}


@pytest.mark.parametrize(
    "files",
    [
        usual(),
        usual("\ufeff\r\n1.0\t0.5\t0.25\t0.2\t0.1\r\n\r\n"),
        usual("1 0,5 0,25 0,2 0,1"),
        usual("1,0.5,0.25,0.2,0.1"),
        usual(ROW * 2),
        usual("1 0.4 0.2 0.6 0.2 0.6 0.3 0.4 0.3"),
        usual(index="path: /moved/away\ntrain:\nval: [images]\nnames:\n  1: box\n  0: drone"),
        usual(index="val: val.txt\nnames: [drone, box]") | {"val.txt": "./images/a.jpg\n"},
        {
            "data.yaml": "val: ../valid/images\nnames: [drone, box]",
            "valid/images/a.jpg": None,
            "valid/labels/a.txt": ROW,
        },
        {"classes.txt": "drone\nbox\n", "a.JPG": None, "a.txt": ROW},
        {"classes.txt": "drone\nbox\n", "images/a.png": None, "labels/a.txt": ROW, "notes.json": "{}"},
    ],
)
def test_layouts_and_spellings_give_the_same_labels(files):
    write(files)
    data = load_dataset("set")
    assert (data.classes, data.labels.category.tolist()) == (("drone", "box"), [1])
    assert data.labels.boxes.tolist() == [pytest.approx([80, 20, 40, 10])]
    assert data.image_path(0).is_file()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (usual("1 100 25 40 10"), "a.txt, line 1: is not a box inside the image"),
        (usual(f"{ROW}2 0.5 0.5 0.1 0.1"), "line 2: has the class 2"),
        (usual("1 0.5 0.5 0.1 0.1 0.9"), "has 6 numbers"),
        (usual("box 0.5 0.5 0.1 0.1"), "more than numbers"),
        (usual("1 nan 0.5 0.1 0.1"), "not a box"),
        (usual(index="val: images"), "name every class"),
        (usual(index="val: pictures\nnames: [a, b]"), "there is no"),
        (usual(index="val: ["), "not YAML"),
        ({"data.yaml": "val: images\nnames: [a]", "images/a.jpg": None}, "no image has a label file"),
    ],
)
def test_bad_sets_are_refused(files, message):
    write(files)
    with pytest.raises(InputError, match=message):
        load_dataset("set")


def test_scoring_takes_val_and_training_takes_train():
    write({"data.yaml": "train: images/train\nval: images/val\nnames: [drone, box]"})
    for split in ("train", "val"):
        write({f"images/{split}/{split}.jpg": None, f"labels/{split}/{split}.txt": ROW})
    assert load_dataset("set").images.files == ["val.jpg"]
    assert (
        load_dataset("set", to_train=True).images.files
        == load_dataset("set", split="train").images.files
        == ["train.jpg"]
    )


def test_labels_are_of_the_upright_image():
    write(usual())
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (200, 100)).save("set/images/a.jpg", exif=exif)
    assert load_dataset("set").images.sizes.tolist() == [[100, 200]]


def test_an_export_reads_back():
    data = load_dataset(write_frames([frame("box"), frame(None), {"boxes": []}], pictures=True))
    export_splits({"val": data}, "yolo", Path("set"))
    again = load_dataset("set")
    assert (again.classes, again.images.files) == (data.classes, data.images.files)
    assert np.allclose(again.labels.boxes, data.labels.boxes, atol=0.01)


def test_the_real_drone_frames_open(test_data):
    data = load_dataset(test_data / "real-drones", test_data / "real-drones/attributes.csv")
    assert (len(data.images), data.classes[0], set(data.images.attributes)) == (200, "drone", {"distance"})
