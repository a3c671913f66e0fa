"""The Python API. The command line calls these same functions, and its options have the same names."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from harness.data.benchmark import DEFAULT_BENCHMARK, DEFAULT_SPLIT, Benchmark
from harness.data.catalogue import find_benchmark, shipped_benchmarks
from harness.data.formats.sheet import with_sheet
from harness.data.geometry import BOX_FORMATS, BoxFormat
from harness.data.load import load_dataset, load_predictions
from harness.data.predictions import ImageKey
from harness.data.progress import Progress
from harness.data.records import PROTOCOLS, Dataset, ProtocolName, Rules
from harness.errors import InputError, listing
from harness.scoring.detection import Scoring, score_detections
from harness.scoring.fit import notes_on_a_run, read_against
from harness.scoring.result import Result

if TYPE_CHECKING:
    from harness.runs.stored import StoredRun

__all__ = ["Result", "evaluate", "score"]

AnyPath = str | Path


def evaluate(
    model: AnyPath | Callable[..., Any],
    *,
    benchmark: AnyPath | None = None,
    split: str | None = None,
    data: AnyPath | None = None,
    attributes: AnyPath | None = None,
    protocol: ProtocolName | None = None,
    metres_per_px: float | None = None,
    model_args: Mapping[str, object] | None = None,
    class_map: Mapping[Any, object] | None = None,
    device: str = "auto",
    batch_size: int = 8,
    limit: int | None = None,
    tile: int | Literal["auto", "on", "off"] = "auto",
    overlap: int | None = None,
    out: AnyPath | None = None,
    overwrite: bool = False,
    resamples: int = 1000,
    seed: int = 0,
    threshold: float | None = None,
    quiet: bool = False,
) -> Result:
    """Run a model, store its predictions in a run folder, and score them. A repeated call resumes.

    `model` is a spec such as "best.pt" or "hf:facebook/detr-resnet-50", or a function from an RGB array to rows
    of x1, y1, x2, y2, score and class. Without `data` or `benchmark`, it runs on the aerial benchmark's mini split.

    >>> result = evaluate("best.pt", data="labels.json", attributes="attributes.csv", protocol="centre")
    >>> result.to_pandas()

    Raises `InputError` on bad input.
    """
    from harness.runs.runner import RunOptions, run_model
    from harness.synthesis.supply import supply_images

    progress = Progress(quiet)
    scoring = Scoring(resamples, seed, threshold)
    options = RunOptions(
        _texts(model_args), _texts(class_map), device, batch_size, limit, tile, overlap, _path(out), overwrite
    )
    source = _source(data, benchmark, split)
    labelled = _adjusted(_labels(source, split), attributes, protocol, metres_per_px)
    supply = partial(supply_images, source, progress=progress) if isinstance(source, Benchmark) else None
    folder = run_model(model, labelled, options, progress, supply)
    return _score_run(folder, lambda run: run.data, {}, scoring)


def score(
    predictions: AnyPath,
    *,
    data: AnyPath | None = None,
    benchmark: AnyPath | None = None,
    split: str | None = None,
    attributes: AnyPath | None = None,
    protocol: ProtocolName | None = None,
    metres_per_px: float | None = None,
    class_map: Mapping[Any, object] | None = None,
    box_format: BoxFormat | None = None,
    image_key: ImageKey | None = None,
    resamples: int = 1000,
    seed: int = 0,
    threshold: float | None = None,
) -> Result:
    """Score a run folder, or a file of COCO results against `data` or a `benchmark`. No model is run.

    >>> result = score("detections.json", data="labels.json", protocol="coco")
    >>> result.coco["AP"]

    Raises `InputError` on bad input.
    """
    path = Path(predictions)
    scoring = Scoring(resamples, seed, threshold)
    _check_choice("box-format", box_format, BOX_FORMATS)
    _check_choice("image-key", image_key, ("id", "name"))
    adjust = partial(_adjusted, attributes=attributes, protocol=protocol, metres_per_px=metres_per_px)

    def labels_for(run: "StoredRun") -> Dataset:
        if data is None and benchmark is None and split is None:
            return adjust(run.data)
        if data is not None:
            rules = Rules(run.data.rules.protocol, metres_per_px=run.data.rules.metres_per_px)
            return adjust(replace(_labels(_source(data, benchmark, split), split), rules=rules))
        own = run.record.data
        if benchmark is None and own.benchmark and own.benchmark not in (one.title for one in shipped_benchmarks()):
            raise InputError(f"{path}: was made on {own.benchmark}. Add --benchmark with its folder or hf:// address.")
        return adjust(_labels(_source(None, benchmark or own.benchmark, split), split or own.split))

    if path.name in ("run.json", "predictions.parquet") and path.with_name("run.json").is_file():
        path = path.parent
    if path.is_dir():
        if box_format or image_key:
            raise InputError(f"{path}: is a run, which needs no --box-format or --image-key. Leave them out.")
        return _score_run(path, labels_for, _texts(class_map), scoring)

    read = load_predictions(path)
    if data is None and benchmark is None and split is None:
        raise InputError(f"{path}: has no labels to be scored against. Pass --data LABELS or --benchmark NAME.")
    source = _source(data, benchmark, split)
    labelled = adjust(source.split_for(read, split, image_key) if isinstance(source, Benchmark) else source)
    detections, notes = read_against(labelled, read, _texts(class_map), box_format, image_key)
    del read  # it is as large as the detections, and scoring is the peak of memory use
    result = score_detections(labelled, detections, scoring)
    return msgspec.structs.replace(result, model=path.name, notes=[*notes, *result.notes])


def _score_run(
    folder: Path,
    labels_for: Callable[["StoredRun"], Dataset],
    class_map: dict[str, str],
    scoring: Scoring,
) -> Result:
    from harness.runs.stored import StoredRun  # brings pyarrow, which a file of predictions does not need

    run = StoredRun.open(folder)
    labelled = labels_for(run)
    detections, notes = run.detections(labelled, class_map)
    notes += notes_on_a_run(labelled, detections)
    result = score_detections(labelled, detections, scoring)
    return msgspec.structs.replace(result, model=run.record.model.spec, run=str(folder), notes=[*notes, *result.notes])


def _source(data: AnyPath | None, benchmark: AnyPath | None, split: str | None) -> Dataset | Benchmark:
    if data is None:
        return find_benchmark(str(benchmark or DEFAULT_BENCHMARK))
    if benchmark is not None or split is not None:
        raise InputError("--data names your own labels, so it cannot go with --benchmark or --split. Pass one of them.")
    return load_dataset(data)


def _labels(source: Dataset | Benchmark, split: str | None) -> Dataset:
    return source.split(split or DEFAULT_SPLIT) if isinstance(source, Benchmark) else source


def _adjusted(
    data: Dataset, attributes: AnyPath | None, protocol: ProtocolName | None, metres_per_px: float | None
) -> Dataset:
    _check_choice("protocol", protocol, PROTOCOLS)
    rules = msgspec.structs.replace(data.rules, protocol=protocol or data.rules.protocol)
    if metres_per_px is not None:
        if not 1e-6 < metres_per_px < math.inf:
            raise InputError(f"--metres-per-px must be above 0, not {metres_per_px}.")
        if rules.protocol != "centre":
            raise InputError("--metres-per-px sizes the squares of the centre protocol. Add --protocol centre.")
        rules = msgspec.structs.replace(rules, metres_per_px=metres_per_px)
    data = replace(data, rules=rules)
    return data if attributes is None else with_sheet(data, Path(attributes))


def _check_choice(option: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"--{option} must be one of {listing(choices)}, not {value!r}.")


def _texts(pairs: Mapping[Any, object] | None) -> dict[str, str]:
    """Options as the command line would give them."""
    return {
        str(key): ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for key, value in (pairs or {}).items()
    }


def _path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)
