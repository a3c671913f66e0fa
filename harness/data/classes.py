"""Mapping a model's class names to a data set's."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Sequence

from harness.data.payloads import BIRD, DRONE, DRONE_WORDS, KIND_OF_WORD, KINDS, PAYLOAD_WORDS, UNNAMED
from harness.data.records import Dataset
from harness.errors import InputError, listing

IGNORE = "ignore"
OTHERS = "*"
"""In a --class-map, every class that the labels lack."""

Source = tuple[int | str, str]
"""A predicted class: its id and its name."""

_CARS = ("car", "small vehicle", "light vehicle", "automobile", "sedan", "suv", "pickup", "pickup truck", "van")
_LORRIES = ("truck", "lorry", "bus", "large vehicle")
_TAKES_IN = {
    "vehicle": (*_CARS, "pick up", "camping car", *_LORRIES),
    "small vehicle": (*_CARS, "vehicle"),
    "car": (*_CARS, "vehicle"),
    "small": (*_CARS, "vehicle"),
    "large vehicle": _LORRIES,
}
"""Classes of a data set, with the other names that they cover unless the data set has such a class too."""
_STATES = ("loaded", "unloaded", "empty")
_PLACEHOLDER = re.compile(r"(label|class)? ?\d+|item|object")


@functools.cache
def plain(name: str) -> str:
    """A class name without letter case, punctuation or plural."""
    words = re.sub(r"[\W_]+", " ", unicodedata.normalize("NFC", name).casefold()).strip()
    for plural, singular in ("buses", "bus"), ("bus", "bus"), ("xes", "x"), ("ies", "y"), ("s", ""):
        if words.endswith(plural) and len(words) > 2:
            return words.removesuffix(plural) + singular
    return words


def payload_class(name: str) -> str | None:
    """What a class name means to the payload task: drone, bird, a kind, a payload of no kind, or nothing."""
    words = _singular_words(name)
    if not words or words[0] in ("no", "non", "without"):
        return None
    if words[-1] in DRONE_WORDS or names_a_drone_by_its_load(name):
        return DRONE
    if words[-1] == BIRD:
        return BIRD
    named = [word for word in words if word not in PAYLOAD_WORDS and word not in DRONE_WORDS]
    if not named:
        return UNNAMED
    if len(named) == 1 and named[0] in KINDS:
        return named[0]
    return KIND_OF_WORD.get("".join(named[-2:])) or KIND_OF_WORD.get(named[-1])  # jerry can, or spray tank


def names_a_drone_by_its_load(name: str) -> bool:
    """As "loaded drone" and "drone_with_box" do."""
    words = _singular_words(name)
    return any(
        (first in DRONE_WORDS and second in (*_STATES, "with", "without", "no", "carrying"))
        or (first in _STATES and second in DRONE_WORDS)
        for first, second in itertools.pairwise(words)
    )


def _singular_words(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+", name.casefold())
    return [word if word in DRONE_WORDS or word in KIND_OF_WORD else plain(word) for word in words]


def class_by_name(name: str, classes: Sequence[str]) -> int | None:
    if name in classes:
        return classes.index(name)
    targets = [plain(target) for target in classes]
    if plain(name) in targets:
        return targets.index(plain(name))
    return next((targets.index(t) for t, covered in _TAKES_IN.items() if t in targets and plain(name) in covered), None)


def classes_by_name(names: Sequence[str], data: Dataset) -> list[int | None]:
    """Positions in `data.classes`. Exports list parent categories without labels, which must not catch every box."""
    labelled = data.labelled_classes()
    mapped = [class_by_name(name, data.classes) for name in names]
    if data.task == "payload":
        meanings = {payload_class(name): row for row, name in enumerate(data.classes) if payload_class(name)}
        return [
            meanings.get(payload_class(name)) if row is None else row for name, row in zip(names, mapped, strict=True)
        ]
    if set(mapped) & set(labelled):
        return mapped
    if len(names) == len(labelled) == 1 and _PLACEHOLDER.fullmatch(plain(names[0])):
        return [labelled[0]]
    among_labelled = (class_by_name(name, [data.classes[row] for row in labelled]) for name in names)
    return [None if row is None else labelled[row] for row in among_labelled]


def chosen_classes(choices: dict[str, str], sources: Sequence[Source], data: Dataset) -> dict[int, int | None]:
    """The user's `--class-map` as positions. Either side may be given by name or by id."""
    chosen: dict[int, int | None] = {}
    if choices.get(OTHERS, IGNORE) != IGNORE:
        raise InputError(f"--class-map: {OTHERS} can only be mapped to {IGNORE}. Map the other classes one by one.")
    for source, target in choices.items():
        found = _named(target, list(zip(data.class_ids, data.classes, strict=True)))
        if not found and target.casefold() != IGNORE:
            raise InputError(
                f"--class-map {source}={target}: the labels have no class {target!r}. "
                f"Use {IGNORE} or one of: {listing(data.classes, 20)}."
            )
        chosen |= dict.fromkeys(_named(source, sources), found[0] if found else None)
    return chosen


def map_model_classes(names: Sequence[str], data: Dataset, choices: dict[str, str]) -> list[int | None]:
    """For each class of a model, its position in `data.classes`, or None if its boxes are dropped."""
    sources: list[Source] = list(enumerate(names))
    if absent := [source for source in choices if source != OTHERS and not _named(source, sources)]:
        raise InputError(f"--class-map: no class {absent[0]!r} is predicted. There are: {listing(names, 20)}.")
    chosen = chosen_classes(choices, sources, data)
    mapped = [chosen.get(row, target) for row, target in enumerate(classes_by_name(names, data))]
    if all(target is None for target in mapped):
        labelled = [data.classes[row] for row in data.labelled_classes()]
        raise InputError(
            f"None of the model's classes ({listing(names, 20)}) matches a class of the labels "
            f"({listing(labelled, 20)}). Map them, for example with --class-map '{names[0]}={labelled[0]}'."
        )
    return mapped


def _named(word: str, entries: Sequence[Source]) -> list[int]:
    return (
        [row for row, (_, name) in enumerate(entries) if name == word]
        or [row for row, (_, name) in enumerate(entries) if plain(name) == plain(word)]
        or [row for row, (key, _) in enumerate(entries) if str(key) == word]
    )
