"""How many of each annotator's boxes a person approved."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from harness.synthesis.review.proposals import Proposal, Review


class Rate(msgspec.Struct, frozen=True):
    proposed: int
    approved: int
    rejected: int
    rate: float | None
    """The approved share of the boxes that were looked at."""


class Rates(msgspec.Struct, frozen=True):
    annotators: dict[str, Rate]
    total: Rate
    """A box that several annotators proposed counts once."""
    added: int
    model_labelled: int
    images: int
    images_reviewed: int

    def rows(self) -> list[tuple[str, ...]]:
        """As a table for people, with its header."""
        rows = [
            (name, f"{one.proposed:,}", f"{one.approved:,}", f"{one.rejected:,}", _percent(one.rate))
            for name, one in (*self.annotators.items(), ("All, merged", self.total))
        ]
        return [("Annotator", "Proposed", "Approved", "Rejected", "Approval rate"), *rows]

    def summary(self) -> str:
        return (
            f"Images reviewed: {self.images_reviewed:,} of {self.images:,}. Boxes added: {self.added:,}. "
            f"Boxes that nobody reviewed, marked model-labelled: {self.model_labelled:,}."
        )


def approval_rates(review: Review) -> Rates:
    boxes = [box for own in review.boxes.values() for box in own]
    states = Counter(box.state for box in boxes)
    return Rates(
        {name: _rate(box for box in boxes if name in box.annotators) for name in review.proposals.annotators},
        _rate(box for box in boxes if box.annotators or box.state != "added"),
        states["added"],
        states["model-labelled"],
        len(review.boxes),
        sum(review.image_state(image) == "reviewed" for image in review.boxes),
    )


def _rate(boxes: Iterable[Proposal]) -> Rate:
    """An annotator that later finds a box which a person added was right about it."""
    states = Counter(box.state for box in boxes)
    approved, rejected = states["approved"] + states["added"], states["rejected"]
    return Rate(states.total(), approved, rejected, approved / (approved + rejected) if approved + rejected else None)


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"
