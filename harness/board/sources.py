"""Opens what is to be submitted, and refuses what could not stand beside the other entries."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from harness.api.entries import open_entry
from harness.board.splits import ranked_splits, split_labels
from harness.data.benchmark import DEFAULT_BENCHMARK, Benchmark
from harness.data.catalogue import shipped_by_title
from harness.data.images import image_bytes
from harness.data.records import Dataset
from harness.errors import InputError, counted, listing
from harness.runs.decoding import image_digest
from harness.runs.record import RunRecord
from harness.runs.stored import StoredRun
from harness.scoring.entry import Entry


def open_run(path: Path, **options: Any) -> tuple[Entry, RunRecord]:
    if unwanted := [f"--{name.replace('_', '-')}" for name in options.keys() - {"threshold", "track"}]:
        raise InputError(f"{path}: is a run, which needs no {listing(sorted(unwanted))}. Leave that out.")
    run = StoredRun.open(path)
    seen = run.record.data
    if seen.images < seen.images_before_limit:
        raise InputError(
            f"{path}: was limited to {seen.images:,} of {counted(seen.images_before_limit, 'image')}. "
            "Repeat its `harness eval` command without --limit."
        )
    benchmark, data = board_labels(path, run.data)
    if data.image_root == benchmark.folder / "images":  # other images differ a little between CPUs
        digests = (image_digest(image_bytes(data.image_path(row))) for row in range(len(data.images)))
        if any(run.answers[file].digest != digest for file, digest in zip(data.images.files, digests, strict=True)):
            raise InputError(f"{path}: saw other images than those of {data.name}. Run `harness eval` again.")
    return run.entry(data, {}, options.get("track"), options.get("threshold")), run.record


def open_file(path: Path, all_images_seen: bool, benchmark: str = DEFAULT_BENCHMARK, **options: Any) -> Entry:
    entry = open_entry(path, benchmark=benchmark, **options)
    _, data = board_labels(path, entry.data)
    answered = np.union1d(entry.detections.image, [row for row, frame in enumerate(entry.claims or []) if frame])
    # A list of boxes cannot tell an image with nothing in it from one that the model never saw.
    blank = np.setdiff1d(data.labels.image, answered)
    if 10 * len(blank) > len(np.unique(data.labels.image)) and not all_images_seen:
        raise InputError(
            f"{path}: has nothing for {counted(len(blank), 'labelled image')} of {data.name}. Predict on those too, "
            "or pass --all-images-seen if the model saw them and found nothing."
        )
    return replace(entry, data=data)


def board_labels(path: Path, used: Dataset) -> tuple[Benchmark, Dataset]:
    """The shipped split that `used` must be."""
    known = shipped_by_title()
    if (benchmark := known.get(used.benchmark or "")) is None:
        raise InputError(
            f"{path}: was made on {used.benchmark or 'your own data'}, which has no leaderboard. "
            f"Evaluate with --benchmark and one of: {listing(known)}."
        )
    if used.split not in (splits := ranked_splits(benchmark)):
        raise InputError(
            f"{path}: was made on {used.split}, which is for tuning. Evaluate with another --split: {listing(splits)}."
        )
    data = split_labels(benchmark.title, str(used.split))
    if (used.rules, used.task) != (data.rules, data.task):
        raise InputError(
            f"{path}: was not made under the protocol of {benchmark.title}. "
            "Evaluate without --protocol, --metres-per-px and --task."
        )
    if list(used.images.files) != list(data.images.files) or not np.array_equal(used.labels.boxes, data.labels.boxes):
        raise InputError(f"{path}: was made on other labels than those of {data.name}. Run `harness eval` again.")
    return benchmark, data
