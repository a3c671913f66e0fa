"""`gemini:MODEL`: captions from the Gemini API."""

import hashlib
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from PIL import Image

from harness.data.payloads import PROMPT
from harness.data.records import Pixels
from harness.errors import InputError, needs_extra
from harness.models.captioner import Unanswered
from harness.models.detector import ModelInfo, Request, positive
from harness.models.gemini_client import ATTEMPTS, TIMEOUT_SECONDS, Gemini, text_of

with needs_extra("gemini"):
    from google.genai import types

MOST_NEW_TOKENS = 2048
"""Thinking counts against the limit, so it is far above a caption's length."""
CONCURRENCY, MOST_CONCURRENCY = 8, 64
MOST_IMAGE_BYTES = 14 << 20
"""In base64, this fills the 20 MB that a request may have."""
_PACING = ("concurrency", "attempts", "timeout")


class GeminiCaptioner:
    def __init__(self, request: Request) -> None:
        request.allow("prompt", "max_new_tokens", *_PACING)
        self.prompt = request.arg("prompt", str, PROMPT)
        most_tokens = request.arg("max_new_tokens", positive, MOST_NEW_TOKENS)
        self._config = types.GenerateContentConfig(temperature=0, seed=0, max_output_tokens=most_tokens)
        self._concurrency = request.arg("concurrency", positive, CONCURRENCY)
        if self._concurrency > MOST_CONCURRENCY:
            raise InputError(f"--model-arg concurrency={self._concurrency}: the limit is {MOST_CONCURRENCY}.")
        patience = request.arg("attempts", positive, ATTEMPTS), request.arg("timeout", positive, TIMEOUT_SECONDS)
        self._gemini = Gemini(request.target, *patience)
        identity = hashlib.sha256(repr((request.target, self.prompt)).encode()).hexdigest()
        self.info = ModelInfo((), identity, "api", ("google-genai",), pacing_args=_PACING)

    def caption(self, images: Sequence[Pixels]) -> list[str | Unanswered]:
        with ThreadPoolExecutor(self._concurrency) as pool:
            return list(pool.map(self._caption, images))

    def _caption(self, image: Pixels) -> str | Unanswered:
        png = io.BytesIO()
        Image.fromarray(image).save(png, "PNG")
        if png.tell() > MOST_IMAGE_BYTES:
            raise InputError(
                f"An image of {image.shape[1]}×{image.shape[0]} px is over the {MOST_IMAGE_BYTES >> 20} MiB that can "
                "be sent to Gemini. Shrink it, or caption crops."
            )
        parts = [types.Part.from_bytes(data=png.getvalue(), mime_type="image/png"), types.Part(text=self.prompt)]
        reply = self._gemini.generate(parts, self._config)
        if isinstance(reply, Unanswered):
            return reply
        if reply.finish_reason == types.FinishReason.MAX_TOKENS:
            return text_of(reply) or Unanswered("cut off before any text: raise --model-arg max_new_tokens")
        return text_of(reply) or Unanswered("an empty reply")


def load(request: Request) -> GeminiCaptioner:
    return GeminiCaptioner(request)
