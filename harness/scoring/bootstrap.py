"""Resampling groups of images, and AP50 or recall of a set of images under each resample."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from harness.data.records import Attribute, Flags, Floats, Images, Ints
from harness.errors import InputError
from harness.scoring.outcomes import Outcomes
from harness.scoring.precision import (
    MOST_LABELS_IN_FLOAT32,
    Reals,
    average_precision,
    curve_points,
    ranked_ap,
    run_down,
)

MOST_WEIGHTS = 4_000_000_000
_COUNTS_AT_ONCE = 1 << 17  # keeps the arrays of one pass in the processor's cache
_LEAST_RESAMPLES_AT_ONCE = 128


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
        bits = np.random.PCG64(seed)  # raw bits stay the same across NumPy releases; Generator's methods may not
        weights = np.empty((count, size), np.uint8)
        for resample in weights:
            drawn = ((bits.random_raw(size) >> 32) * size) >> 32
            resample[:] = np.bincount(drawn.view(np.int64), minlength=size)
        return cls(groups.codes, np.ascontiguousarray(weights.T), int(weights.max(initial=1)))

    def __len__(self) -> int:
        return len(self.weights.T)

    def totals(self, image: Ints, bounds: Ints, kind: type[np.floating]) -> Iterator[Reals]:
        """The weighted size of each run `image[bounds[i]:bounds[i + 1]]`, in blocks of shape (runs, resamples)."""
        from scipy.sparse import csr_array  # slow to import, and not needed without resamples

        group = self.group[image]
        present = np.zeros(len(self.weights), bool)
        present[group] = True
        weights = self.weights[present]
        # Sums of 16 bits put the most resamples in a vector instruction. Runs are cut so that none can overflow.
        longest = np.iinfo(np.uint16).max // self.largest_weight
        cuts = np.arange(longest, len(group), longest)
        cut_runs = np.searchsorted(bounds, cuts, "right") - 1
        edges = np.insert(bounds, cut_runs + 1, cuts)
        later_pieces = cut_runs + 1 + np.arange(len(cuts))
        first_pieces = np.delete(np.arange(len(edges) - 1), later_pieces) if len(cuts) else slice(None)
        columns = (np.cumsum(present) - 1)[group]
        pieces = csr_array((np.ones(len(group), np.uint16), columns, edges), (len(edges) - 1, len(weights)))
        width = max(_LEAST_RESAMPLES_AT_ONCE, _COUNTS_AT_ONCE // len(bounds))
        for start in range(0, len(self), width):
            sums = pieces @ weights[:, start : start + width].astype(np.uint16)
            block = sums[first_pieces].astype(kind)
            for run, piece in zip(cut_runs.tolist(), later_pieces.tolist(), strict=True):
                block[run] += sums[piece]
            yield block

    def sums(self, image: Ints, values: Floats) -> Floats:
        """Column sums of `values`, whose rows lie in `image`: as they are in row 0, then under each resample."""
        groups, row = np.unique(self.group[image], return_inverse=True)
        by_group = np.zeros((len(groups), values.shape[1]))
        np.add.at(by_group, row, values)
        resampled = np.zeros((len(self), values.shape[1]))
        step = max(1, 8 * _COUNTS_AT_ONCE // max(1, len(self)))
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


def estimate_ap50(outcomes: Outcomes, rows: Ints, label_rows: Ints, resamples: Resamples) -> Estimate:
    """Mean AP50, over the classes that have labels, of these detections (in rising order) and labels."""
    label_category = outcomes.labels.category[label_rows]
    classes = np.unique(label_category)
    total, counted = np.zeros(1 + len(resamples)), np.zeros(1 + len(resamples))
    for mine, labels in zip(
        split_by(rows, outcomes.category[rows], classes), split_by(label_rows, label_category, classes), strict=True
    ):
        hit, level = outcomes.hit[mine], outcomes.level[mine]
        resampled = _resampled_ap(outcomes.image[mine], hit, level, outcomes.labels.image[labels], resamples)
        ap = np.concatenate([[ranked_ap(hit, level, len(labels))], *resampled])
        total += np.nan_to_num(ap)
        counted += ~np.isnan(ap)
    return ratio(total, counted)


def estimate_recall(image: Ints, found: Flags, resamples: Resamples) -> Estimate:
    """The share of labels, each in its `image`, that are `found`."""
    hits = int(found.sum())
    counts: list[Reals] = [np.array([[hits], [len(found)]], np.float64)]
    if len(resamples):
        counts += resamples.totals(np.append(image[found], image), np.array([0, hits, hits + len(found)]), np.float64)
    return ratio(*np.hstack(counts).astype(np.float64))


def split_by(rows: Ints, keys: Ints, wanted: Ints) -> list[Ints]:
    """For each wanted key, the rows that have it, in their given order."""
    if len(wanted) <= 2:
        return [rows[keys == key] for key in wanted]
    small = keys.astype(np.min_scalar_type(keys.max(initial=0)))  # NumPy radix-sorts 16 bits or fewer
    order = np.argsort(small, kind="stable")
    bounds = np.append(0, np.cumsum(np.bincount(keys, minlength=wanted.max() + 1)))
    rows = rows[order]
    return [rows[bounds[key] : bounds[key + 1]] for key in wanted]


def _resampled_ap(image: Ints, hit: Flags, level: Ints, label_image: Ints, resamples: Resamples) -> Iterator[Floats]:
    if not len(resamples):
        return
    ends = curve_points(hit, level)
    points, last = len(ends), ends.max(initial=0)
    hit_rows = np.flatnonzero(hit)
    # Three lists, cut into runs: detections between points of the curve, hits between them, and all labels.
    members = np.concatenate([image[:last], image[hit_rows], label_image])
    bounds = np.concatenate([[0], ends, last + np.searchsorted(hit_rows, ends), [len(members)]])
    narrow = len(label_image) <= MOST_LABELS_IN_FLOAT32 // 2  # a resample can hold more labels than the data
    for counts in resamples.totals(members, bounds, np.float32 if narrow else np.float64):
        yield average_precision(run_down(np.add, counts[points:-1]), run_down(np.add, counts[:points]), counts[-1])


def ratio(part: Floats, whole: Floats) -> Estimate:
    """From sums whose first entry is the data's own and whose others are the resamples'."""
    values = np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)
    return Estimate(float(values[0]), values[1:])
