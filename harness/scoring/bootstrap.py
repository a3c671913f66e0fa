"""Resampling groups of images, and counting under each resample."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from harness.data.machine import usable_cores
from harness.data.records import Attribute, Flags, Floats, Images, Ints
from harness.errors import InputError
from harness.scoring.ordering import stable_order
from harness.scoring.run_sums import Counts, RunSums

MOST_WEIGHTS = 4_000_000_000
_MOST_THREADS = 8
_COUNTS_AT_ONCE = 1 << 20
_LEAST_RESAMPLES_AT_ONCE = 128
_all_cores = threading.Lock()
"""Callers on other threads wait their turn, as more blocks at once would only take more memory."""


def threads() -> ThreadPoolExecutor:
    """NumPy lets go of the interpreter lock, so these do run side by side."""
    return ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS))


@dataclass(frozen=True)
class Resamples:
    """Depends only on the images and the seed, so every model on one data set meets the same resamples."""

    group: Ints
    """The group of each image."""
    weights: NDArray[np.uint8]
    """How often each group (row) was drawn in each resample (column)."""
    largest_weight: int

    @classmethod
    def draw(cls, images: Images, count: int, seed: int) -> Self:
        groups = images.groups or Attribute.of(images.files)
        size = len(groups.values)
        if count > (most := MOST_WEIGHTS // size):
            raise InputError(f"--resamples must be at most {most:,} for a data set of {size:,} groups, not {count}.")
        if not count:
            return cls(groups.codes, np.empty((size, 0), np.uint8), 1)
        bits = np.random.PCG64(seed)  # raw bits stay the same across NumPy releases; Generator's methods may not
        weights = np.empty((count, size), np.uint8)
        for resample in weights:
            drawn = ((bits.random_raw(size) >> 32) * size) >> 32
            resample[:] = np.bincount(drawn.view(np.int64), minlength=size)
        return cls(groups.codes, np.ascontiguousarray(weights.T), int(weights.max()))

    def __len__(self) -> int:
        return len(self.weights.T)

    def none(self) -> Self:
        """The same groups without a resample, for a value that needs no interval."""
        return replace(self, weights=self.weights[:, :0])

    def measure(self, image: Ints, starts: Ints, lengths: Ints, metric: Callable[[Counts], Floats]) -> Floats:
        """A metric of the weighted size of each run `image[starts[i]:][:lengths[i]]`, with a column for each resample.

        The metric gets an array of shape (runs, some of the resamples).
        """
        sums = RunSums.plan(self.group[image], starts, lengths, self.largest_weight)
        width = max(_LEAST_RESAMPLES_AT_ONCE, _COUNTS_AT_ONCE // (len(lengths) + len(image) // 8 + 1) // 64 * 64)

        def of_block(start: int) -> Floats:
            return metric(sums.of(np.ascontiguousarray(self.weights[:, start : start + width])))

        if width >= len(self):
            return of_block(0)
        with _all_cores, threads() as pool:
            return np.hstack([*pool.map(of_block, range(0, len(self), width))])

    def sums(self, image: Ints, values: Floats) -> Floats:
        """Column sums of `values`, whose rows lie in `image`: as they are in row 0, then under each resample."""
        groups, row = np.unique(self.group[image], return_inverse=True)
        by_group = np.zeros((len(groups), values.shape[1]))
        np.add.at(by_group, row, values)
        resampled = np.zeros((len(self), values.shape[1]))
        step = max(1, _COUNTS_AT_ONCE // max(1, len(self)))
        for start in range(0, len(groups), step):
            resampled += (
                self.weights[groups[start : start + step]].T.astype(np.float64) @ by_group[start : start + step]
            )
        return np.vstack([by_group.sum(axis=0), resampled])


@dataclass(frozen=True)
class Estimate:
    value: float
    """NaN where there are no labels."""
    resampled: Floats
    """The value under each resample; NaN in those that drew no labels."""

    @classmethod
    def of(cls, values: Floats) -> Self:
        """From the data's own value, followed by the resamples'."""
        return cls(float(values[0]), values[1:])


def estimate_recalls(image: Ints, found: Flags, key: Ints, count: int, resamples: Resamples) -> list[Estimate]:
    """The share of labels, each in its `image`, that are `found`, among those with the key 0, 1, … `count` − 1."""

    def recall(counts: Counts | Ints) -> Floats:
        hits = counts[1::2].astype(np.float64)
        return ratio(hits, hits + counts[::2])

    run = 2 * key + found
    lengths = np.bincount(run, minlength=2 * count)
    values = [recall(lengths[:, None])]
    if len(resamples):
        values.append(resamples.measure(image[stable_order(run)], np.cumsum(lengths) - lengths, lengths, recall))
    return [*map(Estimate.of, np.hstack(values))]


def ratio(part: Floats, whole: Floats | Ints) -> Floats:
    """part / whole, and NaN where the whole is empty."""
    values: Floats = np.divide(part, whole, out=np.full(part.shape, np.nan), where=whole > 0)
    return values
