"""Seeded random draws that stay the same across NumPy releases, because they use only raw bits."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from .arrays import Array

Item = TypeVar("Item")

_BLOCK = 64


class Draws:
    """A stream of random values named by its key: equal keys give equal streams."""

    def __init__(self, *key: int | str) -> None:
        name = json.dumps([part if isinstance(part, str) else int(part) for part in key])
        entropy = int.from_bytes(hashlib.sha256(name.encode()).digest(), "big")
        self._bits = np.random.PCG64(np.random.SeedSequence(entropy))
        self._buffer: list[int] = []

    def _raw(self) -> int:
        if not self._buffer:
            self._buffer = self._bits.random_raw(_BLOCK).tolist()
        return self._buffer.pop()

    def seed(self) -> int:
        """A 63-bit key for another stream."""
        return self._raw() >> 1

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        return low + (high - low) * (self._raw() >> 11) * 2.0**-53

    def around(self, reach: float) -> float:
        """Uniform within `reach` of zero."""
        return self.uniform(-reach, reach)

    def angle(self) -> float:
        return self.uniform(0.0, math.tau)

    def integer(self, low: int, high: int) -> int:
        """From `low` up to, but not including, `high`."""
        if high <= low:
            raise ValueError(f"there is no integer from {low} up to {high}")
        return low + (self._raw() * (high - low) >> 64)

    def chance(self, probability: float) -> bool:
        return self.uniform() < probability

    def sign(self) -> int:
        return 1 if self.chance(0.5) else -1

    def choice(self, items: Sequence[Item]) -> Item:
        return items[self.integer(0, len(items))]

    def weighted(self, weights: Mapping[Item, float]) -> Item:
        remaining = self.uniform(0.0, math.fsum(weights.values()))
        for item, weight in weights.items():
            remaining -= weight
            if remaining < 0:
                return item
        return list(weights)[-1]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._raw())

    def uniforms(self, shape: int | tuple[int, ...], low: float = 0.0, high: float = 1.0) -> Array:
        bits = self._bits.random_raw(shape) >> np.uint64(11)
        values: Array = low + bits.astype(np.int64) * ((high - low) * 2.0**-53)
        return values

    def bells(self, *shape: int) -> Array:
        """Nearly normal values of unit variance: sums of four uniforms, which need no inexact functions."""
        quarters = self._bits.random_raw(shape).view(np.uint16).reshape(*shape, 4)
        total = quarters[..., 0].astype(np.int32) + quarters[..., 1] + quarters[..., 2] + quarters[..., 3]
        values: Array = (total - 131070) * (math.sqrt(3) / 65536)
        return values
