"""Which sets of images are scored: each value of each attribute, their crossing, and twins."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from harness.data.records import Attribute, Dataset, Flags, Ints

MOST_CELLS = 500


@dataclass(frozen=True)
class Partition:
    """Slices that do not overlap: image `i` is in the slice `wheres[codes[i]]`."""

    wheres: list[dict[str, str]]
    codes: Ints


def slice_name(where: dict[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in where.items())


def whole(data: Dataset) -> Partition:
    return Partition([{}], np.zeros(len(data.images), np.int64))


def crossed(attributes: dict[str, Attribute]) -> Partition:
    """Every combination of values that occurs."""
    cell = np.zeros(1, np.int64)
    for attribute in attributes.values():
        cell = cell * len(attribute.values) + attribute.codes
    _, examples, codes = np.unique(cell, return_index=True, return_inverse=True)
    wheres = [{name: one.values[one.codes[image]] for name, one in attributes.items()} for image in examples]
    return Partition(wheres, codes)


def crossing(data: Dataset) -> dict[str, Attribute]:
    """The attributes to cross: those the rules name, or else all if they make at most `MOST_CELLS` cells."""
    attributes = data.images.attributes
    if data.rules.crossing is not None:
        return {name: attributes[name] for name in data.rules.crossing if name in attributes}
    return attributes if math.prod(len(attribute.values) for attribute in attributes.values()) <= MOST_CELLS else {}


def image_partitions(data: Dataset) -> Iterator[Partition]:
    for name, attribute in data.images.attributes.items():
        yield crossed({name: attribute})
    if len(attributes := crossing(data)) > 1:
        yield crossed(attributes)


@dataclass(frozen=True)
class Twins:
    """Images with one value of an attribute, and their twins with another."""

    attribute: str
    baseline: str
    value: str
    in_baseline: Flags
    in_value: Flags


def twin_sets(data: Dataset) -> Iterator[Twins]:
    images = data.images
    factors = {name: images.attributes[name] for name in data.rules.twins if name in images.attributes}
    if images.groups is None:
        return
    for name, attribute in factors.items():
        others = {other: column for other, column in factors.items() if other != name}
        family = crossed({"": images.groups, **others}).codes
        has = np.zeros((family.max() + 1, len(attribute.values)), bool)
        has[family, attribute.codes] = True
        for first, second in itertools.combinations(range(len(attribute.values)), 2):
            paired = (has[:, first] & has[:, second])[family]
            if paired.any():
                sides = (paired & (attribute.codes == code) for code in (first, second))
                yield Twins(name, attribute.values[first], attribute.values[second], *sides)
