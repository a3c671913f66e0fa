"""Reading an image's attributes with Gemini, which is held to the question's schema."""

from harness.data.records import Pixels
from harness.errors import needs_extra
from harness.models.captioner import Unanswered
from harness.models.detector import Request
from harness.models.gemini_client import PATIENCE, Gemini, image_part, steady
from harness.synthesis.generative.extraction import Question

with needs_extra("gemini"):
    from google.genai import types

MOST_NEW_TOKENS = 4096
"""Thinking counts against the limit, so it is far above a reply's length."""


class GeminiReader:
    def __init__(self, request: Request) -> None:
        request.allow("max_new_tokens", *PATIENCE)
        self._config = steady(request, MOST_NEW_TOKENS)
        self._gemini = Gemini.of(request)

    def read(self, image: Pixels, question: Question) -> str | Unanswered:
        form = {"response_mime_type": "application/json", "response_json_schema": question.schema}
        return self._gemini.ask(
            [image_part(image), types.Part(text=question.text)], self._config.model_copy(update=form)
        )


def load_reader(request: Request) -> GeminiReader:
    return GeminiReader(request)
