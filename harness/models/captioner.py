"""What a captioning adapter must offer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from harness.data.records import Floats, Pixels
from harness.errors import InputError, counted
from harness.models.detector import ModelInfo


@dataclass(frozen=True)
class Unanswered:
    """A call that failed or was blocked. It is asked again when the run resumes, and is never scored."""

    reason: str
    final: bool = field(default=False, compare=False)
    """Whether asking again would pay for the same: the request was refused, or the reply blocked, empty or cut off."""


class NoReplies(InputError):
    """Unlike other errors, it comes after all the other images are answered."""

    def __init__(self, failures: Mapping[str, Unanswered]) -> None:
        file, first = next(iter(failures.items()))
        super().__init__(
            f"There is no reply for {counted(len(failures), 'image')}, so the run cannot be scored yet. "
            f"The first is {file}: {first.reason.rstrip('.')}."
        )
        self.failures = failures


def refuse_unanswered(failures: Mapping[str, Unanswered]) -> None:
    """End a run whose other images are answered. `failures` is by file."""
    if failures:
        raise NoReplies(failures)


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
