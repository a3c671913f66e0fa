"""What an adapter is given and what it must offer."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from harness.data.files import expanded
from harness.data.records import Flags, Floats, Ints, Pixels
from harness.errors import InputError, listing

T = TypeVar("T")

LEAST_SCORE = 0.001
"""AP needs the whole precision-recall curve, so adapters keep even very unlikely boxes."""
MOST_BOXES = 300
NMS_IOU = 0.7
PADDING_GREY = 114
LEAST_TILE = 32


@dataclass(frozen=True)
class Found:
    """The boxes in one image: (x, y, width, height) in its pixels."""

    boxes: Floats
    scores: Floats
    classes: Ints

    @classmethod
    def from_corners(cls, corners: ArrayLike, scores: ArrayLike, classes: ArrayLike) -> Self:
        boxes = np.array(corners, np.float64).reshape(-1, 4)
        boxes[:, 2:] -= boxes[:, :2]
        return cls(boxes, np.asarray(scores, np.float64), np.asarray(classes, np.int64))

    @classmethod
    def nothing(cls) -> Self:
        return cls.from_corners([], [], [])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.vstack([part.boxes for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.classes for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, rows: Ints | Flags) -> Self:
        return type(self)(self.boxes[rows], self.scores[rows], self.classes[rows])


@dataclass(frozen=True)
class ModelInfo:
    classes: Sequence[str]
    weights_sha256: str
    device: str
    libraries: tuple[str, ...] = ()
    """Distributions whose version can change the predictions."""
    tile: tuple[int, int] | None = None
    """The width and height of the largest image that the model takes without shrinking it."""
    stretches: bool = False
    """Whether it distorts images of another shape, so that a narrow tile must be padded first."""
    cap: int | None = None
    """The most boxes that it returns for an image."""
    hash_is_complete: bool = True
    """False where the model can depend on files that the harness does not know of."""
    pacing_args: tuple[str, ...] = ()
    """Options that change no prediction, so that a run may resume with others."""
    threshold: float | None = None
    """The score from which its makers count a box, if they say."""
    worker_libraries: dict[str, str] = field(default_factory=dict)
    """The versions of libraries in another interpreter, where the model runs in one."""
    metres_per_px: float | None = None
    """The resolution that it was trained at, to which rasters are resampled."""
    raster_tile: int | None = None
    """The side of its windows on rasters, if that is not `tile`."""


class Detector(Protocol):
    info: ModelInfo

    def detect(self, images: Sequence[Pixels], wanted: Sequence[int]) -> list[Found]:
        """Boxes for each RGB image. Classes that are not `wanted` may be left out."""


@runtime_checkable
class StartingDetector(Protocol):
    """Works on threads of its own, which would stand idle at the end of each batch unless the next is waiting."""

    def start(self, images: Sequence[Pixels], wanted: Sequence[int]) -> Iterator[Found]:
        """As `detect`, but it returns at once. The waiting, and any error, comes with the iteration."""


@dataclass(frozen=True)
class Request:
    """Everything that an adapter is loaded from."""

    target: str
    """The spec without its prefix."""
    args: dict[str, str] = field(default_factory=dict)
    device: str = "auto"
    batch_size: int = 8
    data_classes: Sequence[str] = ()
    """What to look for, for models that take their classes as text."""
    keep_scale: bool = False

    def allow(self, *names: str) -> None:
        if unknown := sorted(set(self.args) - set(names)):
            raise InputError(f"--model-arg {unknown[0]} is not an option of this model. It takes: {listing(names)}.")

    def arg(self, name: str, convert: Callable[[str], T], default: T) -> T:
        try:
            return convert(self.args[name]) if name in self.args else default
        except ValueError as error:
            raise InputError(f"--model-arg {name}={self.args[name]}: {error}.") from error

    def file(self) -> Path:
        path = expanded(self.target)
        if not path.is_file():
            raise InputError(f"{path}: no such file. Check the path in --model.")
        return path


def batches_of_one_size(images: Sequence[Pixels], most: int | None = None) -> Iterator[list[Pixels]]:
    """The images in order. A batch of mixed sizes would be padded, and the padding would change the predictions."""
    for _, alike in itertools.groupby(images, key=lambda image: image.shape):
        while batch := list(itertools.islice(alike, most)):
            yield batch


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError("must be a whole number above 0")
    return int(text)


def fraction(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ValueError("must be between 0 and 1")
    return float(text)


def yes_or_no(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError("must be true or false")
    return text.lower() == "true"


def name_list(text: str) -> list[str]:
    if not all(names := [name.strip() for name in text.split(",")]):
        raise ValueError("must be names with commas between them")
    return names
