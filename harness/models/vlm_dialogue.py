"""Putting questions and answers to an image-text model in the form that it was trained on."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image

from harness.data.records import Pixels
from harness.errors import InputError

Inputs = dict[str, Any]
_ANSWER = "ANSWER-GOES-HERE"


class Dialogue:
    def __init__(self, model: Any, processor: Any) -> None:
        self.model, self._processor, self._tokenizer = model, processor, processor.tokenizer
        self._paligemma = model.config.model_type == "paligemma"
        self._chats = bool(processor.chat_template) and not self._paligemma
        self._keeps_logits = "logits_to_keep" in inspect.signature(model.forward).parameters
        self._tokenizer.padding_side = "left"
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._before_answer, after = self._around_answer()
        stops = model.generation_config.eos_token_id
        stops = [*(stops if isinstance(stops, list) else [stops]), self._tokenizer.eos_token_id]
        self._stops = [token for token in stops if token is not None]
        closing = self._tokenizer.encode(after, add_special_tokens=False)
        self.end = [token for token in closing + self._stops if token in self._stops][:1]
        """The token that ends an answer."""

    def check(self, prompt: str) -> None:
        if reserved := [token for token in self._tokenizer.all_special_tokens if token in prompt]:
            raise InputError(f"The prompt holds {reserved[0]}, which the model reserves. Give only the question.")

    def ask(self, images: Sequence[Pixels], prompts: Sequence[str]) -> Inputs:
        """Padded on the left, so that every answer starts at the same position."""
        texts = [self._text(prompt) for prompt in prompts]
        pictures = [Image.fromarray(image) for image in images]  # an array 3 px high would be read as channels first
        has_start = self._chats and texts[0].startswith(self._tokenizer.bos_token or "\0")
        inputs = self._processor(
            images=[[picture] for picture in pictures] if self._chats else pictures,
            text=texts,
            padding=True,
            return_tensors="pt",
            **({"add_special_tokens": False} if has_start else {}),
        )
        inputs.pop("labels", None)
        return dict(inputs.to(self.model.device, self.model.dtype))

    def reply(self, inputs: Inputs, most_tokens: int) -> list[str]:
        """The likeliest token at each step, whatever the checkpoint's own way of sampling."""
        with torch.inference_mode():
            output = self.model.generate(
                **inputs,
                max_new_tokens=most_tokens,
                do_sample=False,
                num_beams=1,
                eos_token_id=self._stops or None,
                pad_token_id=self._tokenizer.pad_token_id,
                logits_processor=[lambda _, logits: _finite(logits)],
            )
        echo = 0 if self.model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        return [text.strip() for text in self._tokenizer.batch_decode(output[:, echo:], skip_special_tokens=True)]

    def tokens(self, answer: str) -> tuple[list[int], list[tuple[int, int]]]:
        """The answer's tokens as they follow a question, and the characters of the answer that each spans."""
        start = len(self._before_answer)
        encoded = self._tokenizer(
            self._before_answer + answer,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
        )
        spans = [(first - start, last - start) for first, last in encoded["offset_mapping"]]
        skipped = sum(last <= 0 for _, last in spans)
        return encoded["input_ids"][skipped:], spans[skipped:]

    def log_probabilities(self, inputs: Inputs, answers: Sequence[Sequence[int]], skip: int = 0) -> torch.Tensor:
        """Of each answer's tokens after the first `skip`, in one teacher-forced pass. Padding gets 0."""
        rows = [torch.tensor(answer, device=self.model.device) for answer in answers]
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1)
        real, tokens = padded >= 0, padded.where(padded >= 0, self._tokenizer.pad_token_id)
        logs, _ = self._forced(inputs, tokens[:, :-1], real[:, :-1], tokens.shape[1] - skip)
        return logs.gather(-1, tokens[:, skip:, None])[..., 0] * real[:, skip:]

    def next_token(self, inputs: Inputs, start: Sequence[int]) -> tuple[torch.Tensor, Inputs]:
        """The log-probability of every token after the start of one answer, and the encoded image as inputs."""
        fed = torch.tensor([start], dtype=torch.long, device=self.model.device)
        with torch.inference_mode():
            logs, output = self._forced(inputs, fed, torch.ones_like(fed), 1)
        features = getattr(output, "image_outputs", None)
        return logs[0, 0], {} if features is None else {"mm_encoder_outputs": {"image": features}}

    def _forced(self, inputs: Inputs, fed: torch.Tensor, real: torch.Tensor, kept: int) -> tuple[torch.Tensor, Any]:
        if self.model.config.is_encoder_decoder:
            raise InputError(
                f"A {self.model.config.model_type} model can caption, but encoder-decoders cannot be fine-tuned, rank "
                "choices or give heatmaps here. Use a decoder-only model, such as PaliGemma or SmolVLM."
            )
        # PaliGemma lets tokens of type 0 see ahead, so an answer of that type could read itself.
        added = {key: torch.full_like(fed, self._paligemma) for key in inputs if key.endswith("token_type_ids")}
        added |= {"input_ids": fed, "attention_mask": real.long()}
        joined = inputs | {key: torch.cat([inputs[key], tail], 1) for key, tail in added.items()}
        # Positions rather than a count: after a slice, torch copies the output layer once for each image.
        positions = torch.arange(joined["input_ids"].shape[1], device=fed.device)[-kept:]
        options = {"logits_to_keep": positions, "use_cache": False} if self._keeps_logits else {}
        output = self.model(**joined, **options)
        return _finite(output.logits[:, -kept:].float()).log_softmax(-1), output

    def _text(self, prompt: str, answer: str | None = None) -> str:
        if not self._chats:
            return f"{self._processor.image_token}{prompt}" if self._paligemma else prompt
        turns = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}]
        if answer is not None:
            turns.append({"role": "assistant", "content": [{"type": "text", "text": answer}]})
        return str(self._processor.apply_chat_template(turns, add_generation_prompt=answer is None))

    def _around_answer(self) -> tuple[str, str]:
        """What stands before an answer decides its first token: "a" and " a" are not the same one."""
        if not self._chats:
            return "" if self._paligemma else "? ", ""
        before, _, after = self._text("?", _ANSWER).partition(_ANSWER)
        return before, after


def _finite(logits: torch.Tensor) -> torch.Tensor:
    """NaN would decode to an empty caption, and pass for a model with nothing to say."""
    if logits.isnan().any():
        raise InputError("The model's output is not finite. Check its weights, or try --model-arg dtype=float32.")
    return logits
