"""What a captioning adapter must offer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from harness.data.records import Floats, Pixels
from harness.models.detector import ModelInfo


@dataclass(frozen=True)
class Unanswered:
    """A call that failed or was blocked. It is asked again when the run resumes, and is never scored."""

    reason: str
    final: bool = field(default=False, compare=False)
    """Whether asking again would pay for the same: the request was refused, or the reply blocked, empty or cut off."""


@runtime_checkable
class Captioner(Protocol):
    info: ModelInfo

    def caption(self, images: Sequence[Pixels]) -> list[str | Unanswered]:
        """The model's own words for each RGB image, without its prompt."""


@runtime_checkable
class Confident(Protocol):
    """A captioner that can say how sure it is of a word, which occlusion needs."""

    def confidence(self, images: Sequence[Pixels], caption: str, word: tuple[int, int]) -> Floats:
        """For each image, the probability of `caption[word[0]:word[1]]` after the text before it."""
