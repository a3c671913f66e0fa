"""Answers that need no model. They are given the labelled drones, so a real model starts behind them."""

from collections.abc import Callable

import numpy as np

from harness.data.claims import Claim, FrameClaims
from harness.data.crops import Cropping
from harness.data.drones import Drones
from harness.data.payloads import UNNAMED, caption_for
from harness.data.records import Dataset, Floats

JUST_BELOW = 0.1
"""How far under the drone's box the second pointer points, as a share of the box's longer side."""
_ANY_SIZE = 1 << 30

Pointer = Callable[[Floats, int, int], tuple[float, float]]


def _crop_centre(box: Floats, width: int, height: int) -> tuple[float, float]:
    left, top, right, bottom = Cropping().window(box, width or _ANY_SIZE, height or _ANY_SIZE)
    return (left + right) / 2, (top + bottom) / 2


def _just_below(box: Floats, width: int, height: int) -> tuple[float, float]:
    return box[0] + box[2] / 2, box[1] + box[3] + JUST_BELOW * max(box[2], box[3])


BASELINES: dict[str, tuple[str | None, Pointer | None]] = {
    "always-loaded": (UNNAMED, None),
    "never-loaded": (None, None),
    "point-at-centre": (UNNAMED, _crop_centre),
    "point-below": (UNNAMED, _just_below),
}


def baseline_claims(name: str, data: Dataset, drones: Drones) -> FrameClaims:
    kind, pointer = BASELINES[name]
    frames: list[list[Claim]] = [[] for _ in data.images.files]
    for image, box in zip(drones.image.tolist(), drones.boxes, strict=True):
        points = None if pointer is None else np.array([pointer(box, *data.images.sizes[image].tolist())])
        frames[image].append(Claim(caption_for(kind), tuple(box.tolist()), points=points))
    return [tuple(frame) for frame in frames]
