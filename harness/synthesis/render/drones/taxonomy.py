"""What can be asked of the drone renderer, and what it tells of a frame. Light to import."""

from dataclasses import dataclass

FRAME_WIDTH, FRAME_HEIGHT = 1280, 720
FIELD_OF_VIEW = 60.0
CAMERAS = 6

ENVIRONMENTS = ("city", "coast", "desert", "farmland", "forest", "mountains", "suburb")
WEATHERS = ("clear", "overcast", "fog", "rain", "snow")
PLATFORMS = (
    "micro-quad",
    "racing-quad",
    "ducted-quad",
    "folding-quad",
    "shell-quad",
    "h-frame-quad",
    "survey-quad",
    "tricopter",
    "y6-coaxial",
    "hexacopter",
    "heavy-hexacopter",
    "x8-coaxial",
    "octocopter",
    "helicopter",
    "vtol-wing",
)
SPECIES = ("crow", "eagle", "goose", "gull", "swallow")
WIDTH_BINS = {"5-16": (5, 16), "16-32": (16, 32), "32-64": (32, 64), "64-128": (64, 128), "128-256": (128, 256)}
"""Of the drone's box in pixels: the lower end is inside and the upper one is not."""
BLURS = ("none", "light", "strong")
LEAST_PAYLOAD_PIXELS = 4

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Flight:
    """Its seed settles the place, the sky, the path, the paint, and the payload's shape and mount."""

    seed: int
    environment: str
    weather: str
    platform: str | None
    """None for a watch in which no drone comes."""
    kind: str | None
    test_shapes: bool
    """Whether it may use the payload shapes that are kept for `test`."""


@dataclass(frozen=True)
class Moment:
    """One instant of a flight. It yields a loaded frame and its unloaded twin, or one frame without a drone."""

    flight: Flight
    index: int
    width_bin: str | None
    blur: str


@dataclass(frozen=True)
class MomentLabels:
    """Boxes are (x, y, width, height). The drone's and the birds' are the same in both twins."""

    drone: Box | None
    payload: Box | None
    payload_pixels: int
    shape: str | None
    mount: str | None
    birds: tuple[tuple[str, Box], ...]
    camera: int
