"""The rig of cameras, and where a flight is at each instant."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..engine.arrays import Array, unit
from ..engine.camera import Camera, perspective
from ..engine.draws import Draws
from .models.solids import rotation
from .taxonomy import CAMERAS, FIELD_OF_VIEW, FRAME_HEIGHT, FRAME_WIDTH

FOCAL_LENGTH = FRAME_WIDTH / 2 / math.tan(math.radians(FIELD_OF_VIEW) / 2)
LEAST_PITCH, MOST_PITCH = 6.0, 22.0
_HALF_HEIGHT = math.degrees(math.atan(FRAME_HEIGHT / 2 / FOCAL_LENGTH))
_LONGEST = 100_003  # instants, after which a flight starts again


def direction(bearing: float, elevation: float) -> Array:
    level = math.cos(elevation)
    return np.array([level * math.cos(bearing), level * math.sin(bearing), math.sin(elevation)])


class Aim(NamedTuple):
    """One camera of the rig, and how far up it is tilted, in degrees."""

    camera: int
    pitch: float

    @classmethod
    def towards(cls, bearing: float, elevation: float, draws: Draws) -> "Aim":
        """The camera that sees this direction, tilted to have it anywhere in the frame."""
        degrees = math.degrees(elevation)
        pitch = draws.uniform(max(LEAST_PITCH, degrees - _HALF_HEIGHT), min(MOST_PITCH, degrees + _HALF_HEIGHT))
        return cls(round(bearing / math.tau * CAMERAS) % CAMERAS, pitch)

    @property
    def heading(self) -> float:
        return self.camera * 360 / CAMERAS

    def seeing(self, position: Array) -> Camera:
        """This camera in the coordinates of a thing that is at `position` from the rig."""
        x, y, z = direction(math.radians(self.heading), math.radians(self.pitch)) - position
        return perspective(tuple(-position), (x, y, z), FIELD_OF_VIEW, FRAME_WIDTH, FRAME_HEIGHT)


class Pose(NamedTuple):
    bearing: float
    elevation: float
    attitude: Array
    travel: Array


@dataclass(frozen=True)
class Course:
    """A circle or a spiral round the rig, in units of its radius: the width asked of a frame sets its scale."""

    centre: Array
    start: float
    rate: float  # radians a second, anticlockwise
    height: float
    spiral: bool
    crab: float  # between the nose and the way it flies
    bank: float

    @classmethod
    def of(cls, seed: int) -> "Course":
        draws = Draws("course", seed)
        centre = direction(draws.angle(), 0.0) * draws.uniform(0.1, 0.55)
        start, rate = draws.angle(), draws.sign() * draws.uniform(0.15, 0.4)
        crab = draws.around(0.4) if draws.chance(0.5) else draws.angle()
        return cls(centre, start, rate, draws.uniform(0.06, 0.6), draws.chance(0.5), crab, draws.uniform(0.03, 0.3))

    def _position(self, seconds: float) -> Array:
        turn = self.start + self.rate * seconds
        radius, height = 1.0, self.height
        if self.spiral:
            climbed = abs(turn / 9.7 % 2 - 1)
            radius, height = 0.8 + 0.4 * climbed, 0.03 + 0.65 * climbed
        position: Array = self.centre + np.array([radius * math.cos(turn), radius * math.sin(turn), height])
        return position

    def pose(self, seconds: float, least_elevation: float, draws: Draws) -> Pose:
        """Banked into the turn and leaning into its speed, with gusts on top."""
        x, y, z = position = self._position(seconds)
        travel = unit(self._position(seconds + 0.1) - position + draws.uniforms(3, -0.008, 0.008))
        elevation = math.atan2(z, math.hypot(x, y)) + draws.around(0.08)
        elevation = min(least_elevation + abs(elevation - least_elevation), draws.uniform(0.5, 0.68))
        track = math.atan2(travel[1], travel[0])
        roll = draws.around(0.12) - math.copysign(self.bank, self.rate)
        lean = rotation(track, draws.uniform(-0.08, 0.25), roll)
        attitude = lean @ rotation(self.crab + draws.around(0.7))
        return Pose(math.atan2(y, x), elevation, attitude, travel)


def seconds_at(index: int) -> float:
    return index % _LONGEST * 2.3
