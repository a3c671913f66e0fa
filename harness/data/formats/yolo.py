"""YOLO label files and their `data.yaml`."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness.data.files import write_whole
from harness.data.geometry import centres, to_xywh, to_xyxy
from harness.data.records import Dataset


def write_labels(folder: Path, data: Dataset) -> None:
    """A file for each image. The format has no ignored labels, and its trainers want boxes inside the image."""
    labels = data.labels.take(~data.labels.ignored)
    boxes = to_xywh(np.clip(to_xyxy(labels.boxes) / np.tile(data.images.sizes[labels.image], 2), 0, 1), "xyxy")
    lines: list[list[str]] = [[] for _ in data.images.files]
    for image, category, box in zip(
        labels.image, labels.category, np.hstack([centres(boxes), boxes[:, 2:]]), strict=True
    ):
        lines[image].append(f"{category} {' '.join(f'{value:.6f}' for value in box)}\n")
    folder.mkdir(parents=True, exist_ok=True)
    for file, own in zip(data.images.files, lines, strict=True):
        (folder / file).with_suffix(".txt").write_text("".join(own))


def write_index(path: Path, splits: Sequence[str], classes: Sequence[str]) -> None:
    """Ultralytics wants both `train` and `val`. A missing `train` stays empty, so that nothing trains on a test set."""
    folders = {split: f"images/{split}" for split in splits}
    held_out = next((folders[split] for split in ("val", "mini", "test") if split in folders), None)
    entries = {"train": None} | folders | {"val": held_out, "names": list(classes)}
    write_whole(path, "".join(f"{key}: {json.dumps(value)}\n" for key, value in entries.items()).encode())
