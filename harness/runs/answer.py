"""What a run stores for each image."""

from dataclasses import dataclass

from harness.data.claims import Claim
from harness.models.detector import Found


@dataclass(frozen=True)
class Answer:
    """A model's whole answer for one image, in the data set's classes."""

    file: str
    digest: str
    found: Found
    cut_at: float | None
    """The highest score below which the model's own cap may have dropped boxes."""
    claims: tuple[Claim, ...] = ()
