"""Which classes a network has, and which heatmap finds each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from harness.data.classes import payload_class
from harness.data.payloads import HELD_OUT, KINDS, UNNAMED
from harness.data.records import Dataset
from harness.training.recipe import Architecture


@dataclass(frozen=True)
class Planes:
    """A class has a heatmap of its own, unless it is a kind of payload. Those share the last.

    So doubt about a payload's kind does not lower the score that says it is there.
    """

    own: tuple[str, ...]
    kinds: tuple[str, ...]
    classes: tuple[str, ...]

    @classmethod
    def of(cls, classes: Sequence[str], architecture: Architecture) -> Self:
        kinds = tuple(name for name in classes if architecture.payloads and payload_class(name) in (*KINDS, UNNAMED))
        return cls(tuple(name for name in classes if name not in kinds), kinds, tuple(classes))

    @property
    def names(self) -> tuple[str, ...]:
        """The class of each heatmap."""
        return (*self.own, UNNAMED) if self.kinds else self.own

    def place(self, category: int) -> tuple[int, int | None]:
        """A class's heatmap, and its position among the kinds."""
        name = self.classes[category]
        return (len(self.own), self.kinds.index(name)) if name in self.kinds else (self.own.index(name), None)

    def categories(self) -> list[int]:
        """The class for each sum of a heatmap's position and a kind's."""
        return [self.classes.index(name) for name in (*self.own, *self.kinds)]


def held_out_classes(classes: Sequence[str]) -> list[str]:
    return [name for name in classes if payload_class(name) in HELD_OUT]


def without_unseen_kinds(data: Dataset) -> Dataset:
    """The data less its held-out classes that have no labels. A model must not list what it was never shown."""
    labelled, held_out = data.labelled_classes(), held_out_classes(data.classes)
    kept = [row for row, name in enumerate(data.classes) if row in labelled or name not in held_out]
    return replace(
        data,
        classes=tuple(data.classes[row] for row in kept),
        class_ids=tuple(data.class_ids[row] for row in kept),
        labels=replace(data.labels, category=np.searchsorted(kept, data.labels.category)),
    )
