"""`vlm:ID[@REV]`: transformers image-text models, with or without a LoRA adapter."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from harness.data.crops import Cropping
from harness.data.files import expanded
from harness.data.payloads import PROMPT
from harness.data.records import Floats, Pixels
from harness.errors import needs_extra
from harness.models.captioner import Unanswered
from harness.models.detector import ModelInfo, Request, positive
from harness.models.vlm_adapter import merged, trained_with

with needs_extra("vlm"):
    import peft  # noqa: F401  An adapter would miss it only after the model has been downloaded.
    import torch

    from harness.models.torch_tools import tensors_sha256, torch_device
    from harness.models.vlm_dialogue import Dialogue
    from harness.models.vlm_pretrained import dtype_named, fastest_dtype, pretrained

MOST_NEW_TOKENS = 32
MODEL_OPTIONS = ("adapter", "dtype", "image_size")


class VlmCaptioner:
    def __init__(self, request: Request) -> None:
        request.allow("prompt", "max_new_tokens", *MODEL_OPTIONS)
        adapter = request.arg("adapter", expanded, None)
        self.trained_with = trained = trained_with(adapter) if adapter else None
        self.cropping: Cropping | None = trained.cropping if trained else None
        self.prompt = request.arg("prompt", str, trained.prompt if trained else PROMPT)
        self._most_tokens = request.arg("max_new_tokens", positive, MOST_NEW_TOKENS)
        self._batch_size = request.batch_size
        self.image_size = request.arg("image_size", positive, trained.image_size if trained else None)
        device = torch_device(request.device)
        dtype = request.arg("dtype", dtype_named, fastest_dtype(device))

        model, processor = pretrained(request.target, dtype, self.image_size)
        model = merged(model, adapter) if adapter else model
        identity = tensors_sha256(model.state_dict()), processor.image_processor.to_json_string(), self.prompt
        self.dialogue = Dialogue(model.to(device), processor)
        self.dialogue.check(self.prompt)
        libraries = ("transformers", "torch", *(["peft"] if adapter else []))
        self.info = ModelInfo((), hashlib.sha256(repr(identity).encode()).hexdigest(), device, libraries)

    def caption(self, images: Sequence[Pixels]) -> list[str | Unanswered]:
        return [*self.answer(images, [self.prompt] * len(images))]

    def answer(self, images: Sequence[Pixels], prompts: Sequence[str]) -> list[str]:
        """The reply to each image's own prompt."""
        batches = (self.dialogue.ask(images[rows], prompts[rows]) for rows in self._batches(len(images)))
        return [reply for inputs in batches for reply in self.dialogue.reply(inputs, self._most_tokens)]

    def confidence(self, images: Sequence[Pixels], caption: str, word: tuple[int, int]) -> Floats:
        if not 0 <= word[0] < word[1] <= len(caption):
            raise ValueError(f"{word} is no span of {caption!r}")
        tokens, spans = self.dialogue.tokens(caption)
        before = sum(end <= word[0] for _, end in spans)
        said = tokens[: sum(start < word[1] for start, _ in spans)]
        confidences = np.zeros(len(images))
        for rows in self._batches(len(images)):
            count = len(images[rows])
            inputs = self.dialogue.ask(images[rows], [self.prompt] * count)
            with torch.inference_mode():
                logs = self.dialogue.log_probabilities(inputs, [said] * count, before)
            confidences[rows] = logs.cpu().double().sum(1).exp().numpy()
        return confidences

    def _batches(self, count: int) -> Iterator[slice]:
        return (slice(start, start + self._batch_size) for start in range(0, count, self._batch_size))


def load(request: Request) -> VlmCaptioner:
    return VlmCaptioner(request)
