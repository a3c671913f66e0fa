"""`harness study report`: opens the predictions that an `arms.toml` lists, measures them, and packs them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from harness.api.entries import open_entry
from harness.api.sources import DataOptions
from harness.data.benchmark import MANIFEST_FILE
from harness.data.catalogue import shipped_by_title
from harness.data.export import claim_folder
from harness.data.formats import coco
from harness.data.load import run_folder
from harness.data.records import Dataset, Detections
from harness.errors import InputError
from harness.runs.folder import RunFolder
from harness.runs.packed import Limits, read_packed, write_packed
from harness.scoring.blocks import in_blocks
from harness.scoring.detection import Scoring
from harness.study.arms import ARMS_FILE, ArmRun, Arms, Packing, ScoredOn, set_digest
from harness.study.balance import Budget
from harness.study.deltas import measure_study
from harness.study.design import read_toml, with_keys
from harness.study.result import StudyResult

MOST_SHIFT = 0.0005
PACKED_SUFFIX = ".boxes.parquet"
_LABELS_FILE = "labels.json.gz"
_OF_FILES = ("box_format", "image_key")


@dataclass
class StoredStudy:
    file: Path
    arms: Arms
    limits: Limits = field(default_factory=Limits)
    _labels: Dataset | None = None
    _image_digests: dict[str, tuple[Budget, str]] = field(default_factory=dict)
    _doubts: dict[Budget, list[str]] = field(default_factory=dict)
    """About files of predictions. Those of a run were shown when it was made."""

    @classmethod
    def open(cls, path: Path) -> Self:
        file = path / ARMS_FILE if path.is_dir() else path
        if not file.is_file():
            raise InputError(f"{file}: no such file. `harness study plan --out` and `harness study run` write one.")
        return cls(file, read_toml(file, Arms))

    def measure(self, scoring: Scoring) -> StudyResult:
        arms, runs, tested_on = self.arms, {run.budget: run for run in self.arms.runs}, set()

        def predictions(budget: Budget) -> tuple[Dataset, Detections]:
            data, detections = self.predictions(runs[budget])
            tested_on.add(set_digest(data))
            return data, detections

        try:
            self._refuse_shared_predictions()
            result = measure_study(arms.name, [run.budget for run in arms.runs], predictions, arms.targets, scoring)
        except InputError as error:
            raise InputError(with_keys(f"{self.file}: {error}", ScoredOn, "under [test]")) from error
        result.notes[:0] = [f"{budget}: {note}" for budget, notes in self._doubts.items() for note in notes]
        if arms.chosen_on in tested_on:
            result.notes.append("The targets were chosen on these same images, which flatters targeting.")
        result.notes += arms.notes
        return result

    def predictions(self, run: ArmRun) -> tuple[Dataset, Detections]:
        path, options = self.file.parent / run.predictions, self._options()
        if path.name.endswith(PACKED_SUFFIX):
            if self._labels is None:
                named = DataOptions.of(**{key: options[key] for key in options.keys() - {"class_map", *_OF_FILES}})
                self._labels = named.adjusted(named.labels(named.source()))
            return self._labels, read_packed(path, self._labels, self.limits).detections
        entry = open_entry(path, **options | (dict.fromkeys(_OF_FILES) if run_folder(path) else {}))
        if not entry.run:
            self._doubts[run.budget] = [note.removeprefix(f"{path}: ") for note in entry.notes]
        if entry.run and (seen := RunFolder(entry.run).record().data).images == len(entry.data.images):
            self._refuse_other_pixels(run.budget, entry.data, str(seen.images_sha256))
        entry = in_blocks(entry)
        return entry.data, entry.detections

    def pack(self, out: Path, least_score: float | None, exact: StudyResult) -> Packing:
        """Write a copy that needs nothing but a shipped benchmark, and measure what the copy loses."""
        claim_folder(out)
        runs = []
        try:
            for run in self.arms.runs:
                data, detections = self.predictions(run)
                name = f"{run.arm}{'' if run.seed is None else f'-{run.seed}'}{PACKED_SUFFIX}"
                kept = detections if least_score is None else detections.take(detections.scores >= least_score)
                write_packed(out / name, data, kept)
                runs.append(replace(run, predictions=name))
            arms = replace(self.arms, runs=tuple(runs), test=_portable(data, out))
            shift = largest_shift(exact, StoredStudy(out / ARMS_FILE, arms).measure(Scoring(0)))
            if least_score is not None and shift > MOST_SHIFT:
                raise InputError(
                    f"--least-score {least_score:g} moves an AP50 by {100 * shift:.2f} points, and the limit is "
                    f"{100 * MOST_SHIFT:g}. Lower it, or leave it out."
                )
        except BaseException:
            for file in out.glob("*"):  # the folder was empty
                file.unlink()
            raise
        packing = Packing(least_score=least_score, largest_shift=round(shift, 7))
        replace(arms, packing=packing).save(out)
        return packing

    def _options(self) -> dict[str, Any]:
        test, home = self.arms.test, self.file.parent
        is_folder = test.benchmark and (home / test.benchmark / MANIFEST_FILE).is_file()
        return (
            test.keywords(home)
            | {"task": "detection"}
            | ({"benchmark": home / str(test.benchmark)} if is_folder else {})
        )

    def _refuse_shared_predictions(self) -> None:
        first: dict[Path, ArmRun] = {}
        for run in self.arms.runs:
            if (other := first.setdefault((self.file.parent / run.predictions).resolve(), run)) is not run:
                raise InputError(f"{other.budget} and {run.budget} both name {run.predictions}. Give each its own.")

    def _refuse_other_pixels(self, budget: Budget, data: Dataset, digest: str) -> None:
        first, wanted = self._image_digests.setdefault(set_digest(data), (budget, digest))
        if digest != wanted:
            raise InputError(
                f"the test sets differ: {first} and {budget} saw images of the same names but other contents. "
                "Evaluate every arm on the same set."
            )


def _portable(data: Dataset, out: Path) -> ScoredOn:
    labels = coco.labels_json(data)
    if data.split and (benchmark := shipped_by_title().get(data.benchmark or "")):
        split = benchmark.split(data.split)
        if (coco.labels_json(split), split.rules) == (labels, data.rules):
            return ScoredOn(benchmark=benchmark.title, split=data.split)
    coco.write_labels(out / _LABELS_FILE, labels)
    protocol = data.rules.protocol
    return ScoredOn(
        data=_LABELS_FILE, protocol=protocol, metres_per_px=data.rules.metres_per_px if protocol == "centre" else None
    )


def largest_shift(exact: StudyResult, packed: StudyResult) -> float:
    before, after = (
        {
            (arm.name, *score.where.items(), seed): value
            for arm in result.arms
            for score in (arm.overall, *arm.slices)
            for seed, value in enumerate(score.by_seed)
            if value is not None
        }
        for result in (exact, packed)
    )
    return max((abs(after[key] - value) for key, value in before.items()), default=0.0)
