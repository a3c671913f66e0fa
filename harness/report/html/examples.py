"""Mistakes as things to draw, and the choice of the worst ones in a slice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from harness.data.claims import Claim
from harness.data.records import Dataset, Flags, Floats, Ints
from harness.scoring.protocols import place_within

Style = Literal["label", "prediction", "miss", "alarm", "point"]
_CANDIDATES = 200


class Mark(NamedTuple):
    style: Style
    box: Sequence[float]
    """A point is a box of no size."""


@dataclass(frozen=True)
class Example:
    image: int
    view: Floats
    """The box that the picture must show."""
    marks: list[Mark]
    """The most important first."""
    title: str
    detail: str = ""
    heated: Claim | None = None
    """A claim whose heatmap is laid over the picture."""


@dataclass(frozen=True)
class Gallery:
    """All mistakes of one sort, worst first. Only those that get shown are turned into examples."""

    title: str
    order: str
    """What makes one the worst, in words."""
    rows: Ints
    """What `example` takes."""
    image: Ints
    example: Callable[[int], Example]

    def worst(self, data: Dataset, chosen: Flags, most: int) -> "Selection":
        """One from each group before a second from any, since twins repeat the same mistake."""
        inside = np.flatnonzero(chosen)
        first = inside[:_CANDIDATES]
        group = self.image[first] if data.images.groups is None else data.images.groups.codes[self.image[first]]
        picked = np.sort(first[np.argsort(place_within(group), kind="stable")[:most]])
        return Selection(self, self.rows[picked].tolist(), len(inside))


@dataclass(frozen=True)
class Selection:
    gallery: Gallery
    rows: list[int]
    total: int


def square_around(box: Floats, times: float, least: float) -> Floats:
    side = max(least, times * box[2:].max())
    return np.array([*(box[:2] + (box[2:] - side) / 2), side, side])
