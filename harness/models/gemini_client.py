"""Calling the Gemini API: the key, retries, and what each kind of failure means."""

import io
import os
import re
from collections.abc import Sequence
from typing import Self

from PIL import Image

from harness.data.records import Pixels
from harness.errors import InputError, needs_extra, printable
from harness.models.captioner import Unanswered
from harness.models.detector import Request, positive

with needs_extra("gemini"):
    from google.genai import Client, errors, types

KEY_VARIABLES = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
"""In the order that Google's own tools read them."""
ATTEMPTS, TIMEOUT_SECONDS = 5, 120
FIRST_DELAY_SECONDS = 1.0
CONCURRENCY, MOST_CONCURRENCY = 8, 64
PATIENCE = ("attempts", "timeout")
PACING = ("concurrency", *PATIENCE)
MOST_IMAGE_BYTES = 14 << 20
"""In base64, this fills the 20 MB that a request may have."""
_MOST_REASON_CHARACTERS = 300


class Gemini:
    """One model of the API. It may be called from several threads."""

    def __init__(self, model: str, attempts: int = ATTEMPTS, timeout: int = TIMEOUT_SECONDS) -> None:
        self._variable = next((name for name in KEY_VARIABLES if os.environ.get(name, "").strip()), KEY_VARIABLES[-1])
        self._key = os.environ.get(self._variable, "").strip()
        if not self._key:
            raise InputError(f"gemini:{model} needs an API key. Put it in the environment variable {self._variable}.")
        if not re.fullmatch(r"[!-~]+", self._key):  # the HTTP library would quote the whole key in its complaint
            raise InputError(f"{self._variable} holds a space or a character that no key has. Copy the key again.")
        if not re.fullmatch(r"(models/|tunedModels/)?\w[\w.-]*", model):
            raise InputError(f"gemini:{model}: is not a model's name. Write it as in gemini:gemini-2.5-flash.")
        self.model = model
        retries = types.HttpRetryOptions(
            attempts=attempts, initial_delay=FIRST_DELAY_SECONDS, jitter=FIRST_DELAY_SECONDS
        )
        options = types.HttpOptions(timeout=timeout * 1000, retry_options=retries)
        self._client = Client(vertexai=False, api_key=self._key, http_options=options)

    @classmethod
    def of(cls, request: Request) -> Self:
        patience = request.arg("attempts", positive, ATTEMPTS), request.arg("timeout", positive, TIMEOUT_SECONDS)
        return cls(request.target, *patience)

    def ask(self, parts: Sequence[types.Part], config: types.GenerateContentConfig) -> str | Unanswered:
        """The reply's text, even if it was cut off part of the way."""
        reply = self.generate(parts, config)
        if isinstance(reply, Unanswered):
            return reply
        is_cut = reply.finish_reason == types.FinishReason.MAX_TOKENS
        reason = "cut off before any text: raise --model-arg max_new_tokens" if is_cut else "an empty reply"
        return text_of(reply) or Unanswered(reason, final=True)

    def generate(
        self, parts: Sequence[types.Part], config: types.GenerateContentConfig
    ) -> types.Candidate | Unanswered:
        """A reply that ended by itself or at the token limit. A fault that every call would meet is an InputError."""
        no_tools = {"automatic_function_calling": types.AutomaticFunctionCallingConfig(disable=True)}
        try:
            response = self._client.models.generate_content(
                model=self.model,
                contents=types.Content(role="user", parts=list(parts)),
                config=config.model_copy(update=no_tools),
            )
        except errors.APIError as error:
            reason = self._without_key(f"HTTP {error.code}: {error.message or error.status}")
            if remedy := self._remedy(error):
                raise InputError(
                    f"gemini:{self.model}: {reason.rstrip('.')}. {remedy}"
                ) from None  # it may hold the key
            return Unanswered(reason, final=error.code == 400)
        except Exception as error:  # the network, the JSON decoder and pydantic each raise their own
            return Unanswered(self._without_key(f"{type(error).__name__}: {error}"))
        if not response.candidates:
            blocked = response.prompt_feedback and response.prompt_feedback.block_reason
            reason = self._without_key(f"blocked: {blocked.value}") if blocked else "an empty reply"
            return Unanswered(reason, final=True)
        candidate = response.candidates[0]
        if (ending := candidate.finish_reason) and ending not in (ending.STOP, ending.MAX_TOKENS):
            return Unanswered(self._without_key(f"blocked: {ending.value}"), final=True)
        return candidate

    def _remedy(self, error: errors.APIError) -> str | None:
        if error.code in (401, 403) or (error.code == 400 and re.search("API[ _]key", str(error.details), re.I)):
            return f"Check the key in {self._variable}."
        if error.code == 404:
            return "Check the model's name: old ones are retired."
        if error.status == "FAILED_PRECONDITION":
            return "Check the project's billing and region."
        return None

    def _without_key(self, text: str) -> str:
        return printable(" ".join(text.replace(self._key, "[key]").split()))[:_MOST_REASON_CHARACTERS]


def text_of(candidate: types.Candidate) -> str:
    """The reply without the model's thoughts."""
    parts = (candidate.content and candidate.content.parts) or []
    return "".join(part.text for part in parts if part.text and not part.thought).strip()


def image_part(image: Pixels) -> types.Part:
    png = io.BytesIO()
    Image.fromarray(image).save(png, "PNG")
    if png.tell() > MOST_IMAGE_BYTES:
        raise InputError(
            f"An image of {image.shape[1]}×{image.shape[0]} px is over the {MOST_IMAGE_BYTES >> 20} MiB that can "
            "be sent to Gemini. Shrink it, or send tiles or crops."
        )
    return types.Part.from_bytes(data=png.getvalue(), mime_type="image/png")


def concurrency_of(request: Request) -> int:
    concurrency = request.arg("concurrency", positive, CONCURRENCY)
    if concurrency > MOST_CONCURRENCY:
        raise InputError(f"--model-arg concurrency={concurrency}: the limit is {MOST_CONCURRENCY}.")
    return concurrency


def steady(request: Request, most_tokens: int) -> types.GenerateContentConfig:
    """Settings under which a reply varies least."""
    most_tokens = request.arg("max_new_tokens", positive, most_tokens)
    return types.GenerateContentConfig(temperature=0, seed=0, max_output_tokens=most_tokens)
