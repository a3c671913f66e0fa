"""Where a captioner looks: hide a patch of the crop, and see how much less sure it is of the payload's word."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter

from harness.data.records import Floats, Ints, Pixels
from harness.errors import InputError
from harness.models.captioner import Confident

GRID = 6
MOST_GRID = 32
_BLOCK = 2
_LEAST_DROP = 1e-6
_BACKGROUND_SIDE, _BACKGROUND_WINDOW = 24, 13

Patches = tuple[range, range]
"""Rows and columns of the grid."""
Drops = Callable[[Sequence[Patches]], Floats]
"""The share of the confidence that is lost when each of these rectangles is hidden."""


@dataclass(frozen=True)
class Occlusion:
    grid: int = GRID
    """Patches along each side of the crop."""
    exhaustive: bool = False
    """Whether every patch is tried. Otherwise blocks are, and then the patches of those that could hold the peak."""
    lead_words: int = 2
    """Words before the payload's that count with it. After "carrying an", "object" is certain whatever is shown."""

    def __post_init__(self) -> None:
        if not 2 <= self.grid <= MOST_GRID:
            raise InputError(f"The occlusion grid is {self.grid}. Give 2 to {MOST_GRID} patches a side.")
        if self.lead_words < 0:
            raise InputError(f"The occlusion's lead_words is {self.lead_words}. Give 0 or more.")

    def heatmap(self, model: Confident, crop: Pixels, caption: str, word: tuple[int, int]) -> Floats:
        """From 0 to 1 for each pixel of the crop, and all 0 if no patch matters."""
        rows, columns = (_edges(size, self.grid) for size in crop.shape[:2])
        starts = [match.start() for match in re.finditer(r"\S+", caption[: word[0]])]
        phrase = [*starts, word[0]][-1 - self.lead_words :][0], word[1]
        [whole] = model.confidence([crop], caption, phrase)
        fill = background(crop)

        def hidden(patches: Patches) -> Pixels:
            down, across = patches
            area = np.s_[rows[down.start] : rows[down.stop], columns[across.start] : columns[across.stop]]
            image = crop.copy()
            image[area] = fill[area]
            return image

        def drops(rectangles: Sequence[Patches]) -> Floats:
            return 1 - model.confidence([hidden(patches) for patches in rectangles], caption, phrase) / whole

        if not whole > 0:
            return np.zeros(crop.shape[:2])
        search = _try_all if self.exhaustive else _try_likely
        by_patch = search(drops, len(rows) - 1, len(columns) - 1).clip(0)
        if np.ptp(by_patch) < _LEAST_DROP:
            return np.zeros(crop.shape[:2])
        heat: Floats = _spread(rows) @ by_patch @ _spread(columns).T
        return heat / float(heat.max())


def peaks(heatmap: Floats) -> Floats:
    """The (x, y) centres of the pixels that tie for the maximum. A flat map has none."""
    if not heatmap.size or not np.ptp(heatmap) > 0:
        return np.zeros((0, 2))
    return np.argwhere(heatmap >= heatmap.max() - 1e-9 * np.ptp(heatmap))[:, ::-1] + 0.5


def background(crop: Pixels) -> Pixels:
    """The crop without its small objects. A black or grey square under a drone would pass for a box."""
    small = Image.fromarray(crop).resize((_BACKGROUND_SIDE, _BACKGROUND_SIDE), Image.Resampling.BOX)
    smooth = small.filter(ImageFilter.MedianFilter(_BACKGROUND_WINDOW))
    return np.array(smooth.resize((crop.shape[1], crop.shape[0]), Image.Resampling.BILINEAR))


def _edges(size: int, grid: int) -> Ints:
    return np.unique(np.arange(grid + 1) * size // grid)


def _split(patches: Patches, side: int) -> list[Patches]:
    down, across = ([span[start : start + side] for start in range(0, len(span), side)] for span in patches)
    return [(rows, columns) for rows in down for columns in across]


def _try_all(drops: Drops, rows: int, columns: int) -> Floats:
    return drops(_split((range(rows), range(columns)), 1)).reshape(rows, columns)


def _try_likely(drops: Drops, rows: int, columns: int) -> Floats:
    """Branch and bound, on the guess that hiding a block costs at least as much as hiding one of its patches."""
    blocks = _split((range(rows), range(columns)), _BLOCK)
    bounds = drops(blocks)
    by_patch = np.zeros((rows, columns))
    for index in np.argsort(-bounds, kind="stable"):
        if bounds[index] < max(by_patch.max(), _LEAST_DROP):
            break
        down, across = blocks[index]
        by_patch[np.ix_(down, across)] = drops(_split(blocks[index], 1)).reshape(len(down), len(across))
    return by_patch


def _spread(edges: Ints) -> Floats:
    """Each pixel's weights for the patches of one axis: smooth, so that a peak leans towards strong neighbours."""
    position = np.interp(np.arange(edges[-1]) + 0.5, edges, np.arange(len(edges)))
    distance = position[:, None] - (np.arange(len(edges) - 1) + 0.5)
    weights: Floats = np.exp(-2 * distance**2)
    return weights
