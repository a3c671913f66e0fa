"""The file from which a killed training run goes on."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from harness.data.files import replacing
from harness.errors import InputError, listing

Identity = dict[str, object]
"""Everything that decides a run's result, by the name that a message gives it."""
State = dict[str, Any]

_REMEDY = "Train into another folder, or delete the file to start again."


def save_checkpoint(path: Path, identity: Identity, state: State) -> None:
    with replacing(path) as scratch:
        torch.save({"identity": identity} | state, scratch)


def restore_checkpoint(path: Path, identity: Identity, restore: Callable[[State], None]) -> None:
    """Hand the saved state to `restore`, unless it is another run's."""
    try:
        state = torch.load(path, "cpu", weights_only=True)
        if not (changed := [name for name, value in identity.items() if state["identity"].get(name) != value]):
            restore(state)
    except (
        AttributeError, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError, pickle.UnpicklingError
    ) as error:  # fmt: skip
        raise InputError(f"{path}: is damaged, or is no checkpoint of this recipe. {_REMEDY}") from error
    if changed:
        raise InputError(f"{path}: belongs to a run that differs in {listing(changed)}. {_REMEDY}")
