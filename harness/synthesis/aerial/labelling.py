"""The renderer's notes as COCO labels, with the attributes that are sliced."""

import msgspec

from harness.data.records import Rules
from harness.synthesis.aerial.design import FACTORS, Shoot, Shot
from harness.synthesis.blueprint import Fields
from harness.synthesis.labelling import annotation, bin_of
from harness.synthesis.render.aerial.taxonomy import COLOURS, METRES_PER_PX, TILE_PX, VehicleLabel

RULES = Rules(
    protocol="centre",
    cap=100,
    metres_per_px=METRES_PER_PX,
    crossing=tuple(FACTORS),
    twins=("season", "weather"),
    by_recall=("vehicles",),
    objects=("colour", "type", "occlusion", "shadow"),
)

# Each bin with the highest value in it.
_VEHICLES = {"0": 0, "1-3": 3, "4-7": 7, "8-15": 15}
_VISIBLE = {"heavy": 0.74, "light": 0.94, "none": 1.0}
_SHADED = {"none": 0.19, "partial": 0.79, "full": 1.0}

TAXONOMY = FACTORS | {
    "vehicles": tuple(_VEHICLES),
    "colour": COLOURS,
    "type": ("car", "pickup"),
    "occlusion": tuple(reversed(_VISIBLE)),
    "shadow": tuple(_SHADED),
}


class TileNote(msgspec.Struct):
    plan: str
    vehicles: tuple[VehicleLabel, ...]


def image_fields(shoot: Shoot, shot: Shot, note: TileNote) -> Fields:
    return (
        {"width": TILE_PX, "height": TILE_PX}
        | {"scene": shoot.layout.scene, "season": shot.season, "weather": shot.weather}
        | {"vehicles": bin_of(shoot.layout.vehicles, _VEHICLES), "group": shoot.group}
        | {"render": {"plan": note.plan}}
    )


def annotations(shot: Shot, note: TileNote) -> list[Fields]:
    return [annotation(1, vehicle.xywh, _attributes(vehicle), vehicle.ignored) for vehicle in note.vehicles]


def _attributes(vehicle: VehicleLabel) -> Fields:
    return {
        "type": vehicle.type,
        "colour": vehicle.colour,
        "occlusion": bin_of(vehicle.visible, _VISIBLE),
        "shadow": bin_of(vehicle.shadow, _SHADED),
        "heading": vehicle.heading,
        "visible_share": vehicle.visible,
        "shadow_share": vehicle.shadow,
    }
