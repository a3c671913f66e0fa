"""Handles and cradles that several payloads share."""

from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, Part, transformed
from .finishes import RUBBER
from .solids import cylinder, rotation, tube


def grip(half: float, z: float, material: Material = RUBBER) -> Part:
    return tube([(-half, 0, z), (-half * 0.8, 0, -0.05), (half * 0.8, 0, -0.05), (half, 0, z)], 0.08, material)


def tilted(mesh: Mesh, z: float, draws: Draws) -> Mesh:
    """Aimed somewhat downwards about the origin, and then lowered to `z`."""
    return transformed(mesh, rotation(pitch=draws.uniform(0.0, 0.5)), (0, 0, z))


def yoke(half: float, z: float, material: Material) -> Mesh:
    arms = [(0, -half, z), (0, -half, -0.75), (0, 0.3 - half, -0.45), (0, half - 0.3, -0.45), (0, half, -0.75)]
    return [
        cylinder((0, 0, -0.5), (0, 0, 0), 0.45, material),
        tube([*arms, (0, half, z)], 0.12, material),
        cylinder((0, -half - 0.15, z), (0, half + 0.15, z), 0.3, material),
    ]
