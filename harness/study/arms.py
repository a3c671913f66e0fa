"""`arms.toml`: which predictions belong to which arm and seed, and what each was given."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

import msgspec
from msgspec import Meta

from harness.data.benchmark import Word
from harness.data.files import write_whole
from harness.data.geometry import BoxFormat
from harness.data.predictions import ImageKey
from harness.data.records import Dataset, ProtocolName
from harness.runs.record import sha256_of
from harness.study.balance import Budget
from harness.study.design import LabelOptions, Table
from harness.study.plan import Plan
from harness.study.supplements import BASE, Supplement
from harness.training.recipe import Seed

ARMS_FILE = "arms.toml"
FORMAT_VERSION = 1

Amount = Annotated[int, Meta(ge=0)]


class ArmRun(Table, kw_only=True):
    arm: Word
    seed: Seed | None = None
    """The base model may have none: then it serves every seed."""
    predictions: str
    """A run folder or a file, relative to `arms.toml`."""
    images: Amount = 0
    """New images, as are `boxes` and `on_target`."""
    boxes: Amount | None = None
    on_target: Amount | None = None
    steps: Amount | None = None
    """Of training, after the base model's."""

    @classmethod
    def of(cls, supplement: Supplement, steps: int) -> Self:
        return cls(
            arm=supplement.arm,
            seed=supplement.seed,
            predictions=f"{supplement.folder}/test",
            images=len(supplement.data.images),
            boxes=supplement.boxes,
            on_target=supplement.on_target,
            steps=steps,
        )

    @property
    def budget(self) -> Budget:
        return Budget(self.arm, self.seed, self.images, self.steps, self.boxes, self.on_target)


BASE_RUN = ArmRun(arm=BASE, predictions=f"{BASE}/test")


class ScoredOn(LabelOptions):
    """Options of `harness score`. Run folders need none."""

    benchmark: str | None = None
    data: str | None = None
    protocol: ProtocolName | None = None
    metres_per_px: float | None = None
    box_format: BoxFormat | None = None
    image_key: ImageKey | None = None
    predictions_format: str | None = None
    assume_score: float | None = None
    class_map: dict[str, str] = msgspec.field(default_factory=dict)


class Packing(Table, kw_only=True):
    least_score: float | None = None
    """Boxes that scored less were dropped."""
    largest_shift: float
    """How far that and the rounding moved any model's AP50, overall or on any slice."""


class Arms(Table, kw_only=True):
    format_version: Annotated[int, Meta(le=FORMAT_VERSION)]
    name: str
    targets: tuple[str, ...]
    notes: tuple[str, ...] = ()
    chosen_on: str | None = None
    """A digest of the labelled set on which the targets were chosen."""
    packing: Packing | None = None
    test: ScoredOn = msgspec.field(default_factory=ScoredOn)
    runs: tuple[ArmRun, ...] = msgspec.field(name="run")

    def save(self, folder: Path) -> Path:
        write_whole(folder / ARMS_FILE, msgspec.toml.encode(self))
        return folder / ARMS_FILE


def arms_of(name: str, plan: Plan, diagnosed: Dataset, runs: Sequence[ArmRun]) -> Arms:
    return Arms(
        format_version=FORMAT_VERSION,
        name=name,
        targets=tuple(plan.targets),
        notes=tuple(plan.cautions),
        chosen_on=set_digest(diagnosed),
        runs=(BASE_RUN, *runs),
    )


def set_digest(data: Dataset) -> str:
    return sha256_of([list(data.images.files), data.labels.boxes.tolist()])
