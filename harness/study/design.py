"""The study file: everything that is decided before any model is trained."""

from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from harness.data.benchmark import Word
from harness.data.files import read_text
from harness.data.records import ProtocolName
from harness.errors import InputError
from harness.study.supplements import MOST_REPEATS, SEEDS
from harness.study.trainers import Trainer
from harness.training.recipe import Count

T = TypeVar("T")
Seed = Annotated[int, Meta(ge=0, lt=2**32)]


class Table(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A misspelt key is refused, not ignored."""


class Files(Table):
    labels: str
    attributes: str | None = None
    split: str | None = None
    """Of a YOLO data set."""


class Data(Table):
    train: str | Files
    pool: str | Files
    other_pools: dict[Word, str | Files] = msgspec.field(default_factory=dict)
    benchmark: str | None = None
    val: str | Files | None = None
    test: str | Files | None = None
    protocol: ProtocolName | None = None
    metres_per_px: float | None = None

    def __post_init__(self) -> None:
        if [self.val is None, self.test is None] != [self.benchmark is not None] * 2:
            raise ValueError("give either `benchmark`, or both `val` and `test`")


class Base(Table):
    weights: str | None = None
    """A model that is already trained on `train`."""
    steps: Count | None = None
    init: str | None = None

    def __post_init__(self) -> None:
        if (self.weights is None) == (self.steps is None) or (self.weights and self.init):
            raise ValueError("give either the `weights` of a trained model, or `steps` (and `init`) to train one")


class Choice(Table):
    images: Count
    by: str | None = None
    weakest: Count | None = None
    targets: tuple[str, ...] = ()
    repeat: Annotated[int, Meta(ge=1, le=MOST_REPEATS)] = 1
    """How often each added image is listed in the training set."""


class Evaluation(Table):
    device: str = "auto"
    batch_size: Count = 8
    class_map: dict[str, str] = msgspec.field(default_factory=dict)
    model_args: dict[str, str | int | float | bool] = msgspec.field(default_factory=dict)


class Design(Table, kw_only=True):
    name: str | None = None
    seeds: Annotated[tuple[Seed, ...], Meta(min_length=1)] = SEEDS
    data: Data
    base: Base
    supplement: Choice
    trainer: Trainer
    evaluation: Evaluation = msgspec.field(default_factory=Evaluation)

    def __post_init__(self) -> None:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("`seeds` repeats a seed")


def read_toml(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.toml.decode(read_text(path), type=kind)
    except msgspec.DecodeError as error:
        message = str(error).replace("`$.", "`")
        raise InputError(f"{path}: {message}. docs/study.md describes the file.") from error
