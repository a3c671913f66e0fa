"""Where a frame's background looks most like a small object: a bush, a lamp's head, the tip of a crane."""

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from harness.data.geometry import to_xyxy
from harness.data.records import Floats

THUMBNAIL_STRIDE = 4
CELL = 8
"""In pixels of the thumbnail."""
CELL_PX = CELL * THUMBNAIL_STRIDE
LEAST_BUSYNESS = 3


def decoy_chances(image: Image.Image, labels: Floats) -> Floats:
    """A probability for each cell of CELL_PX. It is high at a spot that stands out from calm surroundings."""
    grey = image.reduce(THUMBNAIL_STRIDE).convert("L")
    contrast = ImageChops.difference(grey, grey.filter(ImageFilter.BoxBlur(5))).filter(ImageFilter.BoxBlur(0.5))
    busyness = np.asarray(contrast.filter(ImageFilter.BoxBlur(10)), np.float32)
    spots = np.asarray(contrast) / np.sqrt(busyness + LEAST_BUSYNESS)
    for left, top, right, bottom in (to_xyxy(labels) / THUMBNAIL_STRIDE + (-2, -2, 3, 3)).clip(0).astype(int):
        spots[top:bottom, left:right] = 0
    for axis in 0, 1:
        spots = np.maximum.reduceat(spots, np.arange(0, spots.shape[axis], CELL), axis)
    weights = spots.astype(np.float64) ** 3 + 0.1
    chances: Floats = weights / weights.sum()
    return chances
