"""Columnar records that every layer shares. Boxes are (x, y, width, height) in pixels of the upright image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from harness.data.rasters.records import Part, Raster

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
"""An image of shape (height, width, 3), in RGB order."""

ProtocolName = Literal["box", "centre", "coco"]
PROTOCOLS: tuple[ProtocolName, ...] = get_args(ProtocolName)
Task = Literal["detection", "payload"]
TASKS: tuple[Task, ...] = get_args(Task)
UNKNOWN = "unknown"
"""The attribute value of an image or label that was given none."""
SQUARE_METRES = 5.295
"""The side of the square that stands for a car's centre."""


@dataclass(frozen=True)
class Attribute:
    """A categorical column: row `i` has the value `values[codes[i]]`."""

    values: tuple[str, ...]
    codes: Ints

    @classmethod
    def of(cls, column: Sequence[str]) -> Self:
        values = sorted(set(column))
        index = {value: code for code, value in enumerate(values)}
        return cls(tuple(values), np.array([index[value] for value in column], np.int64))

    def take(self, rows: Ints | Flags) -> Self:
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return type(self)(tuple(self.values[code] for code in used), codes)

    def to_list(self) -> list[str]:
        return [self.values[code] for code in self.codes.tolist()]


@dataclass(frozen=True)
class Images:
    ids: Sequence[int | str]
    files: Sequence[str]
    """Unique names, relative to the data set's image folder."""
    sizes: Ints
    """Width and height of each image, or zeros where the labels do not say."""
    groups: Attribute | None = None
    """The unit of resampling. Without it, each image stands alone."""
    attributes: dict[str, Attribute] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.files)

    def take(self, rows: Ints) -> Self:
        return type(self)(
            [self.ids[row] for row in rows],
            [self.files[row] for row in rows],
            self.sizes[rows],
            self.groups.take(rows) if self.groups else None,
            {name: attribute.take(rows) for name, attribute in self.attributes.items()},
        )


@dataclass(frozen=True)
class Labels:
    image: Ints
    """Rows of `Dataset.images`."""
    category: Ints
    """Positions in `Dataset.classes`."""
    boxes: Floats
    ignored: Flags
    """COCO's `iscrowd`: neither a miss when it is not found nor a false alarm when it is."""
    area: Floats
    attributes: dict[str, Attribute] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.image)

    def take(self, rows: Ints | Flags) -> Self:
        attributes = {name: attribute.take(rows) for name, attribute in self.attributes.items()}
        return type(self)(
            self.image[rows], self.category[rows], self.boxes[rows], self.ignored[rows], self.area[rows], attributes
        )


@dataclass(frozen=True)
class Detections:
    """A model's boxes, joined to one data set's images and classes."""

    image: Ints
    category: Ints
    boxes: Floats
    scores: Floats

    def __len__(self) -> int:
        return len(self.image)

    def take(self, rows: Ints | Flags) -> Self:
        at = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(self.image[at], self.category[at], self.boxes.take(at, axis=0), self.scores[at])


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How a data set is scored. A benchmark's manifest sets these; the defaults serve users' own data."""

    protocol: ProtocolName = "box"
    cap: int | None = None
    """Most predictions an image under `centre`."""
    metres_per_px: float | None = None
    crossing: tuple[str, ...] | None = None
    """The image attributes whose crossing is sliced. By default all of them, if that is not too many cells."""
    twins: tuple[str, ...] = ()
    """Image attributes in which the images of one group differ while all else stays the same."""
    by_recall: tuple[str, ...] = ()
    """Image attributes that fix the number of objects, on which AP depends, and so are judged by recall."""
    objects: tuple[str, ...] = ()
    """The fields of labels that are sliced."""

    @property
    def image_cap(self) -> int | None:
        """`cap`, if the protocol applies it."""
        return self.cap if self.protocol == "centre" else None


@dataclass(frozen=True)
class Dataset:
    name: str
    classes: tuple[str, ...]
    class_ids: tuple[int | str, ...]
    images: Images
    labels: Labels
    image_root: Path
    rules: Rules = field(default_factory=Rules)
    notes: tuple[str, ...] = ()
    """What a user should know about how the files were read."""
    benchmark: str | None = None
    """NAME@VERSION, if this is a benchmark's `split`."""
    split: str | None = None
    task: Task = "detection"
    rasters: Mapping[str, Raster] = field(default_factory=dict)
    """By file name, the images that are read by window."""
    parts: Mapping[str, Part] = field(default_factory=dict)
    """By their names in `images`, the rows that are windows of rasters."""
    carried: Mapping[str, bytes | tuple[str, Pixels]] = field(default_factory=dict)
    """By name, images that came with the data set to another machine: a file's bytes, or a digest and pixels."""

    def labelled_classes(self) -> list[int]:
        """Positions of the classes that have labels, or of all if there are no labels."""
        return np.unique(self.labels.category).tolist() or list(range(len(self.classes)))

    def image_path(self, row: int) -> Path:
        return self.image_root / self.file_of(row)

    def file_of(self, row: int) -> str:
        name = self.images.files[row]
        return self.parts[name].file if name in self.parts else name

    def has_look(self, row: int) -> bool:
        """Whether the row is a raster, or a part of one, that is ready to be shown to a model."""
        return (raster := self.rasters.get(self.file_of(row))) is not None and raster.look is not None

    def file_numbers(self) -> Ints:
        """For each row, a number that only the parts of one raster share."""
        rows = np.arange(len(self.images))
        return Attribute.of([*map(self.file_of, rows.tolist())]).codes if self.parts else rows

    def km2(self, codes: Ints, count: int) -> list[float | None]:
        """The ground shown by the rows that have the code 0, 1, … `count` − 1, where it is known of them all."""
        if not self.parts:
            return [None] * count
        own = np.array([part and part.km2 for part in map(self.parts.get, self.images.files)], np.float64)
        return [None if np.isnan(total) else total for total in np.bincount(codes, own, count).tolist()]

    @property
    def is_cut(self) -> bool:
        """Whether some raster is several rows."""
        return len({part.file for part in self.parts.values()}) < len(self.parts)

    def take(self, rows: Ints) -> Self:
        """The data set cut down to these images."""
        position = np.full(len(self.images), -1)
        position[rows] = np.arange(len(rows))
        labels = self.labels.take(position[self.labels.image] >= 0)
        taken = replace(self, images=self.images.take(rows), labels=replace(labels, image=position[labels.image]))
        if not self.rasters:
            return taken
        parts = {name: self.parts[name] for name in taken.images.files if name in self.parts}
        files = map(taken.file_of, range(len(rows)))
        return replace(taken, parts=parts, rasters={file: self.rasters[file] for file in files if file in self.rasters})
