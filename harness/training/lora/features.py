"""The frozen vision tower's output for each example, computed once and kept on disk."""

import functools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from transformers.modeling_outputs import BaseModelOutputWithPooling

from harness.data.progress import Progress
from harness.data.records import Ints
from harness.errors import InputError
from harness.models.vlm_dialogue import Dialogue, Inputs
from harness.training.lora.examples import Examples

_REPLAYABLE = ("paligemma", "idefics3")
"""Families that make one fixed-size input of any image, and use only the tower's last layer."""
_BATCH = 4


class Pictures:
    """Shows the model the examples themselves, so the tower runs in every epoch."""

    def __init__(self, dialogue: Dialogue, prompt: str, examples: Examples) -> None:
        self._dialogue, self._prompt, self._examples = dialogue, prompt, examples

    @contextmanager
    def shown(self, rows: Ints) -> Iterator[Inputs]:
        """The inputs that ask about these examples. They hold only inside the block."""
        yield self._dialogue.ask([self._examples.picture(row) for row in rows], [self._prompt] * len(rows))


class Features(Pictures):
    """Shows it blanks, while the tower answers with what it once made of the examples."""

    def __init__(self, dialogue: Dialogue, prompt: str, examples: Examples, path: Path, progress: Progress) -> None:
        super().__init__(dialogue, prompt, examples)
        self._tower = dialogue.model.get_encoder(modality="image")
        blank = np.zeros((8, 8, 3), np.uint8)
        self._blanks = functools.cache(lambda count: dialogue.ask([blank] * count, [prompt] * count))
        sample = self._computed(np.arange(1))
        self.width, self._dtype = sample.shape[-1], sample.dtype
        self._complete(path, sample.nbytes, progress)
        self._stored = np.memmap(path, np.uint8, "r", shape=(len(examples), sample.nbytes))

    @contextmanager
    def shown(self, rows: Ints) -> Iterator[Inputs]:
        states = torch.from_numpy(self._stored[rows]).view(self._dtype).reshape(len(rows), -1, self.width)
        output = BaseModelOutputWithPooling(last_hidden_state=states.to(self._dialogue.model.device))
        self._tower.forward = lambda *_, **__: output
        try:
            yield self._blanks(len(rows))
        finally:
            del self._tower.forward

    def _complete(self, path: Path, row_bytes: int, progress: Progress) -> None:
        total = len(self._examples)
        with path.open("ab") as file:
            done = file.tell() // row_bytes
            file.truncate(done * row_bytes)
            if (needed := (total - done) * row_bytes) > shutil.disk_usage(path).free:
                raise InputError(
                    f"{path.parent}: needs {needed / 1e9:.1f} GB more for image features while it trains. "
                    "Free that much, or train on fewer images."
                )
            with progress.task("Reading images", total, done) as advance:
                for start in range(done, total, _BATCH):
                    states = self._computed(np.arange(start, min(start + _BATCH, total)))
                    file.write(states.cpu().contiguous().view(torch.uint8).numpy().data)
                    advance(len(states))

    def _computed(self, rows: Ints) -> torch.Tensor:
        with super().shown(rows) as inputs, torch.no_grad():
            states: torch.Tensor = self._dialogue.model.get_image_features(inputs["pixel_values"]).last_hidden_state
        return states


def pictures_for(dialogue: Dialogue, prompt: str, examples: Examples, path: Path, progress: Progress) -> Pictures:
    if dialogue.model.config.model_type in _REPLAYABLE:
        return Features(dialogue, prompt, examples, path, progress)
    return Pictures(dialogue, prompt, examples)
