"""What season and weather change: materials, light and air. Also the camera settings that twins share."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ..engine.arrays import Colour, Vector, mixed, scaled, srgb
from ..engine.draws import Draws
from ..engine.lighting import Light
from ..engine.material import Material
from ..engine.plane import Point
from ..engine.sensor import Sensor

_SUN_HEIGHTS = {"spring": (44, 57), "summer": (57, 71), "fall": (33, 45), "winter": (23, 33)}  # degrees
_STRAW = srgb(0xACA080)
_DUST = srgb(0xBCAC90)
# The colour that low plants move towards, and how far.
_HERBAGE = {
    "spring": (srgb(0x74925A), 0.45),
    "summer": (srgb(0x4C6C38), 0.3),
    "fall": (srgb(0x94865E), 0.62),
    "winter": (srgb(0x847E72), 0.85),
}
# The same for crops, and how much of their summer width the rows have.
_CROPS = {
    "spring": (srgb(0x78A050), 0.6, 0.5),
    "summer": (srgb(0x4C7038), 0.2, 1.15),
    "fall": (srgb(0xBCA878), 0.9, 1.0),
    "winter": (srgb(0x9C927C), 0.95, 0.35),
}
_SNOW_COVER = {
    "grass": 0.95,
    "soil": 0.94,
    "crop": 0.9,
    "paving": 0.72,
    "road": 0.25,
    "roof": 0.8,
    "object": 0.55,
    "foliage": 0.33,
    "evergreen": 0.42,
    "bark": 0.3,
    "unswept": 0.72,
    "water": 0.35,
}
_ONLY_IN = {"snowbank": "snowy", "snow_rut": "snowy", "puddle": "cloudy", "dust": "dry", "litter": "fall"}


class Air(NamedTuple):
    sun_share: float  # of the light on open ground
    sky_tint: Colour
    haze: float
    haze_colour: Colour
    brightness: float
    ground_glow: float  # how much light the surroundings bounce back


_AIRS = {
    "sunny": Air(0.8, (0.84, 1.0, 1.3), 0.02, (0.38, 0.42, 0.5), 1.05, 0.05),
    "dry": Air(0.68, (1.0, 1.0, 1.02), 0.07, (0.56, 0.51, 0.43), 1.05, 0.08),
    "cloudy": Air(0.0, (0.96, 1.0, 1.07), 0.025, (0.36, 0.39, 0.43), 1.06, 0.12),
    "snowy": Air(0.55, (0.86, 1.0, 1.22), 0.015, (0.5, 0.55, 0.64), 0.8, 0.16),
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
        warmth, tint, blur = draws.uniform(-0.09, 0.05), draws.around(0.04), 0.35 + 0.65 * draws.uniform() ** 1.7
        sensor = Sensor(
            blur=blur,
            colour_blur=draws.uniform(0.4, 1.2),
            exposure=draws.uniform(0.78, 1.25),
            balance=(1 + warmth, 1 + tint, 1 - warmth),
            noise=draws.uniform(0.003, 0.013),
            contrast=draws.uniform(0.86, 1.14),
            saturation=draws.uniform(0.65, 1.08),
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
            sun_share=air.sun_share * (0.88 + 0.2 * self.clarity), haze=air.haze * (1.7 - 1.4 * self.clarity)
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


def restyled(material: Material, season: str, weather: str, snow_depth: float) -> Material:
    if material.role in _ONLY_IN:
        hidden = _ONLY_IN[material.role] not in (season, weather) or (material.role, weather) == ("litter", "snowy")
        return material._replace(opacity=0.0) if hidden else material
    material = _in_season(material, season)
    if weather == "snowy":
        return _under_snow(material, snow_depth)
    if weather == "dry":
        return _parched(material)
    return _damp(material) if weather == "cloudy" else material


def _towards(material: Material, target: Colour, share: float) -> Material:
    """Shift the colour of whichever part of the material is living."""
    if material.role == "crop":
        return material._replace(line_colour=mixed(material.line_colour, target, share))
    specks = mixed(material.speck_colour, scaled(target, 0.55), share)
    if material.role == "soil":
        return material._replace(speck_colour=specks)
    return material._replace(
        colour=mixed(material.colour, target, share),
        patch_colour=mixed(material.patch_colour, scaled(target, 1.25), share * 0.55),
        line_colour=mixed(material.line_colour, scaled(target, 0.85), share),
        speck_colour=specks,
    )


def _in_season(material: Material, season: str) -> Material:
    if material.role == "crop":
        target, share, width = _CROPS[season]
        return _towards(material, target, share)._replace(line_share=material.line_share * width)
    if material.role == "soil":
        target, share = _HERBAGE[season]
        growth = {"spring": 1.3, "summer": 1.0, "fall": 1.0, "winter": 0.7}[season]
        flush = mixed(material.patch_colour, target, min(0.06 + material.specks, 0.3))
        return _towards(material, target, share)._replace(specks=material.specks * growth, patch_colour=flush)
    return _towards(material, *_HERBAGE[season]) if material.role == "grass" else material


def _parched(material: Material) -> Material:
    if material.role in ("grass", "soil", "crop"):
        return _towards(material, _STRAW, 0.5)._replace(cracks=0.25)
    if material.role in ("foliage", "evergreen"):
        return material._replace(colour=mixed(material.colour, srgb(0x8C8450), 0.3))
    if material.role in ("road", "paving", "roof", "water"):
        return material._replace(patch_colour=mixed(material.patch_colour, _DUST, 0.22))
    return material


def _damp(material: Material) -> Material:
    if material.role in ("road", "paving"):
        wet = material.toned(0.72)
        return wet._replace(patch_colour=scaled(wet.colour, 0.66), streaks=wet.streaks * 1.8, gloss=0.25)
    return material.toned(0.8) if material.role in ("soil", "crop", "roof") else material


def _under_snow(material: Material, depth: float) -> Material:
    if material.role == "tyre":
        return material._replace(colour=srgb(0x5C5A5C), opacity=min(0.55 + 2 * material.opacity, 0.85), cover=0.9)
    if material.role == "water":
        material = material._replace(colour=srgb(0x8496A0), patch_colour=srgb(0x54646C))
    cover = _SNOW_COVER.get(material.role, 0.0)
    if not cover:
        return material
    return material.toned(0.8)._replace(snow=cover + (depth - 0.5) * 1.5 * cover * (1 - cover))
