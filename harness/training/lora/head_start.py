"""Starting the connector's LoRA from the directions that tell the captions apart.

From a random start, the language model needs many steps to find a payload among all else that the tower reports.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from harness.training.lora.features import Features

_MOST_EXAMPLES = 4_096
_BATCH = 32
_RIDGE = 0.5
"""As a share of the examples' mean squared distance from their centre."""
_LOUDNESS = 4.0
"""The directions' deviation, in units of the connector's own output."""


@torch.no_grad()
def point_at_captions(model: Any, connector: Any, features: Features, captions: Sequence[str]) -> None:
    """Only LoRA's first matrix is set. The second is still zero, so the model answers as it did."""
    rows = np.sort(np.random.default_rng(0).permutation(len(captions))[:_MOST_EXAMPLES])
    pooled, powers = [], []

    def note(_: object, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
        # SmolVLM stacks 16 patches in a token. A direction for each of them would learn the examples by heart.
        pooled.append(inputs[0].float().reshape(len(output), -1, features.width).mean(1).cpu())
        powers.append(output.float().square().mean().cpu())

    with connector.register_forward_hook(note):
        for start in range(0, len(rows), _BATCH):
            with features.shown(rows[start : start + _BATCH]) as inputs:
                model.get_image_features(inputs["pixel_values"])
    seen = torch.cat(pooled).double()
    taught = torch.from_numpy(np.unique(np.array(captions)[rows], return_inverse=True)[1])
    wanted = torch.nn.functional.one_hot(taught).double()
    gram = seen.T @ seen
    gram.diagonal().add_(_RIDGE * seen.var(0).sum() + 1e-6)
    directions = torch.linalg.solve(gram, seen.T @ (wanted - wanted.mean(0))).T
    scale = _LOUDNESS * torch.stack(powers).mean().sqrt() / (seen @ directions.T).std(0).max().clamp(min=1e-6)
    first = connector.lora_A["default"].weight
    commonest = wanted.sum(0).argsort(descending=True, stable=True)[: len(first)]
    stacked = first.shape[1] // features.width
    first[: len(commonest)] = (scale / stacked * directions[commonest]).repeat(1, stacked)
