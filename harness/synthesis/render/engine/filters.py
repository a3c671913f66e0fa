"""Image filters on (rows, columns, channels) arrays."""

import math

import numpy as np

from .arrays import Array
from .jit import kernel


def convolve(image: Array, taps: Array) -> Array:
    """Filter along both axes, repeating the edge pixels."""
    reach = len(taps) // 2
    padded = np.pad(image.astype(np.float32, copy=False), ((reach, reach), (reach, reach), (0, 0)), mode="edge")
    rows, columns, channels = padded.shape
    return _separable(padded.reshape(rows, columns * channels), taps.astype(np.float32), channels).reshape(image.shape)


def blur(image: Array, sigma: float) -> Array:
    reach = max(1, math.ceil(2.5 * sigma))
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return convolve(image, taps / taps.sum())


@kernel
def shrink(image: Array, factor: int) -> Array:
    """Average blocks of `factor` by `factor` pixels."""
    blocks = np.zeros((image.shape[0] // factor, image.shape[1] // factor, image.shape[2]), np.float32)
    for row, column, down, across in np.ndindex(blocks.shape[0], blocks.shape[1], factor, factor):
        for channel in range(image.shape[2]):
            blocks[row, column, channel] += image[row * factor + down, column * factor + across, channel] / factor**2
    return blocks


@kernel
def _separable(padded: Array, taps: Array, channels: int) -> Array:
    spare = len(taps) - 1
    result = np.zeros((padded.shape[0] - spare, padded.shape[1] - spare * channels), np.float32)
    line = np.empty(padded.shape[1], np.float32)
    for row in range(result.shape[0]):
        line[:] = 0
        for tap in range(len(taps)):
            _add_scaled(line, padded[row + tap], taps[tap])
        for tap in range(len(taps)):
            _add_scaled(result[row], line[tap * channels :], taps[tap])
    return result


@kernel
def _add_scaled(total: Array, values: Array, weight: float) -> None:
    for index in range(len(total)):
        total[index] += values[index] * weight
