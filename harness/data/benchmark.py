"""A benchmark's folder: its manifest, the labels of each split, and some or all of the images."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec

from harness.data.files import read_bytes, write_whole
from harness.data.formats import coco
from harness.data.formats.toml_file import decode_toml_file
from harness.data.machine import cache_folder
from harness.data.predictions import ImageKey, Predictions, has_images
from harness.data.rasters.finding import with_rasters
from harness.data.records import Dataset, Rules, Task
from harness.errors import InputError, listing

DEFAULT_BENCHMARK = "aerial"
DEFAULT_SPLIT = "mini"
FORMAT_VERSION = 1
MANIFEST_FILE = "benchmark.toml"
CARD_FILE = "README.md"
_ENOUGH_TO_TELL_THE_SPLIT = 10

Word = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.+-]*\Z")]
"""Safe as part of a path, since a manifest may come from anyone."""
Sha256 = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]
Status = Literal["draft", "frozen"]


class Generator(msgspec.Struct, frozen=True):
    name: str
    version: int
    seed: int


class Split(msgspec.Struct, frozen=True):
    images: int
    labels: int
    labels_sha256: Sha256


class Shard(msgspec.Struct, frozen=True):
    split: Word
    file: Word
    """Its name in the repository's `data` folder."""
    sha256: Sha256


class HubCopy(msgspec.Struct, frozen=True, omit_defaults=True):
    repo: str
    commit: str | None = None
    """Absent from the Hub's own copy of the manifest, which cannot name the commit that holds it."""
    shards: tuple[Shard, ...] = ()


class Manifest(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    format_version: int
    name: Word
    version: Word
    task: Task
    status: Status
    rules: Rules
    taxonomy: dict[str, tuple[str, ...]]
    generator: Generator | None = None
    splits: dict[Word, Split]
    hub: HubCopy | None = None


@dataclass(frozen=True)
class Benchmark:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> Self:
        path = folder / MANIFEST_FILE
        if not path.is_file():
            raise InputError(
                f"{folder}: has no {MANIFEST_FILE}. Finish its `harness data build`, or pass your own labels to --data."
            )
        try:
            document: dict[str, object] = decode_toml_file(path)
            if document.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
                raise InputError(f"{path}: has format version {document['format_version']}. Upgrade the harness.")
            return cls(folder, msgspec.convert(document, Manifest))
        except msgspec.DecodeError as error:
            raise InputError(f"{path}: {error}. Fix the file, or build or pull the benchmark again.") from error

    def save(self) -> None:
        write_whole(self.folder / MANIFEST_FILE, msgspec.toml.encode(self.manifest))

    @property
    def title(self) -> str:
        return f"{self.manifest.name}@{self.manifest.version}"

    @property
    def default_split(self) -> str:
        """`mini`, or in a benchmark without one, `test` or else its first split."""
        splits = self.manifest.splits
        return next((name for name in (DEFAULT_SPLIT, "test", *splits) if name in splits), DEFAULT_SPLIT)

    @property
    def cache(self) -> Path:
        """Where images that the folder lacks are kept. Other labels, or a Hub copy, get another place."""
        hub = self.manifest.hub
        identity = msgspec.json.encode([self.manifest.splits, hub and hub.shards], order="sorted")
        return cache_folder() / "benchmarks" / f"{self.title}-{hashlib.sha256(identity).hexdigest()[:12]}"

    def labels_file(self, split: str) -> Path:
        return labels_file(self.folder, split)

    def split(self, name: str) -> Dataset:
        """The split's checked labels. Its images may have yet to be rendered or downloaded."""
        self._refuse_unknown(name)
        path = self.labels_file(name)
        if hashlib.sha256(read_bytes(path)).hexdigest() != self.manifest.splits[name].labels_sha256:
            raise InputError(f"{path}: does not have the checksum in {MANIFEST_FILE}. Restore the file.")
        data = coco.read_labels(path, self.manifest.rules)
        if unsafe := [file for file in data.images.files if "/" in file or ":" in file or file.startswith(".")]:
            raise InputError(f"{path}: the file name {unsafe[0]!r} is a path. A benchmark's images lie in one folder.")
        root = self.image_folder(data)
        title, task = self.title, self.manifest.task
        data = replace(data, name=f"{title} {name}", image_root=root, benchmark=title, split=name, task=task)
        return with_rasters(data)

    def image_folder(self, data: Dataset) -> Path:
        own = self.folder / "images"
        return self.cache / "images" if missing_files(data, own) else own

    def split_for(self, predictions: Predictions, asked: str | None, image_key: ImageKey | None) -> Dataset:
        """The smallest split that has every predicted image. Scored on a larger one, the rest would count as misses."""
        if asked:
            self._refuse_unknown(asked)
        if len(predictions.image_keys) >= _ENOUGH_TO_TELL_THE_SPLIT:
            for name in sorted(self.manifest.splits, key=lambda name: self.manifest.splits[name].images):
                if has_images(data := self.split(name), predictions, image_key):
                    if asked not in (None, name):
                        raise InputError(f"{predictions.source}: has predictions for {name}. Pass --split {name}.")
                    return data
        return self.split(asked or self.default_split)

    def _refuse_unknown(self, name: str) -> None:
        if name not in self.manifest.splits:
            export = " Its train split has no fixed size: see `harness data export`." if name == "train" else ""
            raise InputError(
                f"{self.title} has no split {name!r}. Pass --split {listing(self.manifest.splits)}.{export}"
            )


def labels_file(folder: Path, split: str) -> Path:
    return folder / "labels" / f"{split}.json.gz"


def missing_files(data: Dataset, folder: Path) -> list[str]:
    present = set(os.listdir(folder)) if folder.is_dir() else set()  # noqa: PTH208
    return [file for file in data.images.files if file not in present]
