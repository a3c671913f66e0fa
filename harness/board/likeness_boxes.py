"""How a detector's boxes give away that they were copied."""

from typing import Self

import msgspec

from harness.scoring.entry import Entry


class BoxPrint(msgspec.Struct, frozen=True, tag=True):
    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls()

    def likeness(self, other: Self) -> str | None:
        return None


def boxes_like_labels(entry: Entry) -> str | None:
    return None
