"""COCO results: a list of detections, or a whole COCO document whose annotations have scores."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from harness.data.formats.coco import Box, Category, ImageEntry, Key, box_array
from harness.data.formats.json_file import decode_in_batches, read_json
from harness.data.predictions import Predictions, refuse_bad_boxes, refuse_bad_scores

_HINT = "COCO results are a list of objects with image_id, category_id, bbox (4 numbers) and score."


class _Detection(msgspec.Struct, gc=False):
    image_id: Key
    category_id: Key
    bbox: Box
    score: float


class _Results(msgspec.Struct):
    annotations: list[_Detection]
    images: list[ImageEntry] = []
    categories: list[Category] = []


def read_results(path: Path) -> Predictions:
    try:
        predictions = _columns(path, decode_in_batches(path, list[_Detection]))
    except (ValueError, RecursionError, OSError):
        document: list[_Detection] | _Results = read_json(path, list[_Detection] | _Results, _HINT)
        predictions = _columns(path, [document]) if isinstance(document, list) else _of_document(path, document)
    refuse_bad_boxes(predictions.boxes, predictions.place, sized=False)
    refuse_bad_scores(predictions.scores, predictions.place)
    return predictions


def _of_document(path: Path, document: _Results) -> Predictions:
    predictions = _columns(path, [document.annotations], "annotations")
    files = {entry.id: entry.file_name for entry in document.images if entry.file_name}
    return replace(
        predictions,
        file_names=files if all(key in files for key in predictions.image_keys) else {},
        class_names={entry.id: entry.name for entry in document.categories if entry.name},
    )


def _columns(path: Path, batches: Iterable[list[_Detection]], section: str = "") -> Predictions:
    images: dict[Key, int] = defaultdict(itertools.count().__next__)
    classes: dict[Key, int] = defaultdict(itertools.count().__next__)
    parts = [
        (
            np.fromiter([images[row.image_id] for row in rows], np.int64, len(rows)),
            np.fromiter([classes[row.category_id] for row in rows], np.int64, len(rows)),
            box_array([row.bbox for row in rows]),
            np.fromiter([row.score for row in rows], np.float64, len(rows)),
        )
        for rows in batches
    ]
    image, category, boxes, scores = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Predictions(
        str(path),
        list(images),
        image,
        list(classes),
        category,
        boxes,
        scores,
        lambda row: f"{path}, at {section}[{row}]",
    )
