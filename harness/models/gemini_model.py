"""`gemini:MODEL`: captions from the Gemini API."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from harness.data.payloads import PROMPT
from harness.data.records import Pixels
from harness.errors import needs_extra
from harness.models.captioner import Unanswered
from harness.models.detector import ModelInfo, Request
from harness.models.gemini_client import PACING, Gemini, concurrency_of, image_part, steady

with needs_extra("gemini"):
    from google.genai import types

MOST_NEW_TOKENS = 2048
"""Thinking counts against the limit, so it is far above a caption's length."""


class GeminiCaptioner:
    def __init__(self, request: Request) -> None:
        request.allow("prompt", "max_new_tokens", *PACING)
        self.prompt = request.arg("prompt", str, PROMPT)
        self._config = steady(request, MOST_NEW_TOKENS)
        self._concurrency = concurrency_of(request)
        self._gemini = Gemini.of(request)
        identity = hashlib.sha256(repr((request.target, self.prompt)).encode()).hexdigest()
        self.info = ModelInfo((), identity, "api", ("google-genai",), pacing_args=PACING)

    def caption(self, images: Sequence[Pixels]) -> list[str | Unanswered]:
        with ThreadPoolExecutor(self._concurrency) as pool:
            return list(pool.map(self._caption, images))

    def _caption(self, image: Pixels) -> str | Unanswered:
        return self._gemini.ask([image_part(image), types.Part(text=self.prompt)], self._config)


def load(request: Request) -> GeminiCaptioner:
    return GeminiCaptioner(request)
