"""A tiny but real trainer and detector. It finds patches of the colours that it has seen labelled.

Training: python learner.py LABELS IMAGES OUT SEED [INIT]
"""

import json
import sys
from pathlib import Path

from PIL import Image


def train(labels, images, out, seed, init=""):
    document = json.loads(Path(labels).read_text())
    files = {entry["id"]: entry["file_name"] for entry in document["images"]}
    colours = {tuple(colour) for colour in json.loads(Path(init).read_text())["colours"]} if init else set()
    for label in document["annotations"]:
        with Image.open(Path(images, files[label["image_id"]])) as image:
            colours.add(image.getpixel((int(label["bbox"][0]) + 1, int(label["bbox"][1]) + 1)))
    print(f"learnt from {len(files)} images")
    Path(out, "colours.json").write_text(json.dumps({"colours": sorted(colours), "seed": int(seed)}))


def detect(image, weights):
    from scipy import ndimage

    learnt = json.loads(Path(weights).read_text())
    return [
        (x.start, y.start, x.stop, y.stop, 0.9 - learnt["seed"] / 100)
        for colour in learnt["colours"]
        for y, x in ndimage.find_objects(ndimage.label((image == colour).all(axis=2))[0])
    ]


if __name__ == "__main__":
    train(*sys.argv[1:])
