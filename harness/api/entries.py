"""Opens a run, or a file of predictions or captions, against its labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from harness.api.sources import AnyPath, DataOptions, as_texts
from harness.data.benchmark import Benchmark
from harness.data.catalogue import shipped_by_title
from harness.data.drones import has_drone_class
from harness.data.formats.hints import check_choice
from harness.data.geometry import BOX_FORMATS, BoxFormat
from harness.data.load import load_predictions, run_folder
from harness.data.predictions import ImageKey, Predictions
from harness.data.records import Dataset, Rules
from harness.errors import InputError
from harness.scoring.detection import Scoring, score_detections
from harness.scoring.entry import Entry
from harness.scoring.fit import read_against
from harness.scoring.payload.result import PayloadResult
from harness.scoring.result import Result

if TYPE_CHECKING:
    from harness.data.formats.captions import Captions

AnyResult = Result | PayloadResult


def open_entry(
    predictions: AnyPath,
    *,
    class_map: Mapping[Any, object] | None = None,
    box_format: BoxFormat | None = None,
    image_key: ImageKey | None = None,
    threshold: float | None = None,
    **data_options: Any,
) -> Entry:
    """Takes the options of `harness.score` that say what is scored."""
    path = Path(predictions)
    check_choice("box-format", box_format, BOX_FORMATS)
    check_choice("image-key", image_key, ("id", "name"))
    reading = _Reading(DataOptions.of(**data_options), as_texts(class_map), box_format, image_key, threshold)
    return reading.of_run(folder) if (folder := run_folder(path)) else reading.of_file(path)


def score_entry(entry: Entry, scoring: Scoring) -> AnyResult:
    result: AnyResult
    if entry.data.task == "payload":
        from harness.scoring.payload.scorer import score_payloads  # a detector's score does not wait for these

        result = score_payloads(entry, scoring)
    else:
        result = score_detections(entry.data, entry.detections, scoring)
    run = None if entry.run is None else str(entry.run)
    return msgspec.structs.replace(result, model=entry.model, run=run, notes=[*entry.notes, *result.notes])


@dataclass(frozen=True)
class _Reading:
    options: DataOptions
    class_map: dict[str, str]
    box_format: BoxFormat | None
    image_key: ImageKey | None
    threshold: float | None

    def of_run(self, path: Path) -> Entry:
        from harness.runs.stored import StoredRun  # brings pyarrow, which a file of predictions does not need

        if (path / "submission.toml").is_file():
            raise InputError(
                f"{path}: is a submission, not a run. `harness validate` prints its scores, "
                "and the leaderboard's site compares two."
            )
        if self.box_format or self.image_key:
            raise InputError(f"{path}: is a run, which needs no --box-format or --image-key. Leave them out.")
        run, options = StoredRun.open(path), self.options
        own = run.record.data
        if not (options.task or options.track or options.protocol):
            options = replace(options, task=run.record.task)
        if not options.names_labels:
            replace(options, hints=replace(options.hints, images=None)).refuse_label_hints()
            data = replace(
                run.data, image_root=options.hints.images or _image_folder(own.image_folder or own.source, run.data)
            )
        elif options.data is not None:
            rules = Rules(own.rules.protocol, metres_per_px=own.rules.metres_per_px)
            data = replace(options.labels(options.source()), rules=rules)
        elif options.benchmark is None and not own.benchmark:
            raise InputError(f"{path}: was made on your own data. Say whose split is meant with --data or --benchmark.")
        elif options.benchmark is None and own.benchmark not in shipped_by_title():
            raise InputError(f"{path}: was made on {own.benchmark}. Add --benchmark with its folder or hf:// address.")
        else:
            options = replace(options, benchmark=options.benchmark or own.benchmark, split=options.split or own.split)
            data = options.labels(options.source())
        return run.entry(options.adjusted(data), self.class_map, options.track, self.threshold)

    def of_file(self, path: Path) -> Entry:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Check the path of the predictions.")
        if not self.options.names_labels:
            lacks = "run.json, and no " * path.is_dir() + "labels to be scored against"
            raise InputError(f"{path}: has no {lacks}. Pass --data LABELS or --benchmark NAME.")
        hints = replace(self.options.hints, predictions=path)
        source, track = replace(self.options, hints=hints).source(), self.options.track or "end-to-end"
        has_drones = source.manifest.task == "payload" if isinstance(source, Benchmark) else has_drone_class(source)
        if has_drones and (captions := _captions_in(path)):
            from harness.scoring.payload.caption_file import joined_captions

            data = self._labels(source, captions.drones, for_captions=True)
            if data.task != "payload":
                raise InputError(
                    f"{path}: holds captions, which only the payload task scores. Leave out --protocol and --task."
                )
            claims, detections, notes = joined_captions(data, captions, track, self.box_format, self.image_key)
        else:
            read, claims = load_predictions(path, hints, None if isinstance(source, Benchmark) else source), None
            data = self._labels(source, read, for_captions=False)
            detections, notes = read_against(data, read, self.class_map, self.box_format, self.image_key)
        return Entry(path.name or str(path), data, detections, tuple(notes), None, claims, track, self.threshold)

    def _labels(self, source: Dataset | Benchmark, read: Predictions, for_captions: bool) -> Dataset:
        data = source.split_for(read, self.options.split, self.image_key) if isinstance(source, Benchmark) else source
        return self.options.adjusted(data, for_captions)


def _captions_in(path: Path) -> "Captions | None":
    from harness.data.formats.captions import holds_captions, read_captions

    return read_captions(path) if holds_captions(path) else None


def _image_folder(source: str, data: Dataset) -> Path:
    """Where the run's images were. They may be gone by now, and scoring does not need them."""
    benchmark = shipped_by_title().get(data.benchmark) if data.benchmark else None
    return benchmark.image_folder(data) if benchmark else Path(source)
