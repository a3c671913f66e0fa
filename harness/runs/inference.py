"""The inference loop: decode ahead, cut into windows, detect in batches, merge."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from harness.data.claims import Claim
from harness.data.geometry import centres
from harness.data.predictions import refuse_bad_boxes, refuse_bad_scores
from harness.data.records import Dataset, Pixels
from harness.errors import InputError
from harness.models.detector import NMS_IOU, PADDING_GREY, Detector, Found, ModelInfo
from harness.models.suppression import suppress
from harness.runs.decoding import decoded_ahead
from harness.runs.stopwatch import Stopwatch
from harness.runs.tiling import Grid

_DROPPED = -1


@dataclass(frozen=True)
class Answer:
    """A model's whole answer for one image, in the data set's classes."""

    file: str
    digest: str
    found: Found
    cut_at: float | None
    """The highest score below which the model's own cap may have dropped boxes."""
    claims: tuple[Claim, ...] = ()


class Predictor(Protocol):
    """A model with all that it takes to answer images."""

    @property
    def info(self) -> ModelInfo: ...

    def answers(self, data: Dataset, rows: Iterable[int]) -> Iterator[Answer]: ...


@dataclass
class _Job:
    row: int
    digest: str
    grid: Grid
    parts: list[Found] = field(default_factory=list)
    cut_at: float | None = None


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
        waiting: list[tuple[_Job, Pixels]] = []
        for row, decoding in decoded_ahead(data, rows, self.batch_size):
            if decoding.exception():
                yield from self._answer(data, waiting)
            digest, pixels = decoding.result()
            size = pixels.shape[1], pixels.shape[0]
            job = _Job(row, digest, Grid.over(size, self.tile or size, self.overlap))
            for window in self._windows(job.grid, pixels):
                waiting.append((job, window))
                if len(waiting) == self.batch_size:
                    yield from self._answer(data, waiting)
                    waiting = []
        yield from self._answer(data, waiting)

    def _windows(self, grid: Grid, pixels: Pixels) -> Iterator[Pixels]:
        for left, top, right, bottom in grid.windows:
            window = pixels[top:bottom, left:right]
            if self.tile and self._pads(grid):
                padding = (0, self.tile[1] - (bottom - top)), (0, self.tile[0] - (right - left)), (0, 0)
                window = np.pad(window, padding, constant_values=PADDING_GREY)
            yield window

    def _pads(self, grid: Grid) -> bool:
        """Whether the windows are narrower than the tile, for a model that would stretch them to its shape."""
        return self.detector.info.stretches and len(grid) > 1 and grid.window_size != self.tile

    def _answer(self, data: Dataset, batch: list[tuple[_Job, Pixels]]) -> Iterator[Answer]:
        """Yield the images whose last window is in the batch."""
        if not batch:
            return
        wanted = [index for index, target in enumerate(self.class_map) if target is not None]
        try:
            with self.clock.stage("detect"):
                replies = self.detector.detect([window for _, window in batch], wanted)
        except Exception as error:  # a model's library can raise anything, running out of memory included
            place = data.image_path(batch[0][0].row)
            if len(batch) == 1:
                raise InputError(f"{place}: {model_failure(error)}") from error
            for alone in batch:  # finds the image at fault, and keeps the answers before it
                yield from self._answer(data, [alone])
            raise InputError(
                f"{place}: {model_failure(error)} It fails only in a batch, here of {len(batch)}: lower --batch-size."
            ) from error
        for (job, _), found in zip(batch, replies, strict=True):
            mapped = self._in_data_classes(found, f"The model's answer for {data.image_path(job.row)}")
            if len(found) >= (self.detector.info.cap or np.inf):
                job.cut_at = max(job.cut_at or 0.0, float(found.scores.min()))
            if self._pads(job.grid):
                mapped = mapped.take(np.flatnonzero((centres(mapped.boxes) < job.grid.window_size).all(axis=1)))
            job.parts.append(mapped)
            if len(job.parts) == len(job.grid):
                yield Answer(data.images.files[job.row], job.digest, job.grid.merge(job.parts), job.cut_at)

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


def model_failure(error: Exception, too_large: str = "--tile") -> str:
    if isinstance(error, InputError):
        return str(error)
    reason = str(error).strip().partition("\n")[0]
    return f"the model raised {type(error).__name__} ({reason}). Try another --device, or a smaller {too_large}."
