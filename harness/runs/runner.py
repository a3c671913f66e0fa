"""Makes a run, or takes up an earlier one where it stopped."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import numpy as np

from harness.data.classes import map_model_classes
from harness.data.formats import coco
from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError, counted
from harness.models.detector import LEAST_TILE, Detector, Request
from harness.models.python_model import PythonDetector
from harness.models.spec import Spec
from harness.runs.folder import RunFolder
from harness.runs.inference import Answer, Inference
from harness.runs.record import (
    FORMAT_VERSION,
    DataRecord,
    Environment,
    ModelRecord,
    RunRecord,
    Settings,
    library_versions,
    sha256_of,
    without_secrets,
)
from harness.runs.resume import claimed, is_current
from harness.runs.tiling import default_overlap

Model = str | Path | Callable[..., Any]
Tile = int | Literal["auto", "on", "off"]

_LONGEST_UNSAVED_SECONDS = 30


@dataclass(frozen=True)
class RunOptions:
    model_args: dict[str, str] = field(default_factory=dict)
    class_map: dict[str, str] = field(default_factory=dict)
    device: str = "auto"
    batch_size: int = 8
    limit: int | None = None
    tile: Tile = "auto"
    overlap: int | None = None
    out: Path | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        tile = self.tile if isinstance(self.tile, int) else None
        bounds = {"batch-size": (self.batch_size, 1), "limit": (self.limit, 1), "overlap": (self.overlap, 0)}
        for name, (value, least) in (bounds | {"tile": (tile, LEAST_TILE)}).items():
            if value is not None and value < least:
                raise InputError(f"--{name} must be at least {least}, not {value}.")
        if tile is None and self.tile not in ("auto", "on", "off"):
            raise InputError(f"--tile must be auto, on, off or a number of pixels, not {self.tile!r}.")


def run_model(
    model: Model,
    data: Dataset,
    options: RunOptions,
    progress: Progress,
    supply_images: Callable[[Dataset], None] | None = None,
) -> Path:
    """Predict on every image that the run folder has no answer for, and return the folder.

    `supply_images` renders or downloads. It is called once the model has loaded, so that a typo costs no wait.
    """
    tiled = data.rules.protocol == "centre" if options.tile == "auto" else options.tile != "off"
    spec, detector = _load(
        model, Request("", options.model_args, options.device, options.batch_size, data.classes, tiled)
    )
    inference = _inference(detector, data, options, tiled)
    whole = data
    if options.limit and options.limit < len(data.images):
        data = data.take(np.arange(options.limit))
    labels = coco.labels_json(data)
    record = RunRecord(
        format_version=FORMAT_VERSION,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        model=ModelRecord(spec, without_secrets(options.model_args), detector.info.weights_sha256, detector.info.cap),
        data=_data_record(data, whole, labels),
        settings=_settings(inference, data, tiled),
        environment=Environment.here(detector.info.libraries, detector.info.device, options.batch_size),
    )
    progress.say(_class_line(record.settings.class_map, len(detector.info.classes)))
    if supply_images:
        supply_images(data)

    with claimed(record, inference, data, options.out, options.overwrite) as (folder, answers):
        if folder.record_file.exists():
            earlier = folder.record()
            record.created, record.seconds = earlier.created, earlier.seconds
        todo = [row for row in range(len(data.images)) if not is_current(answers, data, row)]
        folder.save_record(record)
        coco.write_labels(folder.labels_file, labels)
        if done := len(data.images) - len(todo):
            progress.say(f"{folder.path} already has {done:,} of {counted(len(data.images), 'image')}.")
        started = time.perf_counter()
        try:
            with progress.task("Predicting", len(data.images), done) as advance, _saver(folder, data) as save:
                for answer in inference.answers(data, todo):
                    answers[answer.file] = answer
                    save(answer)
                    advance(1)
        except InputError as error:
            kept = f" Finished predictions are kept in {folder.path}; the same command resumes." if answers else ""
            raise InputError(f"{error}{kept}") from error
        finally:
            record.seconds = round(record.seconds + time.perf_counter() - started, 3)
            folder.save_record(record)
        folder.finish([answers[file] for file in whole.images.files if file in answers], data.classes)
        record.data.images_sha256 = sha256_of([answers[file].digest for file in data.images.files])
        record.complete = True
        folder.save_record(record)
    return folder.path


def _load(model: Model, request: Request) -> tuple[str, Detector]:
    if isinstance(model, str | Path):
        return str(model), Spec.parse(str(model)).load(request)
    name = getattr(model, "__name__", type(model).__name__)
    return f"python:{name}", PythonDetector(model, replace(request, target=name))


def _inference(detector: Detector, data: Dataset, options: RunOptions, tiled: bool) -> Inference:
    class_map = map_model_classes(detector.info.classes, data, options.class_map)
    tile = (options.tile, options.tile) if isinstance(options.tile, int) else detector.info.tile if tiled else None
    if tile is None and options.tile == "on":
        raise InputError("--tile on: this model does not say how large its input is. Pass --tile PIXELS.")
    overlap = 0 if tile is None else default_overlap(tile) if options.overlap is None else options.overlap
    if tile and overlap > min(tile) * 3 // 4:
        raise InputError(f"--overlap must be at most {min(tile) * 3 // 4}, three quarters of the tile, not {overlap}.")
    return Inference(detector, class_map, tile, overlap, options.batch_size)


def _data_record(data: Dataset, whole: Dataset, labels: bytes) -> DataRecord:
    return DataRecord(
        data.name,
        data.name if data.benchmark else str(data.image_root.resolve()),
        data.benchmark,
        data.split,
        sha256_of([whole.images.files, whole.images.sizes.tolist(), whole.classes]),
        hashlib.sha256(labels).hexdigest(),
        len(data.images),
        len(whole.images),
        data.rules,
        data.notes,
    )


def _settings(inference: Inference, data: Dataset, tiled: bool) -> Settings:
    info = inference.detector.info
    pairs = zip(info.classes, inference.class_map, strict=True)
    class_map = {name: data.classes[target] for name, target in pairs if target is not None}
    device_kind = info.device.partition(":")[0]
    return Settings(class_map, inference.tile, inference.overlap, tiled, device_kind, library_versions(info.libraries))


def _class_line(class_map: dict[str, str], model_classes: int) -> str:
    by_target: dict[str, list[str]] = {}
    for name, target in class_map.items():
        by_target.setdefault(target, []).append(name)
    pairs = "; ".join(f"{', '.join(names)} → {target}" for target, names in by_target.items())
    dropped = model_classes - len(class_map)
    rest = f" ({dropped} more {'is' if dropped == 1 else 'are'} dropped)" if dropped else ""
    return f"Classes: {pairs}{rest}. Change with --class-map."


@contextmanager
def _saver(folder: RunFolder, data: Dataset) -> Iterator[Callable[[Answer], None]]:
    """Write parts often at first and later every half minute, and once more if the loop is broken off."""
    unsaved: list[Answer] = []
    started = saved = time.monotonic()

    def save(answer: Answer) -> None:
        nonlocal saved
        unsaved.append(answer)
        if (now := time.monotonic()) - saved > min(_LONGEST_UNSAVED_SECONDS, max(0.25, (now - started) / 10)):
            folder.add_part(unsaved, data.classes)
            unsaved.clear()
            saved = now

    try:
        yield save
    except BaseException:
        folder.add_part(unsaved, data.classes)
        raise
