"""Tiny benchmarks, and the short forms that the tests share."""

import hashlib
import io
import json

import numpy as np
from msgspec.structs import replace
from PIL import Image

from harness.data.benchmark import FORMAT_VERSION, Benchmark, Manifest, Split, labels_file
from harness.data.formats import coco
from harness.data.hub.upload import push_benchmark
from harness.data.progress import Progress
from harness.data.records import Rules

REPO = "org/tiny"
QUIET = Progress(quiet=True)
BOX = [8.0, 10.0, 12.5, 6.0]
SPLITS = {"mini": (1, 4), "test": range(6)}
TEST_SHARDS = [f"data/test-0000{index}-of-00003.parquet" for index in range(3)]
CARD = """---
license: cc-by-4.0
tags: [aerial]
configs:
- config_name: default
  data_files:
  - {split: val, path: data/val-*}
---
# Tiny

![Tiles](tiny.jpg) ![Badge](https://example.invalid/badge.svg)
"""


def jpeg(seed):
    pixels = np.random.default_rng(seed).integers(0, 256, (32, 48, 3), np.uint8)
    Image.fromarray(pixels).save(content := io.BytesIO(), "JPEG")
    return content.getvalue()


def labels(numbers, file_name="{}.jpg"):
    """Image 0 is empty, and image 5 also has an ignored label."""
    images = [
        {"id": 2**40 + number, "file_name": file_name.format(number), "width": 48, "height": 32}
        | {"scene": ("urban", "forest")[number % 2], "group": f"g{number // 2}"}
        for number in numbers
    ]
    boxes = [(number, BOX, "red", 0) for number in numbers if number]
    boxes += [(5, [30, 2, 9, 9], "blue", 1)] if 5 in numbers else []
    annotations = [
        {"image_id": 2**40 + number, "category_id": 1, "bbox": box, "iscrowd": crowd, "attributes": {"colour": colour}}
        for number, box, colour, crowd in boxes
    ]
    return {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "vehicle"}]}


def build(folder, splits=SPLITS, seed=0, labels=labels, **changes):
    (folder / "images").mkdir(parents=True, exist_ok=True)
    listed = {}
    for split, numbers in splits.items():
        path = labels_file(folder, split)
        coco.write_labels(path, json.dumps(labels(numbers)).encode())
        listed[split] = Split(len(numbers), sum(map(bool, numbers)), hashlib.sha256(path.read_bytes()).hexdigest())
        for number in numbers:
            (folder / "images" / f"{number}.jpg").write_bytes(jpeg(100 * seed + number))
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        name="tiny",
        version="v1",
        task="detection",
        status="draft",
        rules=Rules(objects=("colour",)),
        taxonomy={"scene": ("urban", "forest")},
        splits=listed,
    )
    benchmark = Benchmark(folder, replace(manifest, **changes))
    benchmark.save()
    return benchmark


def push(benchmark, repo=REPO, private=False, ready=None):
    return push_benchmark(benchmark, repo, private, ready or benchmark.split, QUIET)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
