"""Choosing so that every value, and every pairing of values, comes about equally often."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

from harness.synthesis.render.engine.draws import Draws

Item = TypeVar("Item")
Traits = Sequence[Hashable]


def dealt(draws: Draws, rows: Sequence[Traits], values: Sequence[str]) -> list[str]:
    """A value for each row: even among rows of one first trait, then overall, then as far as can be with the others."""
    uses: Counter[str] = Counter()
    met: dict[str, Counter[Hashable]] = {value: Counter() for value in values}
    chosen = []
    for row in rows:
        first, *others = traits = list(enumerate(row))
        crowding = {
            value: (met[value][first], uses[value], sum(met[value][trait] for trait in others))
            for value in draws.shuffled(values)
        }
        chosen.append(value := min(crowding, key=crowding.__getitem__))
        uses[value] += 1
        met[value].update(traits)
    return chosen


def most_novel(candidates: Mapping[Item, Traits], seen: Counter[Hashable]) -> Item:
    """The first candidate whose traits have been seen least. They are then counted as seen."""
    best = min(candidates, key=lambda item: sum(seen[trait] for trait in enumerate(candidates[item])))
    seen.update(enumerate(candidates[best]))
    return best
