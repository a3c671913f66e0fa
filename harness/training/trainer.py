"""The state of one training run: its steps and its checkpoint."""

import copy
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from harness.data.classes import payload_class
from harness.errors import InputError
from harness.models.torch_tools import has_bfloat16
from harness.training.checkpoints import Identity, State, restore_checkpoint, save_checkpoint
from harness.training.crops import Crop
from harness.training.export import Exported
from harness.training.loss import detection_loss, make_targets
from harness.training.network import Network
from harness.training.recipe import Recipe

WARM_UP_STEPS = 100
LARGEST_GRADIENT_NORM = 10.0


class Trainer:
    def __init__(self, recipe: Recipe, classes: Sequence[str], start: Exported | None, device: str) -> None:
        self.steps_done = 0
        self._recipe, self._device = recipe, _usable(device)
        self._halved = has_bfloat16(self._device)
        self._network = _first_network(recipe, classes, start).to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.averaged: Network = copy.deepcopy(self._network).eval()
        self._network.train()
        self._optimiser = _optimiser(self._network, recipe)

    def step(self, crops: Sequence[Crop]) -> float:
        """Learn from one batch, and return its loss."""
        images = torch.from_numpy(np.stack([crop.pixels for crop in crops])).to(self._device)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._halved):
            maps = self._network(images.permute(0, 3, 1, 2) / 255)
        planes, stride = self._network.planes, self._network.stride
        targets = make_targets(crops, planes, stride, self._device, self._recipe.tight_boxes)
        loss = detection_loss(maps, targets)
        if not loss.isfinite():
            raise InputError(f"Training diverged at step {self.steps_done + 1:,}. Lower the learning rate.")
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), LARGEST_GRADIENT_NORM)
        for group in self._optimiser.param_groups:
            group["lr"] = group["peak_lr"] * self._rate_share()
        self._optimiser.step()
        self.steps_done += 1
        self._average()
        return loss.item()

    def save(self, path: Path, identity: Identity) -> None:
        state = {
            "steps_done": self.steps_done,
            "network": self._network.state_dict(),
            "averaged": self.averaged.state_dict(),
            "optimiser": self._optimiser.state_dict(),
        }
        save_checkpoint(path, identity, state)

    def resume(self, path: Path, identity: Identity) -> None:
        restore_checkpoint(path, identity, self._restore)

    def _restore(self, state: State) -> None:
        self._network.load_state_dict(state["network"])
        self.averaged.load_state_dict(state["averaged"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.steps_done = state["steps_done"]

    def _rate_share(self) -> float:
        warmth = min(1.0, (self.steps_done + 1) / WARM_UP_STEPS)
        return warmth * (1 + math.cos(math.pi * self.steps_done / self._recipe.steps)) / 2

    def _average(self) -> None:
        newest_share = 1 / max(1.0, self._recipe.averaged_share * self.steps_done)
        for mean, newest in zip(self.averaged.state_dict().values(), self._network.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(newest, newest_share)


def _usable(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (AssertionError, ImportError, RuntimeError) as error:
        raise InputError(f"torch cannot train on the device {name!r}. Use cpu, or cuda or mps if present.") from error
    return device


def _first_network(recipe: Recipe, classes: Sequence[str], start: Exported | None) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(recipe.seed)
        network = Network(recipe.architecture, classes, pretrained=recipe.pretrained and start is None)
    if start is not None:
        _inherit(network, start.network)
    return network


def _inherit(network: Network, start: Network) -> None:
    """Copy all weights. The last layers' are shared out by class."""
    inherited, outputs = start.state_dict(), network.outputs()
    for name, weight in network.state_dict().items():
        layer = name.partition(".")[0]
        if layer not in outputs:
            weight.copy_(inherited[name])
            continue
        classes, earlier = outputs[layer], start.outputs()[layer]
        for new, old in _namesakes(classes, earlier, network.architecture.payloads).items():
            weight.chunk(len(classes))[new].copy_(inherited[name].chunk(len(earlier))[old])


def _namesakes(classes: Sequence[str], earlier: Sequence[str], payloads: bool) -> dict[int, int]:
    """The earlier class that each one follows: the one of its name or meaning, or a lone one if it is alone too."""
    if len(classes) == len(earlier) == 1:
        return {0: 0}
    meanings = {payload_class(name): old for old, name in enumerate(earlier) if payloads and payload_class(name)}
    found = (earlier.index(name) if name in earlier else meanings.get(payload_class(name)) for name in classes)
    return {new: old for new, old in enumerate(found) if old is not None}


def _optimiser(network: Network, recipe: Recipe) -> torch.optim.AdamW:
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, parameter in network.named_parameters():
        rate = recipe.learning_rate * (recipe.backbone_rate_share if name.startswith("backbone.") else 1)
        decay = recipe.weight_decay if parameter.ndim > 1 else 0.0
        groups.setdefault((rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": members, "peak_lr": rate, "weight_decay": decay} for (rate, decay), members in groups.items()],
        betas=(0.9, 0.99),
        fused=True,
    )
