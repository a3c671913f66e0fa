"""Fine-tune an image-text model on any labelled drones, and write a LoRA adapter."""

import hashlib
import math
import tempfile
import time
from pathlib import Path

import msgspec

from harness.data.files import write_whole
from harness.data.progress import Progress
from harness.errors import InputError
from harness.models.detector import Request
from harness.models.vlm_adapter import NOTE_FILE, WEIGHTS_FILE, Margins, TrainedWith
from harness.training.lora.examples import Examples
from harness.training.lora.recipe import LoraRecipe

CHECKPOINT_FILE = "lora-checkpoint.pt"
CHECKPOINT_SECONDS = 30.0
_REPORTS = 20


class Finetuning:
    @staticmethod
    def check(request: Request, out: Path) -> None:
        """What can be refused before any data or model is loaded."""
        request.allow("prompt", "dtype", "image_size")
        if (out / WEIGHTS_FILE).exists():
            raise InputError(f"{out}: already holds an adapter. Train into another folder, or delete this one.")

    def __init__(self, request: Request, out: Path, recipe: LoraRecipe) -> None:
        from harness.models.vlm_model import VlmCaptioner

        self._model, self._out, self._recipe = VlmCaptioner(request), out, recipe
        try:
            out.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=out).close()
        except OSError as error:
            raise InputError(f"{out}: {error.strerror}. Name a folder that can be written to.") from error

    def run(self, examples: Examples, progress: Progress) -> None:
        """A killed run resumes when it is started again."""
        from harness.training.lora.features import Features, pictures_for
        from harness.training.lora.trainer import LoraTrainer

        model, recipe, checkpoint = self._model, self._recipe, self._out / CHECKPOINT_FILE
        sources = {"data": examples.digest(), "model or its arguments": model.info.weights_sha256}
        steps_an_epoch = math.ceil(len(examples) / recipe.batch)
        steps = recipe.epochs * steps_an_epoch
        trainer = LoraTrainer(model.dialogue, recipe, steps, msgspec.to_builtins(recipe) | sources)
        if checkpoint.exists():
            trainer.resume(checkpoint)
        else:
            trainer.save(checkpoint)
        features = self._out / f"features-{hashlib.sha256(repr(sources).encode()).hexdigest()[:16]}.bin"
        pictures = pictures_for(model.dialogue, model.prompt, examples, features, progress)
        if isinstance(pictures, Features) and not trainer.steps_done:
            trainer.start_from(pictures, examples.captions)

        saved_at, losses = time.monotonic(), []
        with progress.task("Fine-tuning", steps, trainer.steps_done) as advance:
            for epoch in range(trainer.steps_done // steps_an_epoch, recipe.epochs):
                order = examples.order(epoch)
                for step in range(trainer.steps_done % steps_an_epoch, steps_an_epoch):
                    rows = order[step * recipe.batch : (step + 1) * recipe.batch]
                    with pictures.shown(rows) as inputs:
                        losses.append(trainer.step(inputs, [examples.captions[row] for row in rows]))
                    if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                        trainer.save(checkpoint)
                        saved_at = time.monotonic()
                    if trainer.steps_done % math.ceil(steps / _REPORTS) == 0:
                        progress.say(f"Step {trainer.steps_done:,}: loss {sum(losses) / len(losses):.3f}")
                        losses.clear()
                    advance(1)

        crop = Margins(recipe.alpha, recipe.beta) if recipe.view == "crops" else None
        note = TrainedWith(1, model.prompt, model.image_size, crop, recipe.hold_out, examples.kinds)
        write_whole(self._out / NOTE_FILE, msgspec.json.format(msgspec.json.encode(note)))
        trainer.write_adapter(self._out)
        features.unlink(missing_ok=True)
        checkpoint.unlink()
