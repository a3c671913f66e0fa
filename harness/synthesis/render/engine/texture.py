"""The colour of a material at one point."""

import math
from typing import Any

from .arrays import Array, Colour
from .jit import blend, clamp, inlined
from .noise import CRACKS, FRACTAL, SMOOTH, level_for, sample, scatter

SNOW: Colour = (0.93, 0.95, 1.0)


@inlined
def _line(position: float, pitch: float, share: float) -> tuple[float, int]:
    """How much of a ruled line covers `position`, and which gap between lines holds it."""
    if pitch == 0:
        return 0.0, 0
    gap = math.floor(position / pitch)
    distance = (0.5 - abs(position / pitch - gap - 0.5)) * pitch
    return clamp((share * pitch / 2 - distance) / 0.09 + 0.5), gap


@inlined
def surface_colour(
    material: Any, noise: Array, x: float, y: float, u: float, v: float, upward: float, tint: Colour
) -> tuple[Colour, float, float]:
    """Colour, bump height and gloss. (x, y) places the noise; (u, v) orients streaks and lines."""
    colour = (material.colour[0] * 1.0, material.colour[1] * 1.0, material.colour[2] * 1.0)
    mottle = sample(noise, FRACTAL, x * 7.0, y * 7.0)
    grain = sample(noise, SMOOTH, x * 17.0 + y * 9.0, y * 17.0 - x * 9.0)
    tone = 1.0 + material.mottle * mottle + material.grain * grain
    streak = 0.0
    if material.streaks > 0:
        streak = sample(noise, FRACTAL, u * 0.9 + 77.0, v * 22.0)
        tone += material.streaks * streak
    patch = 0.0
    if material.patches > 0:
        scale = 32.0 / material.patch_size
        patch = sample(noise, FRACTAL, (x + y) * scale + 200.0, (y - x) * scale)
        share = (patch + 0.2 * grain - level_for(material.patches)) * material.patch_edge + 0.5
        colour = blend(colour, material.patch_colour, clamp(share))
    if material.specks > 0:
        scale = 2.6 / material.speck_size
        speck = 0.7 * sample(noise, SMOOTH, (x - 0.4 * y) * scale, (y + 0.4 * x) * scale)
        speck += 0.4 * (mottle + patch + grain)
        colour = blend(colour, material.speck_colour, clamp((speck - level_for(material.specks)) * 0.8 + 0.5))
    panel = 0.0
    if material.lines > 0:
        line_u, cell_u = _line(u, material.pitch_u, material.line_share)
        line_v, cell_v = _line(v, material.pitch_v, material.line_share)
        colour = blend(colour, material.line_colour, clamp(max(line_u, line_v) * material.lines * (1 + 0.2 * mottle)))
        panel = scatter(cell_u, cell_v) + max(line_u, line_v) * material.lines
        tone += material.panels * scatter(cell_u, cell_v)
    if material.cracks > 0:
        tone *= 1.0 - material.cracks * sample(noise, CRACKS, x * 11.0, y * 11.0)
    tone = max(tone, 0.2)
    colour = (colour[0] * tone * tint[0], colour[1] * tone * tint[1], colour[2] * tone * tint[2])
    height, gloss = material.relief * (mottle + 0.08 * grain), material.gloss * 1.0
    if material.snow > 0:
        drift = sample(noise, SMOOTH, x * 0.9 + y * 0.3, y * 0.6)
        bare = 0.55 * mottle + 0.6 * drift + 0.14 * grain + 6.0 * material.streaks * streak + 0.9 * panel
        # Squared, because thin snow is a grey slush and not a bright one.
        lying = (clamp((-bare - level_for(material.snow)) * 0.45 + 0.65) * clamp(upward * 4.0 - 1.2)) ** 2
        colour = blend(colour, SNOW, lying * (0.94 + 0.015 * mottle))
        height += (0.05 * drift + 0.014 * mottle - 0.6 * height) * lying
        gloss *= 1.0 - lying
    return colour, height, gloss
