"""From one model's predictions and a pool of images to supplements of equal size."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from harness.data.files import write_whole
from harness.data.records import Dataset
from harness.errors import InputError, counted, listing
from harness.scoring.blocks import in_blocks
from harness.scoring.detection import Scoring
from harness.scoring.document import Document
from harness.scoring.entry import Entry
from harness.scoring.statistics import Interval
from harness.study.leaks import Fingerprints, copies, refuse_overlap
from harness.study.needs import Need, choose_targets, rank_needs
from harness.study.supplements import Supplement, draw_supplements, members
from harness.study.training_set import class_positions

PLAN_FILE = "plan.json"


class Drawn(msgspec.Struct):
    arm: str
    seed: int
    images: int
    boxes: int | None
    on_target: int


class Plan(Document, kw_only=True):
    data: str
    ap50: float | None
    interval: Interval | None
    needs: list[Need]
    targets: list[str]
    in_pool: dict[str, int]
    """How many images the pool has of each slice."""
    supplements: list[Drawn]
    cautions: list[str]
    """What a reader of the study's result should know."""
    notes: list[str]
    out: str | None = None

    def save(self, folder: Path) -> None:
        write_whole(folder / PLAN_FILE, f"{self.to_json()}\n".encode())


@dataclass(frozen=True)
class Sources:
    """What may be trained on."""

    pool: Dataset
    train: Dataset | None = None
    other_pools: Mapping[str, Dataset] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def cleared(self, held_out: Sequence[Fingerprints]) -> "Sources":
        """Refuse images of the held-out sets. Pool images that the base set has are no new data, and are left out."""
        notes = [note for one in held_out for note in one.notes()]
        known = Fingerprints.of(self.train) if self.train else None
        if known:
            refuse_overlap(known, held_out)
        pools = []
        for pool in (self.pool, *self.other_pools.values()):
            prints = Fingerprints.of(pool)
            refuse_overlap(prints, held_out)
            notes += [*pool.notes, *prints.notes()]
            old = sorted({row for row, _ in copies(prints, known)}) if known else []
            if known:
                class_positions(pool, known.data)
            if old and len(old) == len(pool.images):
                raise InputError(f"{pool.name}: has no image that the base set lacks. Name a pool of new images.")
            if old:
                notes.append(f"{pool.name}: left out {counted(len(old), 'image')} that the base set already has.")
            pools.append(pool.take(np.delete(np.arange(len(pool.images)), old)))
        return Sources(pools[0], self.train, dict(zip(self.other_pools, pools[1:], strict=True)), tuple(notes))


def make_plan(
    entry: Entry,
    sources: Sources,
    *,
    images: int | None,
    seeds: Sequence[int],
    by: str | None,
    weakest: int | None,
    targets: Sequence[str],
    scoring: Scoring,
) -> tuple[Plan, list[Supplement]]:
    """Without a weak slice there are no supplements. `images` defaults to a tenth of the base set, or of the pool."""
    entry = in_blocks(entry)
    overall, needs = rank_needs(entry, scoring)
    chosen, pool = choose_targets(needs, by, weakest, targets), sources.pool
    supplements = []
    if chosen:
        if images is None:
            available = int(np.any([members(pool, need) for need in chosen], axis=0).sum())
            tenth = len((sources.train or pool).images) // 10
            images = max(1, min(tenth, available, len(pool.images) // 2))
        supplements = draw_supplements(pool, sources.other_pools, chosen, images, seeds)
    plan = Plan(
        data=entry.data.name,
        ap50=overall.ap50,
        interval=overall.interval,
        needs=needs,
        targets=[need.name for need in chosen],
        in_pool={need.name: int(members(pool, need).sum()) for need in needs},
        supplements=[Drawn(one.arm, one.seed, len(one.data.images), one.boxes, one.on_target) for one in supplements],
        cautions=list(_cautions(chosen, supplements)),
        notes=[*entry.notes, *sources.notes],
    )
    return plan, supplements


def _cautions(targets: Sequence[Need], supplements: Sequence[Supplement]) -> Iterator[str]:
    if doubtful := [need.name for need in targets if need.advice != "collect"]:
        yield f"Targeted as asked, though not weak beyond doubt: {listing(doubtful)}."
    if supplements:
        targeted, random = supplements[:2]
        if 2 * random.on_target > targeted.on_target:
            yield "Most of the pool is on target already, so the targeted and random supplements will differ little."
