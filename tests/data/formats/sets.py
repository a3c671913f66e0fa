"""One small scene, written as each tool would write it."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from harness.data.formats.hints import Hints
from harness.data.load import load_dataset

SIZE = (400, 200)
CLASSES = ("car", "van", "truck")
VISDRONE_IDS = {"car": 4, "van": 5, "truck": 6}


def scene(seed=0, images=4):
    """Labels (class, box) and predictions (class, box, score) by image. The last image has no labels."""
    rng, labels, found = np.random.default_rng(seed), {}, {}
    for at in range(images):
        cells = rng.permutation(24)[:10]
        boxes = [
            [10 + cell % 6 * 64, 10 + cell // 6 * 48, *rng.integers(20, 34, 2).tolist()] for cell in cells.tolist()
        ]
        objects = [(CLASSES[row % 3], box) for row, box in enumerate(boxes)]
        labels[f"shot{at}"] = objects[:8] if at < images - 1 else []
        found[f"shot{at}"] = [
            (name, [x + 1, y, w, h], round(float(rng.uniform(0.01, 1)), 4)) for name, (x, y, w, h) in objects[1:]
        ]
    return labels, found


LABELS, FOUND = scene()


def write(files, folder="set"):
    """None stands for an image."""
    for name, content in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", SIZE).save(path)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
    return Path(folder)


def read(path="set", split=None, **hints):
    return load_dataset(path, split=split, hints=Hints.of(**hints))


def as_scene(data):
    found = {Path(file).stem: [] for file in data.images.files}
    for image, category, box in zip(data.labels.image, data.labels.category, data.labels.boxes, strict=True):
        found[Path(data.images.files[image]).stem].append((data.classes[category], np.round(box, 2).tolist()))
    return found


def pictures(folder):
    return {f"{folder}/{image}.jpg": None for image in LABELS}


def texts(folder, row, objects=LABELS, head=""):
    return {
        f"{folder}/{image}.txt": head + "".join(" ".join(map(str, row(*one))) + "\n" for one in own)
        for image, own in objects.items()
    }


def corners(box):
    x, y, w, h = box
    return [x, y, x + w, y, x + w, y + h, x, y + h]


def fractions(points):
    return [round(value / SIZE[at % 2], 6) for at, value in enumerate(points)]


def yolo_row(name, box, *score):
    x, y, w, h = box
    return CLASSES.index(name), *fractions([x + w / 2, y + h / 2, w, h]), *score


def yolo_oriented_row(name, box, *score):
    return CLASSES.index(name), *fractions(corners(box)), *score


def dota_row(name, box):
    return *corners(box), name, 0


def visdrone_row(name, box, score=1):
    return (",".join(map(str, (*box, score, VISDRONE_IDS[name], 0, 0))),)


def voc_object(name, box, difficult=0):
    x, y, w, h = box
    sides = f"<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{x + w}</xmax><ymax>{y + h}</ymax>"
    return f"<object><name>{name}</name><difficult>{difficult}</difficult><bndbox>{sides}</bndbox></object>"


def voc_file(objects):
    size = f"<size><width>{SIZE[0]}</width><height>{SIZE[1]}</height></size>"
    return f"<annotation><filename>before renaming.jpg</filename>{size}{objects}</annotation>"


def voc(folder):
    return {
        f"{folder}/{image}.xml": voc_file("".join(voc_object(*one) for one in own)) for image, own in LABELS.items()
    }


def cvat():
    names = "".join(f"<label><name>{name}</name></label>" for name in CLASSES)
    images = "".join(
        f'<image name="{image}.jpg" width="{SIZE[0]}" height="{SIZE[1]}">'
        + "".join(
            f'<box label="{name}" xtl="{x}" ytl="{y}" xbr="{x + w}" ybr="{y + h}"/>' for name, (x, y, w, h) in own
        )
        + "</image>"
        for image, own in LABELS.items()
    )
    return f"<annotations><meta><task><labels>{names}</labels></task></meta>{images}</annotations>"


def coco(file_name="{}.jpg", first=1, parent=None, objects=LABELS):
    parents = [{"id": 0, "name": parent, "supercategory": "none"}] if parent else []
    return {
        "images": [
            {"id": at, "file_name": file_name.format(image), "width": SIZE[0], "height": SIZE[1]}
            for at, image in enumerate(objects)
        ],
        "categories": parents + [{"id": at, "name": name} for at, name in enumerate(CLASSES, first)],
        "annotations": [
            {"image_id": at, "category_id": CLASSES.index(name) + first, "bbox": box}
            | dict(zip(["score"], score, strict=False))
            for at, own in enumerate(objects.values())
            for name, box, *score in own
        ],
    }


def ultralytics_json(first=1, shape=lambda box: {"bbox": box}):
    return [
        {"image_id": image, "category_id": CLASSES.index(name) + first, "score": score} | shape(box)
        for image, own in FOUND.items()
        for name, box, score in own
    ]
