"""Makes a run, or takes up an earlier one where it stopped."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from harness.data.formats import coco
from harness.data.progress import Progress
from harness.data.rasters.scales import with_looks
from harness.data.records import Dataset
from harness.errors import InputError, counted, needs_extra, resuming
from harness.models.detector import ModelInfo
from harness.runs.answer import Answer
from harness.runs.cluster.plan import Cluster
from harness.runs.folder import RunFolder
from harness.runs.loading import Loaded, Model, load_model
from harness.runs.options import RunOptions
from harness.runs.pieces import in_pieces, stitched
from harness.runs.record import (
    FORMAT_VERSION,
    DataRecord,
    Environment,
    ModelRecord,
    RunRecord,
    sha256_of,
    without_secrets,
)
from harness.runs.resume import claimed, is_current

_LONGEST_UNSAVED_SECONDS = 30


def run_model(
    model: Model,
    data: Dataset,
    options: RunOptions,
    progress: Progress,
    supply_images: Callable[[Dataset], None] | None = None,
    cluster: Cluster | None = None,
) -> Path:
    """Predict on every image that the run folder has no answer for, and return the folder.

    `supply_images` renders or downloads. It is called once the model has loaded, so that a typo costs no wait.
    """
    if cluster is None and "," in options.device:
        with closing(Cluster(None)) as private:
            return run_model(model, data, options, progress, supply_images, private)
    loaded, environment = _loaded(model, data, options, progress, supply_images, cluster)
    predictor, info = loaded.predictor, loaded.predictor.info
    args = {name: value for name, value in loaded.args.items() if name.rpartition(".")[2] not in info.pacing_args}
    whole = data = with_looks(data, loaded.settings.rasters or {})  # the model may have chosen their scale
    if options.limit and options.limit < len(data.images):
        data = data.take(np.arange(options.limit))
    labels = coco.labels_json(data)
    record = RunRecord(
        format_version=FORMAT_VERSION,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        task=data.task,
        track=options.track if data.task == "payload" else None,
        threshold=loaded.threshold,
        model=ModelRecord(loaded.spec, without_secrets(args), info.weights_sha256, info.cap),
        data=_data_record(data, whole, labels),
        settings=loaded.settings,
        environment=environment(),
    )
    if supply_images:
        supply_images(data)

    work = in_pieces(data, loaded.settings.tile, loaded.settings.overlap)
    unit = "piece" if work.is_cut else "image"
    with claimed(record, predictor, work, options.out, options.overwrite) as (folder, answers):
        if folder.record_file.exists():
            earlier = folder.record()
            record.created, record.seconds = earlier.created, earlier.seconds
            record.stage_seconds = earlier.stage_seconds
        loaded.clock.seconds = dict(record.stage_seconds)
        todo = [row for row in range(len(work.images)) if not is_current(answers, work, row)]
        folder.save_record(record)
        coco.write_labels(folder.labels_file, labels)
        if done := len(work.images) - len(todo):
            progress.say(f"{folder.path} already has {done:,} of {counted(len(work.images), unit)}.")
        started = time.perf_counter()
        try:
            with progress.task("Predicting", len(work.images), done) as advance, _saver(folder, data) as save:
                for answer in predictor.answers(work, todo):
                    answers[answer.file] = answer
                    save(answer)
                    advance(1)
        except InputError as error:
            kept = f" Finished predictions are kept in {folder.path}; {resuming(options.overwrite)}."
            raise InputError(f"{error}{kept if answers else ''}") from error
        finally:
            record.seconds = round(record.seconds + time.perf_counter() - started, 3)
            record.environment = environment()
            record.stage_seconds = {stage: round(spent, 3) for stage, spent in loaded.clock.seconds.items()}
            folder.save_record(record)
        answers, files = stitched(work, answers), dict.fromkeys(whole.images.files)
        pieces = [answer for name, answer in answers.items() if name not in files]
        folder.finish([answers[file] for file in files if file in answers], data.classes, pieces)
        record.data.images_sha256 = sha256_of([answers[file].digest for file in data.images.files])
        record.complete = True
        folder.save_record(record)
    return folder.path


def environment_of(info: ModelInfo, batch_size: int) -> Environment:
    environment = Environment.here(info.libraries, info.device, batch_size)
    environment.libraries |= info.worker_libraries
    return environment


def _loaded(
    model: Model,
    data: Dataset,
    options: RunOptions,
    progress: Progress,
    supply_images: Callable[[Dataset], None] | None,
    cluster: Cluster | None,
) -> tuple[Loaded, Callable[[], Environment]]:
    """The model, and a function that says where it has run."""
    if cluster is None:
        loaded = load_model(model, data, options, progress, supply_images)
        return loaded, lambda: environment_of(loaded.predictor.info, options.batch_size)
    if not isinstance(model, str | Path):
        raise InputError("Workers load the model themselves. Put it in a file, and pass 'python:FILE.py:NAME'.")
    with needs_extra("ray"):
        from harness.runs.cluster.predicting import Spread

    spread = Spread(str(model), options, cluster, progress)
    return spread.load(data, supply_images), spread.environment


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
        image_folder=str(data.image_root.resolve()) if data.benchmark else None,
    )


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
