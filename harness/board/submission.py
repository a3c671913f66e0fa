"""A submission's folder, opened for scoring. Nothing in it is trusted."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from harness.board.card import CARD_FILE, Card
from harness.board.contents import MOST_BOXES_AN_IMAGE, PREDICTIONS_FILE, Contents
from harness.board.provenance import Provenance
from harness.board.splits import covered_splits, rows_within, split_labels
from harness.data.benchmark import Benchmark
from harness.data.catalogue import shipped_by_title
from harness.errors import InputError, listing
from harness.runs.packed import Limits, Packed, Problems, read_packed
from harness.scoring.entry import Entry
from harness.study.reporting import StoredStudy

SUBMISSIONS = Path("submissions")
_MOST_UNPACKED_BYTES = 48 << 20


def find_submissions(root: Path) -> list[Path]:
    """Every `<benchmark>/<version>/<author>__<model>` under the root, valid or not. Hidden names are passed over."""
    placed = (path for path in root.glob("*/*/*") if path.is_dir() or path.is_symlink())
    return _shown(root, placed)


def find_cards(folder: Path) -> list[Path]:
    """The folders that have a card, at any depth below this one."""
    return _shown(folder, (card.parent for card in folder.glob(f"*/**/{CARD_FILE}")))


def misplaced(root: Path) -> list[str]:
    """One at the wrong depth would silently be missing from its board."""
    strays = sorted(set(find_cards(root)) - set(find_submissions(root)))
    return [f"{folder}: is not at BENCHMARK/VERSION/AUTHOR__MODEL under {root}. Move it." for folder in strays]


def _shown(root: Path, paths: Iterable[Path]) -> list[Path]:
    return sorted(path for path in paths if not any(part.startswith(".") for part in path.relative_to(root).parts))


def default_root() -> Path:
    """That of the clone in which the command runs, from any folder of it."""
    here = Path.cwd()
    for steps, folder in enumerate([here, *here.parents]):
        if (folder / SUBMISSIONS).is_dir() and (folder / ".git").exists():
            return Path(*[".."] * steps) / SUBMISSIONS
    return SUBMISSIONS


def limits_for(benchmark: Benchmark) -> Limits:
    return Limits(benchmark.manifest.rules.image_cap or MOST_BOXES_AN_IMAGE, unpacked_bytes=_MOST_UNPACKED_BYTES)


@dataclass(frozen=True)
class Submission:
    folder: Path
    card: Card
    run: Provenance
    benchmark: Benchmark
    digest: str
    """Of the names and contents of its files."""

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Checks all but the predictions' rows, which `entry` does. Raises `Problems`, which is an `InputError`."""
        contents = Contents.read(folder)
        if contents.problems or not (contents.card and contents.run):
            raise Problems(contents.problems)
        return cls(folder, contents.card, contents.run, shipped_by_title()[contents.run.benchmark], contents.digest)

    @property
    def slug(self) -> str:
        """The folder's name, which is safe in a path or an address. It is unique within a benchmark's version."""
        return self.folder.absolute().name

    @property
    def key(self) -> str:
        """The folder's place under the root."""
        return f"{self.benchmark.manifest.name}/{self.benchmark.manifest.version}/{self.slug}"

    @property
    def is_study(self) -> bool:
        return self.run.origin == "study"

    @property
    def splits(self) -> tuple[str, ...]:
        """Every split that it covers whole, its own first."""
        return (self.run.split,) if self.is_study else covered_splits(self.benchmark, self.run.split)

    @property
    def command(self) -> str:
        """How to make the predictions again, or for a study its report."""
        if self.is_study:
            return shlex.join(["harness", "study", "report", f"{SUBMISSIONS}/{self.key}"])
        return self.run.command(self.card.model)

    def entry(self, split: str) -> Entry:
        if self.is_study or split not in self.splits:
            raise InputError(f"{self.folder}: is a study, or has no {split} split. It covers {listing(self.splits)}.")
        run = self.run
        whole = Entry(
            self.card.name,
            split_labels(run.benchmark, run.split),
            self._packed.detections,
            claims=self._packed.claims,
            track=run.track or "end-to-end",
            threshold=run.threshold,
            seconds=run.stage_seconds,
        )
        return narrowed(whole, split)

    def study(self) -> StoredStudy:
        """`.measure(Scoring())` gives its result."""
        return replace(StoredStudy.open(self.folder), limits=limits_for(self.benchmark))

    @cached_property
    def _packed(self) -> Packed:
        data = split_labels(self.run.benchmark, self.run.split)
        return read_packed(self.folder / PREDICTIONS_FILE, data, limits_for(self.benchmark))


def narrowed(entry: Entry, split: str) -> Entry:
    """An entry on a benchmark's split, cut down to a split that is part of it."""
    title, own = str(entry.data.benchmark), str(entry.data.split)
    if split == own or (rows := rows_within(title, split, own)) is None:
        return entry
    part = entry.on_images(rows, split_labels(title, split))
    category = np.array([part.data.classes.index(name) for name in entry.data.classes])
    return replace(part, detections=replace(part.detections, category=category[part.detections.category]), seconds={})
