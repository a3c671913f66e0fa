"""The captioning loop: whole frames, given crops, or DroneGround's detect, crop, caption and point."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from harness.data.claims import HEAT_SIDE, MOST_CAPTION_CHARACTERS, Claim, Heat
from harness.data.classes import payload_class
from harness.data.crops import Cropping, Window
from harness.data.drones import Drones
from harness.data.payloads import DRONE
from harness.data.progress import Progress
from harness.data.records import Dataset, Floats, Pixels
from harness.errors import InputError
from harness.models.captioner import Captioner, Confident, Unanswered, refuse_unanswered
from harness.models.detector import Found, ModelInfo
from harness.models.occlusion import Occlusion, peaks
from harness.runs.answer import Answer
from harness.runs.decoding import decoded
from harness.runs.inference import Inference, model_failure
from harness.runs.record import sha256_of
from harness.runs.stopwatch import Stopwatch
from harness.scoring.captions import parse_caption


@dataclass(frozen=True)
class _View:
    """What the captioner is shown, and the claim that its words will fill."""

    pixels: Pixels
    window: Window
    claim: Claim


@dataclass(frozen=True)
class Captioning:
    captioner: Captioner
    stage_one: Inference | None
    least_score: float
    is_given_boxes: bool
    cropping: Cropping
    occlusion: Occlusion | None
    batch_size: int
    clock: Stopwatch
    progress: Progress

    @property
    def info(self) -> ModelInfo:
        if self.stage_one is None:
            return self.captioner.info
        first, second = self.stage_one.info, self.captioner.info
        return replace(
            first,
            weights_sha256=sha256_of([first.weights_sha256, second.weights_sha256]),
            device=second.device if first.device == "cpu" else first.device,
            libraries=(*first.libraries, *second.libraries),
            pacing_args=second.pacing_args,
            hash_is_complete=first.hash_is_complete and second.hash_is_complete,
        )

    def answers(self, data: Dataset, rows: Iterable[int]) -> Iterator[Answer]:
        """Images that get no reply are passed over, and named in an error once all the others are answered."""
        failures: dict[str, Unanswered] = {}
        for batch in self._batches(data, list(rows)):
            replies = iter(self._captions([view.pixels for _, views in batch for view in views], batch[0][0].file))
            for answer, views in batch:
                own = [next(replies) for _ in views]
                if failed := [reply for reply in own if isinstance(reply, Unanswered)]:
                    failures[answer.file] = failed[0]
                    if len(failures) == 1:
                        reason = failed[0].reason.rstrip(".")
                        self.progress.say(f"No reply for {answer.file}: {reason}. Going on with the other images.")
                else:
                    claims = (self._claim(view, str(text), answer.file) for view, text in zip(views, own, strict=True))
                    yield replace(answer, claims=tuple(claims))
        refuse_unanswered(failures)

    def _batches(self, data: Dataset, rows: list[int]) -> Iterator[list[tuple[Answer, list[_View]]]]:
        batch: list[tuple[Answer, list[_View]]] = []
        waiting = 0
        try:
            for answer, views in self._viewed(data, rows):
                batch.append((answer, views))
                waiting += len(views)
                if not 0 < waiting < self.batch_size:
                    yield batch
                    batch, waiting = [], 0
        except InputError:  # the images before an unreadable one are answered first
            yield from [batch] if batch else []
            raise
        yield from [batch] if batch else []

    def _viewed(self, data: Dataset, rows: list[int]) -> Iterator[tuple[Answer, list[_View]]]:
        if self.stage_one:
            is_drone = np.array([payload_class(name) == DRONE for name in data.classes])
            for answer, frame in self.stage_one.answers_with_pixels(data, rows):
                # Compared as they are stored, so that scoring keeps exactly the drones that were captioned.
                scores = answer.found.scores.astype(np.float32).astype(np.float64)
                drones = answer.found.take(is_drone[answer.found.classes] & (scores >= self.least_score))
                yield answer, self._crops(frame, drones.boxes, drones.scores) if len(drones) else []
            return
        given = Drones.of(data) if self.is_given_boxes else None
        for row in rows:
            digest, frame = decoded(data, row)
            answer = Answer(data.images.files[row], digest, Found.nothing(), None)
            if given is not None:
                yield answer, self._crops(frame, boxes := given.in_image(row), np.ones(len(boxes)))
            else:
                yield answer, [_View(frame, (0, 0, frame.shape[1], frame.shape[0]), Claim(""))]

    def _crops(self, frame: Pixels, boxes: Floats, scores: Floats) -> list[_View]:
        return [
            _View(pixels.copy(), window, Claim("", tuple(box.tolist()), score))
            for box, score in zip(boxes, scores.tolist(), strict=True)
            for pixels, window in [self.cropping.crop(frame, box)]
        ]

    def _captions(self, images: list[Pixels], file: str) -> list[str | Unanswered]:
        return [
            reply
            for start in range(0, len(images), self.batch_size)
            for reply in self._call("caption", file, self.captioner.caption, images[start : start + self.batch_size])
        ]

    def _claim(self, view: _View, text: str, file: str) -> Claim:
        claim = replace(view.claim, caption=text[:MOST_CAPTION_CHARACTERS])
        if self.occlusion is None or not isinstance(self.captioner, Confident):
            return claim
        if (word := parse_caption(claim.caption).word) is None:
            return replace(claim, points=np.empty((0, 2)))
        heatmap = self._call("point", file, self.occlusion.heatmap, self.captioner, view.pixels, claim.caption, word)
        levels = Image.fromarray((255 * heatmap).round().astype(np.uint8)).resize((HEAT_SIDE, HEAT_SIDE))
        return replace(claim, points=peaks(heatmap) + view.window[:2], heat=Heat(view.window, np.array(levels)))

    def _call(self, stage: str, file: str, function: Any, *arguments: object) -> Any:
        try:
            with self.clock.stage(stage):
                return function(*arguments)
        except Exception as error:  # a model's library can raise anything, running out of memory included
            raise InputError(f"At {file}: {model_failure(error, '--batch-size')}") from error
