"""Loading a transformers image-text or language model and its processor."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from harness.data.files import expanded
from harness.errors import InputError, listing
from harness.models.torch_tools import has_bfloat16

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def dtype_named(text: str) -> torch.dtype:
    if text not in DTYPES:
        raise ValueError(f"must be one of {listing(DTYPES)}")
    return DTYPES[text]


def fastest_dtype(device: str) -> torch.dtype:
    return torch.bfloat16 if has_bfloat16(torch.device(device)) else torch.float32


def pretrained(target: str, dtype: torch.dtype, image_size: int | None) -> tuple[Any, Any]:
    """The model and processor of a folder or ID[@REV]. Code that comes with them is never run."""
    with _source(target) as (name, source):
        config = transformers.AutoConfig.from_pretrained(name, **source)
        if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise ValueError(f"{config.model_type} is not an image-text model")
        processor = transformers.AutoProcessor.from_pretrained(name, **source)
        _set_image_size(processor, config, image_size)
    return _whole(transformers.AutoModelForImageTextToText, target, dtype), processor


def pretrained_for_text(target: str, dtype: torch.dtype) -> tuple[Any, Any]:
    """A language model and its tokenizer, or an image-text model and its processor."""
    with _source(target) as (name, source):
        if type(transformers.AutoConfig.from_pretrained(name, **source)) in (
            transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        ):
            return pretrained(target, dtype, None)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
    return _whole(transformers.AutoModelForCausalLM, target, dtype), tokenizer


@contextmanager
def _source(target: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The arguments of `from_pretrained`. A failure in the block is put down to the target."""
    folder = expanded(target)
    name, _, revision = (str(folder), "", "") if folder.is_dir() else target.partition("@")
    try:
        yield name, {"revision": revision or None, "trust_remote_code": False}
    except InputError:
        raise
    except Exception as error:  # the Hub, safetensors and transformers each raise their own
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"vlm:{target}: cannot be loaded ({reason}). Check the name or folder, the revision and the "
            "network. A gated model, such as PaliGemma, needs its licence accepted and `hf auth login`."
        ) from error


def _whole(kind: Any, target: str, dtype: torch.dtype) -> Any:
    with _source(target) as (name, source):
        model, report = kind.from_pretrained(name, dtype=dtype, output_loading_info=True, **source)
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"vlm:{target}: has no weights for {listing(missing, 3)}, which would be left random. "
            "Use a whole checkpoint."
        )
    return model.eval().requires_grad_(False)


def _set_image_size(processor: Any, config: Any, side: int | None) -> None:
    """SmolVLM's kin would enlarge every crop to 2,048 px and read it as 17 tiles. They get one square instead."""
    images = processor.image_processor
    if config.model_type not in ("idefics3", "smolvlm"):
        if side not in (None, images.size.get("height")):
            raise InputError(f"image_size={side}: a {config.model_type} model sets its own size. Leave the option out.")
        return
    token_side, most = config.vision_config.patch_size * config.scale_factor, config.vision_config.image_size
    side = side or most
    if side % token_side or side > most:
        raise InputError(f"image_size={side}: this model needs a multiple of {token_side} up to {most}.")
    images.do_image_splitting = images.do_resize = False
    images.max_image_size = {"longest_edge": side}
    processor.image_seq_len = (side // token_side) ** 2
