"""Tiling noise that shapes clouds and land. It is the same for every place; each reads its own part."""

from functools import cache

import numpy as np

from ...engine.arrays import Array
from ...engine.draws import Draws
from ...engine.noise import SIZE

CUMULUS, VAPOUR, ROLLING, RIDGES, DUNES, GRAIN = range(6)
BILLOW_SIZE = 64


def _noise(draws: Draws, shape: tuple[int, ...], longest: float, slope: float, shortest: float = 1.0) -> Array:
    """Unit variance, with wavelengths mostly between `shortest` and `longest` texels."""
    axes = [np.fft.fftfreq(size) for size in shape[:-1]] + [np.fft.rfftfreq(shape[-1])]
    squared = sum(axis**2 for axis in np.meshgrid(*axes, indexing="ij", sparse=True))
    gain = (squared + longest**-2) ** (-slope / 2) * np.exp(-squared * shortest**2) * (squared > 0)
    field = np.fft.irfftn(np.fft.rfftn(draws.bells(*shape)) * gain)
    result: Array = field / field.std()
    return result


def _standard(field: Array) -> Array:
    result: Array = (field - field.mean()) / field.std()
    return result


@cache
def sheets() -> Array:
    """RIDGES and DUNES run from 0 to about 1. The others have unit variance."""
    draws, shape = Draws("backdrop sheets"), (SIZE, SIZE)
    ridges, weight = np.zeros(shape), np.ones(shape)
    for wavelength in (170, 80, 38, 18, 9):
        crest = np.maximum(1 - np.abs(_noise(draws, shape, wavelength, 1.0, wavelength * 0.8)) / 2, 0) ** 2
        ridges += crest * weight * wavelength**0.95
        weight = 0.3 + 0.7 * crest * np.sqrt(weight)
    phase = (np.arange(SIZE) / 32 + 0.55 * _noise(draws, shape, 90, 2.0, 60)) % 1
    dunes = np.minimum(phase / 0.68, (1 - phase) / 0.32) ** 1.4 * (0.6 + 0.2 * _noise(draws, shape, 90, 2.0, 50))
    layers = [
        _noise(draws, shape, 70, 2.6, 5),
        _noise(draws, shape, 130, 1.85, 1.5),
        _noise(draws, shape, 200, 2.5, 5),
        ridges / ridges.max(),
        dunes,
        _noise(draws, shape, 40, 0.9, 1.5),
    ]
    return np.array(layers, np.float32)


@cache
def billows() -> Array:
    """A volume of round lumps with sharp creases between them, at unit variance."""
    draws, shape = Draws("backdrop billows"), (BILLOW_SIZE,) * 3
    lumps = np.sum([np.abs(_noise(draws, shape, size, 1.0, size)) * size**0.8 for size in (22, 11, 5)], axis=0)
    return _standard(lumps).astype(np.float32)
