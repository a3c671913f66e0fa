"""Writes splits as a data set that other tools can train on."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from harness.data.drones import Drones
from harness.data.files import write_whole
from harness.data.formats import coco, sheet, yolo
from harness.data.payloads import caption_for
from harness.data.records import Dataset
from harness.errors import InputError, counted


def claim_folder(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: is not an empty folder. Choose another --out, or empty it.")


def export_splits(splits: Mapping[str, Dataset], kind: str, out: Path) -> list[str]:
    """Images go in `images/SPLIT`, with `coco` or `yolo` labels beside them. Returns a line about each split."""
    claim_folder(out)
    try:
        return list(_written(splits, kind, out))
    except BaseException:
        # Half a data set could be trained on unnoticed, and would block the next attempt.
        for name in ("images", "labels", "annotations"):
            shutil.rmtree(out / name, ignore_errors=True)
        for split in splits:
            for name in (f"attributes_{split}.csv", f"captions_{split}.jsonl"):
                (out / name).unlink(missing_ok=True)
        raise


def _written(splits: Mapping[str, Dataset], kind: str, out: Path) -> Iterator[str]:
    for split, data in splits.items():
        images = out / "images" / split
        images.mkdir(parents=True, exist_ok=True)
        for row, file in enumerate(data.images.files):
            shutil.copyfile(data.image_path(row), images / file)
        ignored = int(data.labels.ignored.sum())
        if kind == "coco":
            labels = out / "annotations" / f"instances_{split}.json"
            coco.write_labels(labels, coco.labels_json(data))
            fate = "marked iscrowd"
        else:
            labels = out / "labels" / split
            yolo.write_labels(labels, data)
            write_whole(out / f"attributes_{split}.csv", sheet.attributes_csv(data.images).encode())
            fate = "left out"
        sizes = f"{counted(len(data.images), 'image')}, {counted(len(data.labels) - ignored, 'label')}"
        yield f"{labels}: {sizes}" + (f"; {ignored:,} ignored ones are {fate}." if ignored else ".")
        if data.task == "payload":
            path, captions = out / f"captions_{split}.jsonl", _captions(data)
            write_whole(path, msgspec.json.Encoder().encode_lines(captions))
            yield f"{path}: {counted(len(captions), 'caption')}, one for each drone."
    if kind == "yolo":
        yolo.write_index(out / "data.yaml", list(splits), next(iter(splits.values())).classes)


def _captions(data: Dataset) -> list[dict[str, object]]:
    drones = Drones.of(data)
    rows = zip(drones.image.tolist(), drones.boxes.tolist(), drones.kind_names(), drones.ignored, strict=True)
    return [
        {"file_name": data.images.files[image], "bbox": box, "caption": caption_for(kind)}
        for image, box, kind, ignored in rows
        if not ignored
    ]
