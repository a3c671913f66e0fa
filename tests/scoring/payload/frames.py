"""Small labelled drone sets, and captions for them."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from harness.data.payloads import CLASSES

DRONE = [100, 100, 40, 20]
PAYLOAD = [110, 130, 20, 10]
SIZE = 320, 240


def write_frames(frames, classes=CLASSES, pictures=False):
    """Each frame is a dict of image fields, with `boxes`: a list of (class, box). Pictures show payloads in red."""
    images, annotations = [], []
    for row, frame in enumerate(frames):
        fields = {name: value for name, value in frame.items() if name != "boxes"}
        images.append({"id": row, "file_name": f"f{row}.png", "width": SIZE[0], "height": SIZE[1]} | fields)
        pixels = np.full((*SIZE[::-1], 3), 150, np.uint8)
        pixels[0, 0] = row % 256
        for name, box, *crowd in frame["boxes"]:
            label = {"image_id": row, "category_id": classes.index(name), "bbox": box, "iscrowd": len(crowd)}
            annotations.append(label | {"id": len(annotations)})
            x, y, width, height = box
            pixels[y : y + height, x : x + width] = {"drone": (0, 0, 255), "bird": (0, 0, 0)}.get(name, (255, 0, 0))
        if pictures:
            Image.fromarray(pixels).save(f"f{row}.png")
    categories = [{"id": key, "name": name} for key, name in enumerate(classes)]
    Path("labels.json").write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    return "labels.json"


def frame(kind, **fields):
    """One drone that carries `kind`, or nothing."""
    return {"boxes": [("drone", DRONE), *([(kind, PAYLOAD)] if kind else [])]} | fields


def write_rows(rows, name="said.json"):
    Path(name).write_text(json.dumps(rows))
    return name


def said(row, caption, bbox=DRONE, **fields):
    return {"file_name": f"f{row}.png", "caption": caption} | ({"bbox": bbox} if bbox else {}) | fields
