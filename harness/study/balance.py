"""Refuses studies whose arms were not given the same chance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from harness.errors import InputError, listing
from harness.study.supplements import BASE, CONTINUED, RANDOM, TARGETED

_ORDER = (BASE, CONTINUED, TARGETED, RANDOM)


@dataclass(frozen=True)
class Budget:
    """What one model of a study was given."""

    arm: str
    seed: int | None = None
    """The base model may have none: then it serves every seed."""
    images: int = 0
    """New images, among which `boxes` and `on_target` count."""
    steps: int | None = None
    boxes: int | None = None
    on_target: int | None = None

    def __str__(self) -> str:
        return self.arm if self.seed is None else f"{self.arm} (seed {self.seed})"


def balanced_arms(budgets: Sequence[Budget]) -> tuple[list[str], list[int]]:
    """The arms in the order in which they are shown, and the seeds that they share."""
    arms = list(dict.fromkeys(one.arm for one in budgets))
    if unknown := [arm for arm in arms if arm not in _ORDER and not arm.startswith(f"{RANDOM}-")]:
        raise InputError(f"there is no arm {unknown[0]!r}. Use {listing(_ORDER)}, or {RANDOM}-NAME for another pool.")
    if TARGETED not in arms or len(arms) < 2:
        raise InputError(f"a study needs the arm {TARGETED} and another to set it against. It has {listing(arms)}.")
    if repeated := [name for name, uses in Counter(map(str, budgets)).items() if uses > 1]:
        raise InputError(f"{repeated[0]} is listed twice. Give each run of an arm its own seed.")
    if unseeded := [one for one in budgets if one.seed is None and one.arm != BASE]:
        raise InputError(f"a run of {unseeded[0]} has no seed. Give it the `seed` that it was trained with.")

    seeds = {arm: {one.seed for one in budgets if one.arm == arm} for arm in arms}
    for arm in arms:
        if seeds[arm] not in (seeds[TARGETED], {None}):
            own, wanted = (listing(sorted(map(str, seeds[name]))) for name in (arm, TARGETED))
            raise InputError(f"{arm} has the seeds {own}, but {TARGETED} has {wanted}. Give all arms the same seeds.")
    _refuse_unequal([one for one in budgets if one.arm != BASE], "steps")
    _refuse_unequal([one for one in budgets if one.arm not in (BASE, CONTINUED)], "images")
    if fed := [one for one in budgets if one.arm in (BASE, CONTINUED) and one.images]:
        raise InputError(f"{fed[0]} has new images, which only a supplement may have. Rename the arm.")
    arms.sort(key=lambda arm: _ORDER.index(arm) if arm in _ORDER else len(_ORDER))
    return arms, sorted(seed for seed in seeds[TARGETED] if seed is not None)


def _refuse_unequal(budgets: Sequence[Budget], what: str) -> None:
    first = budgets[0]
    for one in budgets:
        if not getattr(one, what):
            raise InputError(f"{one} does not say how many {what} it was given. Set its `{what}`.")
        if getattr(one, what) != getattr(first, what):
            raise InputError(
                f"the budgets are unequal: {first} had {getattr(first, what):,} {what} and {one} had "
                f"{getattr(one, what):,}. A gain could come from that alone. Train them again with equal {what}."
            )
