"""`harness finetune`."""

from pathlib import Path
from typing import Any

from harness.cli.options import Commands, Pairs, add_command
from harness.errors import InputError


def add_to(commands: Commands) -> None:
    add = add_command(commands, "finetune", run, "teach an image-text model payloads, with LoRA").add_argument
    add("--model", required=True, metavar="vlm:ID", help="a transformers image-text model, or its folder")
    add("--out", required=True, type=Path, metavar="DIR", help="where the adapter goes")
    add("--data", metavar="PATH", help="your own labelled drones and payloads (default: rendered train frames)")
    add("--images", type=int, metavar="N", help="how many train frames to render (default 3000)")
    add("--view", choices=("crops", "frames"), help="what the model is shown (default crops)")
    add(
        "--hold-out",
        nargs="*",
        action="extend",
        type=str.casefold,
        metavar="KIND",
        help="kinds that the data must not hold (default gun); with no kind, nothing is held out",
    )
    add("--epochs", type=int, metavar="N", help="default 5")
    add("--rank", type=int, metavar="N", help="of the LoRA matrices (default 16)")
    add("--batch", type=int, metavar="N", help="examples a step (default 8)")
    add("--learning-rate", type=float, metavar="RATE", help="at its peak (default 0.001)")
    add("--alpha", type=float, metavar="SHARE", help="the crop's margin beside and above the drone")
    add("--beta", type=float, metavar="SHARE", help="the crop's margin below the drone")
    add("--seed", type=int, metavar="N", help="default 0")
    add("--device", help="auto (default), cpu, cuda or mps")
    add("--model-arg", action=Pairs, metavar="KEY=VALUE", help="prompt, image_size or dtype; repeatable")


def run(
    model: str,
    out: Path,
    data: str | None = None,
    images: int | None = None,
    device: str = "auto",
    model_arg: dict[str, str] | None = None,
    **options: Any,
) -> None:
    import shlex

    from harness.data.load import load_dataset
    from harness.data.progress import Progress
    from harness.models.detector import Request
    from harness.training.lora.examples import without
    from harness.training.lora.finetune import Finetuning
    from harness.training.lora.recipe import TRAIN_IMAGES, recipe_of

    prefix, _, target = model.partition(":")
    if prefix.lower() != "vlm" or not target:
        raise InputError(f"--model {model}: give a vlm: model, as in vlm:HuggingFaceTB/SmolVLM-256M-Instruct.")
    if data is not None and images is not None:
        raise InputError("--data brings its own images, so it cannot go with --images. Pass one of them.")
    recipe = recipe_of(**options)
    finetuning = Finetuning(Request(target, model_arg or {}, device), out, recipe)
    if data is None:
        from harness.synthesis.payload import train_split

        labelled = without(train_split(TRAIN_IMAGES if images is None else images), recipe.hold_out)
    else:
        labelled = load_dataset(data, to_train=True)
    finetuning.run(labelled, Progress())
    print(f"Use it with: --model {shlex.quote(model)} --model-arg {shlex.quote(f'adapter={out}')}")
