"""`import_benchmark`."""

import re
import shutil
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Unpack

from harness.api.sources import AnyPath, DataOptions
from harness.data.benchmark import Benchmark
from harness.data.benchmark_writer import check_destination, flat_names, write_benchmark
from harness.data.files import expanded
from harness.data.formats.hints import HintOptions, Hints
from harness.data.progress import Progress
from harness.data.records import Dataset, ProtocolName, Task
from harness.errors import InputError, counted
from harness.synthesis.importing import paper_set
from harness.synthesis.importing.card import card_files
from harness.synthesis.importing.checks import is_extracted, refuse_damaged, refuse_outside, with_true_sizes
from harness.synthesis.importing.origin import Origin, opened


def import_benchmark(
    source: AnyPath,
    out: AnyPath,
    *,
    name: str | None = None,
    version: str = "v1",
    labels: AnyPath | None = None,
    credit: str | None = None,
    split: str | None = None,
    attributes: AnyPath | None = None,
    task: Task | None = None,
    protocol: ProtocolName | None = None,
    metres_per_px: float | None = None,
    quiet: bool = False,
    **hints: Unpack[HintOptions],
) -> Benchmark:
    """Make a labelled set the `test` split of a frozen benchmark in the folder `out`, which is new or empty.

    `source` is anything that `evaluate` takes as `data`, a zip of that, or the aerial paper's released set.
    `labels` names the label file within a zip or folder that has several.

    >>> benchmark = import_benchmark("harbour.zip", "harbour", protocol="centre")
    >>> evaluate("best.pt", benchmark=benchmark.folder)

    Raises `InputError` on bad input, and then leaves `out` as it was.
    """
    path, out, progress = expanded(source), expanded(out), Progress(quiet)
    name = name or re.sub(r"[^\w.+-]+", "-", out.resolve().name).strip(".+-") or "imported"
    if (earlier := check_destination(out, name, version)) and earlier.status == "draft":
        raise InputError(f"{out}: holds the draft {earlier.name}@{earlier.version}. Choose another --out.")
    given = {"split": split, "attributes": attributes, "task": task, "protocol": protocol, **hints}
    with opened(path, labels, progress) as origin, ExitStack() as afterwards:
        options = DataOptions.of(metres_per_px=metres_per_px, **origin.located(given))
        data = _read(origin, str(source), options)
        if origin.archive and is_extracted(data) and not options.hints.images:  # no later run could find them
            afterwards.callback(shutil.rmtree, data.image_root.parent, ignore_errors=True)
        data = with_true_sizes(data, progress)
        if not origin.is_papers:  # those are decoded to be scaled
            refuse_damaged(data, progress)
        data = options.adjusted(paper_set.scaled(data) if origin.is_papers else data)
        notes = [origin.shown(note) for note in data.notes]
        if renamed := sum(map(str.__ne__, data.images.files, flat_names(data.images.files))):
            notes.append(f"To lie in one folder, {counted(renamed, 'image')} got a new name. Image ids are kept.")
        data = replace(data, notes=tuple(notes))
        credits = [text for text in (credit, origin.is_papers and paper_set.CREDIT) if text]
        about, places = (path.resolve().name, [origin.root, origin.labels]) if path.exists() else (str(source), [])
        benchmark = write_benchmark(
            data,
            out,
            name=name,
            version=version,
            status="frozen",
            files=card_files(data, f"{name}@{version}", about, places, credits),
            content=partial(paper_set.scaled_image, data) if origin.is_papers else None,
            progress=progress,
        )
    for note in data.notes:
        progress.say(f"Note: {note}")
    return benchmark


def _read(origin: Origin, source: str, options: DataOptions) -> Dataset:
    if origin.is_papers:
        if options.split or options.hints != Hints():
            raise InputError(f"{source}: is the aerial paper's set. Leave out --split and options for reading labels.")
        data = paper_set.read(origin.root, origin.labels)
        data = replace(data, notes=(paper_set.checksum_note(origin.archive), *data.notes))
    else:
        try:
            data = options.labels(replace(options, data=origin.labels if origin.root.exists() else source).source())
        except InputError as error:
            raise InputError(re.sub(r"--data\b", "--labels", str(error)) if origin.root.is_dir() else error) from error
    if origin.archive or origin.is_papers:
        refuse_outside(data, origin.root, *filter(None, [options.hints.images]))
    return data
