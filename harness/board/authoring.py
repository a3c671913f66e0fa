"""Gathers a card from the options, a file, what the run knows and, on a terminal, the submitter."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from harness.board.card import FORMAT_VERSION, QUESTIONS, Card, card_problems, denies_renders, is_built_in
from harness.board.git import git_setting
from harness.board.provenance import hash_of_weights, without_folders
from harness.data.formats.toml_file import decode_toml_file
from harness.errors import InputError
from harness.models.spec import REFERENCE
from harness.runs.packed import Problems
from harness.runs.record import ModelRecord

Ask = Callable[[str], str]
"""Puts a question to the submitter."""

_DECLARATIONS = ("trained_on_renders", "trained_on_guns")
_MOST_PART_LETTERS = 48


def write_card(
    given: dict[str, Any], file: Path | None, name: str, model: ModelRecord | None, ask: Ask | None
) -> tuple[Card, list[str]]:
    """The card, and a note on each thing that it has otherwise than it was given."""
    try:
        filed: dict[str, Any] = decode_toml_file(file) if file else {}
    except msgspec.DecodeError as error:
        raise InputError(f"{file}: {error}. docs/submitting.md describes the card.") from error
    document, notes = _known(name, model) | filed | given, []
    if isinstance(spec := document.get("model"), str) and (shared := without_folders(spec)) != spec:
        document["model"] = shared
        notes.append(f"The card names the model {shared}, without this machine's folders.")
    if denies_renders(document):
        document["trained_on_renders"] = True
        notes.append(f"`{REFERENCE}` was trained on our renders, so the card says that it was.")
    for field in QUESTIONS:
        while ask and field not in document:
            if (answer := _answer(field, ask)) is not None:
                document[field] = answer
    problems = [one for one in card_problems(document) if not one.endswith("is missing.")]
    if missing := [field for field in QUESTIONS if field not in document]:
        problems.append("The card lacks these. Pass them as options, or in a TOML file with --card:")
        problems += [f"  {_option(field):<29} {QUESTIONS[field]}" for field in missing]
    if problems:
        raise Problems(problems)
    return msgspec.convert(document, Card), notes


def folder_name(card: Card, owner: str | None, model: str | None) -> str:
    """AUTHOR__MODEL. The first part says who may change the entry later."""
    first, second = _part(owner or git_setting("github.user") or card.authors[0]), _part(model or card.name)
    if not (first and second):
        option = "--slug" if first else "--github"
        raise InputError(f"The folder's name needs Latin letters or digits. Pass {option} with some.")
    return f"{first}__{second}"


def _known(name: str, model: ModelRecord | None) -> dict[str, Any]:
    """The declarations are filled in only for the harness's own models, of which they are facts."""
    author = git_setting("user.name")
    known = {"format_version": FORMAT_VERSION, "name": name[:80], "authors": author and [author]}
    if model:
        known |= {"model": model.spec, "weights_sha256": hash_of_weights(model)}
    if model and is_built_in(model.spec):
        is_trained = model.spec == REFERENCE
        known |= {
            "authors": [author or "aerial-harness"],
            "licence": "Apache-2.0",
            "parameters": None if is_trained else 0,
            "training_data": "The benchmark's rendered train split." if is_trained else "None.",
            "trained_on_renders": is_trained,
            "trained_on_guns": False,
        }
    return {field: value for field, value in known.items() if value is not None}


def _answer(field: str, ask: Ask) -> Any:
    """None if the question must be asked again."""
    question = f"{QUESTIONS[field][0].upper()}{QUESTIONS[field][1:]}"
    if field in _DECLARATIONS:
        return {"y": True, "yes": True, "n": False, "no": False}.get(ask(f"{question} (yes or no): ").strip().lower())
    text = ask(f"{question}: ").strip()
    answer = [text] if field == "authors" else text
    return None if any(f"`{field}`" in one for one in card_problems({field: answer})) else answer


def _option(field: str) -> str:
    if field in _DECLARATIONS:
        return f"--{field.replace('_', '-')} yes|no"
    return "--author NAME" if field == "authors" else f"--{field.replace('_', '-')} TEXT"


def _part(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]{2,}|[^a-z0-9.]", "-", plain)[:_MOST_PART_LETTERS].strip(".-")
