"""The settings of a fine-tuning run."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from harness.data.crops import ALPHA, BETA
from harness.data.payloads import HELD_OUT, KINDS
from harness.errors import InputError, listing
from harness.models.vlm_adapter import Margin
from harness.training.recipe import Count, Seed

TRAIN_IMAGES = 3_000
"""The rendered frames that `harness finetune` learns from unless it is given data."""


class LoraRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    view: Literal["crops", "frames"] = "crops"
    hold_out: tuple[str, ...] = HELD_OUT
    epochs: Count = 5
    rank: Annotated[int, Meta(ge=1, le=512)] = 16
    seed: Seed = 0
    alpha: Margin = ALPHA
    beta: Margin = BETA
    batch: Count = 8
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 1e-3


def recipe_of(**options: object) -> LoraRecipe:
    """The default recipe with these changes, checked."""
    try:
        recipe = msgspec.convert(options, LoraRecipe)
    except msgspec.ValidationError as error:
        raise InputError(f"A fine-tuning setting is out of range: {error}.") from error
    if unknown := [kind for kind in recipe.hold_out if kind not in KINDS]:
        raise InputError(f"--hold-out {unknown[0]}: is no payload kind. The kinds are {listing(KINDS)}.")
    if recipe.view == "frames" and options.keys() & {"alpha", "beta"}:
        raise InputError("--alpha and --beta size the crops, so they cannot go with --view frames. Leave them out.")
    return recipe
