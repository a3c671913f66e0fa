"""From the rows that a reader has parsed to a data set or to predictions."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from harness.data.formats.hints import Hints
from harness.data.formats.image_files import left_out, locate
from harness.data.formats.image_sizes import filled_sizes
from harness.data.geometry import LARGEST_FRACTION, BoxFormat, areas, to_xywh
from harness.data.predictions import LARGEST_COORDINATE, Predictions, refuse_bad_boxes, refuse_bad_scores
from harness.data.records import Dataset, Flags, Floats, Images, Ints, Labels
from harness.errors import InputError, listing

Key = int | str
T = TypeVar("T")

EVERY_CLASS = "\0"
"""The class of a region in which nothing counts, whatever is found there."""


@dataclass(frozen=True, kw_only=True)
class Rows:
    """Boxes as a file holds them. Each column has an entry for each box."""

    source: Path
    images: Sequence[Key]
    """File names. For predictions, also the labels' ids."""
    classes: Sequence[Key]
    """Names, or numbers as `int`."""
    boxes: Floats
    box_format: BoxFormat | None
    """None if the file does not say. Predictions are then checked against the labels, and labels taken as xywh."""
    place: Callable[[int], str]
    """Names the file and a row's place in it."""
    scores: Floats | None = None
    ignored: Flags | None = None


def build_dataset(
    rows: Rows,
    hints: Hints,
    *,
    files: Iterable[str] = (),
    sizes: Mapping[str, tuple[float, float]] | None = None,
    names: Sequence[str] | Mapping[int, str] = (),
    root: Path | None = None,
    notes: Iterable[str] = (),
) -> Dataset:
    """Finds the images and the sizes that fractions need, names the classes, and refuses bad boxes.

    `files` adds the images without boxes, and sets the order. `sizes` and `names` are what the file says of its images
    and classes; --classes replaces `names`. With a `root`, the images are not searched for.
    """
    written, image = coded([str(name) for name in rows.images], files)
    if not written:
        raise InputError(f"{rows.source}: names no image. Check that it holds the labels.")
    found = [name.replace("\\", "/") for name in written]
    root, found = (root, found) if root else locate(rows.source, found, hints)
    given = np.array([(sizes or {}).get(name, (0, 0)) for name in written], np.float64)
    if not (sound := ((given >= 0) & (given <= LARGEST_COORDINATE)).all(axis=1)).all():
        row = int(np.argmin(sound))
        raise InputError(f"{rows.source}: the size {given[row].tolist()} of {written[row]} is not in pixels. Fix it.")
    box_format = rows.box_format or "xywh"
    _refuse_bad_rows(rows)
    known, size_notes = filled_sizes(rows.source, root, found, given.astype(np.int64), hints, box_format.endswith("n"))
    boxes = to_xywh(rows.boxes, box_format, known[image])
    refuse_bad_boxes(boxes, rows.place)

    classes, category = _classes(rows, hints.classes or names)
    ignored = np.zeros(len(boxes), bool) if rows.ignored is None else rows.ignored
    labels = _with_regions_in_each_class(Labels(image, category, boxes, ignored, areas(boxes)), len(classes))
    name, images = data_name(rows.source), Images(found, found, known)
    return Dataset(name, tuple(classes.values()), tuple(classes), images, labels, root, notes=(*notes, *size_notes))


def of_present_images(data: Dataset, hints: Hints) -> Dataset:
    """People copy a few images of a large set, and its whole folder of labels."""
    if hints.predictions:
        return data
    present = np.array([os.path.isfile(f"{data.image_root}/{file}") for file in data.images.files])  # noqa: PTH113
    if present.all() or not present.any():
        return data
    note = left_out([data.images.files[row] for row in np.flatnonzero(~present).tolist()])
    return replace(data.take(np.flatnonzero(present)), notes=(*data.notes, note))


def build_predictions(
    rows: Rows,
    hints: Hints,
    *,
    files: Iterable[Key] = (),
    names: Sequence[str] | Mapping[int, str] = (),
    by_name: bool = True,
) -> Predictions:
    """Fractions stay so until the join, where the labels give the sizes.

    `files` adds the images in which nothing was found. Unless `by_name`, an image may also be one of the labels' ids.
    """
    _refuse_bad_rows(rows)
    scores, notes = rows.scores, []
    if scores is None:
        if hints.assume_score is None and len(rows.boxes):
            raise InputError(
                f"{rows.source}: the boxes have no scores, by which AP ranks them. Save them again with scores "
                "(in ultralytics, save_conf=True or save_json=True), or pass --assume-score 1 to score them unranked."
            )
        scores = np.full(len(rows.boxes), hints.assume_score or 0, np.float64)
        notes = [f"{rows.source} has no scores, so its boxes are unranked and AP is lower than the model's."]
    refuse_bad_scores(scores, rows.place)
    image_keys, image = coded(rows.images, files)
    class_keys, category = coded(rows.classes)
    named = _numbered(hints.classes or names)
    return Predictions(
        str(rows.source),
        image_keys,
        image,
        class_keys,
        category,
        rows.boxes,
        scores,
        rows.place,
        {key: str(key) for key in image_keys} if by_name else {},
        {key: named[key] for key in class_keys if isinstance(key, int) and key in named},
        rows.box_format,
        tuple(notes) if len(scores) else (),
    )


def with_difficult(rows: Rows, difficult: Flags, hints: Hints) -> tuple[Rows, list[str]]:
    """They count unless the user says otherwise, as they do in COCO and YOLO copies of the same labels."""
    if hints.ignore_difficult or not difficult.any():
        return replace(rows, ignored=difficult), []
    return rows, ["Labels marked difficult are counted. --ignore-difficult ignores them, as VOC and DOTA do."]


def class_keys(names: Sequence[str]) -> list[Key]:
    """Cells of a column of classes, with the numbers among them as `int`."""
    keys: dict[str, Key] = {name: int(name) if re.fullmatch(r"-?[0-9]{1,9}", name) else name for name in set(names)}
    return [keys[name] for name in names]


def coded(column: Sequence[T], first: Iterable[T] = ()) -> tuple[list[T], Ints]:
    """The distinct values, after those of `first`, and each entry's position among them."""
    position = {value: at for at, value in enumerate(dict.fromkeys(first) | dict.fromkeys(column))}
    return list(position), np.fromiter(map(position.__getitem__, column), np.int64, len(column))


def data_name(source: Path) -> str:
    """`labels.json` says little, so it goes by its folder."""
    folder, stem = source.resolve().parent, source.resolve().name.partition(".")[0]
    if folder.name.lower() in ("annotations", "labeltxt") or (folder.name.lower() == "labels" and source.is_dir()):
        return f"{folder.parent.name} {stem.removeprefix('instances_')}"
    generic = ("labels", "annotations", "_annotations", "instances", "gt", "labeltxt", "result")
    return folder.name if stem.lower() in generic else stem


def _refuse_bad_rows(rows: Rows) -> None:
    refuse_bad_boxes(rows.boxes, rows.place, sized=False)
    if (rows.box_format or "").endswith("n"):
        outside = ((rows.boxes < 1 - LARGEST_FRACTION) | (rows.boxes > LARGEST_FRACTION)).any(axis=1)
        if outside.any():
            row = int(np.argmax(outside))
            raise InputError(
                f"{rows.place(row)}: is not a box inside the image. Write {rows.boxes[row].tolist()} "
                "as fractions of the image's size."
            )


def _numbered(names: Sequence[str] | Mapping[int, str]) -> dict[int, str]:
    return dict(names) if isinstance(names, Mapping) else dict(enumerate(names))


def _classes(rows: Rows, names: Sequence[str] | Mapping[int, str]) -> tuple[dict[Key, str], Ints]:
    """Each class's name by its id, and each row's position among them: -1 for `EVERY_CLASS`.

    Numbers that nothing names are their own names. Names that no list has follow, as their own ids: a number made up
    here would be joined to whatever a model happens to number alike.
    """
    keys, category = coded(rows.classes)
    named = _numbered(names)
    numbers = sorted(key for key in keys if isinstance(key, int))
    if stray := [number for number in numbers if number < 0 or (named and number not in named)]:
        known = f"{min(named)} to {max(named)}" if named else "numbered from 0"
        raise InputError(
            f"{rows.place(rows.classes.index(stray[0]))}: has the class {stray[0]}, but those named are {known}. "
            "Fix the row, or name every class with --classes."
        )
    classes: dict[Key, str] = dict((named or {number: str(number) for number in numbers}).items())
    if "" in keys:
        raise InputError(f"{rows.place(rows.classes.index(''))}: has no class. Name it.")
    written = [key for at in np.argsort(-np.bincount(category), kind="stable") if isinstance(key := keys[at], str)]
    spelt = _spellings([name for name in written if name != EVERY_CLASS], list(classes.values()))
    classes |= {name: name for name in sorted({*spelt.values()} - {*classes.values()})}
    keys = [spelt.get(key, key) if isinstance(key, str) else key for key in keys]
    if not classes:
        raise InputError(f"{rows.source}: has no boxes, and names no class. Check the path, or pass --classes.")
    if len(set(classes.values())) < len(classes):
        raise InputError(f"{rows.source}: gives two classes the same name ({listing(classes.values())}). Rename one.")
    position: dict[Key, int] = {key: at for at, pair in enumerate(classes.items()) for key in pair}
    return classes, np.array([position.get(key, -1) for key in keys], np.int64)[category]


def _spellings(commonest_first: list[str], listed: list[str]) -> dict[str, str]:
    """`Small_Vehicle` is the listed `small vehicle`, or else whichever spelling of it is the commonest."""

    def folded(name: str) -> str:
        return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name).casefold()).strip()

    usual = {folded(name): name for name in reversed([*listed, *commonest_first])}
    return {name: name if name in listed else usual[folded(name)] for name in commonest_first}


def _with_regions_in_each_class(labels: Labels, classes: int) -> Labels:
    """The matcher works class by class, as COCO's does."""
    if not len(regions := np.flatnonzero(labels.category < 0)):
        return labels
    others = np.flatnonzero(labels.category >= 0)
    spread = labels.take(np.concatenate([others, np.repeat(regions, classes)]))
    category = np.concatenate([labels.category[others], np.tile(np.arange(classes), len(regions))])
    return replace(spread, category=category, ignored=spread.ignored | (spread.category < 0))
