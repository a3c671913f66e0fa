"""Choosing among folders or files that are named after splits."""

import re
from collections.abc import Sequence
from pathlib import Path

from harness.data.formats.hints import Hints
from harness.errors import InputError, listing

_WORD = re.compile(r"(?<![a-z])(?:(train)(?:ing)?|(val)(?:id|idation)?|(test)(?:ing)?)(?![a-z])")


def split_of(name: str) -> str | None:
    """train, val or test for names such as `valid`, `instances_val2017.json` and `VisDrone2019-DET-test-dev`."""
    words = _WORD.findall("val" if name.lower() == "dev" else name.lower())
    return "".join(words[-1]) if words else None


def chosen_split(source: Path | str, names: Sequence[str], hints: Hints) -> tuple[str, list[str]]:
    """The name that --split means, or else the held-out one, with a note if there was a choice."""
    if not names:
        raise no_splits(source)
    if hints.split:
        asked = hints.split.casefold()
        word = split_of(asked) if _WORD.fullmatch(asked) else None
        found = (
            [name for name in names if asked in (name.casefold(), name.casefold().partition(".")[0])]
            or [name for name in names if word and split_of(name) == word]
            or [name for name in names if not word and asked in name.casefold()]
        )
    else:
        wanted = ["train"] if hints.to_train else ["val", "test", "train"]
        found = next((own for split in wanted if (own := [name for name in names if split_of(name) == split])), [])
    found = [name for name in found if _WORD.fullmatch(name.lower())] or found  # `val` before `val_original`
    if len(found) != 1:
        problem = "several splits of that kind" if found else f"no {hints.split or 'train'} split"
        raise InputError(f"{source}: has {problem} (it has: {listing(found or names)}). Name one with --split.")
    others = [name for name in names if name != found[0]]
    note = f"Of the splits of {source}, {found[0]} is read. --split names another: {listing(others)}."
    return found[0], [note] * bool(others and not hints.split and not hints.to_train)


def no_splits(source: Path | str) -> InputError:
    return InputError(f"{source}: has no splits. Leave out --split.")
