"""One camera under one sky, in the form that the compiled loops read, and the helpers that they share."""

import hashlib
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...engine.arrays import Array, Colour, Vector
from ...engine.jit import Function, blend, dot, inlined, kernel, normalised
from ..taxonomy import FIELD_OF_VIEW, FRAME_HEIGHT, FRAME_WIDTH
from .atmosphere import Atmosphere

EYE_HEIGHT = 2.0
FOCAL = FRAME_WIDTH / 2 / math.tan(math.radians(FIELD_OF_VIEW) / 2)
FAR = 1e9  # the depth of the sky
_DIGEST = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]


class Shot(NamedTuple):
    forward: Vector
    right: Vector
    up: Vector
    sun_direction: Vector
    sun: Colour
    sky: Colour
    ground: Colour
    haze: Colour
    zenith: Colour
    extinction: Colour  # per metre
    snow: float  # 1 where it lies, else 0


def shot_of(air: Atmosphere, heading: float, pitch: float) -> Shot:
    """Angles are in radians."""
    east, north, level, rise = math.cos(heading), math.sin(heading), math.cos(pitch), math.sin(pitch)
    rate = 3 / air.visibility
    return Shot(
        (east * level, north * level, rise),
        (north, -east, 0.0),
        (-east * rise, -north * rise, level),
        air.sun_direction,
        air.sun_colour,
        air.sky_colour,
        air.ground_colour,
        air.haze_colour,
        air.zenith_colour,
        (rate * 0.66, rate * 0.86, rate * 1.2) if air.weather == "clear" else (rate * 0.93, rate, rate * 1.08),
        float(air.weather == "snow"),
    )


def project(shot: Shot, points: Array) -> Array:
    """(..., xyz) to (..., column row depth)."""
    across, up, ahead = np.moveaxis(
        (points - (0, 0, EYE_HEIGHT)) @ np.array([shot.right, shot.up, shot.forward]).T, -1, 0
    )
    scale = FOCAL / np.maximum(ahead, 0.1)
    return np.stack([FRAME_WIDTH / 2 + across * scale, FRAME_HEIGHT / 2 - up * scale, ahead], axis=-1)


def shot_kernel(function: Function) -> Function:
    """A `kernel` that is also compiled anew when the helpers below change."""
    function.__qualname__ += f"_{_DIGEST}"
    return kernel(function)


@inlined
def ray(shot: Shot, column: float, row: float) -> Vector:
    """The step from the eye through a point of the frame that gains one metre of depth."""
    across, up = (column - FRAME_WIDTH / 2) / FOCAL, (FRAME_HEIGHT / 2 - row) / FOCAL
    return (
        shot.forward[0] + shot.right[0] * across + shot.up[0] * up,
        shot.forward[1] + shot.right[1] * across + shot.up[1] * up,
        shot.forward[2] + shot.up[2] * up,
    )


@inlined
def fade(thickness: float) -> float:
    """Close to exp(-thickness), cheaper, and the same on any CPU."""
    root = 1.0 + thickness * (0.25 + thickness * 0.036)
    return 1.0 / (root * root * root * root)


@inlined
def plus(first: Colour, second: Colour, gain: float) -> Colour:
    return first[0] + second[0] * gain, first[1] + second[1] * gain, first[2] + second[2] * gain


@inlined
def times(colour: Colour, gain: float) -> Colour:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain


@inlined
def airlight(shot: Shot, towards: Vector) -> Colour:
    """The colour of endless haze, which is brighter towards the sun."""
    miss = 1.0 - dot(normalised(towards[0], towards[1], towards[2]), shot.sun_direction)
    return plus(times(shot.haze, 0.92), shot.sun, 0.3 / (1.0 + 7.0 * miss))


@inlined
def veiled(shot: Shot, colour: Colour, air: Colour, distance: float) -> Colour:
    return (
        air[0] + (colour[0] - air[0]) * fade(distance * shot.extinction[0]),
        air[1] + (colour[1] - air[1]) * fade(distance * shot.extinction[1]),
        air[2] + (colour[2] - air[2]) * fade(distance * shot.extinction[2]),
    )


@inlined
def lit(shot: Shot, colour: Colour, sunlit: float, upward: float, openness: float) -> Colour:
    light = plus(times(blend(shot.ground, shot.sky, 0.55 + 0.45 * upward), openness), shot.sun, max(sunlit, 0.0))
    return colour[0] * light[0], colour[1] * light[1], colour[2] * light[2]


@inlined
def put(image: Array, row: int, column: int, colour: Colour) -> None:
    image[row, column, 0], image[row, column, 1], image[row, column, 2] = colour
