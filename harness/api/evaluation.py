"""`harness.evaluate` and `harness.score`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Unpack

from harness.api.entries import AnyResult, open_entry, score_entry
from harness.api.reporting import error_saver, report_path, write_report
from harness.api.sources import AnyPath, DataOptions, as_path, as_texts
from harness.data.benchmark import Benchmark
from harness.data.claims import Track
from harness.data.formats.hints import HintOptions
from harness.data.geometry import BoxFormat
from harness.data.predictions import ImageKey
from harness.data.progress import Progress
from harness.data.rasters.options import Numbers, RasterOptions
from harness.data.records import ProtocolName, Task
from harness.errors import InputError, counted
from harness.scoring.blocks import in_blocks
from harness.scoring.detection import Scoring
from harness.scoring.entry import Entry


def evaluate(
    model: AnyPath | Callable[..., Any],
    *,
    benchmark: AnyPath | None = None,
    split: str | None = None,
    data: AnyPath | None = None,
    attributes: AnyPath | None = None,
    task: Task | None = None,
    track: Track | None = None,
    protocol: ProtocolName | None = None,
    metres_per_px: float | None = None,
    model_args: Mapping[str, object] | None = None,
    class_map: Mapping[Any, object] | None = None,
    device: str = "auto",
    ray: str | None = None,
    workers: int | None = None,
    batch_size: int = 8,
    limit: int | None = None,
    tile: int | Literal["auto", "on", "off"] = "auto",
    overlap: int | None = None,
    bands: Numbers | None = None,
    stretch: Numbers | None = None,
    resolution: float | Literal["native"] | None = None,
    out: AnyPath | None = None,
    overwrite: bool = False,
    resamples: int = 1000,
    seed: int = 0,
    threshold: float | None = None,
    heatmaps: AnyPath | None = None,
    errors: AnyPath | None = None,
    report: bool = True,
    quiet: bool = False,
    **hints: Unpack[HintOptions],
) -> AnyResult:
    """Run a model, store its predictions in a run folder, and score them. A repeated call resumes.

    `model` is a spec such as "best.pt" or "hf:facebook/detr-resnet-50", or a function from an RGB array to rows
    of x1, y1, x2, y2, score and class, or to a caption. Without `data` or `benchmark`, it runs on the aerial
    benchmark's mini split. The folder also gets a `report.html`, unless `report` is False.
    `device="cuda:0,cuda:1"` uses several GPUs, and `ray="HOST:PORT"` a Ray cluster.

    >>> result = evaluate("best.pt", data="labels.json", attributes="attributes.csv", protocol="centre")
    >>> result.to_pandas()

    Raises `InputError` on bad input.
    """
    from harness.runs.cluster.plan import cluster_at
    from harness.runs.folder import RunFolder
    from harness.runs.loading import is_captioner_spec
    from harness.runs.options import RunOptions
    from harness.runs.runner import run_model
    from harness.synthesis.supply import supply_images

    if not isinstance(report, bool):
        raise InputError(f"report must be True or False, not {report!r}. To choose the file, use harness.score.")
    progress = Progress(quiet)
    scoring = Scoring(resamples, seed, threshold)
    shown = RasterOptions.of(bands, stretch, resolution)
    options = RunOptions(
        as_texts(model_args),
        as_texts(class_map),
        device,
        batch_size,
        limit,
        tile,
        overlap,
        as_path(out),
        overwrite,
        track or "end-to-end",
        threshold,
        shown.resolution,
    )
    wanted = DataOptions.of(
        data=data,
        benchmark=benchmark,
        split=split,
        attributes=attributes,
        task=task,
        track=track,
        protocol=protocol,
        metres_per_px=metres_per_px,
        **hints,
    )
    source = wanted.source()
    labelled = wanted.adjusted(wanted.labels(source), is_captioner_spec(model))
    save_errors = error_saver(errors, labelled)
    labelled = shown.applied(labelled)
    with cluster_at(ray, workers) as cluster:
        supply = None
        if isinstance(source, Benchmark):
            supply = partial(supply_images, source, progress=progress, workers=cluster or workers)
        folder = RunFolder(run_model(model, labelled, options, progress, supply, cluster))
    record, entry = folder.record(), open_entry(folder.path)
    entry = replace(entry, data=replace(entry.data, image_root=labelled.image_root))
    entry, result = _scored(entry, scoring, heatmaps, progress)
    save_errors(entry, result.threshold)
    if report:
        try:
            write_report(entry, result, folder.report_file)
            folder.drop_report_unless_of(record)
        except InputError as error:
            result.notes.append(str(error))
    return result


def score(
    predictions: AnyPath,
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
    heatmaps: AnyPath | None = None,
    errors: AnyPath | None = None,
    report: AnyPath | None = None,
    **hints: Unpack[HintOptions],
) -> AnyResult:
    """Score a run folder, or predictions or captions made elsewhere against `data` or a `benchmark`.

    `errors` names a GeoJSON file for the misses and false alarms on georeferenced rasters.
    `report` names an HTML file to write. The `hints`, such as `images`, `image_size` and `classes`, supply what
    the files leave out.

    >>> result = score("detections.json", data="labels.json", protocol="coco")
    >>> result.coco["AP"]

    Raises `InputError` on bad input.
    """
    scoring, report_file = Scoring(resamples, seed, threshold), report_path(report)
    entry = open_entry(
        predictions,
        class_map=class_map,
        box_format=box_format,
        image_key=image_key,
        threshold=threshold,
        data=data,
        benchmark=benchmark,
        split=split,
        attributes=attributes,
        task=task,
        track=track,
        protocol=protocol,
        metres_per_px=metres_per_px,
        **hints,
    )
    save_errors = error_saver(errors, entry.data)
    entry, result = _scored(entry, scoring, heatmaps, Progress())
    save_errors(entry, result.threshold)
    if report_file:
        write_report(entry, result, report_file)
    return result


def _scored(entry: Entry, scoring: Scoring, heatmaps: AnyPath | None, progress: Progress) -> tuple[Entry, AnyResult]:
    """The entry as it is scored, which is what reports and exports must show, and its result."""
    entry = in_blocks(entry)
    if heatmaps is not None:
        from harness.report.heatmaps import save_heatmaps  # brings Pillow

        progress.say(f"Saved {counted(save_heatmaps(entry, Path(heatmaps)), 'heatmap')} in {heatmaps}.")
    return entry, score_entry(entry, scoring)
