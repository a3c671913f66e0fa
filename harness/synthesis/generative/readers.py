"""From a model spec to something that reads an image's attributes."""

import importlib
import json
from dataclasses import replace

from harness.data.records import Pixels
from harness.errors import InputError
from harness.models.captioner import Unanswered
from harness.models.detector import Request
from harness.models.spec import Spec
from harness.models.user_code import UserCode, imported
from harness.synthesis.generative.extraction import AttributeReader, Question

_MODULES = {"gemini": "gemini_reader", "vlm": "local_reader"}


def load_reader(model: str, request: Request) -> AttributeReader:
    spec = reader_spec(model)
    request = replace(request, target=spec.target)
    if spec.backend == "python":
        return PythonReader(request)
    module = importlib.import_module(f"harness.synthesis.generative.{_MODULES[spec.backend]}")
    reader: AttributeReader = module.load_reader(request)
    return reader


def reader_spec(model: str) -> Spec:
    backend, _, target = model.partition(":")
    if backend.lower() not in (*_MODULES, "python") or not target:
        raise InputError(f"{model}: cannot read attributes. Give gemini:MODEL, vlm:ID or python:FILE:NAME.")
    return Spec.parse(model)


class PythonReader:
    """A function of an RGB array. It gets `question`, `schema` and `taxonomy` if it names them."""

    def __init__(self, request: Request) -> None:
        self._code = UserCode(imported(request.target), request)
        self.identity = self._code.fingerprint

    def read(self, image: Pixels, question: Question) -> str | Unanswered:
        offered = {"question": question.text, "schema": question.schema, "taxonomy": question.taxonomy.table()}
        reply = self._code.call(image.copy(), **offered)
        if isinstance(reply, Unanswered | None):
            return reply or Unanswered("an empty reply", final=True)
        if isinstance(reply, dict):
            return json.dumps({"top_down": True} | {str(name): value for name, value in reply.items()}, default=str)
        if not isinstance(reply, str):
            raise InputError(f"{self._code.name}: returned a {type(reply).__name__}. Return a dict, or JSON as a str.")
        return reply
