"""Small data sets in which each scene's vehicles have colours of their own."""

import json
import sys
from pathlib import Path

import numpy as np
import tomli_w
from PIL import Image

from tests import cases

LEARNER = Path(__file__).with_name("learner.py")
SIDE = 64
PAINTS = {
    "rural": [(255, 255, 255)],
    "forest": [(255, 255, 255)],
    "urban": [(250, 10 * shade, 0) for shade in range(8)],
}
COMMAND = {
    "kind": "command",
    "steps": 5,
    "command": [sys.executable, str(LEARNER), "{coco}", "{images}", "{out}", "{seed}", "{init}"],
    "weights": "colours.json",
    "spec": f"python:{LEARNER}:detect",
    "model_args": {"weights": "{weights}"},
}


def write_set(folder, seed, **scenes):
    """`labels.json` and its images: as many of each scene as is asked for, with three vehicles in each."""
    folder, rng = Path(folder), np.random.default_rng(seed)
    folder.mkdir(parents=True)
    images, labels = [], []
    for number, scene in enumerate(scene for scene, count in scenes.items() for _ in range(count)):
        pixels = rng.integers(0, 200, (SIDE // 4, SIDE // 4, 3), np.uint8).repeat(4, 0).repeat(4, 1)
        paint = PAINTS[scene][rng.integers(len(PAINTS[scene]))]
        for lane in range(3):
            x, y = int(rng.integers(2, 50)), 20 * lane + int(rng.integers(2, 12))
            pixels[y : y + 6, x : x + 10] = paint
            labels.append(cases.label([x, y, 10, 6], number))
        Image.fromarray(pixels).save(folder / f"tile{number}.png")
        fields = {"file_name": f"tile{number}.png", "width": SIDE, "height": SIDE, "group": f"{seed}-{number}"}
        images.append(cases.image(number, scene=scene, **fields))
    return cases.save(folder / "labels.json", cases.document(labels, images))


def write_sets(home):
    write_set(home / "train", 1, rural=20)
    write_set(home / "pool", 2, rural=50, urban=10)
    write_set(home / "val", 3, rural=20, forest=20, urban=20)
    write_set(home / "test", 4, rural=20, forest=20, urban=20)


def write_study(path, sets, **changes):
    design = {
        "seeds": [0, 1],
        "data": {name: str(sets / name) for name in ("train", "pool", "val", "test")},
        "base": {"steps": 5},
        "supplement": {"images": 8},
        "trainer": COMMAND,
    }
    Path(path).write_text(tomli_w.dumps(design | changes))
    return path


def edit_json(path, change):
    document = json.loads(Path(path).read_text())
    change(document)
    cases.save(path, document)
