"""The `payload` set: which frames each split holds, and their labels."""

from collections.abc import Sequence
from functools import partial

from harness.data.payloads import CLASSES
from harness.synthesis import train
from harness.synthesis.blueprint import Blueprint
from harness.synthesis.payload import design, labelling
from harness.synthesis.render.drones.taxonomy import MomentLabels


def _render(shoot: design.Shoot, shots: Sequence[design.Shot]) -> list[tuple[bytes, MomentLabels]]:
    from harness.synthesis.render.drones.frames import render_moment  # brings numba

    twins = render_moment(shoot.moment)
    return [(twins.loaded if shot.load and twins.loaded else twins.unloaded, twins.labels) for shot in shots]


PAYLOAD = Blueprint(
    name="payload",
    version=design.GENERATOR_VERSION,
    task="payload",
    noun="frame",
    classes=CLASSES,
    rules=labelling.RULES,
    taxonomy=labelling.TAXONOMY,
    splits=("mini", "guns", "val", "test"),
    factors=design.TRAIN_FACTORS,
    split_shots=design.split_shots,
    train_shots=design.train_shots,
    render=_render,
    note_type=MomentLabels,
    image_fields=labelling.image_fields,
    annotations=labelling.annotations,
)

train_split = partial(train.train_split, PAYLOAD)
