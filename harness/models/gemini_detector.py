"""`gemini:MODEL` as a detector."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from harness.data.records import Pixels
from harness.errors import needs_extra
from harness.models.box_asking import OPTIONS, AskingDetector
from harness.models.box_replies import BoxQuestion
from harness.models.captioner import Unanswered
from harness.models.detector import ModelInfo, Request
from harness.models.gemini_client import PACING, Gemini, concurrency_of, image_part, steady

with needs_extra("gemini"):
    from google.genai import types

MOST_NEW_TOKENS = 8192
"""A box takes about 35, and thinking counts against the limit."""


class GeminiDetector(AskingDetector):
    def __init__(self, request: Request) -> None:
        request.allow(*OPTIONS, *PACING)
        super().__init__(request, BoxQuestion.of(request))
        self._config = steady(request, MOST_NEW_TOKENS).model_copy(update={"response_mime_type": "application/json"})
        self._concurrency = concurrency_of(request)
        self._gemini = Gemini.of(request)
        identity = hashlib.sha256(repr((request.target, self.question)).encode()).hexdigest()
        self.info = ModelInfo(self.question.classes, identity, "api", ("google-genai",), pacing_args=PACING)

    def ask(self, image: Pixels) -> str | Unanswered:
        return self._gemini.ask([image_part(image), types.Part(text=self.question.prompt)], self._config)

    def ask_all(self, images: Sequence[Pixels]) -> list[str | Unanswered]:
        with ThreadPoolExecutor(self._concurrency) as pool:
            return list(pool.map(self.ask, images))


def load(request: Request) -> GeminiDetector:
    return GeminiDetector(request)
