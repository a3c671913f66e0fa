"""Image filters on (rows, columns, channels) arrays."""

import math

import numpy as np

from .arrays import Array
from .jit import inlined, kernel


def convolve(image: Array, taps: Array) -> Array:
    """Filter along both axes, repeating the edge pixels."""
    reach = len(taps) // 2
    padded = np.pad(image.astype(np.float32, copy=False), ((reach, reach), (reach, reach), (0, 0)), mode="edge")
    rows, columns, channels = image.shape
    padded = padded.reshape(len(padded), -1)
    result = np.zeros((rows, columns * channels), np.float32)
    _separable(padded, taps.astype(np.float32), channels, np.zeros_like(padded), result)
    return result.reshape(image.shape)


def blur(image: Array, sigma: float) -> Array:
    reach = max(1, math.ceil(2.5 * sigma))
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return convolve(image, taps / taps.sum())


def shrink(image: Array, factor: int) -> Array:
    """Average blocks of `factor` by `factor` pixels."""
    rows, columns, channels = image.shape
    blocks = np.zeros((rows // factor, columns // factor, channels), np.float32)
    _add_blocks(image, factor, blocks)
    return blocks / np.float32(factor**2)


@kernel
def _add_blocks(image: Array, factor: int, blocks: Array) -> None:
    for row in range(len(blocks) * factor):
        for across in range(factor):
            line, totals = image[row, across::factor], blocks[row // factor]
            for column in range(len(totals)):
                for channel in range(image.shape[2]):
                    totals[column, channel] += line[column, channel]


@kernel
def _separable(padded: Array, taps: Array, channels: int, lines: Array, result: Array) -> None:
    for row in range(len(result)):
        for tap in range(len(taps)):
            _add_scaled(lines[row], padded[row + tap], taps[tap])
        for tap in range(len(taps)):
            _add_scaled(result[row], lines[row, tap * channels :], taps[tap])


@inlined
def _add_scaled(total: Array, values: Array, weight: float) -> None:
    for index in range(len(total)):
        total[index] += values[index] * weight
