"""When two English phrases must not be taken for each other, however close their embeddings are.

Embeddings put words of one topic together, so "wet" is nearer to "dry" than "overcast" is to "cloudy".
"""

import itertools
import re

from harness.synthesis.generative.taxonomy import plain

_DENIAL = re.compile(
    r"\b(no|not|non|none|never|neither|nor|without|w/o|sans|free|cannot|\w+n't|isnt|zero|nil|anti|ex|un"
    r"|lack\w*|absen\w+|devoid|missing|except|excluding|minus|opposite|unlike|instead|rather than|other than"
    r"|anything but|far from|clear of|cleared|hardly|barely|scarcely|rarely|little|less|least|former\w*|once"
    r"|before|after|pre|post|gone|melted|thawed|removed|false|off|out of)\b|(?<=\w\w\w)(less|free)\b"
)
_FILLERS = {"a", "an", "the", "any", "of", "is", "it", "at", "all", "with"}
_PREFIXES = ("un", "non", "in", "im", "ir", "il", "de", "dis", "anti", "sub", "a")
_STEM = 4
_VAGUE = {"area", "zone", "region", "district", "neighborhood", "neighbourhood", "site", "scene", "landscape"}
_CONTRASTS = """
dry arid parched drought dusty / wet damp humid moist rain drizzle soaked flooded muddy
sun sunlit sunshine sunlight clear / cloud overcast / fog mist haze hazy / rain drizzle shower / snow / storm
sun sunlit sunshine sunlight bright lit light / dark dim gloomy shade shady shadow
hot warm heat / cold cool chilly freezing frozen icy
calm still / wind gusty choppy rough
spring / summer / fall autumn autumnal / winter wintry
day daytime daylight noon midday / night nighttime midnight / dawn sunrise morning / dusk sunset evening
early / mid / late
north northern / south southern
east eastern / west western
left / right
up upper top above over / down lower bottom below under
front / back rear
inside indoor inner interior inland / outside outdoor outer exterior coastal offshore
near close / far distant
high tall elevated / medium moderate / low short
large big huge major / medium / small tiny minor
long / short
wide broad / narrow
deep / shallow
thick heavy strong / moderate / thin light weak
dense crowded packed busy congested full many / sparse scattered empty vacant quiet few
more most / few
fast quick rapid / slow
moving / parked stationary stopped static
rising increasing incoming ascending / falling decreasing outgoing descending
open / closed shut blocked covered
present / absent
visible / hidden
urban city town downtown / suburb suburban / rural countryside village
natural wild / artificial man synthetic built
public / private
civil civilian / military
land ground / water sea / air
flat level / hill steep mountain sloped
smooth / rough bumpy
straight / curved winding
horizontal / vertical / diagonal
nadir overhead / oblique
sharp crisp / blur
clean tidy / dirty messy polluted
paved asphalt concrete / dirt gravel
new young modern fresh / old mature ancient
healthy alive live living lush fertile / dead diseased sick barren bare burnt burned
planted sown / harvested fallow
intact / damaged destroyed broken ruined
good safe / bad poor dangerous
rich wealthy / poor
hard / soft
single one / two double / three / four / five / multiple several
black / white / grey gray / red / orange / yellow / green / blue / purple / brown
"""
"""Each line has meanings that exclude each other, between slashes."""
_POLES = [[set(pole.split()) for pole in line.split("/")] for line in _CONTRASTS.strip().splitlines()]
_ENDINGS = ("s", "y", "ly", "er", "est", "ed", "ing", "ness", "ish", "fall")


def denied(text: str) -> str | None:
    """What a phrase denies: "snow" for "no snow", "snow-free" and "snowless". None if it denies nothing."""
    rest, denials = _DENIAL.subn(" ", plain(text))
    words = [word for word in rest.split() if word not in _FILLERS]
    return " ".join(["not"] * (denials - 1) + words) if denials else None


def contradict(first: str, second: str) -> bool:
    """Whether they differ in a number, in a prefix such as un-, in one part of a compound, or in a known contrast."""
    if _quantities(first) != _quantities(second):
        return True
    ours, theirs = (set(re.findall(r"[^\W\d]+", plain(text))) - _FILLERS - _VAGUE for text in (first, second))
    if _prefixed(ours - theirs, theirs) or _prefixed(theirs - ours, ours):
        return True
    only_ours, only_theirs = _unmatched(ours, theirs), _unmatched(theirs, ours)
    if only_ours and only_theirs and only_ours != ours:  # deciduous forest and evergreen forest
        return True
    if any(itertools.starmap(_share_one_part, itertools.product(only_ours, only_theirs))):
        return True
    ours, theirs = _roots(ours), _roots(theirs)
    sides = ([{at for at, pole in enumerate(poles) if pole & roots} for roots in (ours, theirs)] for poles in _POLES)
    return any(one and other and one != other for one, other in sides)


def _quantities(text: str) -> list[str]:
    return re.findall(r"-?\d+(?:\.\d+)?|[<>≤≥+]", plain(text))


def _prefixed(words: set[str], others: set[str]) -> bool:
    return any(
        word.startswith(prefix + other[:_STEM])
        for word, prefix, other in itertools.product(words, _PREFIXES, others)
        if len(other) >= _STEM - 1
    )


def _unmatched(words: set[str], others: set[str]) -> set[str]:
    return {word for word in words if not _roots({word}) & _roots(others)}


def _share_one_part(first: str, second: str) -> bool:
    """As upstream and downstream do, or weekday and weekend. Harbor and harbour differ by less than a part."""
    lengths = range(min(len(first), len(second)) + 1)
    shared = max(n for n in lengths if first.startswith(second[:n]) or first.endswith(second[len(second) - n :]))
    return _STEM - 1 <= shared <= min(len(first), len(second)) - 2


def _roots(words: set[str]) -> set[str]:
    """The words with all that they may come from: "sunny" from "sun", "drier" from "dry", "densely" from "dense"."""
    roots = set(words)
    for word, ending in itertools.product(words, _ENDINGS):
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) >= _STEM - 1:
            roots |= {stem, f"{stem}e", re.sub(r"(.)\1$", r"\1", stem), re.sub("i$", "y", stem)}
    return roots
