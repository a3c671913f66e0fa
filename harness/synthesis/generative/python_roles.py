"""`python:MODULE_OR_FILE:NAME` as the writer of prompts, the maker of images or their editor."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from harness.data.files import read_bytes
from harness.data.records import Pixels
from harness.errors import InputError
from harness.models.captioner import Unanswered
from harness.models.detector import Request
from harness.models.user_code import UserCode, imported

_NOTHING = Unanswered("an empty reply", final=True)


class PythonRole:
    def __init__(self, request: Request) -> None:
        self._code = UserCode(imported(request.target), request)

    def write(self, instruction: str, seed: int) -> str | Unanswered:
        reply = self._code.call(instruction, seed=seed)
        if not isinstance(reply, str | Unanswered | None):
            raise InputError(f"{self._code.name}: returned a {type(reply).__name__}. Return the prompt as text.")
        return reply or _NOTHING

    def make(self, prompt: str, seed: int) -> bytes | Unanswered:
        return self._file(self._code.call(prompt, seed=seed))

    def edit(self, image: Pixels, prompt: str, seed: int) -> bytes | Unanswered:
        return self._file(self._code.call(image, prompt, seed=seed))

    def _file(self, reply: object) -> bytes | Unanswered:
        if isinstance(reply, bytes | Unanswered | None):
            return reply or _NOTHING
        if isinstance(reply, Path):
            return read_bytes(reply)
        if isinstance(reply, np.ndarray) and reply.dtype == np.uint8 and reply.shape[2:] == (3,) and reply.size:
            reply = Image.fromarray(reply)
        if not isinstance(reply, Image.Image):
            what = (
                f"{reply.dtype} array of shape {reply.shape}" if isinstance(reply, np.ndarray) else type(reply).__name__
            )
            raise InputError(
                f"{self._code.name}: returned a {what}. Return a PIL image, a uint8 array of shape (height, width, 3), "
                "an image file's bytes or its Path, or None for no image."
            )
        png = io.BytesIO()
        reply.convert("RGB").save(png, "PNG")
        return png.getvalue()


load_writer = load_maker = load_editor = PythonRole
