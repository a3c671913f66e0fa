"""The `aerial` set: which tiles each split holds, and their labels."""

from collections.abc import Sequence
from functools import partial

from harness.synthesis import train
from harness.synthesis.aerial import design, labelling
from harness.synthesis.aerial.labelling import TileNote
from harness.synthesis.blueprint import Blueprint


def _render(shoot: design.Shoot, shots: Sequence[design.Shot]) -> list[tuple[bytes, TileNote]]:
    from harness.synthesis.render.aerial.tiles import render_tiles  # brings numba

    tiles = render_tiles(shoot.layout, [(shot.season, shot.weather) for shot in shots])
    return [(tile.jpeg, TileNote(tile.plan, tile.vehicles)) for tile in tiles]


AERIAL = Blueprint(
    name="aerial",
    version=design.GENERATOR_VERSION,
    task="detection",
    noun="tile",
    classes=("vehicle",),
    rules=labelling.RULES,
    taxonomy=labelling.TAXONOMY,
    splits=("mini", "val", "test"),
    factors=design.FACTORS,
    split_shots=design.split_shots,
    train_shots=design.train_shots,
    render=_render,
    note_type=TileNote,
    image_fields=labelling.image_fields,
    annotations=labelling.annotations,
)

train_split = partial(train.train_split, AERIAL)
