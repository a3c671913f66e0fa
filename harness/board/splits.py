"""The shipped benchmarks' splits as the leaderboard sees them, each read once."""

from functools import cache

import numpy as np

from harness.api.sources import DataOptions
from harness.data.benchmark import Benchmark
from harness.data.catalogue import shipped_by_title
from harness.data.records import Dataset, Ints

TUNING_SPLITS = ("train", "val")


def ranked_splits(benchmark: Benchmark) -> list[str]:
    """The largest first."""
    splits = benchmark.manifest.splits
    return sorted((name for name in splits if name not in TUNING_SPLITS), key=lambda name: -splits[name].images)


@cache
def split_labels(title: str, split: str) -> Dataset:
    return DataOptions().adjusted(shipped_by_title()[title].split(split))


@cache
def rows_within(title: str, part: str, whole: str) -> Ints | None:
    """Where the images of one split lie in another, if they all do."""
    row_of = {file: row for row, file in enumerate(split_labels(title, whole).images.files)}
    rows = np.array([row_of.get(file, -1) for file in split_labels(title, part).images.files])
    return rows if (rows >= 0).all() else None


def covered_splits(benchmark: Benchmark, split: str) -> tuple[str, ...]:
    """The split itself, and then those that are part of it."""
    sizes = benchmark.manifest.splits
    smaller = [name for name in ranked_splits(benchmark) if sizes[name].images < sizes[split].images]
    return (split, *(name for name in smaller if rows_within(benchmark.title, name, split) is not None))
