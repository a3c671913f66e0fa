"""Rain and snow close to the lens."""

import numpy as np

from ...engine.arrays import Array
from ...engine.draws import Draws
from .atmosphere import Atmosphere
from .strokes import draw_strokes


def precipitate(image: Array, atmosphere: Atmosphere, seed: int) -> None:
    """Draw streaks or flakes over a float32 frame, in place. Other weather leaves it alone."""
    if atmosphere.weather not in ("rain", "snow"):
        return
    storm, draws = Draws("storm", atmosphere.seed), Draws("drops", seed)
    count, lean = storm.integer(180, 520), storm.around(0.35)
    rows, columns = image.shape[:2]
    nearness = draws.uniforms(count) ** 4
    if atmosphere.weather == "rain":
        lengths, widths, gust, gain = (14 + 60 * nearness) * storm.uniform(0.7, 1.3), 0.9 + 1.3 * nearness, 0.03, 1.5
        opacity = draws.uniforms(count, 0.08, 0.3)
    else:
        lengths, widths, gust, gain = (1 + 7 * nearness) * storm.uniform(0.4, 1.6), 1.4 + 4.2 * nearness, 0.4, 1.6
        opacity = draws.uniforms(count, 0.35, 0.9) * (1 - 0.5 * nearness)
    ends = np.zeros((count, 2, 3))
    ends[:, :, :2] = draws.uniforms((count, 1, 2)) * (columns + 40, rows + 40) - (20, 40)
    ends[:, 1, 0] += lengths * (lean + gust * draws.bells(count))
    ends[:, 1, 1] += lengths
    colours = np.tile(np.multiply(atmosphere.haze_colour, gain), (count, 1))
    draw_strokes(image, np.ones((rows, columns), np.float32), ends, np.column_stack([widths, widths]), colours, opacity)
