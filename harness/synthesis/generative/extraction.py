"""Asking a multimodal model what an image shows, and reading its reply.

A reader returns raw text and `Question.parse` reads it, so that a reply can be stored before it is understood.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from harness.data.attributes import column_name
from harness.data.records import Pixels
from harness.models.captioner import Unanswered
from harness.synthesis.generative.taxonomy import OTHER, TOP_DOWN, Taxonomy, plain

VIEW_QUESTION = "Is this an aerial photograph that looks straight down, with no horizon and no oblique view?"
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Reading:
    top_down: bool
    values: dict[str, str]
    """The model's own words for every attribute, for `Matcher.match`. They are empty where it gave none."""


@dataclass(frozen=True)
class Question:
    """Make it from the taxonomy as configured: one that has grown would change the request."""

    taxonomy: Taxonomy

    @property
    def text(self) -> str:
        lines = [f"- {name}: one of {json.dumps(values, ensure_ascii=False)}" for name, values in self._choices.items()]
        return "\n".join(
            [
                "Describe the image as one JSON object with these fields. Go only by what is visible.",
                f"- {TOP_DOWN}: true or false. {VIEW_QUESTION}",
                *lines,
                f'Choose "{OTHER}" only if no listed value fits. Then name what you see, in one to three words, in a '
                f'field with "_{OTHER}" after its name, such as "{self.taxonomy.names[0]}_{OTHER}".',
            ]
        )

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of a reply."""
        fields: dict[str, Any] = {TOP_DOWN: {"type": "boolean"}}
        for name, values in self._choices.items():
            fields |= {name: {"type": "string", "enum": values}, f"{name}_{OTHER}": {"type": "string"}}
        return {"type": "object", "properties": fields, "required": [TOP_DOWN, *self._choices]}

    @property
    def _choices(self) -> dict[str, list[str]]:
        return {name: list(dict.fromkeys([*values, OTHER])) for name, values in self.taxonomy.table().items()}

    def reply(self, top_down: bool, values: Mapping[str, str]) -> str:
        """The raw text that says this, as the schema has it."""
        fields: dict[str, object] = {TOP_DOWN: top_down}
        for name, value in values.items():
            fields |= {name: value} if value in self._choices[name] else {name: OTHER, f"{name}_{OTHER}": value}
        return json.dumps(fields, ensure_ascii=False)

    def parse(self, raw: str) -> Reading | Unanswered:
        """Code fences and words around the object are passed over. A reply that was cut off is not guessed at."""
        start = raw.find("{")
        if start < 0:
            return Unanswered("the reply holds no JSON object", final=True)
        try:
            given, _ = json.JSONDecoder().raw_decode(raw, start)
        except (ValueError, RecursionError):
            return Unanswered("the reply's JSON is cut off or malformed", final=True)
        fields = {_key(name): value for name, value in given.items()}
        top_down = _TRUTHS.get(plain(_words(fields.get(_key(TOP_DOWN)))))
        if top_down is None:
            return Unanswered(f"the reply has no true or false for {TOP_DOWN}", final=True)
        values = {}
        for name in self.taxonomy.names:
            choice, free = (_words(fields.get(_key(field))) for field in (name, f"{name}_{OTHER}"))
            values[name] = free if free and plain(choice) in ("", OTHER) else choice
        return Reading(top_down, values)


class AttributeReader(Protocol):
    def read(self, image: Pixels, question: Question) -> str | Unanswered:
        """The model's raw reply about an RGB image."""


def _key(name: str) -> str:
    return re.sub("[ -]", "_", column_name(name))


def _words(value: object) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return str(value).strip() if isinstance(value, str | int | float) else ""
