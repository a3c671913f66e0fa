"""Predictions as a file holds them, and their join to a data set's images and classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from harness.data.classes import chosen_classes, class_by_name
from harness.data.names import FileIndex
from harness.data.records import Dataset, Detections, Floats, Ints
from harness.errors import InputError, listing

ImageKey = Literal["id", "name"]
LARGEST_COORDINATE = 1e9
_DROPPED = -1


@dataclass(frozen=True)
class Predictions:
    """What every reader of predictions returns: row `i` is in the image `image_keys[image[i]]`, and so for classes."""

    source: str
    image_keys: Sequence[int | str]
    image: Ints
    class_keys: Sequence[int | str]
    category: Ints
    boxes: Floats
    """As written; `--box-format` says how to read them."""
    scores: Floats
    place: Callable[[int], str]
    """Names the file and a row's place in it."""
    keys_are_names: bool = False
    """Whether the file itself says that its image keys are file names."""
    class_names: dict[int | str, str] = field(default_factory=dict)


def refuse_bad_boxes(boxes: Floats, place: Callable[[int], str], sized: bool = True) -> None:
    """Refuse coordinates that are not finite or absurd and, for `sized` (x, y, width, height) boxes, negative sizes."""
    if not len(boxes):
        return
    if not -LARGEST_COORDINATE <= boxes.min() <= boxes.max() <= LARGEST_COORDINATE:
        row = int(np.argmin((np.abs(boxes) <= LARGEST_COORDINATE).all(axis=1)))
        raise InputError(f"{place(row)}: the box {boxes[row].tolist()} must be finite pixels. Fix or remove it.")
    if sized and boxes[:, 2:].min() < 0:
        row = int(np.argmax((boxes[:, 2:] < 0).any(axis=1)))
        raise InputError(
            f"{place(row)}: the box {boxes[row].tolist()} has a negative width or height. Fix or remove it."
        )


def refuse_bad_scores(scores: Floats, place: Callable[[int], str]) -> None:
    if not np.isfinite(scores).all():
        row = int(np.argmin(np.isfinite(scores)))
        raise InputError(f"{place(row)}: the score {scores[row]} must be a finite number. Fix or remove it.")


def image_readings(predictions: Predictions, data: Dataset, image_key: ImageKey | None) -> dict[ImageKey, Ints]:
    """Each way to find all the predictions' images in the data, the usual way first. One way serves a whole file."""
    by_id = {str(key): [row] for row, key in enumerate(data.images.ids)}
    index = FileIndex(data.images.files)
    finders: dict[ImageKey, Callable[[int | str], list[int]]] = {
        "id": lambda key: by_id.get(str(key), []),
        "name": index.find,
    }
    image_key = "name" if predictions.keys_are_names else image_key
    found = {
        way: [find(key) for key in predictions.image_keys] for way, find in finders.items() if image_key in (None, way)
    }
    failures = {way: [at for at, rows in enumerate(keys) if len(rows) != 1] for way, keys in found.items()}
    if readings := {way: np.array(keys, np.int64).reshape(-1) for way, keys in found.items() if not failures[way]}:
        return readings

    way = min(failures, key=lambda way: (len(failures[way]), -sum(map(len, found[way]))))
    at = failures[way][0]
    key, place = predictions.image_keys[at], predictions.place(int(np.argmax(predictions.image == at)))
    if found[way][at]:
        files = listing(data.images.files[row] for row in found[way][at])
        raise InputError(f"{place}: the image {key!r} is ambiguous: {files}. Use the labels' ids or whole file names.")
    raise InputError(
        f"{place}: the image {key!r} is not in {data.name} ({len(failures[way]):,} of {len(found[way]):,} are not). "
        f"Its ids are {listing(data.images.ids, 4)}; its files are {listing(data.images.files, 3)}. "
        "Check that --data is the set that these predictions were made on."
    )


def join(predictions: Predictions, data: Dataset, images: Ints, class_map: dict[str, str]) -> tuple[Detections, Ints]:
    """Detections with their boxes still as written, and the rows of `predictions` that they came from."""
    category = _classes(predictions, data, class_map)[predictions.category]
    detections = Detections(images[predictions.image], category, predictions.boxes, predictions.scores)
    kept = np.flatnonzero(category != _DROPPED)
    return (detections if len(kept) == len(category) else detections.take(kept)), kept


def _classes(predictions: Predictions, data: Dataset, class_map: dict[str, str]) -> Ints:
    sources = [(key, predictions.class_names.get(key, str(key))) for key in predictions.class_keys]
    chosen = chosen_classes(class_map, sources, data.classes, data.class_ids)
    by_id = {str(key): row for row, key in enumerate(data.class_ids)}
    mapped = {
        row: by_id[name] if key not in predictions.class_names and name in by_id else class_by_name(name, data.classes)
        for row, (key, name) in enumerate(sources)
        if row not in chosen
    }
    labelled = np.unique(data.labels.category).tolist()
    unknown = [row for row, target in mapped.items() if target is None]
    all_unlabelled = mapped and labelled and not chosen and not set(mapped.values()) & set(labelled)
    if unknown or all_unlabelled:
        row = unknown[0] if unknown else 0
        theirs = listing((key if name == str(key) else f"{key} ({name})" for key, name in sources), 12)
        shown = labelled or range(len(data.classes))
        ours = listing((f"{data.class_ids[at]} ({data.classes[at]})" for at in shown), 12)
        key = sources[row][0]
        raise InputError(
            f"{predictions.place(int(np.argmax(predictions.category == row)))}: no label has the category {key!r}. "
            f"The predictions use {theirs}; the labels use {ours}. "
            f"Map it, as in --class-map {key}={data.class_ids[shown[0]]}, or drop it with --class-map {key}=ignore."
        )
    targets = mapped | chosen
    return np.array([_DROPPED if targets[row] is None else targets[row] for row in range(len(sources))], np.int64)
