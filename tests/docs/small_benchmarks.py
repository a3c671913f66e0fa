"""The shipped benchmarks, cut down to a few images of `mini`, so that an example on a whole split takes a moment."""

import gzip
import json
import shutil

from msgspec.structs import replace

from harness.data.benchmark import Benchmark
from harness.data.benchmark_writer import write_split
from harness.data.catalogue import shipped, shipped_benchmarks

SPLITS = {"mini": slice(9), "guns": slice(4), "test": slice(11), "val": slice(11, 17)}


def write_package(folder):
    """Stands in for the package's folder."""
    for name in ("datasets_cards", "leaderboard"):
        shutil.copytree(shipped(name), folder / name)
    for benchmark in shipped_benchmarks():
        manifest = benchmark.manifest
        _cut_down(benchmark, folder / "benchmarks" / manifest.name / manifest.version)
    return folder


def _cut_down(benchmark, folder):
    (folder / "images").mkdir(parents=True)
    mini, splits = json.loads(gzip.decompress(benchmark.labels_file("mini").read_bytes())), {}
    one_of_each_scene = list({image.get("scene"): image for image in mini["images"]}.values())
    in_order = one_of_each_scene + [image for image in mini["images"] if image not in one_of_each_scene]
    for split in benchmark.manifest.splits:
        images = in_order[SPLITS[split]]
        ids = {image["id"] for image in images}
        labels = [label for label in mini["annotations"] if label["image_id"] in ids]
        content = json.dumps(mini | {"images": images, "annotations": labels}).encode()
        splits[split] = write_split(folder, split, content, len(images), sum(not one.get("iscrowd") for one in labels))
        for image in images:
            shutil.copy(benchmark.folder / "images" / image["file_name"], folder / "images")
    Benchmark(folder, replace(benchmark.manifest, splits=splits)).save()
