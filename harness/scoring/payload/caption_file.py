"""Joins captions that were made elsewhere to a data set's frames."""

import numpy as np

from harness.data.claims import Claim, FrameClaims, Track
from harness.data.classes import payload_class
from harness.data.drones import Drones
from harness.data.formats.captions import Captions
from harness.data.geometry import BoxFormat
from harness.data.payloads import DRONE
from harness.data.predictions import ImageKey, image_readings
from harness.data.records import Dataset, Detections, Ints
from harness.errors import InputError, counted, listing
from harness.scoring.fit import read_against


def joined_captions(
    data: Dataset, captions: Captions, track: Track, box_format: BoxFormat | None, image_key: ImageKey | None
) -> tuple[FrameClaims, Detections, list[str]]:
    """The claims of each frame, the drones' boxes if they are the model's own, and any notes."""
    rows = captions.drones
    notes: list[str] = []
    if captions.have_boxes:
        drone_class = next(name for name in data.classes if payload_class(name) == DRONE)
        found, notes = read_against(data, rows, {DRONE: drone_class}, box_format, image_key)
    else:
        found = Detections(_frames(data, captions, image_key), rows.category, rows.boxes, np.ones(len(rows.image)))
    if track == "given-crop" or not captions.have_boxes:
        _refuse_unseen(data, found.image, track, rows.source)
    points = [own for own in captions.points if own is not None and len(own)]
    if points and all(own.max() <= 1 for own in points):
        notes.append("No point is beyond the frame's first pixel. Give points in pixels, not as fractions.")
    frames: list[list[Claim]] = [[] for _ in data.images.files]
    for row, (image, box, score) in enumerate(
        zip(found.image, found.boxes.tolist(), found.scores.tolist(), strict=True)
    ):
        frames[image].append(
            Claim(captions.texts[row], tuple(box) if captions.have_boxes else None, score, captions.points[row])
        )
    own_boxes = np.full(len(found), captions.have_boxes and track == "end-to-end")
    return [tuple(frame) for frame in frames], found.take(own_boxes), notes


def _frames(data: Dataset, captions: Captions, image_key: ImageKey | None) -> Ints:
    rows = captions.drones
    first, *others = image_readings(rows, data, image_key).values()
    if any(not np.array_equal(first, other) for other in others):
        raise InputError(
            f"{rows.source}: its image ids could be the labels' ids or file names, and these differ. "
            "Pass --image-key id or --image-key name."
        )
    image = first[rows.image]
    if (uses := np.bincount(image)).max() > 1:
        repeated = int(uses.argmax())
        raise InputError(
            f"{rows.place(int(np.flatnonzero(image == repeated)[1]))}: is a second caption for "
            f"{data.images.files[repeated]}. Keep one, or give each the bbox of its drone."
        )
    return image


def _refuse_unseen(data: Dataset, image: Ints, track: Track, source: str) -> None:
    needed = np.unique(Drones.of(data).image) if track == "given-crop" else np.arange(len(data.images))
    if len(missing := np.setdiff1d(needed, image)):
        raise InputError(
            f"{source}: has no caption for {counted(len(missing), 'image')} of {data.name} "
            f"({listing((data.images.files[row] for row in missing), 3)}), and they cannot count as unloaded. "
            'Caption them, or write "" for no answer.'
        )
