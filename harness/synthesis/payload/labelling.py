"""The renderer's notes as COCO labels, with the attributes that are sliced."""

import math

from harness.data.payloads import BIRD, CLASSES, DRONE, KINDS
from harness.data.records import Rules
from harness.synthesis.blueprint import Fields
from harness.synthesis.labelling import annotation, bin_of
from harness.synthesis.payload.design import TRAIN_FACTORS, Shoot, Shot
from harness.synthesis.render.drones.taxonomy import FRAME_HEIGHT, FRAME_WIDTH, SPECIES, MomentLabels

RULES = Rules(protocol="box", crossing=(), objects=("species", "shape", "mount"))

_NO_DRONE = "none"
_PAYLOAD_PIXELS = {"tiny": 24, "small": 149, "medium": 999, "large": math.inf}
"""Each bin with the most pixels of the payload that show in it."""
_IDS = {name: key for key, name in enumerate(CLASSES, 1)}

TAXONOMY = TRAIN_FACTORS | {"payload": KINDS, "payload_size": tuple(_PAYLOAD_PIXELS), "species": SPECIES}


def image_fields(shoot: Shoot, shot: Shot, note: MomentLabels) -> Fields:
    """Twins have the same fields, so that every slice holds as many unloaded drones as loaded ones."""
    moment, flight = shoot.moment, shoot.moment.flight
    return {
        "width": FRAME_WIDTH,
        "height": FRAME_HEIGHT,
        "environment": flight.environment,
        "weather": flight.weather,
        "platform": flight.platform or _NO_DRONE,
        "payload": flight.kind or _NO_DRONE,
        "drone_width": moment.width_bin or _NO_DRONE,
        "payload_size": bin_of(note.payload_pixels, _PAYLOAD_PIXELS) if flight.kind else _NO_DRONE,
        "blur": moment.blur,
        "group": shoot.group,
        "render": {"camera": note.camera, "moment": moment.index},
    }


def annotations(shot: Shot, note: MomentLabels) -> list[Fields]:
    found = [annotation(_IDS[DRONE], note.drone, {})] if note.drone else []
    if shot.load and note.payload:
        attributes = {"shape": note.shape, "mount": note.mount, "pixels": note.payload_pixels}
        found.append(annotation(_IDS[shot.load], note.payload, attributes))
    return found + [annotation(_IDS[BIRD], box, {"species": species}) for species, box in note.birds]
