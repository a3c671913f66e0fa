"""A finished run, opened for scoring."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from harness.data.claims import Track
from harness.data.classes import map_model_classes
from harness.data.names import FileIndex
from harness.data.rasters.scales import looks_of, with_looks
from harness.data.records import Dataset, Detections
from harness.errors import InputError, counted, listing
from harness.models.detector import Found
from harness.runs.answer import Answer
from harness.runs.folder import RunFolder
from harness.runs.record import RunRecord
from harness.scoring.entry import Entry
from harness.scoring.fit import notes_on_a_run

_RESUME = "Repeat its `harness eval` command to finish it; nothing done so far is lost."
_MOST_IMAGES_COMPARED = 10


@dataclass(frozen=True)
class StoredRun:
    path: Path
    record: RunRecord
    data: Dataset
    """The labels as they were when the run was made."""
    answers: dict[str, Answer]

    @classmethod
    def open(cls, path: Path) -> Self:
        folder = RunFolder(path)
        record = folder.record()
        data = folder.dataset(record)
        answers = folder.answers(data.classes)
        done = sum(file in answers for file in data.images.files)
        if not record.complete or done < len(data.images):
            raise InputError(f"{path}: is unfinished, at {done:,} of {counted(len(data.images), 'image')}. {_RESUME}")
        return cls(path, record, data, answers)

    def entry(self, data: Dataset, class_map: dict[str, str], track: Track | None, threshold: float | None) -> Entry:
        """The run's predictions on `data`, which need not be the run's own labels."""
        record = self.record
        self._refuse_unrun(data, track, threshold)
        self._refuse_other_sizes(data)
        answers = list(self._answers_for(data))
        found = Found.joined([answer.found for answer in answers])
        image = np.repeat(np.arange(len(answers)), [len(answer.found) for answer in answers])
        mapped = map_model_classes(self.data.classes, data, class_map)
        category = np.array([-1 if target is None else target for target in mapped])[found.classes]
        detections = Detections(image, category, found.boxes, found.scores)
        detections = detections.take(category >= 0) if None in mapped else detections
        return Entry(
            record.model.spec,
            with_looks(data, looks_of(self.data)),  # so that a report shows rasters as the model saw them
            detections,
            (*self._notes(answers, data), *notes_on_a_run(data, detections)),
            self.path,
            [answer.claims for answer in answers] if record.settings.captions else None,
            track or record.track or "end-to-end",
            record.threshold if threshold is None else threshold,
            record.stage_seconds,
        )

    def _refuse_unrun(self, data: Dataset, track: Track | None, threshold: float | None) -> None:
        """A detector's boxes serve any track and threshold, but captions exist only for what was shown."""
        if (captions := self.record.settings.captions) is None or data.task != "payload":
            return
        if track not in (None, self.record.track):
            raise InputError(f"{self.path}: was made on the {self.record.track} track. Run `harness eval` again.")
        if threshold is not None and captions.least_score is not None and threshold < captions.least_score:
            raise InputError(
                f"{self.path}: has no captions for drones scored under {captions.least_score:g}. "
                f"Run `harness eval --threshold {threshold:g}`."
            )

    def _refuse_other_sizes(self, data: Dataset) -> None:
        index, own = FileIndex(self.data.images.files), self.data.images.sizes.tolist()
        for file, size in zip(data.images.files, data.images.sizes.tolist(), strict=True):
            for row in index.find(file)[:1]:
                if size != own[row] and all(size + own[row]):
                    raise InputError(
                        f"{self.path}: saw {file} at {own[row][0]}×{own[row][1]}, but in {data.name} it is "
                        f"{size[0]}×{size[1]}. Run `harness eval` on this data."
                    )

    def _answers_for(self, data: Dataset) -> Iterator[Answer]:
        files = list(self.answers)
        index = FileIndex(files)
        found = [index.find(file) for file in data.images.files]
        unclear = [file for file, rows in zip(data.images.files, found, strict=True) if len(rows) != 1]
        if unclear or len({rows[0] for rows in found}) < len(found):
            raise InputError(
                f"{self.path}: has no answer of its own for some images of {data.name} ({listing(unclear, 3)}), "
                "and they cannot count as images in which nothing was found. Run `harness eval` on this data."
            )
        return (self.answers[files[rows[0]]] for rows in found)

    def _other_pictures(self, answers: list[Answer], data: Dataset) -> list[str]:
        """Two splits often number their frames alike, so names alone can join a run to the wrong pictures."""
        if data.benchmark or data.image_root.resolve() == Path(self.record.data.source):
            return []
        from harness.runs.decoding import digest_of  # brings Pillow

        return [
            data.images.files[row]
            for row, answer in enumerate(answers[:_MOST_IMAGES_COMPARED])
            if os.path.isfile(data.image_path(row)) and digest_of(data, row) != answer.digest  # noqa: PTH113
        ]

    def _notes(self, answers: list[Answer], data: Dataset) -> Iterator[str]:
        if others := self._other_pictures(answers, data):
            yield (
                f"The run saw other files under these names: {listing(others, 3)}. Unless they are copies of the same "
                "pictures, these scores mean nothing: run `harness eval` on this data."
            )
        total = self.record.data.images_before_limit
        if self.record.data.images < total:
            yield f"This run was limited to the first {self.record.data.images:,} of {total:,} images."
        # Boxes that the protocol's own cap or threshold would drop are no loss.
        usable = data.rules.image_cap or np.inf
        least = (self.record.threshold or 0) if data.task == "payload" else 0
        cut = [(answer.cut_at, answer.found.scores) for answer in answers if answer.cut_at is not None]
        if cuts := [cut_at for cut_at, scores in cut if cut_at >= least and np.sum(scores > cut_at) < usable]:
            images = counted(len(cuts), "image")
            yield (
                f"The model's list of boxes was cut off or garbled on {images}, so boxes may be missing. "
                "Raise --model-arg max_new_tokens, or use a smaller --tile."
                if self.record.model.cap is None
                else f"The model reached its own cap of {self.record.model.cap} boxes on {images}, "
                f"so boxes scored below {max(cuts):.2g} may be missing. If that is high, use a smaller --tile."
            )
