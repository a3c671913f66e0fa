"""How a site is photographed: the sun, the air and the camera."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ..engine.arrays import Colour, Vector, scaled
from ..engine.draws import Draws
from ..engine.lighting import Light
from ..engine.plane import Point
from ..engine.sensor import Sensor

_SUN_HEIGHTS = {"spring": (44, 57), "summer": (57, 71), "fall": (33, 45), "winter": (23, 33)}  # degrees


class Meter(NamedTuple):
    """A camera's exposure control. It goes only part of the way, so that sand stays light and forest dark."""

    target: float  # brightness
    strength: float  # 1 would reach the target
    least: float  # exposure

    def exposure(self, brightness: float, bias: float) -> float:
        return min(max((self.target * bias / brightness) ** self.strength, self.least * bias**0.5), 3.0)


class Air(NamedTuple):
    sun_share: float  # of the light on open ground
    sky_tint: Colour
    haze: float
    haze_colour: Colour
    meter: Meter
    ground_glow: float  # how much light the surroundings bounce back


_AIRS = {
    "sunny": Air(0.82, (0.8, 1.0, 1.38), 0.016, (0.36, 0.42, 0.54), Meter(0.3, 0.6, 1.08), 0.045),
    "dry": Air(0.68, (0.98, 1.0, 1.05), 0.06, (0.56, 0.51, 0.43), Meter(0.32, 0.6, 1.08), 0.07),
    "cloudy": Air(0.0, (0.95, 1.0, 1.08), 0.018, (0.36, 0.39, 0.44), Meter(0.23, 0.55, 1.05), 0.07),
    "snowy": Air(0.64, (0.86, 1.0, 1.2), 0.012, (0.5, 0.55, 0.64), Meter(0.56, 0.55, 0.8), 0.1),
}


@dataclass(frozen=True)
class Capture:
    """How a site is photographed, whatever the season and weather."""

    sun_azimuth: float
    sun_height: float  # 0 to 1 within the season's range
    lean: Point
    clarity: float  # 0 is a milky day and 1 a crystal one
    snow_depth: float  # 0 to 1
    noise_origin: Point
    sensor: Sensor

    @classmethod
    def drawn(cls, draws: Draws) -> "Capture":
        lean, towards = 0.02 + 0.22 * draws.uniform() ** 2, draws.angle()
        warmth, tint, blur = draws.uniform(-0.07, 0.045), draws.around(0.03), 0.35 + 0.8 * draws.uniform() ** 2
        sensor = Sensor(
            blur=blur,
            colour_blur=draws.uniform(0.4, 1.2),
            exposure=draws.uniform(0.75, 1.4),
            balance=(1 + warmth, 1 + tint, 1 - warmth),
            noise=draws.uniform(0.003, 0.013),
            gamma=draws.uniform(1.95, 2.45),
            contrast=draws.uniform(0.86, 1.14),
            saturation=draws.uniform(0.65, 1.15),
            sharpening=draws.uniform(0.0, 1.0),
            quality=draws.integer(80, 92),
        )
        return cls(
            sun_azimuth=draws.angle(),
            sun_height=draws.uniform(),
            lean=(lean * math.cos(towards), lean * math.sin(towards)),
            clarity=draws.uniform(),
            snow_depth=draws.uniform(),
            noise_origin=(draws.uniform(0, 900), draws.uniform(0, 900)),
            sensor=sensor,
        )

    def sun(self, season: str) -> Vector:
        low, high = _SUN_HEIGHTS[season]
        height = math.radians(low + (high - low) * self.sun_height)
        level = math.cos(height)
        return level * math.cos(self.sun_azimuth), level * math.sin(self.sun_azimuth), math.sin(height)

    def air(self, weather: str) -> Air:
        air = _AIRS[weather]
        return air._replace(
            sun_share=air.sun_share * (0.88 + 0.2 * self.clarity),
            haze=air.haze * (0.35 + 1.8 * (1 - self.clarity) ** 2),
        )

    def light(self, season: str, weather: str) -> Light:
        """Scaled so that open, level ground shows about its own colour, as a metering camera would have it."""
        air, direction = self.air(weather), self.sun(season)
        low = 1 - direction[2]
        sun = scaled((1.02 + 0.04 * low, 1.0, 0.97 - 0.07 * low), air.sun_share / direction[2] ** 0.85)
        sky = scaled(air.sky_tint, 1 - air.sun_share)
        bounce = scaled((1.03, 1.0, 0.95), air.ground_glow)
        return Light(direction, sun, sky, bounce, self.noise_origin[0])


def has_sun(weather: str) -> bool:
    return _AIRS[weather].sun_share > 0
