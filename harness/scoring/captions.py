"""Reads from a caption whether the drone is loaded, and with what. Every entry is read by this one parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.data.payloads import DRONE_WORDS, GUN, KIND_OF_WORD, PAYLOAD_WORDS
from harness.scoring.payload import caption_words as english
from harness.scoring.payload.caption_clauses import Clause, Token, clauses, without_asides

PARSER_VERSION = 1

_BARE_ANSWER = re.compile(
    r"\W*(?:(?:answer|assistant|i\s+see)\W+)?(?:(?P<yes>yes|yeah|true)|no|nope|false|none|nothing)"
    r"(?:\s*(?:[,.!;:*\"'\n]|$)|\s+(?:it|there|that|at\s+all)\b|\s+visible\W*$)",
    re.IGNORECASE,
)
_CLASS_OTHER = re.compile(r"\W*(?:\w+[^\w:]*:\W*)?(other)\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Caption:
    present: bool | None
    """Whether the drone carries something; None if the text gives no answer."""
    kind: str | None = None
    """bag, box, camera, gun, tank or other; None if it names no kind, or several."""
    word: tuple[int, int] | None = field(default=None, compare=False)
    """Where in the text the payload is named."""


class _Mention(NamedTuple):
    kind: str | None
    denied: bool
    span: tuple[int, int]
    is_firm: bool = True
    """If not, it gives way to the opposite: a camera that is not said to be carried, or "no other payload"."""


def parse_caption(text: str) -> Caption:
    """Read a model's words as the scorer does.

    >>> parse_caption("No gun, but a small parcel hangs below it.")
    Caption(present=True, kind='box', word=(20, 26))
    >>> parse_caption("The drone has begun to climb.").present is None
    True
    """
    text = without_asides(text)
    if other := _CLASS_OTHER.fullmatch(text):
        return Caption(True, "other", other.span(1))
    mentions = [mention for clause in clauses(text) for mention in _mentions(clause)]
    denials = [one for one in mentions if one.denied and one.kind is None]
    is_firmly_denied = any(one.is_firm for one in denials)
    stated = [one for one in mentions if not one.denied and (one.is_firm or not is_firmly_denied)]
    if named := [one for one in stated if one.kind]:
        kinds = {one.kind for one in named}
        return Caption(True, named[0].kind if len(kinds) == 1 else None, named[0].span)
    if stated:
        return Caption(None) if is_firmly_denied else Caption(True, None, stated[0].span)
    if denials:
        return Caption(False)
    if answer := _BARE_ANSWER.match(text) or _BARE_ANSWER.match(text, text.rfind("?") + 1):
        if answer["yes"]:
            return Caption(True, None, answer.span("yes"))
        if not mentions:  # "No, there is no box" leaves the other kinds open
            return Caption(False)
    return Caption(None)


def _mentions(clause: Clause) -> Iterator[_Mention]:
    """Walks a clause, minding whether it is denying, and whether it has moved on to scenery or to contents."""
    tokens = clause.tokens
    words = [token.text for token in tokens]
    used = frozenset(words)  # a model that repeats itself can make a clause of thousands of words
    fastened = not english.FASTENED.isdisjoint(used)
    denied = denies_in_passing = elsewhere = named = False
    verb: int | None = None
    for at, (word, span) in enumerate(tokens):
        earlier, before, following = (_word(words, at + step) for step in (-2, -1, 1))
        if denies_in_passing and word in english.MAIN_VERBS:  # "a drone with no markings is carrying a box"
            denied = denies_in_passing = False
        if word in english.DENIALS or (word, following) == ("free", "of"):
            denied, elsewhere = (before, word) != ("not", "without"), False
            denies_in_passing = word == "without" or before == "with" or (earlier, before) == ("that", "is")
            if (word == "nothing" and fastened and following != "else") or _denies_the_drone(words[at : at + 8]):
                named = True
                yield _Mention(None, True, span)
        elif word in english.CARRYING and following not in english.IDIOMS:
            # A denial that has found its noun is spent: "a drone without a gun carrying a box".
            denied, elsewhere, named, verb = denied and not named, False, False, at
        elif word in DRONE_WORDS or word in english.HAVING or word in english.RIGGING or word in english.PICTURE:
            elsewhere, fastened = False, fastened or word in english.HAVING
        elif word in english.ELSEWHERE or (named and word in english.CONTENTS) or _is_of_contents(before, word):
            elsewhere = True
        elif word == "unloaded" or (word == "empty" and _is_an_empty_drone(words, used, following)):
            denied = False
            yield _Mention(None, before != "not", span)
        elif not elsewhere and _names_a_payload(words, at, fastened):
            named = True
            yield _payload(clause, words, used, at, denied, is_carried=verb is not None)
    if verb is not None and not named:
        yield from _unknown_burden(tokens, verb, denied)
    elif not (named or denied):
        yield from _unknown_hanger(tokens)


def _word(words: list[str], at: int) -> str:
    return words[at] if 0 <= at < len(words) else ""


def _ahead(tokens: list[Token], at: int) -> str:
    return " ".join(token.text for token in tokens[at + 1 : at + 9])


def _denies_the_drone(words: list[str]) -> bool:
    """As in "no drone", "not a drone" and "not show any drone", but not in "not a drone with a gun"."""
    rest = [word for word in words[1:] if word not in english.FILLERS and word not in ("see", "show", "contain")]
    if words[0] == "no":
        return _word(words, 1) in DRONE_WORDS
    return words[0] == "not" and len(rest) == 1 and rest[0] in DRONE_WORDS


def _is_of_contents(before: str, word: str) -> bool:
    return word == "of" and before in KIND_OF_WORD


def _is_an_empty_drone(words: list[str], used: frozenset[str], following: str) -> bool:
    if following.isalnum():
        return following in ("handed", "payload", "cargo") or following in DRONE_WORDS
    return "sky" not in used and (len(words) <= 2 or "it" in used or not DRONE_WORDS.isdisjoint(used))


def _names_a_payload(words: list[str], at: int, fastened: bool) -> bool:
    before, word, following = _word(words, at - 1), words[at], _word(words, at + 1)
    if word in ("armed", "loaded", "laden"):
        return True
    if following in DRONE_WORDS or following in ("capacity", "angle", "view"):  # as in "cargo drone"
        return False
    if word in KIND_OF_WORD:
        wholes = words[max(at - 5, 0) : at]
        is_a_part = any(word in english.PARTS.get(KIND_OF_WORD.get(whole, ""), ()) for whole in wholes)
        is_a_modifier = following in KIND_OF_WORD and following not in english.PARTS.get(KIND_OF_WORD[word], ())
        return not (is_a_part or is_a_modifier)  # a gun's barrel is no tank; a camera bag is a bag
    is_a_thing = word in english.THINGS and fastened and "flying" not in (before, following)
    return (word in PAYLOAD_WORDS or is_a_thing) and before not in KIND_OF_WORD and before != "empty"


def _payload(
    clause: Clause, words: list[str], used: frozenset[str], at: int, denied: bool, is_carried: bool
) -> _Mention:
    tokens = clause.tokens
    word, before, ahead = words[at], _word(words, at - 1), _ahead(tokens, at)
    # What is carried is there, even if it is "not clearly visible".
    denied |= bool(english.DENIED_AS_FIELD.match(ahead) or (not is_carried and english.DENIED_AFTER.match(ahead)))
    if kind := GUN if word == "armed" else KIND_OF_WORD.get(word):
        is_scenery = not is_carried and english.HAVING.isdisjoint(used) and english.IN_THE_SCENERY.match(ahead)
        # Most drones have a camera of their own, and every picture was taken by one.
        is_added = "integrated" not in used and (clause.is_exception or not english.FASTENED.isdisjoint(used))
        is_firm = (kind != "camera" or is_added) and "would" not in used
        return _Mention(kind, denied or bool(is_scenery), tokens[at].span, is_firm)
    if before in ("other", "another") and not denied:
        return _Mention("other", False, tokens[at - 1].span)
    is_narrowed = denied and not english.NARROWING.isdisjoint(words[max(at - 2, 0) : at + 2])
    return _Mention(None, denied, tokens[at].span, not is_narrowed)


def _unknown_burden(tokens: list[Token], verb: int, denied: bool) -> Iterator[_Mention]:
    """To carry a pizza is to be loaded, but not to carry one says nothing of other payloads."""
    rest = [token for token in tokens[verb + 1 :] if token.text not in english.FILLERS]
    if (denied and not rest) or english.DENIED_AS_FIELD.match(_ahead(tokens, verb)):
        yield _Mention(None, True, tokens[verb].span)
    elif denied or not rest or any(token.text in english.NO_BURDENS for token in rest[:2]):
        return
    elif tokens[verb].text != "carried":
        yield _Mention(None, False, rest[0].span)
    elif [token.text for token in rest[:1]] == ["by"] and rest[-1].text in DRONE_WORDS:
        yield from _subject(tokens[:verb])


def _unknown_hanger(tokens: list[Token]) -> Iterator[_Mention]:
    """As in "a raft is hanging below the drone"."""
    words = [token.text for token in tokens]
    at = next((at for at, word in enumerate(words) if word in english.HANGING), 0)
    if not english.BELOW.isdisjoint(words[at:]) or "from" in words[at:]:
        yield from _subject(tokens[:at])


def _subject(tokens: list[Token]) -> Iterator[_Mention]:
    nouns = [token for token in tokens if token.text not in english.FILLERS]
    if nouns and nouns[-1].text not in english.NO_PAYLOADS:
        yield _Mention(None, False, nouns[-1].span)
