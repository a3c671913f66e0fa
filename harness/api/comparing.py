"""`harness.compare`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from harness.api.entries import open_entry
from harness.api.sources import AnyPath, DataOptions
from harness.data.catalogue import shipped_by_title
from harness.data.claims import Track
from harness.data.formats.hints import HintOptions
from harness.data.geometry import BoxFormat
from harness.data.load import run_folder
from harness.data.predictions import ImageKey
from harness.data.records import Dataset, ProtocolName, Task
from harness.errors import InputError
from harness.scoring.blocks import in_blocks
from harness.scoring.comparison.alignment import aligned, cut_to
from harness.scoring.comparison.result import Comparison
from harness.scoring.comparison.scorer import compare_entries
from harness.scoring.detection import Scoring
from harness.scoring.entry import Entry


def compare(
    a: AnyPath,
    b: AnyPath,
    *,
    data: AnyPath | None = None,
    benchmark: AnyPath | None = None,
    split: str | None = None,
    attributes: AnyPath | None = None,
    task: Task | None = None,
    track: Track | None = None,
    protocol: ProtocolName | None = None,
    metres_per_px: float | None = None,
    class_map: Mapping[Any, object] | None = None,
    box_format: BoxFormat | None = None,
    image_key: ImageKey | None = None,
    resamples: int = 1000,
    seed: int = 0,
    threshold: float | None = None,
    **hints: Unpack[HintOptions],
) -> Comparison:
    """B minus A, with paired intervals. Each is a run folder, or predictions as `harness.score` takes them.

    >>> comparison = compare("runs/shipped", "runs/candidate")
    >>> comparison.overall.delta, comparison.slice(weather="snowy").interval, comparison.regression

    Raises `InputError` on bad input, and when the two were not made on the same images and labels.
    """
    scoring = Scoring(resamples, seed, threshold)
    shared: dict[str, Any] = {"data": data, "benchmark": benchmark, "split": split, "attributes": attributes}
    shared |= {"task": task, "track": track, "protocol": protocol, "metres_per_px": metres_per_px, **hints}
    reading: dict[str, Any] = {"class_map": class_map, "box_format": box_format, "image_key": image_key}
    reading |= {"threshold": threshold}
    paths = Path(a), Path(b)
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Pass a run folder or a file of predictions.")
    if all(map(run_folder, paths)):
        first, second = (open_entry(path, **shared, **reading) for path in paths)
    elif not any(map(run_folder, paths)):
        first, second = (_open_file(path, shared, reading, split) for path in paths)
    else:
        step = 1 if run_folder(paths[0]) else -1
        run_path, file_path = paths[::step]
        run = open_entry(run_path, threshold=threshold, **shared)
        file = _open_file(file_path, _beside(run, shared), reading, split)
        first, second = (run, replace(file, data=_in_terms_of(run.data, file.data)))[::step]
    first, second = aligned(_named(first, paths[0]), _named(second, paths[1]))
    return compare_entries(in_blocks(first), in_blocks(second), scoring)


def _open_file(path: Path, labels: dict[str, Any], reading: dict[str, Any], asked_split: str | None) -> Entry:
    """A file for another split of the benchmark is cut down to the one asked for, or left for `aligned` to refuse."""
    try:
        return open_entry(path, **labels, **reading)
    except InputError:
        if labels["data"] is not None or labels["split"] is None:
            raise
        options = DataOptions.of(**labels)
        part = options.labels(options.source())
        any_split: dict[str, Any] = labels | {"benchmark": labels["benchmark"] or part.benchmark, "split": None}
        whole = open_entry(path, **any_split, **reading)
        if asked_split is None:
            return whole
        if not set(part.images.files) <= set(whole.data.images.files):
            raise
        return cut_to(whole, part)


def _named(entry: Entry, path: Path) -> Entry:
    """Two files often differ only in their folders."""
    return entry if entry.run else replace(entry, model=str(path))


def _beside(run: Entry, options: dict[str, Any]) -> dict[str, Any]:
    """The options that read a file against the run's labels, and by its rules."""
    from harness.runs.folder import RunFolder  # brings pyarrow, which files of predictions do not need

    assert run.run is not None
    data, rules = run.data, run.data.rules
    if data.task == "payload":
        options = options | {"task": "payload", "track": run.track}
    else:
        resolution = rules.metres_per_px if rules.protocol == "centre" else None
        options = options | {"task": "detection", "protocol": rules.protocol, "metres_per_px": resolution}
    if options["data"] is None and _is_a_shipped_split(data):
        # The benchmark can tell a file for another split from one that merely found little.
        return options | {"benchmark": options["benchmark"] or data.benchmark, "split": data.split}
    return options if DataOptions.of(**options).names_labels else options | {"data": RunFolder(run.run).labels_file}


def _is_a_shipped_split(data: Dataset) -> bool:
    benchmark = shipped_by_title().get(data.benchmark or "")
    split = benchmark.manifest.splits.get(data.split or "") if benchmark else None
    return split is not None and split.images == len(data.images)


def _in_terms_of(run: Dataset, read: Dataset) -> Dataset:
    """A label file alone lacks the run's rules, and may be sliced otherwise than the run was."""
    if list(read.images.files) != list(run.images.files):
        return read
    labels = replace(read.labels, attributes=run.labels.attributes) if len(read.labels) == len(run.labels) else None
    return replace(run, classes=read.classes, class_ids=read.class_ids, labels=labels or read.labels)
