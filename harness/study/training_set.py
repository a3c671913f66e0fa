"""Joins data sets into one folder that COCO and YOLO trainers can both read."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import yaml

from harness.data.files import write_whole
from harness.data.formats import coco, yolo
from harness.data.images import read_image
from harness.data.records import Dataset, Images, Ints, Labels
from harness.errors import InputError, listing

_SPLIT = "train"
_STAND_IN_FILE, _STAND_IN_IMAGES = "stand-in-val.txt", 8


@dataclass(frozen=True)
class TrainingSet:
    folder: Path

    @property
    def images(self) -> Path:
        return self.folder / "images" / _SPLIT

    @property
    def coco_file(self) -> Path:
        return self.folder / "annotations" / f"instances_{_SPLIT}.json"

    @property
    def yolo_file(self) -> Path:
        return self.folder / "data.yaml"

    def write(self, parts: Sequence[Dataset]) -> Dataset:
        """The images are links, numbered so that parts may share names or be repeated. Classes are the first part's."""
        sources = [part.image_path(row).absolute() for part in parts for row in range(len(part.images))]
        files = [f"{row:07d}-{source.name}" for row, source in enumerate(sources)]
        sizes = np.vstack([part.images.sizes for part in parts])
        for row in np.flatnonzero(~sizes.all(axis=1)):
            sizes[row] = read_image(sources[row]).shape[1::-1]
        starts = np.cumsum([0, *(len(part.images) for part in parts)])
        labels = Labels(
            np.concatenate([part.labels.image + start for part, start in zip(parts, starts, strict=False)]),
            np.concatenate([class_positions(part, parts[0])[part.labels.category] for part in parts]),
            np.vstack([part.labels.boxes for part in parts]),
            np.concatenate([part.labels.ignored for part in parts]),
            np.concatenate([part.labels.area for part in parts]),
        )
        images = Images(range(1, len(files) + 1), files, sizes)
        data = replace(parts[0], images=images, labels=labels, image_root=self.images)

        shutil.rmtree(self.folder, ignore_errors=True)
        self.images.mkdir(parents=True)
        for file, source in zip(files, sources, strict=True):
            (self.images / file).symlink_to(source)
        coco.write_labels(self.coco_file, coco.labels_json(data))
        yolo.write_labels(self.folder / "labels" / _SPLIT, data)
        self._write_index(data)
        return data

    def _write_index(self, data: Dataset) -> None:
        """Ultralytics insists on a `val`. It gets a few training images, so that no held-out one picks a checkpoint."""
        few = "".join(f"./images/{_SPLIT}/{file}\n" for file in data.images.files[:_STAND_IN_IMAGES])
        write_whole(self.folder / _STAND_IN_FILE, few.encode())
        index = {_SPLIT: f"images/{_SPLIT}", "val": _STAND_IN_FILE, "names": list(data.classes)}
        write_whole(self.yolo_file, yaml.safe_dump(index, sort_keys=False).encode())


def class_positions(part: Dataset, base: Dataset) -> Ints:
    """For each class of `part`, its position among the base set's. A lone labelled class is the other's lone one."""
    positions = {name.casefold(): position for position, name in enumerate(base.classes)}
    own, theirs = part.labelled_classes(), base.labelled_classes()
    if len(own) == len(theirs) == 1:
        positions.setdefault(part.classes[own[0]].casefold(), theirs[0])
    unknown = [part.classes[row] for row in own if part.classes[row].casefold() not in positions]
    if unknown and len(part.labels):
        raise InputError(
            f"{part.name}: has labels of {listing(unknown)}, but {base.name} has only {listing(base.classes)}. "
            "Rename the classes to agree, or remove those labels."
        )
    return np.array([positions.get(name.casefold(), -1) for name in part.classes], np.int64)


def refuse_missing_images(data: Dataset) -> None:
    if missing := [file for row, file in enumerate(data.images.files) if not data.image_path(row).is_file()]:
        raise InputError(
            f"{data.image_root}: lacks {listing(missing, 3)} of {data.name}. "
            "Put the images there, or take them out of the labels."
        )
