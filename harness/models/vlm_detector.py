"""`vlm:ID[@REV]` as a detector: PaliGemma's <loc> tokens, or a chat model's JSON."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from harness.data.records import Pixels
from harness.models.box_asking import OPTIONS, AskingDetector
from harness.models.box_replies import BoxQuestion
from harness.models.detector import Request
from harness.models.vlm_model import MODEL_OPTIONS, VlmCaptioner

MOST_NEW_TOKENS = 1024


class VlmDetector(AskingDetector):
    def __init__(self, request: Request) -> None:
        request.allow(*OPTIONS, *MODEL_OPTIONS)
        BoxQuestion.of(request)  # a bad option is refused before the download
        own = {name: text for name, text in request.args.items() if name in (*MODEL_OPTIONS, "max_new_tokens")}
        self._model = VlmCaptioner(replace(request, args={"max_new_tokens": str(MOST_NEW_TOKENS)} | own))
        family = self._model.dialogue.model.config.model_type
        order = "yxyx" if "gemma" in family else "xyxy"  # as Google's models, and the others, were taught
        super().__init__(request, BoxQuestion.of(request, order, in_tokens=family == "paligemma"))
        self._model.dialogue.check(self.question.prompt)
        identity = hashlib.sha256(repr((self._model.info.weights_sha256, self.question)).encode()).hexdigest()
        self.info = replace(self._model.info, classes=self.question.classes, weights_sha256=identity)

    def ask_all(self, images: Sequence[Pixels]) -> list[str]:
        return self._model.answer(images, [self.question.prompt] * len(images))


def load(request: Request) -> VlmDetector:
    return VlmDetector(request)
