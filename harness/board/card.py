"""`submission.toml`: what the authors say about their entry."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta
from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from harness.board.fields import field_problems
from harness.data.benchmark import Sha256
from harness.models.spec import BASELINE, REFERENCE

CARD_FILE = "submission.toml"
FORMAT_VERSION = 1
_SECRET_PARAMETER = re.compile(r"(?i)(token|secret|signature|sig|password|api_?key|\bkey)=")

Name = Annotated[str, Meta(min_length=1, max_length=80)]
Text = Annotated[str, Meta(min_length=1, max_length=1000)]

QUESTIONS = {
    "name": "the entry's name on the leaderboard",
    "authors": "who made it",
    "licence": "the model's licence as an SPDX expression, such as Apache-2.0 or LicenseRef-Proprietary",
    "training_data": "what it was trained on, in a sentence",
    "trained_on_renders": "whether any part was trained or tuned on this project's renders",
    "trained_on_guns": "whether any part was trained or tuned on images of drone-mounted guns",
}
"""The fields that a submitter must give."""


class Card(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    format_version: Annotated[int, Meta(ge=FORMAT_VERSION, le=FORMAT_VERSION)]
    name: Name
    authors: Annotated[tuple[Name, ...], Meta(min_length=1, max_length=50)]
    description: Text | None = None
    links: Annotated[tuple[Text, ...], Meta(max_length=10)] = ()
    licence: Name
    parameters: Annotated[int, Meta(ge=0, le=10**15)] | None = None
    model: Text | None = None
    """The spec for `harness eval --model`. Predictions made elsewhere may have none."""
    weights: Text | None = None
    """The address from which anyone can get them."""
    weights_sha256: Sha256 | None = None
    training_data: Text
    trained_on_renders: bool
    trained_on_guns: bool

    @property
    def is_built_in(self) -> bool:
        return is_built_in(self.model or "")

    @property
    def auditable(self) -> bool:
        """Whether a maintainer could get the very same model and run it."""
        return self.weights_sha256 is not None and (self.weights is not None or self.is_built_in)


def is_built_in(spec: str) -> bool:
    """The model comes with the harness, and so needs no address."""
    return spec == REFERENCE or spec.startswith(f"{BASELINE}:")


def card_problems(document: dict[str, Any]) -> Iterator[str]:
    yield from field_problems(document, Card)
    for field, value in document.items():
        for text in value if isinstance(value, list | tuple) else [value]:
            if isinstance(text, str) and field in Card.__struct_fields__ and (problem := _text_problem(field, text)):
                yield f"`{field}` {problem}"
    if denies_renders(document):
        yield f"`trained_on_renders` must be true, as `{REFERENCE}` was trained on them."


def denies_renders(document: dict[str, Any]) -> bool:
    """Whether a card would put the bundled model among those that never saw our renders."""
    return document.get("model") == REFERENCE and document.get("trained_on_renders") is False


def _text_problem(field: str, text: str) -> str | None:
    # Format characters include those that reverse the text around them. Persian and emoji need the two joiners.
    letters = text.replace("\u200c", "").replace("\u200d", "")
    if any(unicodedata.category(letter) in ("Cc", "Cf", "Cs", "Zl", "Zp") for letter in letters) or (
        text and not letters.strip()
    ):
        return "is blank, or has a line break or an invisible character. Write it as one line of plain text."
    if field in ("links", "weights") and not _is_public_address(text):
        return (
            f"must be an https:// address without a user name, password or token, not {text.partition(':')[0][:20]}:…"
        )
    if field == "licence":
        try:
            canonicalize_license_expression(text)
        except InvalidLicenseExpression:
            return (
                f"is not an SPDX expression: {text[:80]!r}. Write MIT, Apache-2.0, LicenseRef-Proprietary or the like."
            )
    return None


def _is_public_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    has_secret = "@" in parts.netloc or _SECRET_PARAMETER.search(parts.query)
    return text.startswith("https://") and bool(parts.hostname) and not has_secret and not re.search(r'[\s<>"\\]', text)
