"""Tiling noise textures, made once and sampled at any scale."""

import math
from functools import cache

import numpy as np

from .arrays import Array
from .draws import Draws
from .jit import inlined

SIZE = 512
FRACTAL, SMOOTH, CRACKS = range(3)


@cache
def noise_textures() -> Array:
    """FRACTAL has features of 2 to 100 texels and SMOOTH of about 4, both at unit variance. CRACKS is 0 to 1."""
    draws = Draws("noise")
    frequency = np.hypot(np.fft.fftfreq(SIZE)[:, None], np.fft.rfftfreq(SIZE))

    def filtered(gain: Array) -> Array:
        field = np.fft.irfft2(np.fft.rfft2(draws.bells(SIZE, SIZE)) * gain * (frequency > 0))
        result: Array = field / field.std()
        return result

    fractal = filtered((frequency + 0.004) ** -1.2)
    smooth = filtered(np.exp(-((frequency / 0.16) ** 2)))
    # The zero contours of rough fields wander and meet as cracks do.
    cracks = np.zeros((SIZE, SIZE))
    for _ in range(2):
        field = filtered((frequency + 0.012) ** -2.3)
        distance = np.abs(field) / (np.hypot(*np.gradient(field)) + 1e-6)
        cracks = np.maximum(cracks, np.clip(1.1 - distance, 0, 1) * np.clip(filtered((frequency + 0.004) ** -2), 0, 1))
    return np.array([fractal, smooth, cracks], np.float32)


@inlined
def sample(textures: Array, kind: int, x: float, y: float) -> float:
    """Bilinear look-up at texel coordinates."""
    left, top = math.floor(x), math.floor(y)
    across, down = x - left, y - top
    x0, x1, y0, y1 = left & (SIZE - 1), (left + 1) & (SIZE - 1), top & (SIZE - 1), (top + 1) & (SIZE - 1)
    upper = textures[kind, y0, x0] + (textures[kind, y0, x1] - textures[kind, y0, x0]) * across
    lower = textures[kind, y1, x0] + (textures[kind, y1, x1] - textures[kind, y1, x0]) * across
    value: float = upper + (lower - upper) * down
    return value


@inlined
def scatter(first: int, second: int) -> float:
    """A value from -0.5 to 0.5 that looks unrelated to those of neighbouring integer pairs."""
    bits = (first * 73856093 ^ second * 19349663) & 0x7FFFFFFF
    bits = (bits ^ bits >> 13) * 1274126177
    return (bits >> 16 & 1023) / 1023 - 0.5


@inlined
def level_for(share: float) -> float:
    """Roughly the level that unit noise exceeds over `share` of its area."""
    centred = 1 - 2 * share
    squared = centred * centred
    return centred * (1.3 + 1.4 * squared * squared * squared)
