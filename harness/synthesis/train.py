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
from harness.runs.cluster.plan import Workers
from harness.synthesis.blueprint import AnyBlueprint, Mix
from harness.synthesis.labelling import coco_labels
from harness.synthesis.studio import render_missing

MOST_IMAGES = 1_000_000
_SHOWN = Progress()


def train_split(
    blueprint: AnyBlueprint,
    images: int,
    seed: int = 0,
    workers: Workers = None,
    mix: Mix | None = None,
    progress: Progress = _SHOWN,
) -> Dataset:
    """Images that share no group with `val` or `test`, and nothing of what is kept for `test`.

    >>> train_split(AERIAL, 500, mix={"scene": {"urban": 3, "forest": 1}})
    """
    if not 1 <= images <= MOST_IMAGES:
        raise InputError(f"--images must be between 1 and {MOST_IMAGES:,}, not {images}.")
    shots = list(itertools.islice(blueprint.train_shots(seed, _checked(mix or {}, blueprint.factors)), images))
    folder = cache_folder() / "train" / f"{blueprint.name}-{blueprint.version}"
    notes = render_missing(blueprint, shots, folder, progress, workers)
    with tempfile.TemporaryDirectory() as scratch:
        labels = Path(scratch) / "train.json"
        labels.write_bytes(coco_labels(blueprint, shots, notes))
        data = coco.read_labels(labels, blueprint.rules)
    return replace(data, name=f"{blueprint.name} train", image_root=folder / "images", task=blueprint.task)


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


def _checked(mix: Mix, factors: Mapping[str, tuple[str, ...]]) -> Mix:
    """The mix in the taxonomy's order and without zeros, so that how it was written changes no image."""
    for factor, weights in mix.items():
        if factor not in factors:
            raise InputError(f"--mix {factor}: only these can be mixed: {listing(factors)}.")
        if unknown := [value for value in weights if value not in factors[factor]]:
            choices = ", ".join(factors[factor])
            raise InputError(f"--mix {factor}: there is no {unknown[0]!r} in train. Choose from {choices}.")
        if not all(0 <= weight < math.inf for weight in weights.values()) or not any(weights.values()):
            raise InputError(f"--mix {factor}: weights must be 0 or more, and one must be above 0.")
    return {
        factor: {value: weights[value] for value in factors[factor] if weights.get(value)}
        for factor, weights in mix.items()
    }
