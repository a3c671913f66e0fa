"""The `train` split, rendered on demand at any size and mix."""

import itertools
import math
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from harness.data.formats import coco
from harness.data.machine import cache_folder
from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError, listing
from harness.synthesis.aerial.design import FACTORS, GENERATOR, GENERATOR_VERSION, Mix, train_shoots
from harness.synthesis.aerial.labelling import RULES, coco_labels
from harness.synthesis.aerial.studio import render_missing

MOST_IMAGES = 1_000_000
_SHOWN = Progress()


def train_split(
    images: int, seed: int = 0, workers: int | None = None, mix: Mix | None = None, progress: Progress = _SHOWN
) -> Dataset:
    """Tiles that share no layout with `val` or `test`, and none of the shapes that are kept for `test`.

    >>> train_split(500, mix={"scene": {"urban": 3, "forest": 1}})
    """
    if not 1 <= images <= MOST_IMAGES:
        raise InputError(f"--images must be between 1 and {MOST_IMAGES:,}, not {images}.")
    endless = ((shoot, shot) for shoot in train_shoots(seed, _checked(mix or {})) for shot in shoot.shots)
    tiles = list(itertools.islice(endless, images))
    folder = cache_folder() / "train" / f"{GENERATOR}-{GENERATOR_VERSION}"
    notes = render_missing(tiles, folder, progress, workers)
    with tempfile.TemporaryDirectory() as scratch:
        labels = Path(scratch) / "train.json"
        labels.write_bytes(coco_labels(tiles, notes))
        return replace(coco.read_labels(labels, RULES), name=f"{GENERATOR} train", image_root=folder / "images")


def parse_mix(options: Mapping[str, str]) -> Mix:
    """From the command line's form, as in {"scene": "urban:3,forest"}."""
    mix = {}
    for factor, text in options.items():
        terms = [term.casefold().partition(":") for term in text.split(",")]
        try:
            mix[factor.casefold()] = {value.strip(): float(weight or 1) for value, _, weight in terms}
        except ValueError as error:
            raise InputError(
                f"--mix {factor}={text}: write values with optional weights, as in urban:3,forest."
            ) from error
    return mix


def _checked(mix: Mix) -> Mix:
    """The mix in the taxonomy's order and without zeros, so that how it was written changes no tile."""
    for factor, weights in mix.items():
        if factor not in FACTORS:
            raise InputError(f"--mix {factor}: only these can be mixed: {listing(FACTORS)}.")
        if unknown := [value for value in weights if value not in FACTORS[factor]]:
            raise InputError(f"--mix {factor}: there is no {unknown[0]!r}. Choose from {listing(FACTORS[factor], 9)}.")
        if not all(0 <= weight < math.inf for weight in weights.values()) or not any(weights.values()):
            raise InputError(f"--mix {factor}: weights must be 0 or more, and one must be above 0.")
    return {
        factor: {value: weights[value] for value in FACTORS[factor] if weights.get(value)}
        for factor, weights in mix.items()
    }
