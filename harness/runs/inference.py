"""The inference loop: decode ahead, cut into windows, detect in batches, merge."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from harness.data.geometry import centres
from harness.data.predictions import refuse_bad_boxes, refuse_bad_scores
from harness.data.rasters.nodata import probes
from harness.data.records import Dataset, Flags, Pixels
from harness.errors import InputError
from harness.models.box_asking import AskingDetector
from harness.models.box_replies import CutOff
from harness.models.captioner import Unanswered, refuse_unanswered
from harness.models.detector import NMS_IOU, PADDING_GREY, Detector, Found, ModelInfo, StartingDetector
from harness.models.suppression import suppress
from harness.runs.answer import Answer
from harness.runs.decoding import decoded_ahead
from harness.runs.stopwatch import Stopwatch
from harness.runs.tiling import Grid

_DROPPED = -1


class Predictor(Protocol):
    """A model with all that it takes to answer images."""

    @property
    def info(self) -> ModelInfo: ...

    def answers(self, data: Dataset, rows: Iterable[int]) -> Iterator[Answer]: ...


@dataclass
class _Job:
    row: int
    digest: str
    pixels: Pixels
    grid: Grid
    imaged: Flags | None
    """Which pixels are not nodata, if any are."""
    parts: list[Found] = field(default_factory=list)
    cut_at: float | None = None


_Batch = list[tuple[_Job, Pixels | None]]
"""Windows. One that is all nodata is None, and only keeps its place."""


@dataclass(frozen=True)
class Inference:
    detector: Detector
    class_map: Sequence[int | None]
    tile: tuple[int, int] | None
    overlap: int
    batch_size: int
    clock: Stopwatch = field(default_factory=Stopwatch)

    @property
    def info(self) -> ModelInfo:
        return self.detector.info

    def answers(self, data: Dataset, rows: Iterable[int]) -> Iterator[Answer]:
        """Answers in the order of `rows`. Images before an unreadable one are answered before the error is raised."""
        for answer, _ in self.answers_with_pixels(data, rows):
            yield answer

    def answers_with_pixels(self, data: Dataset, rows: Iterable[int]) -> Iterator[tuple[Answer, Pixels]]:
        unanswered: dict[str, Unanswered] = {}
        for batch, started in self._started_ahead(self._batches(data, rows)):
            yield from self._answer(data, batch, unanswered, started)
        refuse_unanswered(unanswered)

    def _started_ahead(self, batches: Iterator[_Batch]) -> Iterator[tuple[_Batch, Iterator[Found] | None]]:
        """A detector with threads of its own gets the next batch before this one is awaited."""
        if not isinstance(self.detector, StartingDetector):
            yield from ((batch, None) for batch in batches)
            return
        ahead: list[tuple[_Batch, Iterator[Found]]] = []
        try:
            for batch in batches:
                windows = [window for _, window in batch if window is not None]
                ahead.append((batch, self.detector.start(windows, self._wanted())))
                if len(ahead) > 1:
                    yield ahead.pop(0)
        except InputError:  # an unreadable image
            yield from ahead
            raise
        yield from ahead

    def _wanted(self) -> list[int]:
        return [index for index, target in enumerate(self.class_map) if target is not None]

    def _batches(self, data: Dataset, rows: Iterable[int]) -> Iterator[_Batch]:
        waiting: _Batch = []
        for row, decoding in decoded_ahead(data, rows, self.batch_size):
            if decoding.exception():
                yield waiting
            digest, pixels = decoding.result()
            size = pixels.shape[1], pixels.shape[0]
            imaged = pixels[..., 3] > 0 if pixels.shape[2] == 4 else None
            job = _Job(row, digest, pixels, Grid.over(size, self.tile or size, self.overlap), imaged)
            for window in self._windows(job, pixels):
                waiting.append((job, window))
                if len(waiting) == self.batch_size:
                    yield waiting
                    waiting = []
        yield waiting

    def _windows(self, job: _Job, pixels: Pixels) -> Iterator[Pixels | None]:
        for left, top, right, bottom in job.grid.windows:
            window = pixels[top:bottom, left:right]
            if job.imaged is not None:
                if not job.imaged[top:bottom, left:right].any():
                    yield None
                    continue
                window = window[..., :3].copy()
            if self.tile and self._pads(job.grid):
                padding = (0, self.tile[1] - (bottom - top)), (0, self.tile[0] - (right - left)), (0, 0)
                window = np.pad(window, padding, constant_values=PADDING_GREY)
            yield window

    def _pads(self, grid: Grid) -> bool:
        """Whether the windows are narrower than the tile, for a model that would stretch them to its shape."""
        return self.detector.info.stretches and len(grid) > 1 and grid.window_size != self.tile

    def _answer(
        self, data: Dataset, batch: _Batch, unanswered: dict[str, Unanswered], started: Iterator[Found] | None = None
    ) -> Iterator[tuple[Answer, Pixels]]:
        """Yield the images whose last window is in the batch."""
        try:
            replies = self._replies([window for _, window in batch], started)
        except Exception as error:  # a model's library can raise anything, running out of memory included
            place = data.image_path(batch[0][0].row)
            if len(batch) == 1:
                raise InputError(f"{place}: {model_failure(error)}") from error
            for alone in batch:  # finds the image at fault, and keeps the answers before it
                yield from self._answer(data, [alone], unanswered)
            raise InputError(
                f"{place}: {model_failure(error)} It fails only in a batch, here of {len(batch)}: lower --batch-size."
            ) from error
        for (job, _), found in zip(batch, replies, strict=True):
            if isinstance(found, Unanswered):
                unanswered[data.images.files[job.row]] = found
                continue
            mapped = self._in_data_classes(found, f"The model's answer for {data.image_path(job.row)}")
            if isinstance(found, CutOff) or len(found) >= (self.detector.info.cap or np.inf):
                job.cut_at = max(job.cut_at or 0.0, float(found.scores.min()))
            if self._pads(job.grid):
                mapped = mapped.take(np.flatnonzero((centres(mapped.boxes) < job.grid.window_size).all(axis=1)))
            job.parts.append(mapped)
            if len(job.parts) == len(job.grid):
                yield Answer(data.images.files[job.row], job.digest, _merged(data, job), job.cut_at), job.pixels

    def _replies(self, windows: list[Pixels | None], started: Iterator[Found] | None) -> list[Found | Unanswered]:
        replies: list[Found | Unanswered] = [Found.nothing()] * len(windows)
        if shown := {at: window for at, window in enumerate(windows) if window is not None}:
            detector, images = self.detector, list(shown.values())
            said: Sequence[Found | Unanswered]
            with self.clock.stage("detect"):
                if isinstance(detector, AskingDetector):
                    said = detector.attempt(images)
                else:
                    said = detector.detect(images, self._wanted()) if started is None else list(started)
            for at, reply in zip(shown, said, strict=True):
                replies[at] = reply
        return replies

    def _in_data_classes(self, found: Found, place: str) -> Found:
        refuse_bad_boxes(found.boxes, lambda row: f"{place}, box {row}")
        refuse_bad_scores(found.scores, lambda row: f"{place}, box {row}")
        sources = np.unique(found.classes)
        if len(found) and not 0 <= sources[0] <= sources[-1] < len(self.class_map):
            raise InputError(
                f"{place}: has the classes {sources.tolist()}, but the model names only {len(self.class_map)}. "
                "Name them all with --model-arg classes=A,B,…"
            )
        targets = np.array([_DROPPED if target is None else target for target in self.class_map])
        kept = found.take(targets[found.classes] != _DROPPED)
        mapped = replace(kept, classes=targets[kept.classes])
        if len(np.unique(mapped.classes)) == len(np.unique(kept.classes)):
            return mapped
        # One pickup may be both a car and a truck to the model; it is still one vehicle.
        return suppress(mapped, NMS_IOU, source=kept.classes)


def _merged(data: Dataset, job: _Job) -> Found:
    """In the pixels of the image's file."""
    found = job.grid.merge(job.parts)
    if job.imaged is not None:
        x, y = probes(found.boxes, (job.imaged.shape[1], job.imaged.shape[0]))
        found = found.take(np.flatnonzero(job.imaged[y, x].any(axis=1)))
    if part := data.parts.get(data.images.files[job.row]):
        return replace(found, boxes=(found.boxes + np.array([*part.window[:2], 0, 0])) / np.tile(part.scale, 2))
    assert not data.has_look(job.row), "only a corner of this raster was decoded: cut it with `in_pieces`"
    return found


def model_failure(error: Exception, too_large: str = "--tile") -> str:
    if isinstance(error, InputError):
        return str(error)
    reason = str(error).strip().partition("\n")[0]
    return f"the model raised {type(error).__name__} ({reason}). Try another --device, or a smaller {too_large}."
