"""Catches predictions that would score low only because they were read the wrong way."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harness.data.geometry import BOX_FORMATS, BoxFormat, to_xywh
from harness.data.predictions import ImageKey, Predictions, image_readings, join, refuse_bad_boxes
from harness.data.records import Dataset, Detections, Labels
from harness.errors import InputError
from harness.scoring.matching import find_overlaps
from harness.scoring.protocols import shaped

_SAMPLE = 500
_CLEARLY_BETTER = 1.5
_ENOUGH_TO_REFUSE = 2.0  # one box can fit another reading by chance
_FORMAT_WORDS = {"xywh": "corner and size", "xyxy": "two corners", "cxcywh": "centre and size"}


def read_against(
    data: Dataset,
    predictions: Predictions,
    class_map: dict[str, str],
    box_format: BoxFormat | None,
    image_key: ImageKey | None,
) -> tuple[Detections, list[str]]:
    """Join predictions to the data, with any notes. What the user did not state is checked against the labels."""
    readings = image_readings(predictions, data, image_key)
    usual_key = next(iter(readings))
    usual = usual_key, box_format or "xywh"
    raw, kept = join(predictions, data, readings[usual_key], class_map)

    count = min(_SAMPLE, len(raw), len(data.labels))
    best = np.argpartition(-raw.scores, count - 1)[:count] if count else np.empty(0, np.int64)
    labels = replace(data.labels, boxes=shaped(data.labels.boxes, data.rules)).take(~data.labels.ignored)

    def fit(reading: tuple[ImageKey, BoxFormat]) -> float:
        sample = replace(raw.take(best), image=readings[reading[0]][predictions.image[kept[best]]])
        boxes = to_xywh(sample.boxes, reading[1], data.images.sizes[sample.image])
        return _fit(labels, replace(sample, boxes=shaped(boxes, data.rules)).take(boxes[:, 2:].min(axis=1) >= 0))

    notes = []
    usual_fit = fit(usual)
    if usual_fit * _CLEARLY_BETTER < count:
        fits = {other: fit(other) for other in itertools.product(readings, [box_format] if box_format else BOX_FORMATS)}
        better = max(fits, key=lambda reading: fits[reading])
        if fits[better] > max(_CLEARLY_BETTER * usual_fit, 0.05 * count):
            advice = f"{predictions.source}: {' '.join(_advice(usual, better))}"
            if fits[better] >= _ENOUGH_TO_REFUSE or (usual[1] == "xywh" and (raw.boxes[:, 2:] < 0).any()):
                raise InputError(advice)
            notes.append(advice)

    sizes = data.images.sizes[raw.image] if usual[1].endswith("n") else None
    if sizes is not None and not sizes.all():
        raise InputError(f"{data.name}: fractions need each image's width and height. Add them to the labels.")
    detections = replace(raw, boxes=to_xywh(raw.boxes, usual[1], sizes))
    refuse_bad_boxes(detections.boxes, lambda row: predictions.place(int(kept[row])))
    return detections, notes


def _fit(labels: Labels, sample: Detections) -> float:
    """About the number of sampled boxes that sit well on a label."""
    overlaps = find_overlaps(labels.take(np.isin(labels.image, sample.image)), sample)
    best = np.zeros(len(sample))
    np.maximum.at(best, overlaps.detection, overlaps.overlap)
    return float(np.sum(best**2))


def _advice(usual: tuple[ImageKey, BoxFormat], better: tuple[ImageKey, BoxFormat]) -> Iterator[str]:
    if better[0] != usual[0]:
        yield (
            "The image ids are ambiguous: the boxes fit the labels far better if they are taken as file names. "
            "Pass --image-key name, or --image-key id to keep them as ids."
        )
    if better[1] != usual[1]:
        unit = "fractions of the image" if better[1].endswith("n") else "pixels"
        yield (
            f"The boxes fit the labels far better as {better[1]} ({_FORMAT_WORDS[better[1].removesuffix('n')]}, in "
            f"{unit}) than as xywh. Pass --box-format {better[1]}, or --box-format xywh to keep them as they are."
        )
