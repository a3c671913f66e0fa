"""Surfaces as they look in a clear summer. Each function draws a fresh variant; `conditions` restyles them by role."""

from collections.abc import Sequence

from ..engine.arrays import Colour, mixed, scaled, srgb
from ..engine.draws import Draws
from ..engine.material import Material

Palette = Sequence[int]

SANDS = (0xCCBA9C, 0xC4AE90, 0xD2C4AA, 0xC0A688, 0xC8B8A2, 0xBCA084)
STONY_SOILS = (0xA8977E, 0x9C8B76, 0xB0A08A, 0xA08870, 0x989080)
FARM_SOILS = (0x8C7A68, 0x7C6A58, 0x9A8874, 0x857566, 0x94806E)
TRACK_SOILS = (0xB9AB98, 0xC4B6A4, 0xA89A86, 0xB0A698, 0xA8927A, 0xCCC0B0)
SHINGLES = (0x55585A, 0x6E6C68, 0x8C8A84, 0x6A5C52, 0x85766A, 0xA6A59C, 0x424547, 0x74625E, 0x5C665E)
CLAY_TILES = (0xA0624A, 0x96553F, 0xB07A5C, 0x84503E, 0x6E4A40, 0xA9705A)
SHEET_METAL = (0xC4C8CA, 0xA8AEB2, 0xE0E2E0, 0x8A9094, 0x4E7466, 0x5A7A9C, 0x8E5046, 0xB8B2A2, 0x6C7072, 0xD0D0C8)
MEMBRANES = (0x8E8E8C, 0x6A6B6C, 0xB4B2AC, 0xD2D2CE, 0x505254, 0x9C968C, 0x7C8280)
PLASTERS = (0xD8D2C4, 0xC8B89C, 0xE2E0DA, 0xA87860, 0xB0B0AC, 0xCCB088, 0x98A0A4)
ADOBE = (0xC8B090, 0xD8CAB0, 0xB89C7C, 0xE0DACC, 0xC0A888)
WHITES = (0xF0F0EC, 0xE4E2DA, 0xD4D6D6, 0xF6F6F6)
TIMBERS = (0x8C7458, 0xA89478, 0x6C5C4C, 0x8C8880, 0xC0A880)
DARKS = (0x2C2C2E, 0x3A3A3C, 0x443C38, 0x30363A)
INDUSTRIAL_PAINTS = (0x3E6490, 0x9A4434, 0x3C6A50, 0xC4C6C4, 0xB87038, 0x70767A, 0x6C4036, 0xC8A83C, 0x34445C, 0xE8E8E4)
TARPS = (0x4878B0, 0x4C6C54, 0xB8BCC0, 0x6C6458, 0xE4E4E0, 0x38383C)
RUST = srgb(0x7A5238)
LEAF_GREEN = srgb(0x4E6638)


def pick(draws: Draws, palette: Palette, spread: float = 0.15) -> Colour:
    """A colour of the palette, a little lighter or darker and a little off in hue."""
    red, green, blue = scaled(srgb(draws.choice(palette)), 1 + draws.around(spread))
    warmth = draws.around(spread / 3)
    return red * (1 + warmth), green, blue * (1 - warmth)


def plain(draws: Draws, palette: Palette, gloss: float = 0.0) -> Material:
    return Material(pick(draws, palette), "object", mottle=0.07, grain=0.04, gloss=gloss)


def weathered(draws: Draws, palette: Palette, ribs: float = 0.0) -> Material:
    """Painted steel, with rust."""
    colour = pick(draws, palette)
    return Material(
        colour,
        "object",
        patch_colour=mixed(colour, RUST, draws.uniform(0.15, 0.6)),
        patches=draws.uniform(0.02, 0.22),
        patch_size=3.0,
        patch_edge=0.8,
        mottle=0.08,
        grain=0.04,
        line_colour=scaled(colour, 0.55),
        lines=0.6 if ribs else 0.0,
        pitch_u=ribs,
        line_share=0.3,
        gloss=0.2,
    )


def asphalt(draws: Draws, role: str = "road") -> Material:
    colour = pick(draws, (0x58595C, 0x6A6B6E, 0x7C7C7E, 0x8E8D8C, 0x9C9A96, 0x747278, 0x4C4E52), 0.09)
    return Material(
        colour,
        role,
        patch_colour=scaled(colour, draws.uniform(0.65, 1.35)),
        patches=draws.uniform(0.15, 0.4),
        patch_size=12.0,
        patch_edge=draws.uniform(0.3, 1.2),
        mottle=draws.uniform(0.04, 0.09),
        grain=0.03,
        streaks=0.05 if role == "road" else 0.015,
        cracks=draws.uniform(0, 0.45),
    )


def concrete(draws: Draws, slab: float = 3.0) -> Material:
    colour = pick(draws, (0xC4C0B6, 0xB0ADA6, 0xD4D0C6, 0xA09C96, 0xB8AC9E), 0.1)
    return Material(
        colour,
        "paving",
        patch_colour=scaled(colour, 0.72),
        patches=draws.uniform(0.1, 0.3),
        patch_size=6.0,
        patch_edge=0.5,
        mottle=0.04,
        grain=0.025,
        cracks=draws.uniform(0, 0.3),
        line_colour=scaled(colour, 0.6),
        lines=draws.uniform(0.15, 0.6),
        line_share=0.06 / slab,
        pitch_u=slab,
        pitch_v=slab,
        panels=draws.uniform(0.04, 0.16),
    )


def pavers(draws: Draws) -> Material:
    colour = pick(draws, (0x9C9890, 0xA89488, 0x8C8A88, 0xB4ACA4, 0x987C70, 0x7C7C7C))
    return concrete(draws, draws.uniform(0.5, 1.2))._replace(
        colour=colour, patch_colour=scaled(colour, 0.75), line_colour=scaled(colour, 0.7), grain=0.04
    )


def gravel(draws: Draws) -> Material:
    colour = pick(draws, (0xA4A29C, 0xB4AEA2, 0x8E8C88, 0xBCB8B0, 0x9C9488))
    return Material(
        colour,
        "paving",
        patch_colour=mixed(colour, pick(draws, FARM_SOILS), 0.6),
        patches=0.3,
        patch_size=8.0,
        patch_edge=0.5,
        mottle=0.06,
        grain=0.06,
        streaks=0.02,
        relief=0.008,
    )


def dirt(draws: Draws, palette: Palette = TRACK_SOILS) -> Material:
    colour = pick(draws, palette, 0.1)
    return Material(
        colour,
        "paving",
        patch_colour=mixed(colour, pick(draws, FARM_SOILS), 0.6),
        patches=0.3,
        patch_size=9.0,
        patch_edge=0.5,
        speck_colour=scaled(colour, 0.55),
        specks=draws.uniform(0.02, 0.1),
        speck_size=0.22,
        mottle=0.08,
        grain=0.045,
        streaks=0.035,
        relief=0.012,
    )


def soil(draws: Draws, palette: Palette, tufts: float) -> Material:
    """Open ground, `tufts` of it under low plants."""
    colour = pick(draws, palette, 0.1)
    return Material(
        colour,
        "soil",
        patch_colour=scaled(mixed(colour, pick(draws, palette), 0.5), 0.74),
        patches=0.4,
        patch_size=draws.uniform(8, 20),
        patch_edge=draws.uniform(0.4, 0.9),
        speck_colour=srgb(0x6A7050),
        specks=tufts,
        speck_size=draws.uniform(0.22, 0.45),
        mottle=0.08,
        grain=0.075,
        relief=0.02,
    )


def meadow(draws: Draws) -> Material:
    colour = pick(draws, (0x6C7C4E, 0x748058, 0x5E7448, 0x7C8458, 0x68785A))
    return Material(
        colour,
        "grass",
        patch_colour=pick(draws, (0x968E70, 0x8C8668, 0x88805C)),
        patches=draws.uniform(0.2, 0.5),
        patch_size=draws.uniform(7, 20),
        patch_edge=0.55,
        speck_colour=scaled(colour, 0.55),
        specks=draws.uniform(0.08, 0.22),
        speck_size=draws.uniform(0.22, 0.45),
        mottle=0.11,
        grain=0.12,
        relief=0.02,
    )


def rough(draws: Draws, soils: Palette, growth: float = 1.0) -> Material:
    """Coarse tussocks and dead stalks, in ragged patches."""
    ground = soil(draws, soils, growth * draws.uniform(0.2, 0.45)).toned(1 - growth * draws.uniform(0.15, 0.45))
    return ground._replace(
        patch_size=3.0,
        mottle=0.16,
        grain=0.2,
        relief=0.05,
        opacity=draws.uniform(0.5, 1.0),
        cover=draws.uniform(0.5, 0.9),
    )


def lawn(draws: Draws) -> Material:
    colour = pick(draws, (0x5C7644, 0x667C4A, 0x547048, 0x70804E))
    return Material(
        colour,
        "grass",
        patch_colour=pick(draws, (0x8A8868, 0x7E8060, 0x948C70)),
        patches=draws.uniform(0.15, 0.6),
        patch_size=7.0,
        patch_edge=0.5,
        mottle=0.13,
        grain=0.1,
        streaks=0.04,
        line_colour=scaled(colour, 0.85),
        lines=draws.choice((0.0, 0.0, 0.6)),
        line_share=0.5,
        pitch_v=1.2,
        relief=0.005,
    )


def forest_floor(draws: Draws) -> Material:
    return soil(draws, (0x6C5E48, 0x625A44, 0x74664E), 0.4)._replace(speck_colour=LEAF_GREEN, grain=0.13, mottle=0.13)


def crop(draws: Draws) -> Material:
    colour = pick(draws, FARM_SOILS)
    return Material(
        colour,
        "crop",
        patch_colour=scaled(colour, 0.75),
        patches=0.35,
        patch_size=18.0,
        patch_edge=0.4,
        mottle=0.06,
        grain=0.09,
        streaks=0.07,
        line_colour=pick(draws, (0x587440, 0x667E48, 0x4C6C44, 0x7C8848)),
        lines=draws.uniform(0.65, 0.95),
        line_share=draws.uniform(0.55, 0.8),
        pitch_v=draws.uniform(0.5, 1.3),
        relief=0.012,
    )


def ploughed(draws: Draws) -> Material:
    field = soil(draws, FARM_SOILS, 0.03)
    return field._replace(
        streaks=0.08,
        line_colour=scaled(field.colour, 0.68),
        lines=0.5,
        line_share=0.4,
        pitch_v=draws.uniform(0.45, 0.9),
    )


def water(draws: Draws) -> Material:
    colour = pick(draws, (0x34443C, 0x303E40, 0x424E40, 0x2C3840, 0x50503E))
    return Material(
        colour,
        "water",
        patch_colour=scaled(colour, 1.4),
        patches=0.3,
        patch_size=16.0,
        patch_edge=0.3,
        mottle=0.03,
        grain=0.02,
        gloss=0.3,
    )


def road_paint(draws: Draws, yellow: bool = False) -> Material:
    colour = srgb(0xD4B458 if yellow else 0xECECE8)
    return Material(colour, "road", mottle=0.08, opacity=draws.uniform(0.5, 1.0), cover=draws.uniform(0.75, 1.0))


def stain(role: str, code: int, opacity: float, cover: float = 1.0) -> Material:
    """A thin coat through which the ground shows."""
    return Material(srgb(code), role, mottle=0.12, grain=0.08, streaks=0.1, opacity=opacity, cover=cover)


def snowbank(draws: Draws) -> Material:
    """Cleared snow, more or less dirty."""
    return Material(
        scaled(srgb(0xECEEF2), draws.uniform(0.75, 1.0)), "snowbank", mottle=0.06, grain=0.08, relief=0.05, opacity=0.9
    )


def tiled_roof(draws: Draws, palette: Palette) -> Material:
    colour = pick(draws, palette)
    return Material(
        colour,
        "roof",
        patch_colour=scaled(colour, draws.uniform(0.65, 1.25)),
        patches=0.3,
        patch_size=5.0,
        patch_edge=0.5,
        mottle=0.04,
        grain=draws.uniform(0.03, 0.09),
        line_colour=scaled(colour, 0.6),
        lines=0.35,
        pitch_u=draws.uniform(0.3, 0.7),
        pitch_v=0.36,
        panels=draws.uniform(0.05, 0.25),
    )


def metal_roof(draws: Draws, rust: float = 0.2) -> Material:
    colour = pick(draws, SHEET_METAL)
    return Material(
        colour,
        "roof",
        patch_colour=mixed(colour, RUST, draws.uniform(0.2, 0.9)),
        patches=draws.uniform(0.0, rust),
        patch_size=5.0,
        patch_edge=0.8,
        mottle=0.035,
        grain=0.015,
        line_colour=scaled(colour, 0.55),
        lines=draws.uniform(0.3, 0.8),
        line_share=0.16,
        pitch_u=draws.uniform(0.5, 1.1),
        pitch_v=draws.choice((0.0, 0.0, 1.1)),
        panels=draws.uniform(0.03, 0.1 + rust / 2),
        gloss=0.2,
    )


def flat_roof(draws: Draws, palette: Palette = MEMBRANES) -> Material:
    colour = pick(draws, palette)
    return Material(
        colour,
        "roof",
        patch_colour=scaled(colour, draws.uniform(0.55, 0.85)),
        patches=draws.uniform(0.15, 0.4),
        patch_size=6.0,
        patch_edge=draws.uniform(0.4, 1.4),
        mottle=0.06,
        grain=0.035,
        cracks=draws.uniform(0, 0.3),
        line_colour=scaled(colour, 0.7),
        lines=draws.uniform(0.05, 0.6),
        line_share=0.05,
        pitch_u=draws.uniform(1, 3),
        pitch_v=draws.uniform(3, 8),
        panels=draws.uniform(0, 0.16),
    )


def facade(draws: Draws, palette: Palette = PLASTERS) -> Material:
    """Dark windows in a grid of wall."""
    return Material(
        srgb(0x48525C),
        "wall",
        mottle=0.06,
        line_colour=pick(draws, palette),
        lines=1.0,
        line_share=draws.uniform(0.35, 0.6),
        pitch_u=draws.uniform(1.8, 3.2),
        pitch_v=3.0,
    )


def glazing(draws: Draws) -> Material:
    return Material(pick(draws, (0x28323A, 0x3C4C58, 0x708490, 0xB0BCC0)), "object", mottle=0.1, gloss=1.0)


def solar_panel(draws: Draws) -> Material:
    return Material(
        pick(draws, (0x28344C, 0x20242C, 0x34466A)),
        "object",
        line_colour=srgb(0xA0A8B0),
        lines=0.5,
        line_share=0.05,
        pitch_u=1.0,
        pitch_v=1.6,
        panels=0.15,
        gloss=0.8,
    )
