"""`harness study plan`: advice from one run, and training sets for arms that are trained elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.api.entries import open_entry
from harness.api.sources import AnyPath, as_path
from harness.data.benchmark import Benchmark
from harness.data.catalogue import find_benchmark, shipped_benchmarks
from harness.data.export import claim_folder
from harness.data.formats.hints import LABEL_OPTIONS, Hints, taken_hints
from harness.data.load import load_dataset
from harness.data.records import Dataset
from harness.errors import InputError, counted, listing
from harness.scoring.detection import Scoring
from harness.study.arms import ArmRun, arms_of
from harness.study.leaks import Fingerprints, shared_images
from harness.study.plan import Plan, Sources, make_plan
from harness.study.pool import load_pool
from harness.study.supplements import MOST_REPEATS, SEEDS, Supplement, training_parts
from harness.study.training_set import TrainingSet, refuse_missing_images

MOST_SEEDS = 100
_FOR_CHOOSING = "val"


def plan_study(
    run: AnyPath,
    *,
    pool: AnyPath,
    pool_attributes: AnyPath | None = None,
    other_pools: Mapping[str, AnyPath] | None = None,
    train: AnyPath | None = None,
    test: AnyPath | None = None,
    images: int | None = None,
    by: str | None = None,
    weakest: int | None = None,
    targets: Sequence[str] = (),
    seeds: int = len(SEEDS),
    repeat: int = 1,
    out: AnyPath | None = None,
    resamples: int = 1000,
    **options: Any,
) -> Plan:
    """Rank the slices of a run, and draw targeted and random supplements from a pool. With `out`, write them.

    >>> plan_study("runs/base-on-val", pool="pool.json", train="train.json", out="study").targets

    `options` are those of `harness.score` that say what is scored. Those that say how labels are read apply to every
    set. Raises `InputError` on bad input.
    """
    folder, scoring = as_path(out), Scoring(resamples)
    for name, value, most in (("seeds", seeds, MOST_SEEDS), ("repeat", repeat, MOST_REPEATS)):
        if not 1 <= value <= most:
            raise InputError(f"--{name} must be between 1 and {most}, not {value}.")
    if odd := [name for name in other_pools or {} if not name.replace("-", "").replace("_", "").isalnum()]:
        raise InputError(f"--other-pool {odd[0]}: the name becomes a folder's. Use letters, digits, - and _.")
    if folder:
        claim_folder(folder)
    stated = taken_hints(options)
    hints = Hints.of(**stated)
    has_own_labels = options.get("data") is not None
    for_run: dict[str, Any] = {
        name: value for name, value in stated.items() if has_own_labels or name not in LABEL_OPTIONS
    }
    entry = open_entry(run, **options | for_run)
    if entry.data.task != "detection":
        raise InputError(f"{run}: is of the payload task, and a study measures AP50. Add --task detection.")
    scored = [entry.data, *_benchmark_splits(run, entry.data, options.get("benchmark"))]
    held_out = [Fingerprints.of(data) for data in (*scored, *([load_dataset(test, hints=hints)] if test else []))]
    if test and (shared := shared_images(held_out[0], held_out[-1])):
        raise InputError(
            f"{run}: shares {counted(len(shared), 'image')} with --test: {listing(shared, 3)}. Targets chosen there "
            "would flatter the gains that are measured there. Plan from a run on other images."
        )
    sources = Sources(
        load_pool(pool, as_path(pool_attributes), hints),
        load_dataset(train, to_train=True, hints=hints) if train else None,
        {name: load_pool(path, None, hints) for name, path in (other_pools or {}).items()},
    ).cleared(held_out)
    plan, supplements = make_plan(
        entry, sources, images=images, seeds=range(seeds), by=by, weakest=weakest, targets=targets, scoring=scoring
    )
    if folder and supplements:
        runs = [ArmRun.of(one, steps=0) for one in _write_sets(folder, sources.train, supplements, repeat)]
        arms_of(folder.resolve().name, plan, entry.data, runs).save(folder)
        plan.out = str(folder)
        plan.save(folder)
    return plan


def _benchmark_splits(run: AnyPath, data: Dataset, named: AnyPath | None) -> list[Dataset]:
    """The other splits of the run's benchmark. A copy of a split that is passed as one's own data counts as that."""
    known: list[Benchmark] = [find_benchmark(str(named))] if named else shipped_benchmarks()
    if data.benchmark:
        if not (own := next((one for one in known if one.title == data.benchmark), None)):
            raise InputError(f"{run}: was made on {data.benchmark}. Add --benchmark with its folder or hf:// address.")
        if list(own.manifest.splits) == ["test"]:  # a generated or imported set, so gains are measured on another
            data, known = replace(data, benchmark=None), shipped_benchmarks()
    own_files, own_groups = set(data.images.files), set(data.images.groups.values if data.images.groups else ())

    def shows(split: Dataset) -> bool:
        groups = split.images.groups.values if split.images.groups else ()
        return not own_groups.isdisjoint(groups) or 2 * len(own_files & set(split.images.files)) > len(own_files)

    chosen_on, others = data.split if data.benchmark else None, []
    for benchmark in known:
        if data.benchmark in (None, benchmark.title) and benchmark.manifest.task == "detection":
            splits = [benchmark.split(name) for name in benchmark.manifest.splits]
            if shown := [split.split for split in splits if shows(split)]:
                chosen_on = chosen_on or next((name for name in shown if name != _FOR_CHOOSING), None)
                others = [split for split in splits if split.split != data.split]
    if chosen_on not in (None, _FOR_CHOOSING):
        raise InputError(
            f"{run}: was made on a benchmark's {chosen_on} images. Targets chosen there would flatter the gains that "
            f"are measured there. Plan from a run made with --split {_FOR_CHOOSING}."
        )
    return others


def _write_sets(
    folder: Path, train: Dataset | None, supplements: Sequence[Supplement], repeat: int
) -> list[Supplement]:
    """A list for each arm and seed, and a training set too where the pool has labels."""
    alone = [(supplement, [supplement.data] * repeat) for supplement in supplements]
    arms = list(training_parts(train, supplements, repeat)) if train else alone
    labelled = [(supplement, parts) for supplement, parts in arms if supplement.data.classes]
    for data in (*(supplement.data for supplement, _ in labelled), *([train] if train else [])):
        refuse_missing_images(data)
    for supplement, parts in labelled:
        TrainingSet(folder / supplement.folder / "data").write(parts)
    for supplement, _ in arms:
        supplement.write_list(folder / supplement.folder)
    return [supplement for supplement, _ in arms]
