"""Calling the Gemini API: the key, retries, and what each kind of failure means."""

import os
import re
from collections.abc import Sequence

from harness.errors import InputError, needs_extra, printable
from harness.models.captioner import Unanswered

with needs_extra("gemini"):
    from google import genai
    from google.genai import errors, types

KEY_VARIABLES = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
"""In the order that Google's own tools read them."""
ATTEMPTS, TIMEOUT_SECONDS = 5, 120
FIRST_DELAY_SECONDS = 1.0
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
        self._client = genai.Client(vertexai=False, api_key=self._key, http_options=options)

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
            return Unanswered(reason)
        except Exception as error:  # the network, the JSON decoder and pydantic each raise their own
            return Unanswered(self._without_key(f"{type(error).__name__}: {error}"))
        if not response.candidates:
            blocked = response.prompt_feedback and response.prompt_feedback.block_reason
            return Unanswered(self._without_key(f"blocked: {blocked.value}") if blocked else "an empty reply")
        candidate = response.candidates[0]
        if (ending := candidate.finish_reason) and ending not in (ending.STOP, ending.MAX_TOKENS):
            return Unanswered(self._without_key(f"blocked: {ending.value}"))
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
