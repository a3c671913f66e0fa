"""Draws the images that each arm adds to the base set."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np

from harness.data.files import write_whole
from harness.data.records import Dataset, Flags, Ints
from harness.errors import InputError, counted, listing
from harness.study.needs import Need

BASE, CONTINUED, TARGETED, RANDOM = "base", "continued", "targeted", "random"
SEEDS = (0, 1, 2)
MOST_REPEATS = 100


@dataclass(frozen=True)
class Supplement:
    arm: str
    seed: int
    data: Dataset
    on_target: int
    """How many of its images lie in a targeted slice."""

    @property
    def boxes(self) -> int | None:
        """None for images that are not labelled yet."""
        return int((~self.data.labels.ignored).sum()) if self.data.classes else None

    @property
    def folder(self) -> str:
        return f"{self.arm}/seed-{self.seed}"

    def write_list(self, folder: Path) -> None:
        paths = (self.data.image_path(row).absolute() for row in range(len(self.data.images)))
        write_whole(folder / "new-images.txt", "".join(f"{path}\n" for path in paths).encode())


def draw_supplements(
    pool: Dataset, other_pools: Mapping[str, Dataset], targets: Sequence[Need], images: int, seeds: Sequence[int]
) -> list[Supplement]:
    """For each seed, a targeted supplement and a random one from every pool, all of the same size."""
    if images < 1:
        raise InputError(f"A supplement needs at least 1 image, not {images}.")
    for one in (pool, *other_pools.values()):
        if len(one.images) <= images:
            raise InputError(
                f"{one.name}: has {counted(len(one.images), 'image')}, too few to choose {images:,} from. "
                "Ask for a smaller supplement, or add images."
            )
    _refuse_scarcity(pool, targets, images)
    sources = {TARGETED: pool, RANDOM: pool} | {f"{RANDOM}-{name}": one for name, one in other_pools.items()}
    drawn = []
    for seed in seeds:
        for arm, source in sources.items():
            order, masks = _shuffled(len(source.images), arm, seed), [members(source, need) for need in targets]
            if arm == TARGETED:
                # The targets take turns, so they get equal shares until one runs out.
                turns = zip_longest(*(order[mask[order]].tolist() for mask in masks))
                order = np.array([*dict.fromkeys(row for turn in turns for row in turn if row is not None)])
            rows = np.sort(order[:images])
            drawn.append(Supplement(arm, seed, source.take(rows), int(np.any(masks, axis=0)[rows].sum())))
    return drawn


def training_parts(
    train: Dataset, supplements: Sequence[Supplement], repeat: int
) -> Iterator[tuple[Supplement, list[Dataset]]]:
    """What each arm and seed is trained on, the arm without new data included."""
    for supplement in supplements:
        if supplement.arm == TARGETED:
            # Old images fill the place of new ones, so that a trainer that counts epochs takes equal steps.
            order = _shuffled(len(train.images), CONTINUED, supplement.seed)
            wanted = repeat * len(supplement.data.images)
            filler = [train.take(np.sort(order[: wanted - done])) for done in range(0, wanted, len(order))]
            yield Supplement(CONTINUED, supplement.seed, train.take(order[:0]), 0), [train, *filler]
        yield supplement, [train, *[supplement.data] * repeat]


def _shuffled(count: int, arm: str, seed: int) -> Ints:
    """From raw bits, which stay the same across NumPy releases."""
    return np.argsort(np.random.PCG64([seed, zlib.crc32(arm.encode())]).random_raw(count), kind="stable")


def members(pool: Dataset, need: Need) -> Flags:
    attribute = pool.images.attributes.get(need.attribute)
    if attribute is None:
        return np.zeros(len(pool.images), bool)
    return np.array([value.casefold() == need.value.casefold() for value in attribute.values])[attribute.codes]


def _refuse_scarcity(pool: Dataset, targets: Sequence[Need], images: int) -> None:
    for need in targets:
        if not members(pool, need).any():
            attribute = pool.images.attributes.get(need.attribute)
            has = f"only {listing(attribute.values)}" if attribute else f"no attribute {need.attribute!r}"
            raise InputError(
                f"{pool.name}: has no image of the target {need.name}; it has {has}. "
                "Add such images with their attributes, or name other targets."
            )
    if (available := int(np.any([members(pool, need) for need in targets], axis=0).sum())) < images:
        raise InputError(
            f"{pool.name}: has {counted(available, 'image')} of {listing(need.name for need in targets)}, and the "
            f"supplement needs {images:,}. Ask for at most {available:,}, or add images."
        )
