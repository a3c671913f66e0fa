"""The names and records of the `aerial` set. Importing this is cheap: it loads no renderer."""

from dataclasses import dataclass

SCENES = ("dense", "desert", "forest", "industrial", "plain", "residential", "rural", "scrubland", "urban")
SEASONS = ("spring", "summer", "fall", "winter")
WEATHERS = ("cloudy", "dry", "snowy", "sunny")
COLOURS = ("blue", "red", "brown", "gray", "green", "black", "white", "camo")
TILE_PX = 384
METRES_PER_PX = 0.125
MAX_VEHICLES = 15


@dataclass(frozen=True)
class Layout:
    """Everything that twins share."""

    seed: int
    scene: str
    vehicles: int  # cars and pickups with their centre in the tile
    held_out_shapes: bool  # whether the vehicle bodies and building shapes reserved for `test` may appear

    def __post_init__(self) -> None:
        if self.scene not in SCENES:
            raise ValueError(f"unknown scene {self.scene!r}: choose from {', '.join(SCENES)}")
        if not 0 <= self.vehicles <= MAX_VEHICLES:
            raise ValueError(f"a tile holds 0 to {MAX_VEHICLES} vehicles, not {self.vehicles}")


@dataclass(frozen=True)
class VehicleLabel:
    xywh: tuple[float, float, float, float]  # pixels: the whole vehicle, not clipped to the tile
    type: str  # "car", "pickup", or "other" for lorries, buses and tractors
    colour: str
    heading: float  # degrees clockwise from the top of the image
    visible: float  # share of its part in the tile that nothing covers
    shadow: float  # share of its visible part in the shadow of other things; 0 under cloud
    ignored: bool  # "other", under half visible, or over half outside the tile


@dataclass(frozen=True)
class Tile:
    jpeg: bytes
    vehicles: tuple[VehicleLabel, ...]
    plan: str
