"""Cuts a caption into the clauses that state something. A denial covers no more than its clause."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.scoring.payload import caption_words as english

_SENTENCE = re.compile(r"[^.!?;\n]+[.!?;\n]*")
_TOKEN = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)?|[,():\u2013\u2014]|(?<=\s)-(?=\s)")
_DASH_OF_A_FIELD = re.compile(r"(?<=\s)[-\u2013\u2014](?=\s+none\W*$)", re.IGNORECASE | re.MULTILINE)
_LONGEST_LIST = 24


class Token(NamedTuple):
    text: str
    span: tuple[int, int]


class Clause(NamedTuple):
    tokens: list[Token]
    is_exception: bool
    """It follows a word such as "but" or "except"."""


def without_asides(text: str) -> str:
    """Of the same length, so that words keep their places."""
    return _DASH_OF_A_FIELD.sub(":", english.ASIDE.sub(lambda found: " " * len(found[0]), text))


def clauses(text: str) -> Iterator[Clause]:
    for sentence in _SENTENCE.finditer(text):
        if "?" not in sentence[0]:
            for clause in _split(_tokens(text, *sentence.span())):
                if stated := _before_any_hedge(clause.tokens):
                    yield Clause(stated, clause.is_exception)


def _tokens(text: str, start: int, end: int) -> list[Token]:
    tokens: list[Token] = []
    for found in _TOKEN.finditer(text, start, end):
        written = found[0].casefold().replace("\u2019", "'")
        word = english.USUAL_FORMS.get(written, written.removesuffix("'s"))
        if word.endswith("n't") or word in ("isnt", "doesnt", "dont", "cant", "cannot"):
            tokens += [Token("is", found.span()), Token("not", found.span())]
        elif tokens and (joined := english.PAIRS.get((tokens[-1].text, word))):
            tokens[-1] = Token(joined, (tokens[-1].span[0], found.end()))
        elif not (word == "armed" and text[found.start() - 1 : found.start()] == "-"):  # as in six-armed
            tokens.append(Token(word, found.span()))
    return tokens


def _split(tokens: list[Token]) -> Iterator[Clause]:
    words = [token.text for token in tokens]
    clause, is_listing = Clause([], False), False
    for at, word in enumerate(words):
        if word == "," and _continues(words, at):
            clause.tokens.append(tokens[at])
            is_listing = True
        elif word == "and" and is_listing and _is_an_item(words[at + 1 : at + 3]):
            is_listing = False
        elif word in english.TURNS or not (word[0].isalnum() or word == ":"):
            # "Nothing but a box" says that there is a box, and not that there is nothing.
            if word in english.TURNS - {"and"} and clause.tokens and clause.tokens[-1].text == "nothing":
                clause.tokens.pop()
            yield clause
            clause, is_listing = Clause([], word in english.EXCEPTIONS), False
        else:
            clause.tokens.append(tokens[at])
    yield clause


def _continues(words: list[str], at: int) -> bool:
    """Whether a denial carries on over this comma, as in "no bag, box or gun" and "no payload, such as a box"."""
    ahead = words[at + 1 : at + _LONGEST_LIST]
    if at == 0 or not ahead or words[at - 1] in english.DENIALS:
        return False
    if ahead[0] in ("such", "like", "including"):
        return True
    if at > 1 and words[at - 2] in ("no", "any") and words[at - 1] in english.ADJECTIVES:
        return True
    for place, word in enumerate(ahead):
        if word in ("or", "nor") or (word == "and" and _is_an_item(ahead[place + 1 : place + 3])):
            return True
        if word in english.TURNS or word in english.CARRYING or word in ("is", "it", "has"):
            break
    return False


def _is_an_item(words: list[str]) -> bool:
    """A noun without an article ends a list. With one, it may start a clause: "no gun and a box"."""
    return next((word for word in words if word != "other"), "") in english.NOUNS


def _before_any_hedge(tokens: list[Token]) -> list[Token]:
    """There is still a box in "a box that is often used for post", but none in "boxes are often used"."""
    text = " ".join(token.text for token in tokens)
    if not (hedge := english.HEDGE.search(text)):
        return tokens
    head = text[: hedge.start()].split()
    if relatives := [at for at, word in enumerate(head) if word in ("that", "which") and at >= len(head) - 4]:
        return tokens[: relatives[-1]]
    is_the_predicate = not {"is", "are", "be", ":"}.isdisjoint(head[-2:])
    return [] if is_the_predicate and head[-1] not in english.NOUNS | english.FASTENED else tokens[: len(head)]
