"""Where a captioner looks: hide a patch of the crop, and see how much less sure it is of the payload's word."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter

from harness.data.records import Flags, Floats, Pixels
from harness.errors import InputError
from harness.models.captioner import Confident

MOST_GRID = 32
_LEAST_DROP = 1e-6
_LEAST_CONFIDENCE = 1e-12
"""As a share of the whole crop's, so that a confidence of 0 gives a finite drop."""
_FIRST_SHARE = 0.58
_SHARPNESS = 8
"""Drops are raised to this power, so that the weak patches which a search leaves out do not move the peak."""
_BACKGROUND_SIDE, _BACKGROUND_WINDOW = 24, 13
_SMOOTHING = 1 / 24
"""Of the change in pixels, as a share of the crop's side."""

Drops = Callable[[Flags], Floats]
"""For each chosen patch, the confidence that is lost when it is hidden, over the confidence that is left."""


@dataclass(frozen=True)
class Occlusion:
    grid: int = 8
    """Cells along each side of the crop."""
    patch_cells: int = 3
    """Cells along each side of a patch, which moves a cell at a time. Half a payload still shows a load."""
    exhaustive: bool = False
    """Whether every patch is tried, or only those that are likely to hold the peak."""
    lead_words: int = 3
    """Words before the payload's that count with it. After "some other", "payload" is certain whatever is shown."""

    def __post_init__(self) -> None:
        if not 2 <= self.grid <= MOST_GRID:
            raise InputError(f"The occlusion grid is {self.grid}. Give 2 to {MOST_GRID} cells a side.")
        if not 1 <= self.patch_cells < self.grid:
            raise InputError(f"The occlusion's patch_cells is {self.patch_cells}. Give 1 to {self.grid - 1}.")
        if self.lead_words < 0:
            raise InputError(f"The occlusion's lead_words is {self.lead_words}. Give 0 or more.")

    def heatmap(self, model: Confident, crop: Pixels, caption: str, word: tuple[int, int]) -> Floats:
        """From 0 to 1 for each pixel of the crop, and all 0 if no patch matters.

        A pixel gets the drops of the patches that cover it, weighted by how much hiding changed that pixel.
        """
        starts = [match.start() for match in re.finditer(r"\S+", caption[: word[0]])]
        phrase = [*starts, word[0]][-1 - self.lead_words :][0], word[1]
        [whole] = model.confidence([crop], caption, phrase)
        if not whole > 0:
            return np.zeros(crop.shape[:2])
        rows, columns = (self._covered(size) for size in crop.shape[:2])
        fill = background(crop)
        change = np.abs(crop.astype(float) - fill).mean(axis=2)

        def drops(chosen: Flags) -> Floats:
            areas = (np.outer(rows[row], columns[column]) for row, column in np.argwhere(chosen))
            left = model.confidence([np.where(area[..., None], fill, crop) for area in areas], caption, phrase)
            ratio: Floats = 1 / np.maximum(np.asarray(left) / whole, _LEAST_CONFIDENCE)
            return np.where(ratio > 1 + _LEAST_DROP, ratio - 1, 0)

        contents = rows @ change**2 @ columns.T
        if self.exhaustive:
            by_patch = drops(np.ones(contents.shape, bool)).reshape(contents.shape)
        else:
            by_patch = _search(drops, contents)
        heat: Floats = (rows.T @ by_patch**_SHARPNESS @ columns) * _smoothed(change)
        return heat / (float(heat.max()) or 1)

    def _covered(self, size: int) -> Flags:
        """For each place of a patch along one axis, the pixels that it covers."""
        cell = np.arange(size) * self.grid // size
        first = np.arange(self.grid - self.patch_cells + 1)[:, None]
        return (cell >= first) & (cell < first + self.patch_cells)


def peaks(heatmap: Floats) -> Floats:
    """The (x, y) centres of the pixels that tie for the maximum. A flat map has none."""
    if not heatmap.size or not np.ptp(heatmap) > 0:
        return np.zeros((0, 2))
    return np.argwhere(heatmap >= heatmap.max() - 1e-9 * np.ptp(heatmap))[:, ::-1].astype(np.float64) + 0.5


def background(crop: Pixels) -> Pixels:
    """The crop without its small objects. A black or grey square under a drone would pass for a box."""
    small = Image.fromarray(crop).resize((_BACKGROUND_SIDE, _BACKGROUND_SIDE), Image.Resampling.BOX)
    smooth = small.filter(ImageFilter.MedianFilter(_BACKGROUND_WINDOW))
    return np.array(smooth.resize((crop.shape[1], crop.shape[0]), Image.Resampling.BILINEAR))


def _search(drops: Drops, contents: Floats) -> Floats:
    """Try the patches that hide the most, then climb from the best. One that is never tried counts as 0."""
    from scipy.ndimage import binary_dilation

    by_patch, tried = np.zeros(contents.shape), contents == 0  # hiding nothing changes nothing
    chosen = contents >= np.quantile(contents, 1 - _FIRST_SHARE)
    while (chosen := chosen & ~tried).any():
        by_patch[chosen] = drops(chosen)
        tried |= chosen
        # While no patch has mattered, all tie for the best, so all the rest are tried.
        chosen = binary_dilation(by_patch == by_patch.max(), np.ones((3, 3)))
    return by_patch


def _smoothed(change: Floats) -> Floats:
    from scipy.ndimage import gaussian_filter

    smooth: Floats = gaussian_filter(change, np.multiply(change.shape, _SMOOTHING))
    return smooth
