"""What season and weather do to materials."""

from ..engine.arrays import Colour, mixed, scaled, srgb
from ..engine.material import Material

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
    "paving": 0.66,
    "road": 0.25,
    "roof": 0.8,
    "object": 0.45,
    "foliage": 0.25,
    "evergreen": 0.34,
    "bark": 0.12,
    "unswept": 0.76,
    "water": 0.35,
}
_ONLY_IN = {
    "dry_patch": "cloudy",
    "snowbank": "snowy",
    "snow_rut": "snowy",
    "puddle": "cloudy",
    "dust": "dry",
    "litter": "fall",
}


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
        flush = mixed(material.patch_colour, target, min(1.2 * material.specks, 0.3))
        return _towards(material, target, share)._replace(specks=material.specks * growth, patch_colour=flush)
    return _towards(material, *_HERBAGE[season]) if material.role == "grass" else material


def _parched(material: Material) -> Material:
    if material.role in ("grass", "soil", "crop"):
        return _towards(material, _STRAW, 0.5)._replace(cracks=0.25)
    if material.role in ("foliage", "evergreen"):
        return material._replace(colour=mixed(material.colour, srgb(0x8C8450), 0.3))
    if material.role in ("road", "paving", "roof", "water"):
        colour, patches = mixed(material.colour, _DUST, 0.06), mixed(material.patch_colour, _DUST, 0.11)
        return material._replace(colour=colour, patch_colour=patches, patch_edge=min(material.patch_edge, 0.45))
    return material


def _damp(material: Material) -> Material:
    if material.role in ("road", "paving"):
        wet = material.toned(0.8)
        return wet._replace(patch_colour=scaled(wet.colour, 0.66), streaks=wet.streaks * 1.8, gloss=0.25)
    return material.toned(0.8) if material.role in ("soil", "crop", "roof") else material


def _under_snow(material: Material, depth: float) -> Material:
    if material.role == "tyre":
        slush = mixed(srgb(0x5C5A5C), srgb(0xA4A4A8), depth)
        return material._replace(colour=slush, opacity=min(0.5 + 2 * material.opacity, 0.8), cover=0.85)
    if material.role == "water":
        material = material._replace(colour=srgb(0x8496A0), patch_colour=srgb(0x54646C))
    cover = _SNOW_COVER.get(material.role, 0.0)
    if not cover:
        return material
    return material.toned(0.8)._replace(snow=cover + (depth - 0.5) * 1.5 * cover * (1 - cover))
