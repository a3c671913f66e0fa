"""The parts that airframes share: arms, motors, rotors, legs and aerials."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...engine.arrays import UP, Array, Vector
from ...engine.material import Material
from ...engine.mesh import Mesh, Part, loft
from .finishes import CARBON, GUNMETAL, RUBBER, STEEL
from .solids import across, ball, cylinder, pebble, spun, tube

SHELL, TRIM = Material((0.5, 0.5, 0.5), "shell"), Material((0.5, 0.5, 0.5), "trim")
"""Stand-ins for a flight's own paint."""
_RED_LED, _GREEN_LED = Material((7.0, 0.1, 0.06), translucency=0.3), Material((0.1, 4.5, 0.5), translucency=0.3)

_RINGS = np.array([0.04, 0.2, 0.4, 0.62, 0.82, 0.94, 1.0])
_RING_OPACITY = np.array([1.25, 1.15, 0.95, 0.75, 0.6, 0.62])
_SECTORS = 48


class Rotor(NamedTuple):
    centre: Vector
    radius: float
    axis: Vector = UP

    def disc(self) -> Part:
        """Slightly coned, as loaded blades are, so that it does not vanish edge-on."""
        turns = np.linspace(0, math.tau, _SECTORS + 1)
        circle = np.column_stack([np.cos(turns), np.sin(turns)]) @ np.array(across(np.array(self.axis)))
        return loft(self.centre + _RINGS[:, None, None] * self.radius * (circle + 0.07 * np.array(self.axis)), CARBON)


def disc_opacity(phase: float, smear: float) -> Array:
    """For each triangle of a disc: two blades, smeared over `smear` (0 to 1) of their turn."""
    blades = np.abs(np.cos(np.arange(_SECTORS) * math.tau / _SECTORS + phase)) ** (2 + 22 * (1 - smear) ** 2)
    opacity: Array = np.outer(_RING_OPACITY, 0.2 + 0.08 * smear + (0.7 - 0.4 * smear) * blades)
    return np.minimum(opacity, 0.95).repeat(2)


@dataclass
class Airframe:
    belly: float
    """The height of the underside, where a load is fixed."""
    mesh: Mesh = field(default_factory=list)
    rotors: list[Rotor] = field(default_factory=list)

    def add(self, *parts: Part) -> None:
        self.mesh += parts

    def motor(self, at: Vector, size: float, blade: float, up: int = 1) -> None:
        x, y, z = at
        hub = (x, y, z + up * size * 2.3)
        self.add(cylinder(at, (x, y, z + up * size * 1.7), size, GUNMETAL), cylinder(at, hub, size * 0.35, STEEL))
        self.rotors.append(Rotor((x, y, z + up * size * 2.0), blade))

    def lamp(self, at: Vector, radius: float = 0.1) -> None:
        self.add(ball(at, radius, _RED_LED if at[0] > 0 else _GREEN_LED))

    def arms(
        self, tips: Iterable[Vector], radius: float, blade: float, motor: float = 0.24,
        material: Material = CARBON, coaxial: bool = False,
    ) -> None:  # fmt: skip
        """Tubes from the middle, each with a motor above its tip and a lamp or a second motor below."""
        for x, y, z in tips:
            self.add(
                tube([(0, 0, 0), (x, y, z)], radius, material),
                cylinder((x * 0.3, y * 0.3, z * 0.3), (x * 0.42, y * 0.42, z * 0.42), radius * 1.45, GUNMETAL),
                pebble((x, y, z), (motor * 2.4, motor * 2.4, radius * 2.8), TRIM if x > 0 else CARBON, 0.4),
            )
            self.motor((x, y, z + radius), motor, blade)
            if coaxial:
                self.motor((x, y, z - radius), motor, blade, up=-1)
            inboard = 0.82 if coaxial else 1.0
            self.lamp((x * inboard, y * inboard, z - radius * 1.4))

    def skids(self, spread: float, drop: float, length: float, radius: float = 0.07) -> None:
        """A T-shaped leg on each side."""
        for y in (-spread, spread):
            self.add(
                tube([(0, y * 0.35, self.belly + 0.2), (0, y, -drop)], radius * 1.2, CARBON),
                tube([(-length / 2, y, -drop), (length / 2, y, -drop)], radius, CARBON),
            )
            for x in (-length / 2, length / 2):
                self.add(cylinder((x * 0.7, y, -drop), (x, y, -drop), radius * 1.7, RUBBER))

    def hoops(self, spread: float, drop: float, length: float, radius: float, material: Material) -> None:
        """A bent rail on two struts on each side."""
        for y in (-spread, spread):
            half = [(0.28, 0.45, self.belly + 0.25), (0.4, 0.85, -drop * 0.6), (0.5, 1, 0.15 - drop), (0.42, 1, -drop)]
            path = [(x * length, share * y, z) for x, share, z in half]
            self.add(tube(path + [(-x, side, z) for x, side, z in reversed(path)], radius, material))

    def stilts(self, tips: Iterable[Vector], drop: float, splay: float = 1.2) -> None:
        for x, y, z in tips:
            foot = (x * splay, y * splay, -drop)
            self.add(tube([(x, y, z), foot], 0.065, CARBON), ball(foot, 0.12, RUBBER))

    def mast(self, x: float, y: float, top: float) -> None:
        """A satellite receiver on a stalk."""
        puck = spun((x, y, top), (x, y, top + 0.2), [(0, 0.28), (0.6, 0.28), (1, 0.15)], SHELL)
        self.add(tube([(x, y, 0), (x, y, top)], 0.04, CARBON), puck)


def star(count: int, reach: float, rise: float = 0.0, offset: float = 0.5) -> list[Vector]:
    """Evenly spaced tips; with no `offset`, the first points forward."""
    turns = [(index + offset) * math.tau / count for index in range(count)]
    return [(reach * math.cos(turn), reach * math.sin(turn), rise) for turn in turns]


def rectangle(x: float, y: float, z: float = 0.0) -> list[Vector]:
    return [(x, y, z), (-x, y, z), (-x, -y, z), (x, -y, z)]
