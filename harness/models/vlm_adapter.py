"""A peft LoRA folder, and the note in it of what the adapter was trained on."""

import warnings
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from harness.data.crops import Cropping
from harness.data.files import read_text
from harness.errors import InputError, listing

CONFIG_FILE, WEIGHTS_FILE, NOTE_FILE = "adapter_config.json", "adapter_model.safetensors", "harness.json"
MOST_MARGIN = 10

Margin = Annotated[float, Meta(ge=0, le=MOST_MARGIN)]


class Margins(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    alpha: Margin
    beta: Margin


class TrainedWith(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format_version: Literal[1]
    prompt: str
    image_size: Annotated[int, Meta(ge=1)] | None = None
    crop: Margins | None = None
    """None for an adapter that was trained on whole frames."""
    held_out: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    """The payload kinds that it was taught."""

    @property
    def cropping(self) -> Cropping | None:
        return Cropping(self.crop.alpha, self.crop.beta) if self.crop else None


def trained_with(folder: Path) -> TrainedWith | None:
    """None for an adapter that was trained elsewhere."""
    if not (folder / CONFIG_FILE).is_file():
        raise InputError(f"{folder}: has no {CONFIG_FILE}. Name the folder that harness finetune or peft wrote.")
    if not (folder / WEIGHTS_FILE).is_file():
        raise InputError(
            f"{folder}: has no {WEIGHTS_FILE}. A .bin file can run code, so it is not read. Save it as safetensors."
        )
    note = folder / NOTE_FILE
    try:
        return msgspec.json.decode(read_text(note), type=TrainedWith) if note.exists() else None
    except msgspec.DecodeError as error:
        raise InputError(f"{note}: {error}. Mend it, or delete it and give its values as options.") from error


def merged(model: Any, folder: Path) -> Any:
    """The model with the adapter added into its weights. peft would only warn of keys that fit nothing."""
    import peft

    remedy = "Give the model that it was trained on."
    try:
        fields = msgspec.json.decode(read_text(folder / CONFIG_FILE), type=dict[str, Any])
        if fields.get("peft_type") != "LORA" or fields.get("megatron_config"):  # which names a module to import
            raise ValueError("it is not a plain LoRA")
        with warnings.catch_warnings(action="ignore"):
            tuned = peft.PeftModel(model, peft.LoraConfig.from_peft_type(**fields))
            report = tuned.load_adapter(str(folder), "default", torch_device="cpu")
    except Exception as error:  # peft, safetensors and torch each raise their own
        reason = " ".join(str(error).split())[:240]
        raise InputError(f"{folder}: cannot be applied to this model ({reason}). {remedy}") from error
    if report.unexpected_keys:
        raise InputError(f"{folder}: the model has no place for {listing(sorted(report.unexpected_keys), 2)}. {remedy}")
    if report.missing_keys:
        raise InputError(f"{folder}: has no weights for {listing(sorted(report.missing_keys), 2)}. {remedy}")
    return tuned.merge_and_unload().eval()
