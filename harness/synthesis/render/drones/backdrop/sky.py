"""The sky: its gradient and glow, a high sheet of cloud, and heaps of cloud that rays march through."""

import math
from typing import NamedTuple

import numpy as np

from ...engine.arrays import Array, Colour, Vector
from ...engine.draws import Draws
from ...engine.filters import convolve
from ...engine.jit import blend, clamp, dot, inlined, kernel, normalised, smoothstep
from ...engine.noise import sample
from ..taxonomy import FRAME_HEIGHT, FRAME_WIDTH
from .atmosphere import Atmosphere
from .fields import BILLOW_SIZE, CUMULUS, GRAIN, ROLLING, VAPOUR, billows, sheets
from .shot import FOCAL, Shot, airlight, fade, plus, put, ray, shot_kernel, times

_NO_HEAPS = 9.0
_LEVELS = {"clear": (0.35, 1.75), "overcast": (-0.3, 1.0), "rain": (-0.5, 0.6), "snow": (0.0, 1.2)}
_DECK_CONTRAST = {"overcast": (0.13, 0.26), "fog": (0.015, 0.05), "rain": (0.12, 0.24), "snow": (0.05, 0.13)}


class Clouds(NamedTuple):
    """Lengths are kilometres."""

    east: float
    north: float
    base: float
    thickness: float
    level: float  # of the noise, above which there is a heap
    scale: float  # texels in a kilometre
    opacity: float
    reach: float  # of sight into the haze
    deck: float  # the contrast of a closed cover; 0 under a blue sky
    cirrus: float
    stretch: float
    mackerel: float


def _clouds_of(air: Atmosphere, time: float) -> Clouds:
    draws, clear = Draws("clouds", air.seed), air.weather == "clear"
    heaped = air.weather in _LEVELS and draws.chance(0.72)
    return Clouds(
        east=draws.uniform(0, 200) + draws.around(0.012) * time,
        north=draws.uniform(0, 200) + draws.around(0.012) * time,
        base=draws.uniform(1.0, 1.7),
        thickness=draws.uniform(0.5, 1.3) if clear else draws.uniform(0.35, 0.7),
        level=draws.uniform(*_LEVELS[air.weather]) if heaped else _NO_HEAPS,
        scale=draws.uniform(13, 26),
        opacity=draws.uniform(14, 42) if clear else draws.uniform(1.5, 5),
        reach=9 + air.visibility / 3500 if clear else 4 + air.visibility / 1500,
        deck=0.0 if clear else draws.uniform(*_DECK_CONTRAST[air.weather]),
        cirrus=max(draws.uniform(-0.3, 0.7 if heaped else 0.9), 0.0),
        stretch=draws.uniform(0.2, 0.7),
        mackerel=draws.uniform(0.2, 0.45) if draws.chance(0.25) else 0.06,
    )


def paint_sky(air: Atmosphere, shot: Shot, time: float) -> Array:
    """A whole frame. Clouds are soft, so they are worked out at half size, and only down to the horizon."""
    horizon = FRAME_HEIGHT / 2 + FOCAL * shot.forward[2] / shot.up[2]
    small = np.empty((min(max(int(horizon / 2) + 4, 4), FRAME_HEIGHT // 2), FRAME_WIDTH // 2, 3), np.float32)
    _paint(shot, _clouds_of(air, time), sheets(), billows(), small)
    image = np.empty((FRAME_HEIGHT, FRAME_WIDTH, 3), np.float32)
    _double(convolve(small, np.array([0.22, 0.56, 0.22])), image)  # the filter hides the rays' staggered starts
    return image


@kernel
def _double(small: Array, image: Array) -> None:
    for row in range(image.shape[0]):
        near_row = min(row // 2, len(small) - 1)
        far_row = min(max(near_row + 2 * (row & 1) - 1, 0), len(small) - 1)
        for column in range(image.shape[1]):
            near = column // 2
            far = min(max(near + 2 * (column & 1) - 1, 0), small.shape[1] - 1)
            for band in range(3):
                sides = small[near_row, far, band] + small[far_row, near, band]
                image[row, column, band] = (
                    9 * small[near_row, near, band] + 3 * sides + small[far_row, far, band]
                ) / 16


@inlined
def _billow(volume: Array, x: float, y: float, z: float) -> float:
    i, j, k, wrap = math.floor(x), math.floor(y), math.floor(z), BILLOW_SIZE - 1
    u, v, w = x - i, y - j, z - k
    i0, i1, j0, j1, k0, k1 = i & wrap, (i + 1) & wrap, j & wrap, (j + 1) & wrap, k & wrap, (k + 1) & wrap
    a = volume[k0, j0, i0] * (1 - u) + volume[k0, j0, i1] * u
    b = volume[k0, j1, i0] * (1 - u) + volume[k0, j1, i1] * u
    c = volume[k1, j0, i0] * (1 - u) + volume[k1, j0, i1] * u
    d = volume[k1, j1, i0] * (1 - u) + volume[k1, j1, i1] * u
    value: float = (a + (b - a) * v) * (1 - w) + (c + (d - c) * v) * w
    return value


@inlined
def _heap(clouds: Clouds, noise: Array, x: float, y: float, z: float) -> float:
    """Positive inside a smooth heap with a flat base."""
    height = (z - clouds.base) / clouds.thickness
    narrowing = 2.3 * height * height + 9.0 * max(0.14 - height, 0.0)
    return sample(noise, CUMULUS, x * clouds.scale, y * clouds.scale) - clouds.level - narrowing


@inlined
def _behind_heaps(shot: Shot, clouds: Clouds, noise: Array, way: Vector, air: Colour) -> Colour:
    slant = 1.0 / math.sqrt(way[2] * way[2] + 0.006)  # finite at the horizon, as the earth is round
    x, y = way[0] * slant + clouds.east * 0.4, way[1] * slant + clouds.north * 0.4
    nearness = fade(slant * 1.6 / clouds.reach)
    if clouds.deck > 0:
        thick = sample(noise, VAPOUR, x * 34, y * 34)
        sunward = sample(noise, VAPOUR, x * 34 + shot.sun_direction[0] * 3, y * 34 + shot.sun_direction[1] * 3)
        relief = 0.8 * sample(noise, ROLLING, x * 22, y * 22) + 0.8 * thick + 0.6 * (sunward - thick)
        gain = 1.0 - relief * clouds.deck * nearness
        gain = 0.5 + 0.5 * gain * abs(gain) + 0.12 * way[2]
        return air[0] * gain, air[1] * gain, air[2] * (gain * 0.9 + 0.1)
    miss = 1.0 - dot(way, shot.sun_direction)
    colour = blend(shot.zenith, air, fade(max(way[2], 0.0) * 5.5))
    colour = plus(colour, shot.sun, 0.16 / (1.0 + 16.0 * miss) + 0.4 / (1.0 + 260.0 * miss) + 9 * fade(miss * 7000))
    bend = sample(noise, ROLLING, x * 30, y * 30)
    wisps = sample(noise, VAPOUR, (x + y) * 50 * clouds.stretch + bend * 3, (x - y) * 50 + bend * 9)
    wisps = 0.6 * wisps + 0.7 * sample(noise, ROLLING, y * 26, x * 26)
    wisps += clouds.mackerel * nearness * sample(noise, GRAIN, x * 120, y * 120)
    white = plus(times(shot.haze, 0.6), shot.sun, 0.28 + 0.4 / (1.0 + 12.0 * miss))
    return blend(colour, white, smoothstep(wisps * 0.36 + 0.15) * clouds.cirrus * nearness)


@inlined
def _with_heaps(
    shot: Shot, clouds: Clouds, noise: Array, volume: Array, way: Vector, air: Colour, behind: Colour, stagger: float
) -> Colour:
    rise = math.sqrt(way[2] * way[2] + 0.0006)
    along, end = clouds.base / rise, min((clouds.base + clouds.thickness) / rise, clouds.reach * 2.6)
    sun, grain = shot.sun_direction, clouds.scale * 1.25
    left, sunlit, ambient, hazy = 1.0, 0.0, 0.0, 0.0
    along += stagger * (0.03 + 0.007 * along)
    while along < end and left > 0.03:
        x, y, z = clouds.east + way[0] * along, clouds.north + way[1] * along, rise * along
        step, density = 0.03 + 0.007 * along, _heap(clouds, noise, x, y, z)
        if density > -0.65:
            density += 0.27 * _billow(volume, x * grain, y * grain, z * grain)
        fine = 0.0
        if density > -0.3:
            fine = 0.135 * _billow(volume, y * grain * 3.3, z * grain * 3.3, x * grain * 3.3)
            density += fine
        if density > 0:
            taken = left * (1.0 - fade(density * clouds.opacity * step))
            x1, y1, z1 = x + sun[0] * 0.11, y + sun[1] * 0.11, z + sun[2] * 0.11
            near = _heap(clouds, noise, x1, y1, z1) + 0.27 * _billow(volume, x1 * grain, y1 * grain, z1 * grain)
            far = _heap(clouds, noise, x + sun[0] * 0.36, y + sun[1] * 0.36, z + sun[2] * 0.36)
            shade = 1.7 * max(near + 0.1 - 0.4 * fine, 0.0) + 1.3 * max(far + 0.1, 0.0)
            seen = fade(along / clouds.reach) * clamp(2.6 - along / clouds.reach)
            sunlit += taken * seen / (1.0 + shade + 0.5 * shade * shade)
            ambient += taken * seen * (0.72 + 0.4 * (z - clouds.base) / clouds.thickness + 0.2 / (1.0 + shade))
            hazy += taken * (1.0 - seen)
            left -= taken
        along += max(step, (-density - 0.35) * 4.0 / clouds.scale)
    spare = max(left - 0.03, 0.0) / 0.97
    share = (1.0 - spare) / max(1.0 - left, 1e-6)
    colour = times(behind, spare + hazy * share)
    if clouds.deck > 0:
        return plus(colour, blend(air, shot.haze, 0.5), (ambient * (0.95 - 1.3 * clouds.deck) + sunlit * 0.3) * share)
    colour = plus(colour, blend(shot.sky, shot.haze, 0.3), ambient * share * 0.78)
    return plus(colour, shot.sun, sunlit * share * (0.44 + 0.5 / (1.0 + 10.0 * (1.0 - dot(way, sun)))))


@shot_kernel
def _paint(shot: Shot, clouds: Clouds, noise: Array, volume: Array, small: Array) -> None:
    for row in range(small.shape[0]):
        for column in range(small.shape[1]):
            x, y, z = ray(shot, 2.0 * column + 1, 2.0 * row + 1)
            way = normalised(x, y, z)
            air = airlight(shot, way)
            colour = _behind_heaps(shot, clouds, noise, way, air)
            if clouds.level < _NO_HEAPS and z > 0:
                stagger = 0.5 * ((row ^ column) & 1) + 0.25 * (row & 1)
                colour = _with_heaps(shot, clouds, noise, volume, way, air, colour, stagger)
            # The lowest sky is all haze, so that far land melts into it.
            put(small, row, column, blend(air, colour, smoothstep(way[2] / (0.03 + 45 * shot.extinction[1]))))
