"""Sorting and splitting rows, faster than NumPy's general ways."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data.records import Ints


def lexsort(*keys: NDArray[Any]) -> Ints:
    """`np.lexsort`, whose last key leads. The others are looked at only where that one ties."""
    order = np.argsort(keys[-1])
    leading, tied = keys[-1][order], np.zeros(len(order) + 1, bool)
    tied[1:-1] = leading[1:] == leading[:-1]
    tied = tied[1:] | tied[:-1]
    rows = np.sort(order[tied])
    order[tied] = rows[np.lexsort([key[rows] for key in keys])]
    return order


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of keys from 0 up. NumPy radix-sorts those of 16 bits or fewer."""
    return np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")


def split_by(rows: Ints, keys: Ints, wanted: Ints) -> list[Ints]:
    """For each wanted key, the rows that have it, in their given order."""
    if len(wanted) <= 2:
        return [rows[keys == key] for key in wanted]
    bounds = np.append(0, np.cumsum(np.bincount(keys, minlength=wanted.max() + 1)))
    rows = rows[stable_order(keys)]
    return [rows[bounds[key] : bounds[key + 1]] for key in wanted]


def rows_by(keys: Ints, count: int) -> list[Ints]:
    """The rows that have the key 0, 1, … `count` − 1."""
    return split_by(np.arange(len(keys)), keys, np.arange(count))
