"""Gemini as the writer of prompts, the maker of images and their editor."""

from harness.data.records import Pixels
from harness.errors import needs_extra
from harness.models.captioner import Unanswered
from harness.models.detector import Request, positive
from harness.models.gemini_client import PATIENCE, Gemini, image_part, text_of

with needs_extra("gemini"):
    from google.genai import types

MOST_NEW_TOKENS = 4096
"""Thinking counts against the limit, so it is far above a prompt's length."""
_CUT_OFF = Unanswered("cut off at the token limit", final=True)
_IMAGE_OPTIONS = ("aspect_ratio", "image_size")


class GeminiWriter:
    def __init__(self, request: Request) -> None:
        request.allow("max_new_tokens", *PATIENCE)
        self._most_tokens = request.arg("max_new_tokens", positive, MOST_NEW_TOKENS)
        self._gemini = Gemini.of(request)

    def write(self, instruction: str, seed: int) -> str | Unanswered:
        config = types.GenerateContentConfig(seed=seed, max_output_tokens=self._most_tokens)
        reply = self._gemini.generate([types.Part(text=instruction)], config)
        if isinstance(reply, Unanswered):
            return reply
        # Half a prompt may lack half the attributes.
        return _CUT_OFF if reply.finish_reason == types.FinishReason.MAX_TOKENS else text_of(reply)


class GeminiPainter:
    def __init__(self, request: Request) -> None:
        request.allow(*_IMAGE_OPTIONS, *PATIENCE)
        options = {name: request.args[name] for name in _IMAGE_OPTIONS if name in request.args}
        self._shape = types.ImageConfig.model_validate(options) if options else None
        self._gemini = Gemini.of(request)

    def make(self, prompt: str, seed: int) -> bytes | Unanswered:
        return self._image([types.Part(text=prompt)], seed)

    def edit(self, image: Pixels, prompt: str, seed: int) -> bytes | Unanswered:
        return self._image([image_part(image), types.Part(text=prompt)], seed)

    def _image(self, parts: list[types.Part], seed: int) -> bytes | Unanswered:
        config = types.GenerateContentConfig(response_modalities=["IMAGE"], image_config=self._shape, seed=seed)
        reply = self._gemini.generate(parts, config)
        if isinstance(reply, Unanswered):
            return reply
        # A model that thinks sends its sketches before the image.
        for part in reversed((reply.content and reply.content.parts) or []):
            if part.inline_data and part.inline_data.data and not part.thought:
                return part.inline_data.data
        is_cut = reply.finish_reason == types.FinishReason.MAX_TOKENS
        return _CUT_OFF if is_cut else Unanswered("a reply without an image", final=True)


load_writer = GeminiWriter
load_maker = load_editor = GeminiPainter
