"""Drawing what an image should show, and putting it into words."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

import msgspec
from msgspec import Meta

from harness.data.attributes import column_name
from harness.data.classes import plain
from harness.errors import InputError, listing
from harness.synthesis.generative.calls import key_of
from harness.synthesis.generative.taxonomy import Taxonomy

_Words = Annotated[list[Annotated[str, Meta(pattern=r"\S")]], Meta(min_length=1, max_length=100)]
_Count = Annotated[int, Meta(ge=0, le=1000)]
_FIELD = re.compile(r"\{([^{}\n]+)\}")


class Objects(msgspec.Struct, forbid_unknown_fields=True):
    """What is to be labelled. Its count and variety only shape the prompts: nothing reads them back."""

    classes: _Words
    count: tuple[_Count, _Count] = (0, 15)
    variety: dict[str, _Words] = {}

    def __post_init__(self) -> None:
        if self.count[0] > self.count[1]:
            raise ValueError("`count` is the least and then the most, as in [0, 15]")
        if len({plain(name) for name in self.classes}) < len(self.classes):
            raise ValueError("`classes` names a class twice")

    def drawn(self, *seed: int) -> str:
        count = int(_shuffled(map(str, range(self.count[0], self.count[1] + 1)), *seed, "count")[0])
        if not count:
            return f"no {' or '.join(self.classes)} at all"
        details = [f"{name}: {', '.join(_some(values, count, *seed, name))}" for name, values in self.variety.items()]
        counted = f"{' or '.join(_some(self.classes, count, *seed, 'classes'))}, {count} in all"
        return f"{counted} ({'; '.join(details)})" if details else counted


class Templates(msgspec.Struct, forbid_unknown_fields=True):
    generate: str = (
        "A true-colour aerial photograph taken from directly above, with no horizon, text or border. "
        "Conditions: {attributes}. Objects on the ground: {objects}."
    )
    edit: str = (
        "Change this aerial photograph so that its {attribute} is {target} instead of {source}. "
        "Keep the view from directly above, every object where it is, and all else: {others}."
    )
    write: str = (
        "Rewrite the brief below as one prompt for an image model, in at most 80 words. Keep every fact and number in "
        "it. If it describes a new image, add a few concrete details that fit. If it changes an image, ask for no "
        "other change. Reply with the prompt alone.\n\n{brief}"
    )

    def check(self, attributes: Sequence[str], place: str) -> None:
        offered = {
            "generate": ["attributes", "objects", *attributes],
            "edit": ["attribute", "source", "target", "others"],
            "write": ["brief"],
        }
        if taken := sorted({"attributes", "objects"} & set(attributes)):
            raise InputError(f"{place}: {{{taken[0]}}} has its own meaning. Call that attribute something else.")
        for key, known in offered.items():
            used = [column_name(name) for name in _FIELD.findall(getattr(self, key))]
            if unknown := [name for name in used if name not in known]:
                raise InputError(f"{place}: `{key}` has {{{unknown[0]}}}. It takes: {listing(known, 20)}.")
            needed = {"edit": ["target"], "write": ["brief"]}.get(key, [] if "attributes" in used else attributes)
            if missing := [name for name in needed if name not in used]:
                raise InputError(f"{place}: `{key}` lacks {{{missing[0]}}}, so no model would hear of it. Add it.")

    def for_image(self, values: Mapping[str, str], objects: str) -> str:
        return _filled(self.generate, {**values, "attributes": _spelt_out(values), "objects": objects})

    def for_edit(self, values: Mapping[str, str], attribute: str, target: str) -> str:
        others = _spelt_out({name: value for name, value in values.items() if name != attribute}) or "the ground"
        return _filled(
            self.edit, {"attribute": attribute, "source": values[attribute], "target": target, "others": others}
        )

    def for_writer(self, brief: str) -> str:
        return _filled(self.write, {"brief": brief})


def drawn_values(taxonomy: Taxonomy, *seed: int) -> dict[str, str]:
    return {name: _shuffled(taxonomy.values(name), *seed, "attribute", name)[0] for name in taxonomy.names}


def model_seed(*facts: object) -> int:
    """It fits the 32-bit signed integer that Gemini takes."""
    return int(key_of(*facts), 16) % 2**31


def _shuffled(values: Iterable[str], *seed: object) -> list[str]:
    """Each value draws its own lot, so a value added to the config changes only the images that it wins."""
    return sorted(values, key=lambda value: key_of(*seed, value))


def _some(values: Sequence[str], most: int, *seed: object) -> list[str]:
    return _shuffled(values, *seed)[: 1 + model_seed(*seed) % min(most, len(values))]


def _spelt_out(values: Mapping[str, str]) -> str:
    return ", ".join(f"the {name} is {value}" for name, value in values.items())


def _filled(template: str, fields: Mapping[str, str]) -> str:
    return _FIELD.sub(lambda found: fields[column_name(found[1])], template)
