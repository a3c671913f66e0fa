"""Checks that two entries were scored on the same thing, and puts them in the same order."""

from dataclasses import replace

import numpy as np

from harness.data.records import Attribute, Dataset, Images, Ints
from harness.errors import InputError, counted, listing
from harness.scoring.entry import Entry

_SAME_LABELS = "Pass --data LABELS, or --benchmark and --split, to score both against one set of labels."


def aligned(a: Entry, b: Entry) -> tuple[Entry, Entry]:
    """Both on A's images and classes, with the attributes and groups that either has."""
    names = f"{a.run or a.model} and {b.run or b.model}"
    _refuse_other_images(a.data, b.data, names)
    _refuse_other_rules(a, b, names)
    b = cut_to(b, a.data)
    classes = tuple(dict.fromkeys(a.data.classes + b.data.classes))
    category = np.array([classes.index(name) for name in b.data.classes], np.int64)
    _refuse_other_labels(a.data, b.data, category, names)

    added = classes[len(a.data.classes) :]
    images = _merged(a.data.images, b.data.images, names)
    data = replace(a.data, classes=classes, class_ids=a.data.class_ids + added, images=images)
    detections = replace(b.detections, category=category[b.detections.category])
    return replace(a, data=data), replace(b, data=data, detections=detections)


def cut_to(entry: Entry, split: Dataset) -> Entry:
    """The entry on some of its images, in the order in which `split` has them."""
    row_of = {file: row for row, file in enumerate(entry.data.images.files)}
    rows = np.array([row_of[file] for file in split.images.files], np.int64)
    return entry.on_images(rows, replace(entry.data.take(rows), name=split.name, split=split.split))


def _refuse_other_images(a: Dataset, b: Dataset, names: str) -> None:
    smaller, larger = sorted((a, b), key=lambda data: len(data.images))
    own, other = set(smaller.images.files), set(larger.images.files)
    if own == other:
        return
    if not own <= other:
        remedy = "Run `harness eval` for both models on one of them."
    elif a.benchmark and a.benchmark == b.benchmark and a.split != b.split:
        remedy = f"Pass --split {smaller.split} to compare them on the part that they share."
    else:
        remedy = "Pass --data with the labels of the images that they share, or run both on the same images."
    sets = " and ".join(f"{data.name} ({counted(len(data.images), 'image')})" for data in (a, b))
    raise InputError(f"{names}: were made on different test sets, {sets}. {remedy}")


def _refuse_other_rules(a: Entry, b: Entry, names: str) -> None:
    if a.data.task != b.data.task:
        raise InputError(f"{names}: are for different tasks, {a.data.task} and {b.data.task}. Pass --task.")
    if a.data.task == "payload":
        if a.track != b.track:
            raise InputError(
                f"{names}: are on different tracks, {a.track} and {b.track}. "
                "Pass --track if one is a detector, or run both on one track."
            )
        return
    first, second = a.data.rules, b.data.rules
    if first.protocol != second.protocol:
        raise InputError(
            f"{names}: use different protocols, {first.protocol} and {second.protocol}. "
            "Pass --protocol to score both by one."
        )
    if first.protocol == "centre" and first.metres_per_px != second.metres_per_px:
        raise InputError(f"{names}: size the centre protocol's squares differently. Pass --metres-per-px.")
    if first.image_cap != second.image_cap:
        raise InputError(f"{names}: cap the predictions of an image differently. {_SAME_LABELS}")


def _refuse_other_labels(a: Dataset, b: Dataset, category: Ints, names: str) -> None:
    """`category` turns B's class numbers into A's."""
    tables = [
        np.column_stack([a.labels.image, a.labels.category, a.labels.ignored, a.labels.boxes]),
        np.column_stack([b.labels.image, category[b.labels.category], b.labels.ignored, b.labels.boxes]),
    ]
    if np.array_equal(tables[0], tables[1]):
        return
    rows, which = np.unique(np.vstack(tables).round(3) + 0.0, axis=0, return_inverse=True)
    surplus = np.bincount(which.ravel(), np.repeat([1, -1], [len(table) for table in tables]))
    if files := [a.images.files[int(row)] for row in np.unique(rows[surplus != 0, 0])]:
        raise InputError(f"{names}: have different labels on {listing(files, 3)}. {_SAME_LABELS}")


def _merged(a: Images, b: Images, names: str) -> Images:
    differing = [name for name in a.attributes if a.attributes[name].to_list() != _cells(b, name, a.attributes[name])]
    if a.groups and b.groups and not _same_grouping(a.groups, b.groups):
        differing.append("group")
    if differing:
        raise InputError(
            f"{names}: disagree about the images' {listing(differing)}. Pass --attributes with one sheet for both."
        )
    added = {name: attribute for name, attribute in b.attributes.items() if name not in a.attributes}
    return replace(a, groups=a.groups or b.groups, attributes=a.attributes | added)


def _cells(images: Images, name: str, default: Attribute) -> list[str]:
    return images.attributes.get(name, default).to_list()


def _same_grouping(a: Attribute, b: Attribute) -> bool:
    return len(np.unique(a.codes * len(b.values) + b.codes)) == len(a.values) == len(b.values)
