"""`harness train`."""

from pathlib import Path
from typing import Any

from harness.cli.options import Commands, add_command
from harness.errors import InputError


def add_to(commands: Commands) -> None:
    add = add_command(commands, "train", run, "train or fine-tune the reference detector").add_argument
    add("--out", required=True, type=Path, metavar="DIR", help="where model.onnx and the checkpoint go")
    add("--data", metavar="PATH", help="your own COCO label file, or its folder (default: rendered train tiles)")
    add("--images", type=int, metavar="N", help="how many train tiles to render")
    add("--init", metavar="FILE", help="start from 'reference' or a model.onnx that this command made")
    add("--steps", type=int, metavar="N", help="default: as for the reference")
    add("--seed", type=int, metavar="N", help="default 0")
    add("--device", help="cpu (default), cuda or mps")


def run(
    out: Path,
    data: str | None = None,
    images: int | None = None,
    init: str | None = None,
    device: str = "cpu",
    **options: Any,
) -> None:
    import shlex

    from harness.data.load import load_dataset
    from harness.data.progress import Progress
    from harness.models.spec import REFERENCE, REFERENCE_WEIGHTS
    from harness.synthesis.aerial import train_split
    from harness.training.detector import prepare, train_detector
    from harness.training.recipe import TRAIN_IMAGES

    if data is not None and images is not None:
        raise InputError("--images sizes the rendered set, so it cannot go with --data. Pass one of them.")
    start = REFERENCE_WEIGHTS if init == REFERENCE else Path(init) if init else None
    steps = prepare(out, init=start, **options)[0].steps
    labelled = load_dataset(data) if data else train_split(TRAIN_IMAGES if images is None else images)
    with Progress().task("Training", steps) as advance:
        shown = 0

        def show_step(done: int, _: int) -> None:
            nonlocal shown
            advance(done - shown)
            shown = done

        model = train_detector(labelled, out, init=start, device=device, progress=show_step, **options)
    print(f"Evaluate it with: harness eval --model {shlex.quote(str(model))}")
