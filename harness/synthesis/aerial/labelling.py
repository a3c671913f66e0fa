"""The renderer's notes as COCO labels, with the attributes that are sliced."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from harness.data.records import Rules
from harness.synthesis.aerial.design import FACTORS, Shoot, Shot
from harness.synthesis.aerial.studio import TileNote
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


def coco_labels(tiles: Sequence[tuple[Shoot, Shot]], notes: Mapping[str, TileNote]) -> bytes:
    """Images are listed by their random names, so the first few are a fair sample."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for shoot, shot in sorted(tiles, key=lambda tile: tile[1].file):
        image_id = int(shot.file.removesuffix(".jpg"))  # as ultralytics assumes when it writes COCO results
        images.append(
            {"id": image_id, "file_name": shot.file, "width": TILE_PX, "height": TILE_PX}
            | {"scene": shoot.layout.scene, "season": shot.season, "weather": shot.weather}
            | {"vehicles": _bin(shoot.layout.vehicles, _VEHICLES), "group": shoot.group}
            | {"render": {"plan": notes[shot.file].plan}}
        )
        for vehicle in notes[shot.file].vehicles:
            annotations.append({"id": len(annotations) + 1, "image_id": image_id} | _annotation(vehicle))
    categories = [{"id": 1, "name": "vehicle"}]
    return msgspec.json.encode({"info": {}, "images": images, "annotations": annotations, "categories": categories})


def _annotation(vehicle: VehicleLabel) -> dict[str, Any]:
    return {
        "category_id": 1,
        "bbox": vehicle.xywh,
        "area": round(vehicle.xywh[2] * vehicle.xywh[3], 2),
        "iscrowd": int(vehicle.ignored),
        "attributes": {
            "type": vehicle.type,
            "colour": vehicle.colour,
            "occlusion": _bin(vehicle.visible, _VISIBLE),
            "shadow": _bin(vehicle.shadow, _SHADED),
            "heading": vehicle.heading,
            "visible_share": vehicle.visible,
            "shadow_share": vehicle.shadow,
        },
    }


def _bin(value: float, highest: Mapping[str, float]) -> str:
    return next(name for name, limit in highest.items() if value <= limit)
