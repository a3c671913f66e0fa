"""Smooth lines of any width: wires, masts, branches, rain and snow."""

import math

import numpy as np

from ...engine.arrays import Array
from ...engine.jit import clamp, kernel


def draw_strokes(image: Array, depth: Array, ends: Array, widths: Array, colours: Array, opacity: Array) -> None:
    """`ends` is (n, 2, column row depth), `widths` (n, 2) in pixels, `colours` (n, rgb) and `opacity` (n,)."""
    _draw(image, depth, *(np.ascontiguousarray(values, np.float64) for values in (ends, widths, colours, opacity)))


@kernel
def _draw(image: Array, depth: Array, ends: Array, widths: Array, colours: Array, opacity: Array) -> None:
    for index in range(len(ends)):
        x, y, z = ends[index, 0, 0], ends[index, 0, 1], ends[index, 0, 2]
        run, drop = ends[index, 1, 0] - x, ends[index, 1, 1] - y + 1e-6
        reach, squared = max(widths[index, 0], widths[index, 1]) / 2 + 1, run * run + drop * drop + 1e-12
        for row in range(max(int(y + min(drop, 0.0) - reach), 0), min(int(y + max(drop, 0.0) + reach) + 1, len(image))):
            first = x + run * clamp((row + 0.5 - reach - y) / drop)
            last = x + run * clamp((row + 0.5 + reach - y) / drop)
            left, right = max(int(min(first, last) - reach), 0), min(int(max(first, last) + reach) + 1, image.shape[1])
            for column in range(left, right):
                across, down = column + 0.5 - x, row + 0.5 - y
                share = clamp((across * run + down * drop) / squared)
                width = widths[index, 0] + (widths[index, 1] - widths[index, 0]) * share
                miss = math.sqrt((across - run * share) ** 2 + (down - drop * share) ** 2)
                cover = clamp(max(width, 1.0) / 2 + 0.5 - miss) * min(width, 1.0) * opacity[index]
                if cover > 0 and z + (ends[index, 1, 2] - z) * share < depth[row, column]:
                    for band in range(3):
                        image[row, column, band] += (colours[index, band] - image[row, column, band]) * cover
