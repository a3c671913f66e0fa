"""Reading an image's attributes with a transformers model on this machine.

Small models cannot keep to a schema, so they are asked one thing at a time and the reply is put together here.
"""

import re
from dataclasses import replace

import numpy as np

from harness.data.records import Floats, Pixels
from harness.errors import listing, needs_extra
from harness.models.detector import Request, positive
from harness.models.vlm_model import MODEL_OPTIONS, VlmCaptioner
from harness.synthesis.generative.extraction import Question

with needs_extra("vlm"):
    from harness.models.vlm_interview import Interview

METHODS = ("choice", "words", "json")
_MOST_TOKENS = {"choice": 1, "words": 8, "json": 256}
_HORIZON = "Is the sky or the horizon visible in this image? Answer yes or no."
_DESCRIBE, _STATEMENT = "Describe this aerial photograph.", "This is an aerial view. The {name} is {value}"
_OPEN = "What kind of {name} does this aerial photograph show? Answer with one word."
_BLANK = np.full((384, 384, 3), 128, np.uint8)


class LocalReader:
    def __init__(self, request: Request) -> None:
        request.allow("method", "max_new_tokens", *MODEL_OPTIONS)
        self._method = request.arg("method", _method, METHODS[0])
        self._most_tokens = request.arg("max_new_tokens", positive, _MOST_TOKENS[self._method])
        model = VlmCaptioner(replace(request, args={k: v for k, v in request.args.items() if k in MODEL_OPTIONS}))
        self._dialogue = model.dialogue
        self._blank = Interview(self._dialogue, _BLANK)
        self._leanings: dict[tuple[str, ...], Floats] = {}
        self.identity = model.info.weights_sha256

    def read(self, image: Pixels, question: Question) -> str:
        self._dialogue.check(question.text)
        interview, table = Interview(self._dialogue, image), question.taxonomy.table()
        if self._method == "json":
            return interview.reply(question.text, self._most_tokens)
        yes, no = np.logaddexp(*interview.likelihoods(_HORIZON, ["Yes", "No", "yes", "no"]).reshape(2, 2))
        if self._method == "choice":
            values = {name: self._choice(interview, name, choices) for name, choices in table.items()}
        else:
            values = {name: self._words(interview, name) for name in table}
        return question.reply(bool(no >= yes), values)

    def _choice(self, interview: Interview, name: str, values: list[str]) -> str:
        """The value that the image makes likelier than a blank one does: a model has its favourite words."""
        statements = tuple(_STATEMENT.format(name=name, value=value) for value in values)
        if statements not in self._leanings:
            self._leanings[statements] = self._blank.likelihoods(_DESCRIBE, statements)
        return values[int(np.argmax(interview.likelihoods(_DESCRIBE, statements) - self._leanings[statements]))]

    def _words(self, interview: Interview, name: str) -> str:
        return re.split(r"\.(?!\d)|\n", interview.reply(_OPEN.format(name=name), self._most_tokens))[0]


def _method(text: str) -> str:
    if text not in METHODS:
        raise ValueError(f"must be one of {listing(METHODS)}")
    return text


def load_reader(request: Request) -> LocalReader:
    return LocalReader(request)
