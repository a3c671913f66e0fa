"""The study file: everything that is decided before any model is trained."""

import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from harness.data.benchmark import Word
from harness.data.files import expanded
from harness.data.formats.class_lists import is_class_list
from harness.data.formats.hints import is_size
from harness.data.formats.toml_file import decode_toml_file
from harness.data.geometry import BoxFormat
from harness.data.records import ProtocolName
from harness.errors import InputError, listing
from harness.study.supplements import MOST_REPEATS, SEEDS
from harness.study.trainers import Trainer
from harness.training.recipe import Count, Seed

T = TypeVar("T")


class Table(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A misspelt key is refused, not ignored."""


class LabelOptions(Table, kw_only=True):
    """The options of `harness score` that say how labels are read."""

    attributes: str | None = None
    split: str | None = None
    format: str | None = None
    images: str | None = None
    image_size: str | None = None
    classes: str | tuple[str, ...] | None = None
    label_box_format: BoxFormat | None = None
    ignore_difficult: bool = False
    class_property: str | None = None

    def keywords(self, home: Path) -> dict[str, Any]:
        """Those that are set, with their paths relative to `home`."""
        options = {name: value for name, value in msgspec.structs.asdict(self).items() if value is not None}
        paths = ["labels", "data", "attributes", "images"]
        paths += ["image_size"] * (not is_size(self.image_size or ""))
        paths += ["classes"] * (isinstance(self.classes, str) and is_class_list(self.classes))
        local = [name for name in paths if name in options and not options[name].startswith("hf://")]
        return options | {name: home / expanded(options[name]) for name in local}


class Files(LabelOptions, kw_only=True):
    labels: str


def read_as(files: str | Files, home: Path) -> dict[str, Any]:
    """A set as keywords of `harness.evaluate`."""
    options = (Files(labels=files) if isinstance(files, str) else files).keywords(home)
    return {"data" if name == "labels" else name: value for name, value in options.items()}


def with_keys(message: str, table: type[Table], where: str) -> str:
    """Says where a file takes the options that a message names."""
    keys = [key for key in table.__struct_fields__ if re.search(rf"--{key.replace('_', '-')}(?![-\w])", message)]
    return message + f" Here such options are keys {where}: {listing(keys)}." * bool(keys)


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
        return decode_toml_file(path, kind)
    except msgspec.DecodeError as error:
        message = str(error).replace("`$.", "`")
        raise InputError(f"{path}: {message}. docs/study.md describes the file.") from error
