"""A renderer's notes as COCO labels, and whether they agree with the labels that a benchmark has."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from harness.data.records import Dataset
from harness.synthesis.blueprint import Blueprint, Fields, Note, Shoot, Shot

_BOX_TOLERANCE_PX = 0.25


def coco_labels(
    blueprint: Blueprint[Shoot, Shot, Note], shots: Sequence[tuple[Shoot, Shot]], notes: Mapping[str, Note]
) -> bytes:
    """Images are listed by their random names, so the first few are a fair sample."""
    images: list[Fields] = []
    annotations: list[Fields] = []
    for shoot, shot in sorted(shots, key=lambda pair: pair[1].file):
        image_id = int(shot.file.removesuffix(".jpg"))  # as ultralytics assumes when it writes COCO results
        images.append({"id": image_id, "file_name": shot.file} | blueprint.image_fields(shoot, shot, notes[shot.file]))
        for annotation in blueprint.annotations(shot, notes[shot.file]):
            annotations.append({"id": len(annotations) + 1, "image_id": image_id} | annotation)
    categories = [{"id": key, "name": name} for key, name in enumerate(blueprint.classes, 1)]
    return msgspec.json.encode({"info": {}, "images": images, "annotations": annotations, "categories": categories})


def annotation(category_id: int, box: Sequence[float], attributes: Fields, ignored: bool = False) -> Fields:
    area = round(box[2] * box[3], 2)
    return {"category_id": category_id, "bbox": box, "area": area, "iscrowd": int(ignored), "attributes": attributes}


def bin_of(value: float, highest: Mapping[str, float]) -> str:
    """`highest` has each bin's name with the highest value in it, in rising order."""
    return next(name for name, limit in highest.items() if value <= limit)


def drifted_files(data: Dataset, drawn: Mapping[str, Sequence[Fields]]) -> list[str]:
    """Images with a counted label that is not among their `drawn` annotations, or the other way round."""
    labels = data.labels
    order = np.argsort(labels.image, kind="stable")
    rows_of = np.split(order, np.searchsorted(labels.image[order], np.arange(1, len(data.images))))
    labelled_as = np.column_stack([labels.boxes, labels.category + 1])
    drifted = []
    for file, rows in zip(data.images.files, rows_of, strict=True):
        own = drawn.get(file, ())
        drawn_as = np.array([(*one["bbox"], one["category_id"]) for one in own]).reshape(-1, 1, 5)
        same = (np.abs(drawn_as - labelled_as[rows]) <= _BOX_TOLERANCE_PX).all(axis=2)
        labelled = same.any(axis=1) | np.array([one["iscrowd"] for one in own], bool)
        if file not in drawn or not labelled.all() or not (same.any(axis=0) | labels.ignored[rows]).all():
            drifted.append(file)
    return drifted
