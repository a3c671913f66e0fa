"""What the detectors that answer in words share: ask, read the reply, and never take a failure for an empty image."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from harness.data.progress import Progress
from harness.data.records import Pixels
from harness.errors import InputError
from harness.models.box_replies import BoxQuestion
from harness.models.captioner import Unanswered
from harness.models.detector import Found, ModelInfo, Request

OPTIONS = ("classes", "prompt", "box_order", "box_scale", "max_new_tokens", "unusable")


class AskingDetector(ABC):
    info: ModelInfo

    def __init__(self, request: Request, question: BoxQuestion) -> None:
        self.question = question
        self._counts_unusable_as_miss = request.arg("unusable", _is_miss, False)

    @abstractmethod
    def ask_all(self, images: Sequence[Pixels]) -> Sequence[str | Unanswered]: ...

    def ask(self, image: Pixels) -> str | Unanswered:
        return self.ask_all([image])[0]

    def parse(self, reply: str, width: int, height: int) -> Found | Unanswered:
        return self.question.parse(reply, width, height)

    def attempt(self, images: Sequence[Pixels]) -> list[Found | Unanswered]:
        """As `detect`, but one failure spares the other replies."""
        return [self._outcome(image, reply) for image, reply in zip(images, self.ask_all(images), strict=True)]

    def detect(self, images: Sequence[Pixels], wanted: Sequence[int]) -> list[Found]:
        outcomes = self.attempt(images)
        if failures := [outcome for outcome in outcomes if isinstance(outcome, Unanswered)]:
            raise InputError(f"there is no usable reply: {failures[0].reason}.")
        return [outcome for outcome in outcomes if isinstance(outcome, Found)]

    def _outcome(self, image: Pixels, reply: str | Unanswered) -> Found | Unanswered:
        outcome = reply if isinstance(reply, Unanswered) else self.parse(reply, image.shape[1], image.shape[0])
        if isinstance(outcome, Found) or not outcome.final:
            return outcome
        if not self._counts_unusable_as_miss:
            return Unanswered(f"{outcome.reason} (--model-arg unusable=miss scores such replies as misses)", True)
        Progress().say(f"Counted as finding nothing: {outcome.reason}")
        return Found.nothing()


def _is_miss(text: str) -> bool:
    if text not in ("retry", "miss"):
        raise ValueError("must be retry or miss")
    return text == "miss"
