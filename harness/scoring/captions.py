"""Reads from a caption whether the drone is loaded, and with what. Every entry is read by this one parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.data.payloads import DRONE_WORDS, GUN, KIND_OF_WORD, PAYLOAD_WORDS

PARSER_VERSION = 1


@dataclass(frozen=True)
class Caption:
    present: bool | None
    """Whether the drone carries something; None if the text gives no answer."""
    kind: str | None = None
    """bag, box, camera, gun, tank or other; None if it names no kind, or several."""
    word: tuple[int, int] | None = field(default=None, compare=False)
    """Where in the text the payload is named."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DENIALS = _words("no not without never neither nor none nothing zero cannot lack lacks lacking devoid")
_TURNS = _words("but however although though while whereas except only just yet instead and because besides apart")
_CARRYING = _words(
    "carry carries carrying carried transporting transports hauling hauls lifting lifts holding holds delivering "
    "delivers towing"
)
_IDIOMS = _words("out off on up its steady still position altitude formation capacity")
_HAVING = _words("with has have")
_HANGING = _words("hanging hangs hung suspended slung dangling dangles strapped underslung")
_BELOW = _words("below beneath under underneath")
_FASTENED = _HANGING | _BELOW | _CARRYING | _words("attached mounted tethered")
_RIGGING = _words("rope cable line string wire tether hook cord leg legs gear skid skids cloud clouds fog mist")
_THINGS = _words("object item thing something anything device equipment")
_ELSEWHERE = _words("over above near past toward towards at from behind beside next front facing by bounding")
_CONTENTS = _words("containing contains filled full inside")
_FILLERS = _words(
    "a an the any some its his her their visible at all in this that it is are right now either whatsoever "
    "image picture photo"
)
_SPELLINGS = {
    ("jerry", "can"): "jerrycan",
    ("gas", "can"): "jerrycan",
    ("fuel", "can"): "jerrycan",
    ("life", "ring"): "lifering",
    ("life", "preserver"): "lifering",
    ("ak", "47"): "ak47",
    ("pay", "load"): "payload",
}
_SINGULAR = {
    word + ending: word
    for word in (*KIND_OF_WORD, *PAYLOAD_WORDS, *_THINGS, *DRONE_WORDS, "can", "ring")
    for ending in ("s", "es")
}
_SENTENCE = re.compile(r"[^.!?;\n]+[.!?;\n]*")
_TOKEN = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)?|[,():\u2013\u2014]|(?<=\s)-(?=\s)")
_BARE_ANSWER = re.compile(
    r"\W*(?:(?:answer|assistant)\W+)?(yes|no|nope|none|nothing)\s*(?:[,.!;:*\"'\n]|$)", re.IGNORECASE
)
_NO_STATEMENT = re.compile(
    r"\b(whether|unclear|uncertain|unsure|if|capable of|for carrying|able to carry|(can|could) (carry|hold|lift)"
    r"|(designed|used|built|meant|intended) (to|for)|typically|usually|often"
    r"|(not|n't|cannot|unable to|impossible to|hard to|difficult to) (be |possible to )?"
    r"(sure|clear|certain|know|tell|say|determined?|identify|make out|specif(y|ied)|answer|help|assist))\b"
    r"|n't (know|tell|say|determine|identify)"
)
_DENIED_AFTER = re.compile(
    r"(free|none|no|false|absent|missing)$|(: )(none|no|nothing|false)\b|free\b"
    r"|((that|which|it) )?((is|are|was|were|does|do|can|could|appears?|seems?) )?(to be )?"
    r"(absent|missing|not (to )?(be )?(being )?(clearly )?"
    r"(visible|present|seen|attached|detected|carried|there|found|mounted|appear|seem))\b"
)


class _Token(NamedTuple):
    text: str
    span: tuple[int, int]


class _Mention(NamedTuple):
    kind: str | None
    denied: bool
    span: tuple[int, int]


def parse_caption(text: str) -> Caption:
    """Read a model's words as the scorer does.

    >>> parse_caption("No gun, but a small parcel hangs below it.")
    Caption(present=True, kind='box', word=(20, 26))
    >>> parse_caption("The drone has begun to climb.").present is None
    True
    """
    mentions = [mention for clause in _clauses(text) for mention in _mentions(clause)]
    if named := [one for one in mentions if one.kind and not one.denied]:
        kinds = {one.kind for one in named}
        return Caption(True, named[0].kind if len(kinds) == 1 else None, named[0].span)
    general = [one for one in mentions if one.kind is None]
    if len({one.denied for one in general}) == 1:
        return Caption(False) if general[0].denied else Caption(True, None, general[0].span)
    if not mentions and (answer := _BARE_ANSWER.match(text)):
        return Caption(True, None, answer.span(1)) if answer[1].lower() == "yes" else Caption(False)
    if text.strip(" .\n").casefold() == "other":  # a closed-set model's class name
        return Caption(True, "other", (0, len(text)))
    return Caption(None)


def _clauses(text: str) -> Iterator[list[_Token]]:
    """The stretches that a denial can cover, without those that ask, doubt or speak of drones at large."""
    for sentence in _SENTENCE.finditer(text):
        if "?" in sentence[0]:
            continue
        tokens = _tokens(text, *sentence.span())
        clause: list[_Token] = []
        for at, token in enumerate([*tokens, _Token(",", (0, 0))]):
            is_mark = not token.text[0].isalnum() and token.text != ":"
            if (is_mark and not _in_list(tokens, at)) or token.text in _TURNS:
                if clause and not _NO_STATEMENT.search(" ".join(word.text for word in clause)):
                    # "Nothing but a box" says that there is a box, and not that there is nothing.
                    yield (
                        clause[:-1] if clause[-1].text == "nothing" and not is_mark and token.text != "and" else clause
                    )
                clause = []
            elif not is_mark:
                clause.append(token)


def _tokens(text: str, start: int, end: int) -> list[_Token]:
    tokens: list[_Token] = []
    for found in _TOKEN.finditer(text, start, end):
        word = found[0].casefold().replace("\u2019", "'")
        if word.endswith("n't") or word in ("isnt", "doesnt", "dont", "cant", "cannot"):
            tokens += [_Token("is", found.span()), _Token("not", found.span())]
        elif tokens and (joined := _SPELLINGS.get((tokens[-1].text, _SINGULAR.get(word, word)))):
            tokens[-1] = _Token(joined, (tokens[-1].span[0], found.end()))
        elif not (word == "armed" and text[found.start() - 1 : found.start()] == "-"):  # as in six-armed
            tokens.append(_Token(_SINGULAR.get(word, word.removesuffix("'s")), found.span()))
    return tokens


def _in_list(tokens: list[_Token], at: int) -> bool:
    """Whether this comma is one of "no bag, box or gun", over which the denial carries on."""
    ahead = [token.text for token in tokens[at + 1 : at + 12]]
    end = next((place for place, word in enumerate(ahead) if word in ("or", "nor")), None)
    if end is None or at == 0 or tokens[at].text != "," or tokens[at - 1].text in _DENIALS:
        return False
    return not any(word in _TURNS or word in _CARRYING or word in ("is", "it", "has") for word in ahead[:end])


def _mentions(clause: list[_Token]) -> Iterator[_Mention]:
    """Walks a clause, minding whether it is denying, and whether it has moved on to scenery or to contents."""
    words = ["", *(token.text for token in clause), ""]
    fastened = not _FASTENED.isdisjoint(words)
    denied = elsewhere = named = False
    verb: int | None = None
    for at, (word, span) in enumerate(clause):
        before, following = words[at], words[at + 2]
        if word in _DENIALS or (word, following) == ("free", "of"):
            denied, elsewhere = (word, following) != ("not", "only"), False
            if (word == "nothing" and fastened and following != "else") or (word == "no" and following in DRONE_WORDS):
                named = True
                yield _Mention(None, True, span)
        elif word in _CARRYING and following not in _IDIOMS:
            # A denial that has found its noun is spent: "a drone without a gun carrying a box".
            denied, elsewhere, named, verb = denied and not named, False, False, at
        elif word in DRONE_WORDS or word in _HAVING:
            elsewhere, fastened = False, fastened or word in _HAVING
        elif word in _ELSEWHERE or (named and word in _CONTENTS) or (word == "of" and before in KIND_OF_WORD):
            elsewhere = True
        elif word in ("unloaded", "unladen") or (word == "empty" and _is_of_the_drone(following, words)):
            yield _Mention(None, before != "not", span)
        elif not elsewhere and _names_a_payload(before, word, following, fastened):
            named = True
            is_denied = denied or bool(_DENIED_AFTER.match(" ".join(words[at + 2 : at + 10]).strip()))
            if word not in KIND_OF_WORD and before in ("other", "another") and not is_denied:
                yield _Mention("other", False, clause[at - 1].span)
            else:
                yield _Mention(GUN if word == "armed" else KIND_OF_WORD.get(word), is_denied, span)
    if verb is not None and not named:
        yield from _unknown_burden(clause[verb], clause[verb + 1 :], denied)
    elif not (named or denied):
        yield from _unknown_hanger(clause)


def _is_of_the_drone(following: str, words: list[str]) -> bool:
    return (following in ("", "handed") or following in DRONE_WORDS) and "sky" not in words


def _names_a_payload(before: str, word: str, following: str, fastened: bool) -> bool:
    if word in ("armed", "loaded", "laden"):
        return True
    if following in DRONE_WORDS or following in ("capacity", "angle", "view"):  # as in "cargo drone"
        return False
    if word in KIND_OF_WORD:
        return following not in KIND_OF_WORD  # a camera bag is a bag
    is_a_thing = word in _THINGS and fastened and "flying" not in (before, following)
    return (word in PAYLOAD_WORDS or is_a_thing) and before not in KIND_OF_WORD


def _unknown_burden(verb: _Token, rest: list[_Token], denied: bool) -> Iterator[_Mention]:
    """To carry a pizza is to be loaded, but not to carry one says nothing of other payloads."""
    carried = [token for token in rest if token.text not in _FILLERS]
    if denied and not carried:
        yield _Mention(None, True, verb.span)
    elif carried and not denied and verb.text != "carried":
        yield _Mention(None, False, carried[0].span)


def _unknown_hanger(clause: list[_Token]) -> Iterator[_Mention]:
    """As in "a raft is hanging below the drone"."""
    words = [token.text for token in clause]
    at = next((at for at, word in enumerate(words) if word in _HANGING), 0)
    subject = [token for token in clause[:at] if token.text not in _FILLERS]
    is_under = not _BELOW.isdisjoint(words[at:]) or "from" in words[at:]
    if subject and is_under and subject[-1].text not in _RIGGING | DRONE_WORDS:
        yield _Mention(None, False, subject[-1].span)
