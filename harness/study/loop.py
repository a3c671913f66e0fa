"""The whole study from one file: diagnose, plan, train every arm and seed, and evaluate. Every stage resumes."""

import contextlib
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import msgspec

from harness.api.entries import open_entry
from harness.api.evaluation import evaluate
from harness.data.catalogue import find_benchmark
from harness.data.files import expanded, files_sha256, write_whole
from harness.data.formats import coco
from harness.data.formats.hints import Hints, taken_hints
from harness.data.formats.json_file import read_json
from harness.data.load import load_dataset
from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError, listing
from harness.models.spec import REFERENCE, REFERENCE_WEIGHTS
from harness.runs.record import sha256_of
from harness.scoring.detection import Scoring
from harness.study.arms import ARMS_FILE, ArmRun, arms_of
from harness.study.design import Design, Files, read_as, read_toml, with_keys
from harness.study.leaks import Fingerprints, refuse_overlap
from harness.study.plan import PLAN_FILE, Sources, make_plan
from harness.study.supplements import BASE, training_parts
from harness.study.trainers import Command, Job, Trained
from harness.study.training_set import TrainingSet, refuse_missing_images
from harness.synthesis.supply import ready_split

_RECEIPT_FILE = "trained.json"
_LOCK_FILE = ".lock"
_TRAINING = "training"
_START = "starting weights"


class _Receipt(msgspec.Struct):
    identity: dict[str, str]
    """Digests only, as a command may hold a key."""
    weights: str | None = None
    """Set when training is finished."""
    steps: int = 0


def run_arms(file: Path, out: Path | None, progress: Progress) -> Path:
    """Do what is left to do, and return the `arms.toml` that lists the runs."""
    design = read_toml(file, Design)
    out = (out or file.with_suffix("")).absolute()
    _refuse_another_folder(out)
    try:
        with filelock.FileLock(out / _LOCK_FILE, timeout=0):
            return _Study(design, file.absolute().parent, out, progress).run(design.name or file.stem)
    except filelock.Timeout as error:
        raise InputError(f"{out}: another study is writing here. Wait for it, or choose another --out.") from error


def _refuse_another_folder(out: Path) -> None:
    """A study replaces files and folders of common names. It is known by what it writes first."""
    if out.is_file():
        raise InputError(f"{out}: is a file. Name a folder with --out.")
    begun = (out / BASE / _RECEIPT_FILE).is_file() or (out / BASE / "val").is_dir()
    if not begun and (others := sorted(path.name for path in out.glob("*") if path.name != _LOCK_FILE)):
        raise InputError(
            f"{out}: holds {listing(others, 3)}, and no study was run there. Name a new or empty folder with --out."
        )


@dataclass(frozen=True)
class _Study:
    design: Design
    home: Path
    out: Path
    progress: Progress

    def run(self, name: str) -> Path:
        design = self.design
        train = self._load(design.data.train)
        others = {pool: self._load(files) for pool, files in design.data.other_pools.items()}
        sources = Sources(self._load(design.data.pool), train, others)
        if design.base.weights and not self._weights(design.base.weights).is_file():
            raise InputError(f"{self._path(design.base.weights)}: no such file. Check `weights` under [base].")
        val, test = self._held_out("val"), self._held_out("test")
        self.progress.say("Checking that no held-out image would be trained on.")
        held_out = Fingerprints.of(val), Fingerprints.of(test)
        refuse_overlap(held_out[0], held_out[1:])
        sources = sources.cleared(held_out)

        base = self._base_weights(train)
        diagnosis = open_entry(self._evaluate(base, "val", self.out / BASE))
        choice = msgspec.structs.asdict(design.supplement)
        repeat = choice.pop("repeat")
        plan, supplements = make_plan(diagnosis, sources, seeds=design.seeds, scoring=Scoring(), **choice)
        plan.cautions += design.trainer.cautions()
        if not (self.out / ARMS_FILE).exists():  # a finished study keeps its plan until the new one is carried out
            plan.save(self.out)
        if not plan.targets:
            raise InputError(
                f"{self.out / PLAN_FILE}: no slice of {val.name} is weak beyond doubt, so there is nothing to target. "
                "To go on all the same, set `weakest` or `targets` under [supplement]."
            )
        for line in (*plan.notes, f"Targets: {listing(plan.targets)}."):
            self.progress.say(line)

        self._evaluate(base, "test", self.out / BASE)
        runs = []
        for supplement, parts in training_parts(train, supplements, repeat):
            folder = self.out / supplement.folder
            trained = self._train(folder, parts, design.trainer.steps, supplement.seed, base)
            supplement.write_list(folder)
            self._evaluate(trained.weights, "test", folder)
            runs.append(ArmRun.of(supplement, trained.steps))
        plan.save(self.out)
        return arms_of(name, plan, diagnosis.data, runs).save(self.out)

    def _base_weights(self, train: Dataset) -> Path:
        base = self.design.base
        if base.weights:
            return self._weights(base.weights)
        assert base.steps is not None
        # A name that is no file here, such as yolo11n.yaml, is the trainer's to find.
        init = base.init and (self._weights(base.init) if self._weights(base.init).exists() else Path(base.init))
        return self._train(self.out / BASE, [train], base.steps, 0, init or None).weights

    def _train(self, folder: Path, parts: list[Dataset], steps: int, seed: int, init: Path | None) -> Trained:
        trainer, receipt_file = self.design.trainer, folder / _RECEIPT_FILE
        settings = trainer.settings() | {"steps": steps}
        start = files_sha256([init]) if init and init.is_file() else str(init)
        labels = [coco.labels_json(part) for part in parts]
        identity = {"trainer": settings, _START: start, "training data": labels}
        receipt = _Receipt({name: sha256_of(value) for name, value in identity.items()})
        if receipt_file.exists():
            earlier: _Receipt = read_json(receipt_file, _Receipt, f"Delete {folder} to train it again.")
            if (named := self.design.base.init) and earlier.identity.get(_START) == sha256_of(str(Path(named))):
                earlier.identity[_START] = receipt.identity[_START]  # the trainer has since downloaded it
            if changed := [name for name, value in receipt.identity.items() if earlier.identity.get(name) != value]:
                if earlier.weights:
                    raise InputError(
                        f"{folder}: belongs to a study that differs in {listing(changed)}. "
                        "Choose another --out, or delete the folder."
                    )
                shutil.rmtree(folder / _TRAINING, ignore_errors=True)  # a failed attempt, with settings since fixed
            elif earlier.weights:
                kept = folder / earlier.weights
                if isinstance(trainer, Command):  # its `weights` may now name another of the files that it left
                    kept = trainer.weights_of(folder / _TRAINING, steps, seed)
                if kept.is_file():
                    return Trained(kept, earlier.steps)

        self.progress.say(f"Training {folder.relative_to(self.out)}.")
        write_whole(receipt_file, msgspec.json.encode(receipt))
        files = TrainingSet(folder / "data")
        job = Job(files.write(parts), files, folder / _TRAINING, steps, seed, init, self.home, self.progress)
        trained = trainer.train(job)
        receipt.weights, receipt.steps = trained.weights.relative_to(folder).as_posix(), trained.steps
        write_whole(receipt_file, msgspec.json.encode(receipt))
        return trained

    def _evaluate(self, weights: Path, split: str, folder: Path) -> Path:
        data, options = self.design.data, msgspec.structs.asdict(self.design.evaluation)
        self.progress.say(f"Evaluating {folder.relative_to(self.out)} on {split}.")
        spec, arguments = self.design.trainer.model(weights)
        options["model_args"] = options["model_args"] | arguments
        if data.benchmark:
            options |= {"benchmark": self._benchmark(), "split": split}
        else:
            options |= read_as(getattr(data, split), self.home)
        rules: dict[str, Any] = {"task": "detection", "protocol": data.protocol, "metres_per_px": data.metres_per_px}
        try:
            with contextlib.chdir(self.home):  # paths in `spec` and `model_args` are relative to the study file
                evaluate(spec, out=folder / split, resamples=0, quiet=self.progress.quiet, **options, **rules)
        except InputError as error:
            again = f", or delete {folder / split} to evaluate anew" if (folder / split).exists() else ""
            remedy = f"In a study, change [trainer] or [evaluation] instead{again}. Finished training is kept."
            raise InputError(f"{error}\n{remedy}") from error
        return folder / split

    def _held_out(self, split: str) -> Dataset:
        if not self.design.data.benchmark:
            return self._load(getattr(self.design.data, split), to_train=False)
        benchmark = find_benchmark(self._benchmark())
        if benchmark.manifest.task != "detection":
            raise InputError(f"{benchmark.title}: is no detection benchmark, and a study measures AP50. Name another.")
        return ready_split(benchmark, split, self.progress)

    def _load(self, files: str | Files, to_train: bool = True) -> Dataset:
        named = read_as(files, self.home)
        try:
            hints = Hints.of(**taken_hints(named))
            data = load_dataset(named.pop("data"), **named, to_train=to_train, hints=hints)
        except InputError as error:
            raise InputError(with_keys(str(error), Files, 'of the set, as in { labels = "PATH", … }')) from error
        refuse_missing_images(data)
        return data

    def _benchmark(self) -> str:
        name = str(self.design.data.benchmark)
        return str(self._path(name)) if (self._path(name) / "benchmark.toml").is_file() else name

    def _weights(self, text: str) -> Path:
        return REFERENCE_WEIGHTS if text == REFERENCE else self._path(text)

    def _path(self, text: str) -> Path:
        return self.home / expanded(text)
