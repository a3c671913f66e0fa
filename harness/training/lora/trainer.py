"""The state of one fine-tuning run: its LoRA weights, its steps and its checkpoint."""

import math
import re
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import peft
import safetensors.torch
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from harness.data.files import write_whole
from harness.errors import InputError
from harness.models.vlm_adapter import WEIGHTS_FILE
from harness.models.vlm_dialogue import Dialogue, Inputs
from harness.training.checkpoints import Identity, State, restore_checkpoint, save_checkpoint
from harness.training.lora.features import Features
from harness.training.lora.head_start import point_at_captions
from harness.training.lora.recipe import LoraRecipe

WARM_UP_SHARE = 0.03
LARGEST_GRADIENT_NORM = 1.0


class LoraTrainer:
    def __init__(self, dialogue: Dialogue, recipe: LoraRecipe, steps: int, identity: Identity) -> None:
        self.steps_done = 0
        self._dialogue, self._recipe, self._steps, self._identity = dialogue, recipe, steps, identity
        config = peft.LoraConfig(r=recipe.rank, lora_alpha=2 * recipe.rank, target_modules=_targets(dialogue.model))
        with torch.random.fork_rng():
            torch.manual_seed(recipe.seed)
            self._tuned = peft.get_peft_model(dialogue.model, config).eval()  # no dropout, so a resumed run is the same
        self._weights = {name: weight for name, weight in self._tuned.named_parameters() if weight.requires_grad}
        self._optimiser = torch.optim.AdamW(self._weights.values(), betas=(0.9, 0.99), weight_decay=0, fused=True)

    def start_from(self, features: Features, captions: Sequence[str]) -> None:
        model = self._dialogue.model
        decoder = set(model.get_decoder().modules())
        connector = next(part for part in model.modules() if hasattr(part, "lora_A") and part not in decoder)
        point_at_captions(model, connector, features, captions)

    def step(self, inputs: Inputs, captions: Sequence[str]) -> float:
        """Learn from one batch, and return its loss for a caption."""
        answers = [self._dialogue.tokens(caption)[0] + self._dialogue.end for caption in captions]
        # On a CPU, the fused kernel's backward pass is several times slower on sequences this short.
        with sdpa_kernel(SDPBackend.MATH) if self._dialogue.model.device.type == "cpu" else nullcontext():
            loss = -self._dialogue.log_probabilities(inputs, answers).sum() / len(answers)
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        if not torch.nn.utils.clip_grad_norm_(self._weights.values(), LARGEST_GRADIENT_NORM).isfinite():
            raise InputError(f"Training diverged at step {self.steps_done + 1:,}. Lower --learning-rate.")
        warmth = min(1.0, (self.steps_done + 1) / (WARM_UP_SHARE * self._steps))
        decay = (1 + math.cos(math.pi * self.steps_done / self._steps)) / 2
        self._optimiser.param_groups[0]["lr"] = self._recipe.learning_rate * warmth * decay
        self._optimiser.step()
        self.steps_done += 1
        return loss.item()

    def save(self, path: Path) -> None:
        state = {"steps_done": self.steps_done, "weights": self._weights, "optimiser": self._optimiser.state_dict()}
        save_checkpoint(path, self._identity, state)

    def resume(self, path: Path) -> None:
        restore_checkpoint(path, self._identity, self._restore)

    def _restore(self, state: State) -> None:
        self._tuned.load_state_dict({name: state["weights"][name] for name in self._weights}, strict=False)
        self._optimiser.load_state_dict(state["optimiser"])
        self.steps_done = state["steps_done"]

    def write_adapter(self, folder: Path) -> None:
        """In peft's own format. The weights come last and whole, as they mark the run as finished."""
        self._tuned.peft_config["default"].save_pretrained(str(folder))
        weights = peft.get_peft_model_state_dict(self._tuned, save_embedding_layers=False)
        write_whole(folder / WEIGHTS_FILE, safetensors.torch.save(weights, {"format": "pt"}))


def _targets(model: Any) -> str:
    """A pattern for the language model's attention layers, and the connector that feeds it the tower's output."""
    decoder, tower = set(model.get_decoder().modules()), set(model.get_encoder(modality="image").modules())
    attention = {layer for part in decoder if "Attention" in type(part).__name__ for layer in part.children()}
    frozen = (decoder | tower | {model.get_output_embeddings()}) - attention
    names = [name for name, part in model.named_modules() if isinstance(part, torch.nn.Linear) and part not in frozen]
    if not names:
        raise InputError(f"A {model.config.model_type} model has no layers that LoRA is put on here. Use another one.")
    return "|".join(sorted({re.sub(r"\d+", r"\\d+", re.escape(name)) for name in names}))
