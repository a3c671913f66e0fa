"""The `annotations.xml` of CVAT's own export, "CVAT for images"."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from harness.data.formats.hints import Hints
from harness.data.formats.rows import Rows, build_dataset
from harness.data.formats.xml_file import numbers, read_xml
from harness.data.geometry import around, to_xywh, turned
from harness.data.records import Dataset
from harness.errors import InputError, counted, listing

_FIELDS = {"box": ("xtl", "ytl", "xbr", "ybr"), "mask": ("left", "top", "width", "height")}


def read_labels(path: Path, hints: Hints) -> Dataset:
    root = read_xml(path)
    if root.find("track") is not None or root.find("image") is None:
        raise InputError(f'{path}: is neither Pascal VOC nor "CVAT for images". Export the labels as one of those.')
    images, classes, boxes, angles, places, others = [], [], [], [], [], []
    sizes: dict[str, tuple[float, float]] = {}
    for image in root.findall("image"):
        if not (name := image.get("name", "").strip()) or name in sizes:
            raise InputError(f"{path}, image {image.get('id')}: its name {name!r} is empty or taken. Give it its own.")
        width, height = numbers(f"{path}, {name}", ((side, image.get(side, "0")) for side in ("width", "height")))
        sizes[name] = width, height
        for at, shape in enumerate(image, 1):
            if shape.tag not in (*_FIELDS, "polygon"):
                others += [shape.tag] * (shape.tag != "tag")
                continue
            places.append(place := f"{path}, {name}, shape {at}")
            images.append(name)
            classes.append(shape.get("label", "").strip())
            boxes.append(_box(place, shape))
            angles += numbers(place, [("rotation", shape.get("rotation", "0"))])
    upright = turned(np.array(boxes, np.float64).reshape(-1, 4), np.array(angles) * (math.pi / 180))
    rows = Rows(source=path, images=images, classes=classes, boxes=upright, box_format="xywh", place=places.__getitem__)
    listed = ((label.findtext("name") or "").strip() for label in root.iterfind("meta//labels/label"))
    names = [name for name in dict.fromkeys(listed) if name]
    note = f"{counted(len(others), 'shape')} that are not boxes are left out: {listing(sorted(set(others)))}."
    return build_dataset(rows, hints, files=sorted(sizes), sizes=sizes, names=names, notes=[note] * bool(others))


def _box(place: str, shape: Element) -> list[float]:
    if shape.tag == "polygon":
        points = numbers(place, (("points", cell) for cell in shape.get("points", "").replace(";", ",").split(",")))
        if len(points) % 2:
            raise InputError(f"{place}: its points are not pairs of x and y. Fix them.")
        box: list[float] = to_xywh(around(np.array([points])), "xyxy")[0].tolist()
        return box
    a, b, c, d = numbers(place, ((field, shape.get(field)) for field in _FIELDS[shape.tag]))
    return [a, b, c - a, d - b] if shape.tag == "box" else [a, b, c, d]
