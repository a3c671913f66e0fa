"""What a data set's labels say about each drone: where it is and what it carries."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from harness.data.classes import names_a_drone_by_its_load, payload_class, plain
from harness.data.geometry import centres, spanning_pairs
from harness.data.payloads import CLASSES, DRONE, KINDS, UNNAMED
from harness.data.records import Dataset, Flags, Floats, Ints
from harness.errors import InputError, counted, listing

MEANINGS = (*KINDS, UNNAMED, *(name for name in CLASSES if name not in KINDS))
"""Kinds come first, so that a payload's position here is also its position in `KINDS`."""
NO_MEANING = UNLOADED = NO_CARRIER = -1

# In lengths of the drone's longer side, from the centre of its box.
_SIDEWAYS, _ABOVE, _BELOW = 1.5, 0.75, 4.0
_LEAST_SIZE = 8


@dataclass(frozen=True)
class Drones:
    """One row for each labelled drone."""

    image: Ints
    boxes: Floats
    ignored: Flags
    kind: Ints
    """The position in `MEANINGS` of its largest payload, or `UNLOADED`."""
    payload_boxes: Floats
    carrier: Ints
    """For each payload box, the row of its drone."""
    stray_payloads: int

    @classmethod
    def of(cls, data: Dataset) -> Self:
        labels = data.labels.take(np.lexsort((*data.labels.boxes.T[::-1], data.labels.image)))
        meaning = class_meanings(data)[labels.category]
        drones, payloads = labels.take(meaning == MEANINGS.index(DRONE)), labels.take(is_payload(meaning))
        carrier = carriers(drones.image, drones.boxes, payloads.image, payloads.boxes)
        carried = np.flatnonzero(carrier != NO_CARRIER)
        carried = carried[np.argsort(payloads.area[carried], kind="stable")]
        counted_ones = carried[~payloads.ignored[carried]]
        kind = np.full(len(drones), UNLOADED)
        kind[carrier[counted_ones]] = meaning[is_payload(meaning)][counted_ones]  # NumPy assigns the last, the largest
        # A drone whose only payload is ignored is neither loaded nor unloaded.
        ignored = drones.ignored | ((kind == UNLOADED) & np.isin(np.arange(len(drones)), carrier[carried]))
        strays = len(payloads) - len(carried)
        return cls(
            drones.image, drones.boxes, ignored, kind, payloads.boxes[counted_ones], carrier[counted_ones], strays
        )

    def __len__(self) -> int:
        return len(self.image)

    @property
    def loaded(self) -> Flags:
        loaded: Flags = self.kind != UNLOADED
        return loaded

    def kind_names(self) -> list[str | None]:
        return [None if kind == UNLOADED else MEANINGS[kind] for kind in self.kind.tolist()]

    def in_image(self, row: int) -> Floats:
        return self.boxes[slice(*np.searchsorted(self.image, [row, row + 1]))]


def is_payload(meaning: Ints) -> Flags:
    return np.isin(meaning, range(MEANINGS.index(UNNAMED) + 1))


def class_meanings(data: Dataset) -> Ints:
    """Each class's position in `MEANINGS`. A class of another name that mostly hangs on drones is of kind `other`."""
    named = [payload_class(name) for name in data.classes]
    meaning = np.array([NO_MEANING if name is None else MEANINGS.index(name) for name in named])
    labels = data.labels
    drones = labels.take(meaning[labels.category] == MEANINGS.index(DRONE))
    for row, name in enumerate(data.classes):
        if named[row] is None and not _says_unloaded(name) and len(own := labels.take(labels.category == row)):
            carrier = carriers(drones.image, drones.boxes, own.image, own.boxes)
            carried = np.flatnonzero(carrier != NO_CARRIER)
            smaller = own.boxes[carried, 2:].max(axis=1) < drones.boxes[carrier[carried], 2:].max(axis=1)
            if smaller.sum() > 0.75 * len(own):
                meaning[row] = MEANINGS.index("other")
    return meaning


def carriers(drone_image: Ints, drone_boxes: Floats, image: Ints, boxes: Floats) -> Ints:
    """For each box, the nearest drone that it lies on or under, or `NO_CARRIER`."""
    size = np.maximum(drone_boxes[:, 2:].max(axis=1, keepdims=True), _LEAST_SIZE)
    middle = centres(drone_boxes)
    reach = np.hstack([middle - size * [_SIDEWAYS, _ABOVE], size * [2 * _SIDEWAYS, _ABOVE + _BELOW]])
    carrier = np.full(len(boxes), NO_CARRIER)
    least = np.full(len(boxes), np.inf)
    for drone, box in spanning_pairs(reach, drone_image, boxes, image):
        across, down = ((centres(boxes[box]) - middle[drone]) / size[drone]).T
        distance = np.where((down >= -_ABOVE) & (down <= _BELOW), np.hypot(2 * across, down), np.inf)
        np.minimum.at(least, box, distance)
        best = np.isfinite(distance) & (distance == least[box])
        carrier[box[best]] = drone[best]
    return carrier


def has_drone_class(data: Dataset) -> bool:
    return any(payload_class(name) == DRONE for name in data.classes)


def is_about_payloads(data: Dataset) -> bool:
    return has_drone_class(data) and any(payload_class(name) in (*KINDS, UNNAMED) for name in data.classes)


def for_payloads(data: Dataset) -> Dataset:
    """The data set for the payload task. It gains the classes that it lacks, so that no claim of a model is dropped."""
    if not has_drone_class(data):
        raise InputError(
            f"{data.name}: has no class for drones ({listing(data.classes)}). "
            "The payload task needs their boxes: name the class drone."
        )
    have = {payload_class(name) for name in data.classes}
    added = tuple(sorted(name for name in MEANINGS if name not in have))
    return replace(data, task="payload", classes=data.classes + added, class_ids=data.class_ids + added)


def label_notes(data: Dataset, drones: Drones) -> list[str]:
    notes = []
    meaning = class_meanings(data)
    strange = [row for row in np.unique(data.labels.category).tolist() if payload_class(data.classes[row]) is None]
    if carried := [data.classes[row] for row in strange if meaning[row] != NO_MEANING]:
        notes.append(f"These classes hang on drones, so they count as payloads of kind other: {listing(carried)}.")
    if rest := [data.classes[row] for row in strange if meaning[row] == NO_MEANING]:
        notes.append(f"These classes are not drones, birds or payloads, and count as background: {listing(rest)}.")
    if by_load := [name for name in data.classes if names_a_drone_by_its_load(name)]:
        notes.append(f"Only a payload's own box makes a drone loaded, so these are plain drones: {listing(by_load)}.")
    if drones.stray_payloads:
        notes.append(f"Left out: {counted(drones.stray_payloads, 'payload label')} with no drone above or around it.")
    return notes


def _says_unloaded(name: str) -> bool:
    return plain(name).partition(" ")[0] in ("no", "none", "nopayload", "without", "unloaded", "empty")
