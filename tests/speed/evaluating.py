"""Times `eval` of a YOLO11n beside `yolo val`, its bare forward passes and SAHI: `python -m tests.speed.evaluating`.

The tiles are drawn from aerial's `test`, and rendered first if they are not there yet. Without --weights, a network
is trained on half as many `train` tiles and kept in the cache: random weights would give NMS other work than real ones.
"""

import argparse
import json
import math
import shutil
import tempfile
from pathlib import Path

from harness.data.machine import cache_folder
from tests.speed.timing import HARNESS, elsewhere, fresh_seed, header, medians, python, row, timed

SIDE = 384
MODELS = "nano.pt", "nano.onnx"
TILES, MOSAIC = "tiles/data.yaml", "mosaic/labels.json"


def train(images, weights):
    from harness.data.export import export_splits
    from harness.synthesis.aerial import AERIAL
    from harness.synthesis.train import train_split
    from tests.speed.yolo_val import offline_yolo

    recipe = {"epochs": 4, "batch": 4, "nbs": 4, "optimizer": "AdamW", "lr0": 0.003, "warmup_epochs": 0.3}
    recipe |= {"warmup_bias_lr": 0, "mosaic": 0, "scale": 0.15, "flipud": 0.5, "amp": False}
    with tempfile.TemporaryDirectory() as scratch:
        folder, data = Path(scratch), train_split(AERIAL, images)
        export_splits({"train": data, "val": data.take([0])}, "yolo", folder / "set")
        place = {"data": folder / "set" / "data.yaml", "project": folder, "name": "out"}
        offline_yolo("yolo11n.yaml").train(imgsz=SIDE, val=False, plots=False, workers=0, **recipe, **place)
        weights.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / "out" / "weights" / "last.pt", weights)


def prepare(folder, weights, count, seed):
    import numpy as np

    from harness.data.catalogue import find_benchmark
    from harness.data.export import export_splits
    from harness.data.progress import Progress
    from harness.synthesis.supply import supply_images
    from tests.speed.yolo_val import offline_yolo

    benchmark = find_benchmark("aerial")
    data = benchmark.split("test")
    data = data.take(np.random.default_rng(seed).choice(len(data.images), count, replace=False))
    supply_images(benchmark, data, progress=Progress())
    export_splits({"val": data}, "yolo", folder / "tiles")
    write_mosaic(folder / MOSAIC, data, tiles_across(count))
    offline_yolo(shutil.copyfile(weights, folder / MODELS[0])).export(format="onnx", imgsz=SIDE, device="cpu")


def tiles_across(count):
    """With their overlap, the mosaic's windows are about half as many as the tiles."""
    return max(2, math.isqrt(count // 3))


def write_mosaic(path, data, across):
    import numpy as np
    from PIL import Image

    data = data.take(np.arange(across**2))
    corners = np.column_stack(np.divmod(np.arange(across**2), across)) * SIDE
    mosaic = Image.new("RGB", (across * SIDE,) * 2)
    for index, corner in enumerate(corners.tolist()):
        with Image.open(data.image_path(index)) as tile:
            mosaic.paste(tile, corner)
    boxes = data.labels.boxes + np.pad(corners[data.labels.image], [(0, 0), (0, 2)])
    labels = zip(boxes.tolist(), data.labels.ignored.tolist(), strict=True)
    document = {
        "images": [{"id": 1, "file_name": "mosaic.jpg", "width": mosaic.width, "height": mosaic.height}],
        "annotations": [{"image_id": 1, "category_id": 0, "bbox": box, "iscrowd": int(out)} for box, out in labels],
        "categories": [{"id": 0, "name": "vehicle"}],
    }
    path.parent.mkdir()
    mosaic.save(path.with_name("mosaic.jpg"), quality=95)
    path.write_text(json.dumps(document))


def evaluations(model, data, tile):
    """The command and the Python call, with intervals and the report, as they are by default."""
    options = f"data={data!r}, tile={tile!r}, device='cpu', out='run', overwrite=True"
    command = "eval", "--model", model, "--data", data, "--tile", tile, "--device", "cpu", "--out", "run"
    return (*HARNESS, *command, "--overwrite", "--json"), python(f"harness.evaluate({model!r}, {options})")


def ap50(timing):
    return 100 * json.loads(timing.output)["overall"]["ap50"]


def scored(folder, predictions, data):
    return ap50(timed(folder, *HARNESS, "score", predictions, "--data", data, "--resamples", 0, "--json"))


def time_tiles(folder, count, rounds):
    header(f"{count:,} tiles", "Command", "From Python", "`yolo val`", "Gain", "AP50", "Of its boxes", "As it prints")
    shares = []
    for model in MODELS:
        peer = "-m", "tests.speed.yolo_val", model, TILES, SIDE
        bare = "-m", "tests.speed.forward_passes", model, next(folder.glob("tiles/images/val/*")), count
        timed(folder, *peer, "save")  # also leaves its cache of the labels, which the timed runs profit from
        command, call, val, passes = medians(folder, [*evaluations(model, TILES, "off"), peer, bare], rounds)
        # Its own figure interpolates the curve in another way, so its boxes are scored again.
        ours, theirs = ap50(command), scored(folder, "val/predictions.json", TILES)
        figures = (f"{figure:.2f}" for figure in (ours, theirs, 100 * float(val.output.split()[-1])))
        row(model, command, f"{call.seconds:.2f} s", val, f"{val.seconds / command.seconds:.2f}×", *figures)
        if abs(ours - theirs) > 0.1:
            raise SystemExit(f"{model}: AP50 differs from that of the peer's boxes")
        own = f"{1 - passes.seconds / command.seconds:.1%}"
        shares.append((model, f"{float(passes.output):.2f} s", passes, command, own))
    print()
    header(f"{count:,} tiles", "Forward passes", "With imports and loading", "Command", "The harness's share")
    for cells in shares:
        row(*cells)


def time_mosaic(folder, count, rounds):
    header(f"{tiles_across(count) * SIDE:,} px square", "Command", "From Python", "SAHI", "Gain", "AP50", "SAHI's")
    for model in MODELS:
        peer = "-m", "tests.speed.sahi_slices", model, "mosaic/mosaic.jpg", SIDE
        command, call, sahi = medians(folder, [*evaluations(model, MOSAIC, "on"), peer], rounds)
        figures = (f"{figure:.2f}" for figure in (ap50(command), scored(folder, "sahi.json", MOSAIC)))
        row(model, command, f"{call.seconds:.2f} s", sahi, f"{sahi.seconds / command.seconds:.2f}×", *figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiles", type=int, default=2000, help="from 4 to 6,480 (default 2,000)")
    parser.add_argument("--weights", type=Path, help=f"a checkpoint trained at {SIDE} px on the one class, vehicle")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=("tiles", "mosaic"))
    asked = parser.parse_args()
    weights = asked.weights or cache_folder() / "speed" / f"yolo11n-{asked.tiles // 2}.pt"
    if not asked.weights and not weights.exists():
        elsewhere(train, asked.tiles // 2, weights)
    with tempfile.TemporaryDirectory() as scratch:
        elsewhere(prepare, Path(scratch), weights, asked.tiles, fresh_seed())
        for name, timer in (("tiles", time_tiles), ("mosaic", time_mosaic)):
            if asked.only in (None, name):
                print()
                timer(Path(scratch), asked.tiles, asked.rounds)


if __name__ == "__main__":
    main()
