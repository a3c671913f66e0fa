"""Writing prompts with a transformers language model on this machine."""

from harness.errors import InputError, needs_extra
from harness.models.captioner import Unanswered
from harness.models.detector import Request, positive

with needs_extra("vlm"):
    import torch

    from harness.models.torch_tools import torch_device
    from harness.models.vlm_pretrained import dtype_named, fastest_dtype, pretrained_for_text

MOST_NEW_TOKENS = 160
_SAMPLING = {"do_sample": True, "temperature": 0.7, "top_p": 0.9, "num_beams": 1}


class LocalWriter:
    def __init__(self, request: Request) -> None:
        request.allow("max_new_tokens", "dtype")
        self._most_tokens = request.arg("max_new_tokens", positive, MOST_NEW_TOKENS)
        device = torch_device(request.device)
        dtype = request.arg("dtype", dtype_named, fastest_dtype(device))
        model, self._chat = pretrained_for_text(request.target, dtype)
        if not self._chat.chat_template:
            raise InputError(f"vlm:{request.target}: has no chat template. Use an instruction-tuned model.")
        self._model = model.to(device)

    def write(self, instruction: str, seed: int) -> str | Unanswered:
        content = [{"type": "text", "text": instruction}] if hasattr(self._chat, "tokenizer") else instruction
        inputs = self._chat.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self._model.device)
        with torch.inference_mode(), torch.random.fork_rng():
            torch.manual_seed(seed)
            output = self._model.generate(**inputs, max_new_tokens=self._most_tokens, **_SAMPLING)
        tokens = output[0, inputs["input_ids"].shape[1] :]
        if len(tokens) >= self._most_tokens:
            return Unanswered("cut off: raise max_new_tokens", final=True)
        text: str = self._chat.decode(tokens, skip_special_tokens=True)
        return text.rpartition("</think>")[2].strip() or Unanswered("an empty reply", final=True)


def load_writer(request: Request) -> LocalWriter:
    return LocalWriter(request)
