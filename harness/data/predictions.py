"""Predictions as a file holds them, and their join to a data set's images and classes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from harness.data.classes import IGNORE, OTHERS, Source, chosen_classes, classes_by_name
from harness.data.geometry import BoxFormat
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
    file_names: Mapping[int | str, int | str] = field(default_factory=dict)
    """For each image key, if the file says. These are then trusted above the ids."""
    class_names: dict[int | str, str] = field(default_factory=dict)
    box_format: BoxFormat | None = None
    """How the file's format says that its boxes are written."""
    notes: tuple[str, ...] = ()
    first_class: Literal["ids"] | int | None = None
    """Whether class numbers are the labels' ids or count along a list from this number, if the format says."""
    listed_classes: tuple[str, ...] | None = None
    """That list, if the user gave one."""
    score_may_lead: bool = False
    """Whether the rows would look the same if their scores stood before their boxes."""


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
        "name": lambda key: index.find(predictions.file_names.get(key, key)),
    }
    image_key = image_key or ("name" if predictions.file_names else None)
    found = {
        way: [find(key) for key in predictions.image_keys] for way, find in finders.items() if image_key in (None, way)
    }
    failures = {way: [at for at, rows in enumerate(keys) if len(rows) != 1] for way, keys in found.items()}
    if readings := {way: np.array(keys, np.int64).reshape(-1) for way, keys in found.items() if not failures[way]}:
        return readings

    way = min(failures, key=lambda way: (len(failures[way]), -sum(map(len, found[way]))))
    at = failures[way][0]
    key, own = predictions.image_keys[at], np.flatnonzero(predictions.image == at)
    place = predictions.place(int(own[0])) if len(own) else predictions.source
    key = predictions.file_names.get(key, key) if way == "name" else key
    if found[way][at]:
        files = listing(data.images.files[row] for row in found[way][at])
        raise InputError(f"{place}: the image {key!r} is ambiguous: {files}. Use the labels' ids or whole file names.")
    ids = f"ids are {listing(data.images.ids, 4)}; its " * (list(data.images.ids) != list(data.images.files))
    raise InputError(
        f"{place}: the image {key!r} is not in {data.name} ({len(failures[way]):,} of {len(found[way]):,} are not). "
        f"Its {ids}files are {listing(data.images.files, 3)}. "
        "Check that --data or --split is the set that these predictions were made on, and --image-key."
    )


def has_images(data: Dataset, predictions: Predictions, image_key: ImageKey | None) -> bool:
    try:
        return bool(image_readings(predictions, data, image_key))
    except InputError:
        return False


def join(
    predictions: Predictions, data: Dataset, images: Ints, class_map: dict[str, str]
) -> tuple[Detections, Ints, set[int]]:
    """Detections with their boxes as written, the rows that they came from, and the classes that the user mapped."""
    sources = [(key, predictions.class_names.get(key, str(key))) for key in predictions.class_keys]
    chosen = chosen_classes(class_map, sources, data)
    category = _classes(predictions, data, sources, chosen, class_map.get(OTHERS) == IGNORE)[predictions.category]
    detections = Detections(images[predictions.image], category, predictions.boxes, predictions.scores)
    kept = np.flatnonzero(category != _DROPPED)
    return (detections if len(kept) == len(category) else detections.take(kept)), kept, set(chosen)


def _classes(
    predictions: Predictions, data: Dataset, sources: list[Source], chosen: dict[int, int | None], drop_others: bool
) -> Ints:
    """Unlike a model's, a file's classes are all meant for this data, so none is dropped unasked."""
    by_id = {str(key): row for row, key in enumerate(data.class_ids)}
    by_name = classes_by_name([name for _, name in sources], data)
    is_id = [key not in predictions.class_names and (name in by_id or name.isdecimal()) for key, name in sources]
    mapped = {
        row: by_id.get(name) if is_id[row] else by_name[row]
        for row, (_, name) in enumerate(sources)
        if row not in chosen
    }
    labelled = data.labelled_classes()
    unknown = [row for row, target in mapped.items() if target is None and not drop_others]
    if unknown or (mapped and not chosen and not set(mapped.values()) & set(labelled)):
        row = unknown[0] if unknown else 0
        written = [_with_name(key, name) for key, name in sources]
        ours = listing((_with_name(data.class_ids[at], data.classes[at]) for at in labelled), 12)
        key = sources[row][0]
        raise InputError(
            f"{predictions.place(int(np.argmax(predictions.category == row)))}: no label has the category "
            f"{written[row]}. The predictions use {listing(written, 12)}; the labels use {ours}. Map each that "
            f"differs, as in --class-map {key}={data.class_ids[labelled[0]]}, or drop it with --class-map {key}=ignore."
            + f" --class-map '{OTHERS}={IGNORE}' drops all that the labels lack." * (len(unknown) > 2)
            + " Or name the numbers, from 0, with --classes." * (is_id[row] and isinstance(data.class_ids[0], str))
        )
    targets = mapped | chosen
    return np.array([_DROPPED if targets[row] is None else targets[row] for row in range(len(sources))], np.int64)


def _with_name(key: int | str, name: str) -> str:
    return name if name == str(key) else f"{key} ({name})"
