"""Mapping a model's class names to a data set's."""

import re
from collections.abc import Sequence

from harness.errors import InputError, listing

IGNORE = "ignore"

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
_PLACEHOLDER = re.compile(r"(label|class)? ?\d+|item|object")


def plain(name: str) -> str:
    """A class name without letter case, punctuation or plural."""
    words = re.sub(r"[\W_]+", " ", name.casefold()).strip()
    for plural, singular in ("buses", "bus"), ("bus", "bus"), ("ies", "y"), ("s", ""):
        if words.endswith(plural) and len(words) > 2:
            return words.removesuffix(plural) + singular
    return words


def class_by_name(name: str, classes: Sequence[str]) -> int | None:
    if name in classes:
        return classes.index(name)
    targets = [plain(target) for target in classes]
    if plain(name) in targets:
        return targets.index(plain(name))
    return next((targets.index(t) for t, covered in _TAKES_IN.items() if t in targets and plain(name) in covered), None)


def chosen_classes(
    choices: dict[str, str],
    sources: Sequence[tuple[int | str, str]],
    classes: Sequence[str],
    class_ids: Sequence[int | str],
) -> dict[int, int | None]:
    """The user's `--class-map` as positions. Sources are (id, name); either side may be given by name or by id."""
    targets = list(zip(class_ids, classes, strict=True))
    chosen: dict[int, int | None] = {}
    for source, target in choices.items():
        rows = _named(source, sources)
        if not rows:
            known = listing((name for _, name in sources), 20)
            raise InputError(f"--class-map {source}={target}: no class {source!r} is predicted. There are: {known}.")
        found = _named(target, targets)
        if not found and target.casefold() != IGNORE:
            raise InputError(
                f"--class-map {source}={target}: the labels have no class {target!r}. "
                f"Use {IGNORE} or one of: {listing(classes, 20)}."
            )
        chosen |= dict.fromkeys(rows, found[0] if found else None)
    return chosen


def map_model_classes(
    names: Sequence[str], classes: Sequence[str], class_ids: Sequence[int | str], choices: dict[str, str]
) -> list[int | None]:
    """For each class of a model, its position in `classes`, or None if its boxes are dropped."""
    mapped = [class_by_name(name, classes) for name in names]
    if len(names) == len(classes) == 1 and _PLACEHOLDER.fullmatch(plain(names[0])):
        mapped = [0]
    for row, target in chosen_classes(choices, list(enumerate(names)), classes, class_ids).items():
        mapped[row] = target
    if all(target is None for target in mapped):
        raise InputError(
            f"None of the model's classes ({listing(names, 20)}) matches a class of the labels "
            f"({listing(classes, 20)}). Map them, for example with --class-map '{names[0]}={classes[0]}'."
        )
    return mapped


def _named(word: str, entries: Sequence[tuple[int | str, str]]) -> list[int]:
    return (
        [row for row, (_, name) in enumerate(entries) if name == word]
        or [row for row, (_, name) in enumerate(entries) if plain(name) == plain(word)]
        or [row for row, (key, _) in enumerate(entries) if str(key) == word]
    )
