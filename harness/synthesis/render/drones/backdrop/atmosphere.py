"""The light and the air of one place at one time of day."""

import math
from dataclasses import dataclass

from ...engine.arrays import Colour, Vector, mixed, scaled
from ...engine.draws import Draws
from ..taxonomy import ENVIRONMENTS, WEATHERS

# Metres at which haze leaves 5% of a dark object's contrast.
_VISIBILITY = {
    "clear": (20_000, 75_000),
    "overcast": (9_000, 32_000),
    "fog": (450, 1_200),
    "rain": (1_800, 6_000),
    "snow": (1_200, 7_000),
}
_GREY_SKY = {"overcast": (0.42, 0.62), "fog": (0.48, 0.64), "rain": (0.24, 0.4), "snow": (0.46, 0.62)}


@dataclass(frozen=True)
class Atmosphere:
    """A matt surface shows its colour × (`sun_colour` × cosine + a blend from `ground_colour` up to `sky_colour`)."""

    seed: int
    environment: str
    weather: str
    sun_direction: Vector
    sun_colour: Colour
    sky_colour: Colour
    ground_colour: Colour
    haze_colour: Colour
    zenith_colour: Colour
    visibility: float
    """Metres. A share of exp(-3 × distance / visibility) of an object's own light reaches the camera."""
    exposure: float


def atmosphere_of(seed: int, environment: str, weather: str) -> Atmosphere:
    if environment not in ENVIRONMENTS or weather not in WEATHERS:
        raise ValueError(f"{environment!r} must be one of {ENVIRONMENTS}, and {weather!r} one of {WEATHERS}")
    draws = Draws("atmosphere", seed, environment, weather)
    elevation = draws.uniform(5, 16) if draws.chance(0.28) else draws.uniform(20, 62)
    up, bearing = math.radians(elevation), draws.angle()
    direction = (math.cos(up) * math.cos(bearing), math.cos(up) * math.sin(bearing), math.sin(up))
    dusk = min(max((22 - elevation) / 16, 0.0), 1.0)
    if weather == "clear":
        sun = mixed((1.55, 1.43, 1.24), (1.6, 0.92, 0.46), dusk)
        zenith = mixed((0.05, 0.175, 0.47), (0.15, 0.32, 0.58), draws.uniform())
        zenith = mixed(zenith, (0.085, 0.185, 0.35), dusk * 0.8)
        haze = mixed((0.5, 0.64, 0.76), (0.68, 0.68, 0.68), draws.uniform(0, 1 if environment == "desert" else 0.5))
        haze = mixed(haze, (0.66, 0.55, 0.43), dusk * 0.85)
        sky = mixed(zenith, haze, 0.5)
    else:
        tint = mixed((0.86, 0.97, 1.15), (0.99, 1.0, 1.03), draws.uniform())
        tint = mixed(tint, (1.1, 0.99, 0.9), dusk * 0.5 * (weather != "rain"))
        haze = scaled(tint, draws.uniform(*_GREY_SKY[weather]))
        zenith = scaled(haze, 1.12 if weather == "fog" else 1.0)
        sky = scaled(haze, 1.3)
        sun = scaled((1.0, 0.96, 0.9), haze[1] * (draws.uniform(0.25, 0.6) if weather == "overcast" else 0.2))
    land = (
        (0.75, 0.77, 0.8) if weather == "snow" else (0.4, 0.3, 0.2) if environment == "desert" else (0.16, 0.17, 0.12)
    )
    red, green, blue = (land[band] * (sun[band] * direction[2] + sky[band]) for band in range(3))
    visibility = draws.uniform(*_VISIBILITY[weather]) * (
        0.4 if (environment, weather) == ("city", "clear") else 1.0
    )  # smog
    exposure = draws.uniform(0.88, 1.1) * (0.6 / haze[1]) ** 0.5
    return Atmosphere(
        seed, environment, weather, direction, sun, sky, (red, green, blue), haze, zenith, visibility, exposure
    )
