"""The attributes of whole images, their values, and other words for those values."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec

from harness.data.attributes import GROUP, TAG_REVIEW, TAG_SOURCE, column_name
from harness.data.records import UNKNOWN
from harness.errors import InputError, printable

Table = Mapping[str, list[str] | dict[str, list[str]]]
"""As TOML states it: `season = ["summer", "fall"]`, or with aliases, `season = {summer = [], fall = ["autumn"]}`."""

MOST_ATTRIBUTES, MOST_VALUES, MOST_CHARACTERS = 16, 64, 60
STARTER = Path(__file__).with_name("starter.toml")
TOP_DOWN, OTHER = "top_down", "other"
_RESERVED = (GROUP, TOP_DOWN, TAG_SOURCE, TAG_REVIEW, "file_name", "id", "width", "height")


@dataclass(frozen=True)
class Taxonomy:
    aliases: Mapping[str, Mapping[str, tuple[str, ...]]]
    """By attribute, then by value."""

    @classmethod
    def of(cls, table: Mapping[str, object], place: str) -> Self:
        """`place` starts each complaint, as in `config.toml, [taxonomy]`."""
        if not 1 <= len(table) <= MOST_ATTRIBUTES:
            raise InputError(f"{place}: has {len(table)} attributes. Give 1 to {MOST_ATTRIBUTES}.")
        aliases: dict[str, dict[str, tuple[str, ...]]] = {}
        for written, values in table.items():
            name = column_name(written)
            _check_words(name, f"{place}, an attribute's name")
            if name in _RESERVED or name.endswith(f"_{OTHER}") or name in aliases:
                raise InputError(f"{place}: the name {written!r} is taken. Call the attribute something else.")
            aliases[name] = _values(values, f"{place}, {written}")
        return cls(aliases)

    @property
    def names(self) -> list[str]:
        return list(self.aliases)

    def values(self, attribute: str) -> list[str]:
        return list(self.aliases[attribute])

    def named(self, attribute: str, text: str) -> str | None:
        """The value that the text is the name or an alias of, whatever its letter case and punctuation."""
        key = plain(text)
        spellings = self.aliases[attribute].items()
        return next((value for value, others in spellings if key in map(plain, (value, *others))), None)

    def grown(self, attribute: str, value: str) -> Self:
        return type(self)({**self.aliases, attribute: {**self.aliases[attribute], value: ()}})

    def table(self) -> dict[str, list[str]]:
        """Without aliases, as a benchmark's manifest states it."""
        return {name: self.values(name) for name in self.names}


def plain(text: str) -> str:
    """Lower-case words with single spaces. The signs that give a number its meaning stay: `<5` is not `>5`."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    spaced = re.sub(r"[_\"`*()\[\]{}!?:;,]|\.(?!\d)|-(?!\d)|(?<!\w)'|'(?!\w)", " ", text)
    return " ".join(spaced.split())


def _values(given: object, place: str) -> dict[str, tuple[str, ...]]:
    if isinstance(given, list):
        pairs: list[tuple[Any, list[Any]]] = [(value, []) for value in given]
    elif isinstance(given, dict) and all(isinstance(others, list) for others in given.values()):
        pairs = list(given.items())
    else:
        raise InputError(f'{place}: write a list, ["summer", "fall"], or a table, {{summer = [], fall = ["autumn"]}}.')
    if not 2 <= len(pairs) <= MOST_VALUES:
        raise InputError(f"{place}: give 2 to {MOST_VALUES} values, not {len(pairs)}.")
    owners: dict[str, int] = {}
    for position, (value, others) in enumerate(pairs):
        for words in (value, *others):
            _check_words(words, place)
            if plain(words) == UNKNOWN:
                raise InputError(f"{place}: {words!r} stands for a missing value. Remove it.")
            if owners.setdefault(plain(words), position) != position:
                raise InputError(f"{place}: {words!r} names two values. Remove one.")
    return {value.strip(): tuple(others) for value, others in pairs}


def _check_words(words: object, place: str) -> None:
    if not isinstance(words, str):
        raise InputError(f"{place}: {words!r} is not text. Put it in quotes.")
    if not plain(words) or len(words) > MOST_CHARACTERS or "\n" in words or printable(words) != words:
        raise InputError(f"{place}: {words!r} must be words on one line, of at most {MOST_CHARACTERS} characters.")


DEFAULT = Taxonomy.of(msgspec.toml.decode(STARTER.read_bytes())["taxonomy"], "the default taxonomy")
"""The values of the `aerial` benchmark."""
