"""Train a centre-heatmap detector on any labelled data set, and export it to ONNX."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from harness.data.files import files_sha256
from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError, needs_extra
from harness.training.crops import Crops
from harness.training.mosaics import Mosaics
from harness.training.planes import without_unseen_kinds
from harness.training.recipe import RECIPES, Recipe, checked

if TYPE_CHECKING:
    from harness.training.export import Exported

REFERENCE_RECIPE = RECIPES["aerial"]
MODEL_FILE = "model.onnx"
CHECKPOINT_FILE = "checkpoint.pt"
CHECKPOINT_SECONDS = 30.0


def train_detector(
    data: Dataset,
    out: Path,
    *,
    steps: int | None = None,
    seed: int = 0,
    init: Path | None = None,
    device: str = "cpu",
    progress: Callable[[int, int], None] | None = None,
    recipe: Recipe = REFERENCE_RECIPE,
) -> Path:
    """Write `out/model.onnx` and return its path. A killed run resumes when it is started again.

    `init` is an ONNX file made by this function, whose architecture and weights the run starts from.
    `progress` is told the steps done and the steps in all. `steps` and `seed` replace those of `recipe`.
    """
    recipe, start = prepare(out, steps=steps, seed=seed, init=init, recipe=recipe)
    from harness.training.export import write_onnx
    from harness.training.trainer import Trainer

    if recipe.architecture.payloads:
        data = without_unseen_kinds(data)
    model, checkpoint = out / MODEL_FILE, out / CHECKPOINT_FILE
    crops, steps = (Mosaics if recipe.mosaic else Crops)(data, recipe), recipe.steps
    identity = msgspec.to_builtins(recipe) | {
        "data": crops.digest,
        "init": files_sha256([init]) if init else None,
    }
    trainer = Trainer(recipe, data.classes, start, device)
    if checkpoint.exists():
        trainer.resume(checkpoint, identity)
    else:
        _claim(out)
        trainer.save(checkpoint, identity)

    saved_at = time.monotonic()
    while trainer.steps_done < steps:
        trainer.step(crops.batch(trainer.steps_done))
        if trainer.steps_done == steps or time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            trainer.save(checkpoint, identity)
            saved_at = time.monotonic()
        if progress:
            progress(trainer.steps_done, steps)
    metres = data.rules.metres_per_px or (start.metres_per_px if start else None)
    write_onnx(trainer.averaged, data.classes, recipe, metres, model)
    return model


def prepare(
    out: Path,
    *,
    steps: int | None = None,
    seed: int = 0,
    init: Path | None = None,
    recipe: Recipe = REFERENCE_RECIPE,
) -> tuple[Recipe, "Exported | None"]:
    """The final recipe and starting weights. It needs no data, so mistakes can be refused before any is rendered."""
    with needs_extra("train"):
        import onnxscript  # noqa: F401  torch's exporter would miss it only after the last step.

        from harness.training.export import read_onnx

    recipe = checked(replace(recipe, steps=recipe.steps if steps is None else steps, seed=seed))
    start = read_onnx(init) if init else None
    model = out / MODEL_FILE
    if init and init.resolve() == model.resolve():
        raise InputError(f"{init}: would be overwritten by its own fine-tuning. Train into another folder.")
    if model.exists() and not (out / CHECKPOINT_FILE).exists():
        raise InputError(f"{model}: already exists. Train into another folder, or delete the file.")
    return replace(recipe, architecture=start.network.architecture) if start else recipe, start


@contextmanager
def training_bar(progress: Progress, steps: int) -> Iterator[Callable[[int, int], None]]:
    """A `progress` for `train_detector` that draws a bar. A resumed run's first report holds all its earlier steps."""
    with progress.task("Training", steps) as advance:
        shown = 0

        def show_step(done: int, _: int) -> None:
            nonlocal shown
            advance(done - shown)
            shown = done

        yield show_step


def _claim(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}. Name a folder that can be written to.") from error
