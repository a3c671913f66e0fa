"""`harness train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.cli.options import Commands, add_command, add_training_data_options, training_data
from harness.errors import InputError, listing

if TYPE_CHECKING:
    from harness.data.records import Dataset

_RECIPES = ("aerial", "payload")
"""Each is named after the benchmark whose reference it made."""


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "train", run, "train or fine-tune a reference detector")
    add = parser.add_argument
    add("--out", required=True, type=Path, metavar="DIR", help="where model.onnx and the checkpoint go")
    add("--benchmark", choices=_RECIPES, help="whose train split to render and learn from (default aerial)")
    add_training_data_options(parser, "your own labels, instead of a benchmark's", "how many train images to render")
    add("--recipe", choices=_RECIPES, help="for --data (default: payload if it has a drone class, else aerial)")
    add("--val", metavar="PATH", help="drone labels to choose the stored threshold on (default: the benchmark's val)")
    add("--init", metavar="FILE", help="start from 'reference' or a model.onnx that this command made")
    add("--steps", type=int, metavar="N", help="default: as for the reference")
    add("--seed", type=int, metavar="N", help="default 0")
    add("--device", help="cpu (default), cuda or mps")


def run(
    out: Path,
    benchmark: str | None = None,
    recipe: str | None = None,
    val: str | None = None,
    init: str | None = None,
    device: str = "cpu",
    **options: Any,
) -> None:
    import shlex

    from harness.data.drones import has_drone_class
    from harness.data.formats.hints import Hints, taken_hints
    from harness.data.load import load_dataset
    from harness.data.progress import Progress
    from harness.models.spec import REFERENCE, Spec
    from harness.training.detector import prepare, train_detector, training_bar
    from harness.training.recipe import RECIPES

    if "data" in options and benchmark is not None:
        raise InputError("--benchmark chooses a rendered set, so it cannot go with --data. Pass one.")
    if "data" not in options and recipe is not None:
        raise InputError(f"--recipe is for your own --data. For rendered images, pass --benchmark {recipe}.")
    alike = taken_hints(dict(options)) if "data" in options else {}  # --val is read as --data is
    own, images = training_data(options)
    name = benchmark or recipe or ("payload" if own and has_drone_class(own) else "aerial")
    if val is not None:
        _check_val(load_dataset(val, hints=Hints.of(**alike)), name)
    reference = Path(Spec.parse(REFERENCE, for_drones=name == "payload").target)
    options |= {"recipe": RECIPES[name], "init": reference if init == REFERENCE else Path(init) if init else None}
    steps = prepare(out, **options)[0].steps
    labelled = own or _rendered(name, images)
    if name == "payload":
        _warn_of_held_out_kinds(labelled)
    with training_bar(Progress(), steps) as show_step:
        model = train_detector(labelled, out, device=device, progress=show_step, **options)
    if val is not None or benchmark == "payload":
        _choose_threshold(model, {"data": val, **alike} if val else {"benchmark": benchmark, "split": "val"})
    source = " --data LABELS" if own else " --benchmark payload" if name == "payload" else ""
    print(f"Evaluate it with: harness eval --model {shlex.quote(str(model))}{source}")


def _rendered(benchmark: str, images: int | None) -> "Dataset":
    from harness.synthesis import aerial, payload
    from harness.training.recipe import TRAIN_IMAGES

    train_split = payload.train_split if benchmark == "payload" else aerial.train_split
    return train_split(TRAIN_IMAGES[benchmark] if images is None else images)


def _check_val(data: "Dataset", recipe: str) -> None:
    from harness.data.drones import Drones, is_about_payloads

    if recipe != "payload" or not is_about_payloads(data) or not Drones.of(data).loaded.any():
        raise InputError(
            "--val chooses the threshold with the best presence F1, so it needs the payload recipe and labels of "
            "drones that carry something. Pass such labels, or leave it out."
        )


def _warn_of_held_out_kinds(data: "Dataset") -> None:
    from harness.data.progress import Progress
    from harness.training.planes import held_out_classes, without_unseen_kinds

    if seen := held_out_classes(without_unseen_kinds(data).classes):
        Progress().say(
            f"The labels hold {listing(seen)}, which the payload benchmark keeps out of training. "
            "This model's unseen-gun F1 will not be an unseen one."
        )


def _choose_threshold(model: Path, source: dict[str, Any]) -> None:
    import tempfile

    from harness.api.evaluation import evaluate
    from harness.scoring.payload.result import PayloadResult
    from harness.training.export import store_threshold

    with tempfile.TemporaryDirectory() as scratch:
        result = evaluate(f"onnx:{model}", out=Path(scratch) / "val", resamples=0, **source)
    assert isinstance(result, PayloadResult) and result.best_threshold is not None
    store_threshold(model, result.best_threshold)
    print(f"Stored the threshold {result.best_threshold:g}, which has the best presence F1 on the validation set.")
