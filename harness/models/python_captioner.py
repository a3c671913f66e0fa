"""`python:MODULE_OR_FILE:NAME` as a captioner: any function or class that turns an RGB array into text."""

import contextlib
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from harness.data.records import Floats, Pixels
from harness.errors import InputError
from harness.models.captioner import Unanswered
from harness.models.detector import ModelInfo, Request
from harness.models.user_code import UserCode, blamed_on, imported


class PythonCaptioner:
    def __init__(self, code: UserCode, request: Request) -> None:
        self._code = code
        self.info = ModelInfo((), code.fingerprint, request.device, hash_is_complete=False)

    def caption(self, images: Sequence[Pixels]) -> list[str | Unanswered]:
        return [self._text(reply) for reply in self._code.replies(images)]

    def _text(self, reply: Any) -> str | Unanswered:
        if reply is None:
            return Unanswered(f"{self._code.name} returned None")
        if not isinstance(reply, str):
            raise InputError(f"{self._code.name}: returned a {type(reply).__name__}. Return the caption as a str.")
        return reply


class ConfidentPythonCaptioner(PythonCaptioner):
    def confidence(self, images: Sequence[Pixels], caption: str, word: tuple[int, int]) -> Floats:
        with blamed_on(self._code.name):
            chances = np.array(self._code.model.confidence([image.copy() for image in images], caption, word), float)
        if chances.shape != (len(images),) or not (np.isfinite(chances) & (chances >= 0)).all():
            raise InputError(f"{self._code.name}: its `confidence` must return one probability for each image.")
        return chances


def load(request: Request) -> PythonCaptioner:
    return of_code(UserCode(imported(request.target), request), request)


def of_code(code: UserCode, request: Request) -> PythonCaptioner:
    return (ConfidentPythonCaptioner if hasattr(code.model, "confidence") else PythonCaptioner)(code, request)


def gives_captions(code: UserCode, sample: Callable[[], Pixels]) -> bool:
    """Whether it is a captioner or a detector. If it does not say, it is asked about one image."""
    if hasattr(code.model, "classes"):
        return False
    with contextlib.suppress(ValueError, TypeError):  # not everything has a signature
        if inspect.signature(code.model).return_annotation in (str, "str", str | None, "str | None"):
            return True
    return hasattr(code.model, "confidence") or isinstance(code.replies([sample()])[0], str | None)
