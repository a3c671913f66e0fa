"""`harness finetune`."""

from pathlib import Path
from typing import Any

from harness.cli.options import Commands, Pairs, add_command, add_training_data_options, training_data
from harness.errors import InputError


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "finetune", run, "teach an image-text model payloads, with LoRA")
    add = parser.add_argument
    add("--model", required=True, metavar="vlm:ID", help="a transformers image-text model, or its folder")
    add("--out", required=True, type=Path, metavar="DIR", help="where the adapter goes")
    own = "your own labelled drones and payloads (default: rendered train frames)"
    add_training_data_options(parser, own, "how many train frames to render (default 3000)")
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


def run(model: str, out: Path, device: str = "auto", model_arg: dict[str, str] | None = None, **options: Any) -> None:
    import shlex

    from harness.data.progress import Progress
    from harness.models.detector import Request
    from harness.training.lora.examples import Examples, without
    from harness.training.lora.finetune import Finetuning
    from harness.training.lora.recipe import TRAIN_IMAGES, LoraRecipe, recipe_of

    prefix, _, target = model.partition(":")
    if prefix.lower() != "vlm" or not target:
        raise InputError(f"--model {model}: give a vlm: model, as in vlm:HuggingFaceTB/SmolVLM-256M-Instruct.")
    given = {name: options.pop(name) for name in options.keys() & LoraRecipe.__struct_fields__}
    recipe, request = recipe_of(**given), Request(target, model_arg or {}, device)
    Finetuning.check(request, out)
    own, images = training_data(options)
    examples = None if own is None else Examples(own, recipe)  # bad labels are refused before the model loads,
    finetuning = Finetuning(request, out, recipe)  # and a bad model before frames are rendered
    if examples is None:
        from harness.synthesis.payload import train_split

        examples = Examples(without(train_split(TRAIN_IMAGES if images is None else images), recipe.hold_out), recipe)
    finetuning.run(examples, Progress())
    print(f"Use it with: --model {shlex.quote(model)} --model-arg {shlex.quote(f'adapter={out}')}")
