"""The three ways to train an arm. Each is a `[trainer]` table of a study file, told apart by its `kind`."""

import math
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from unittest import mock

import msgspec

from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError, listing, needs_extra
from harness.study.training_set import TrainingSet
from harness.training.recipe import Count, Recipe

_LOG_LINES_SHOWN = 10
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SET_BY_THE_STUDY = {
    "data",
    "batch",
    "epochs",
    "seed",
    "project",
    "name",
    "exist_ok",
    "resume",
    "model",
    "time",
    "patience",
}


@dataclass(frozen=True)
class Job:
    data: Dataset
    files: TrainingSet
    out: Path
    steps: int
    seed: int
    init: Path | None
    """The weights to start from."""
    home: Path
    """The study file's folder."""
    progress: Progress


@dataclass(frozen=True)
class Trained:
    weights: Path
    steps: int


class _Trainer(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    steps: Count
    """Of each arm, after the base model's."""

    def model(self, weights: Path) -> tuple[str, dict[str, str]]:
        """The spec and arguments that evaluate these weights."""
        return str(weights), {}

    def settings(self) -> dict[str, Any]:
        """All that decides what training gives."""
        return msgspec.structs.asdict(self)

    def cautions(self) -> list[str]:
        return []


class Reference(_Trainer, tag="reference", kw_only=True):
    device: str = "cpu"
    recipe: Recipe = Recipe()

    def train(self, job: Job) -> Trained:
        from harness.training.detector import train_detector, training_bar

        options: dict[str, Any] = {"steps": job.steps, "seed": job.seed, "init": job.init, "device": self.device}
        with training_bar(job.progress, job.steps) as show_step:
            weights = train_detector(job.data, job.out, recipe=self.recipe, progress=show_step, **options)
        return Trained(weights, job.steps)


class Ultralytics(_Trainer, tag="ultralytics", kw_only=True):
    batch: Count = 16
    args: dict[str, Any] = msgspec.field(default_factory=dict)
    """Passed to `YOLO.train`."""

    def __post_init__(self) -> None:
        if taken := sorted(_SET_BY_THE_STUDY & self.args.keys()):
            raise ValueError(f"`args` cannot hold {listing(taken)}, which the study sets to keep the arms equal")

    def train(self, job: Job) -> Trained:
        from harness.models.ultralytics_import import import_ultralytics

        if job.init is None:
            raise InputError("ultralytics needs a network to start from. Set `init` under [base], as in yolo11n.pt.")
        with needs_extra("ultralytics"):
            ultralytics = import_ultralytics()
        images = len(job.data.images)
        epochs = math.ceil(job.steps / math.ceil(images / self.batch))
        last = job.out / "weights" / "last.pt"  # `best.pt` may be of any epoch, which would unbalance the arms
        defaults = {"val": False, "plots": False, "patience": 0}
        fixed = {"data": str(job.files.yolo_file), "epochs": epochs, "batch": self.batch, "seed": job.seed}
        place = {"project": str(job.out.parent), "name": job.out.name, "exist_ok": True}
        try:
            with mock.patch("ultralytics.data.utils.check_font"):  # it would download a font, even when offline
                if not last.exists():
                    ultralytics.YOLO(str(job.init)).train(**defaults | self.args | fixed | place)
                elif (stopped := ultralytics.YOLO(str(last))).ckpt["epoch"] not in (-1, epochs - 1):
                    stopped.train(resume=True)
            batch = ultralytics.YOLO(str(last)).ckpt["train_args"]["batch"]  # it shrinks when memory runs out
        except (SyntaxError, TypeError, ValueError, RuntimeError) as error:  # an unknown argument is a SyntaxError
            raise InputError(f"ultralytics could not train {job.out}: {error}\nCheck [trainer] and [base].") from error
        return Trained(last, epochs * math.ceil(images / batch))


class Command(_Trainer, tag="command", kw_only=True):
    command: Annotated[list[str], msgspec.Meta(min_length=1)]
    """A program and its arguments. No shell reads them."""
    weights: str
    """The file that the command leaves in `{out}`."""
    spec: str = "{weights}"
    model_args: dict[str, str] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        used, weights = self._placeholders(), Path(self.weights)
        if weights.is_absolute() or ".." in weights.parts:
            raise ValueError("`weights` must be a file within {out}, such as last.pth, or all arms would share it")
        if "out" not in used or not used & {"data", "coco", "yolo"}:
            raise ValueError("`command` must use {out} and one of {data}, {coco} and {yolo}, or all arms are the same")
        if not any("{weights}" in text for text in (self.spec, *self.model_args.values())):
            raise ValueError("`spec` or `model_args` must use {weights}, or all arms are scored on the same model")

    def settings(self) -> dict[str, Any]:
        """Mending how the weights are found or loaded must not cost the training."""
        return {"command": self.command}

    def cautions(self) -> list[str]:
        apart = "The command does not use {init}, so the arms may not have started from the base model."
        return [] if "init" in self._placeholders() else [apart]

    def weights_of(self, out: Path, steps: int, seed: int) -> Path:
        return out / _filled(self.weights, out=out, steps=steps, seed=seed)

    def train(self, job: Job) -> Trained:
        files, log = job.files, job.out / "train.log"
        values = {"data": files.folder, "images": files.images, "coco": files.coco_file, "yolo": files.yolo_file}
        values |= {"out": job.out}
        words = [_filled(word, **values, steps=job.steps, seed=job.seed, init=job.init or "") for word in self.command]
        job.out.mkdir(parents=True, exist_ok=True)
        job.progress.say(f"The command's output goes to {log}.")
        with log.open("wb") as output:
            try:
                done = subprocess.run(words, cwd=job.home, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            except OSError as error:
                raise InputError(f"{words[0]}: {error.strerror}. Check `command` under [trainer].") from error
        if done.returncode:
            ending = "\n".join(log.read_text("utf-8", "replace").splitlines()[-_LOG_LINES_SHOWN:])
            raise InputError(f"{log}: the command exited with {done.returncode}. Fix it and run again.\n{ending}")
        if not (weights := self.weights_of(job.out, job.steps, job.seed)).is_file():
            left = listing(sorted(path.name for path in job.out.iterdir()))
            raise InputError(f"{weights}: the command did not write it; it left {left}. Fix `weights` under [trainer].")
        return Trained(weights, job.steps)

    def model(self, weights: Path) -> tuple[str, dict[str, str]]:
        arguments = {name: _filled(value, weights=weights) for name, value in self.model_args.items()}
        return _filled(self.spec, weights=weights), arguments

    def _placeholders(self) -> set[str]:
        return {name for word in self.command for name in _PLACEHOLDER.findall(word)}


Trainer = Reference | Ultralytics | Command


def _filled(text: str, **values: object) -> str:
    """Other braces stay, as commands have their own uses for them."""
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)
