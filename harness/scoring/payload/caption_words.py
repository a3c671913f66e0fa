"""The English that the caption parser knows, besides the kinds' synonyms. Scores depend on it."""

import re

from harness.data.payloads import DRONE_WORDS, KIND_OF_WORD, PAYLOAD_WORDS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DENIALS = _words("no not without never neither nor none nothing zero lack lacks lacking devoid absence sans")
EXCEPTIONS = _words("but except only just besides instead")
TURNS = EXCEPTIONS | _words("however although though while whereas yet and because apart")
CARRYING = _words(
    "carry carries carrying carried transporting transports hauling hauls lifting lifts holding holds delivering "
    "delivers towing"
)
HAVING = _words("with has have")
MAIN_VERBS = _words("is are has carries holds")
HANGING = _words("hanging hangs hung suspended slung dangling dangles strapped underslung")
BELOW = _words("below beneath under underneath")
FASTENED = HANGING | BELOW | CARRYING | _words("attached mounted tethered")

NO_BURDENS = _words("position altitude formation hover view")
IDIOMS = NO_BURDENS | _words("out off on up its steady still capacity")
"""After a verb of carrying, these give it another meaning."""
RIGGING = _words("rope cable line string wire tether hook cord")
NO_PAYLOADS = RIGGING | DRONE_WORDS | _words("leg legs gear skid skids cloud clouds fog mist")
THINGS = _words("object item thing something anything device equipment")
NOUNS = frozenset({*KIND_OF_WORD, *PAYLOAD_WORDS, *THINGS})
PARTS = {"gun": _words("barrel drum cylinder"), "camera": _words("sensor")}
"""Words for other kinds that also name a part of this one."""

ELSEWHERE = _words("over above near close past toward towards at from behind beside next front facing by bounding")
CONTENTS = _words("containing contains filled full inside")
PICTURE = _words("image picture photo")
FILLERS = PICTURE | _words(
    ", a an the any some its his her their visible at all in this that it is are being right now either whatsoever"
)
ADJECTIVES = _words("visible obvious discernible apparent noticeable clear large external additional")
NARROWING = _words("other another additional extra else type kind")
"""To deny another payload, or the payload's type, is not to deny all."""

PAIRS = {
    ("jerry", "can"): "jerrycan",
    ("gas", "can"): "jerrycan",
    ("fuel", "can"): "jerrycan",
    ("life", "ring"): "lifering",
    ("life", "preserver"): "lifering",
    ("back", "pack"): "backpack",
    ("ak", "47"): "ak47",
    ("ar", "15"): "rifle",
    ("pay", "load"): "payload",
    ("built", "in"): "integrated",
    ("armed", "with"): "carrying",
    ("rather", "than"): "not",
    ("instead", "of"): "not",
    ("other", "than"): "except",
    ("aside", "from"): "except",
    ("apart", "from"): "except",
}
"""Two words that are read as one."""
USUAL_FORMS = {
    **{word + ending: word for word in (*NOUNS, *DRONE_WORDS, "can", "ring") for ending in ("s", "es")},
    **dict.fromkeys(("ar15", "m16", "m4", "weaponry"), "weapon"),
    **dict.fromkeys(("weaponized", "weaponised"), "armed"),
    **dict.fromkeys(("unladen", "payloadless"), "unloaded"),
}

_NOTHING = "none|no|nothing|false|null|n a|empty"
DENIED_AS_FIELD = re.compile(rf"(\w+ )?: ({_NOTHING})\b")
"""What follows a word in "Payload: none" and in `"payload_type": null`."""
DENIED_AFTER = re.compile(
    rf"({_NOTHING}|absent|missing)$|free\b|((bay|hook|mount) )?is ({_NOTHING})$"
    r"|((that|which|it) )?((is|are|was|were|does|do|can|could|appears?|seems?) )?(to be )?"
    r"(absent|missing|not (to )?(be )?(being )?(clearly )?"
    r"(visible|present|seen|attached|detected|carried|there|found|mounted|appear|seem))\b"
)
IN_THE_SCENERY = re.compile(r"((is|are) )?(visible )?(in the (background|distance)|on the ground)\b")
HEDGE = re.compile(
    r"\b(whether|unclear|uncertain|unsure|if|may or may not|(?<=is )unknown$|(?<=: )unknown"
    r"|capable of|for carrying|able to carry|(can|could) (carry|hold|lift|deliver|transport)"
    r"|(designed|used|built|meant|intended) (to|for)|typically|usually|often|commonly|generally"
    r"|(not|unable to|impossible to|hard to|difficult to|too \w+ to) (be |possible to )?"
    r"(sure|clear|certain|know|tell|say|determined?|identify|make out|see what|specif(y|ied)|answer|help|assist))\b"
)
"""From here on, a clause doubts, or speaks of drones at large."""
ASIDE = re.compile(
    r"<(think|thinking)>.*?(</\1>|$)"
    r"|\((e\.g|such as|like |for example)[^()]*\)|\([^(),]*,[^(),]*,[^()]*\)"
    r"|\b(in (this|that|any) case|no doubt|if you look( closely| carefully)?|lens flare|on the (camera )?lens)\b"
    r"|(,\s*)?\bas far as I can (tell|see)\b,?"
    r"|\b(taken|shot|captured|photographed) (with|by|on|using) an? (\w+ ){0,2}(camera|lens)\b",
    re.IGNORECASE | re.DOTALL,
)
"""Reasoning, examples in brackets, and stock phrases whose words would mislead."""
