"""Turns a detector's boxes into claims, so that it is scored as a captioner is."""

import numpy as np

from harness.data.claims import Claim, FrameClaims
from harness.data.drones import MEANINGS, NO_CARRIER, Drones, carriers, class_meanings, is_payload
from harness.data.geometry import centres
from harness.data.payloads import DRONE
from harness.data.records import Dataset, Detections

_UNLOADED = "no payload"


def claims_of_boxes(data: Dataset, detections: Detections, threshold: float, given: Drones | None) -> FrameClaims:
    """Each drone carries the best-scored payload on or under it, and points at that box's centre.

    The drones are the detector's own, unless they are `given`. One that finds no drones at any score knows only
    payloads, and speaks for the whole frame.
    """
    meaning = class_meanings(data)[detections.category]
    is_drone = meaning == MEANINGS.index(DRONE)
    rows = np.flatnonzero(is_payload(meaning) & (detections.scores >= threshold))
    rows = rows[np.lexsort((meaning[rows], *detections.boxes[rows].T, detections.scores[rows]))]
    payloads, kinds = detections.take(rows), meaning[rows].tolist()

    if given is None and not is_drone.any() and len(detections):
        image, carrier = np.arange(len(data.images)), payloads.image
        boxes, scores = [None] * len(image), [1.0] * len(image)
    else:
        drones = detections.take(is_drone & (detections.scores >= threshold))
        if given is not None:
            drones = Detections(given.image, 0 * given.image, given.boxes, np.ones(len(given)))
        image, carrier = drones.image, carriers(drones.image, drones.boxes, payloads.image, payloads.boxes)
        boxes, scores = [tuple(box) for box in drones.boxes.tolist()], drones.scores.tolist()  # type: ignore[misc]

    best = {drone: row for row, drone in enumerate(carrier.tolist()) if drone != NO_CARRIER}
    points = centres(payloads.boxes)
    nowhere = points[:0] if is_payload(meaning).any() else None
    frames: list[list[Claim]] = [[] for _ in data.images.files]
    for drone, (frame, box, score) in enumerate(zip(image.tolist(), boxes, scores, strict=True)):
        if (row := best.get(drone)) is None:
            frames[frame].append(Claim(_UNLOADED, box, score, nowhere))
        else:
            frames[frame].append(Claim(MEANINGS[kinds[row]], box, score, points[row : row + 1]))
    return [tuple(frame) for frame in frames]
