"""Rounded solids."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...engine.arrays import Array, Vector, cross, unit
from ...engine.material import Material
from ...engine.mesh import Mesh, Part, box, fan, loft
from ...engine.plane import Point, Rect

SPAN = 10.0
"""The engine's shadows and textures are tuned to things of about this size, so each model is drawn at it."""

Points = Sequence[Vector] | Array


def _round(sides: int, squareness: float = 0.0) -> Array:
    """A closed unit circle that tends to a square as `squareness` nears 1."""
    turns = (np.arange(sides + 1) + 0.5) * math.tau / sides
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    outline: Array = np.sign(circle) * np.abs(circle) ** (1 - squareness)
    return outline


def across(directions: Array) -> tuple[Array, Array]:
    """Two unit vectors square to each direction and to one another."""
    least_used = np.eye(3)[np.abs(directions).reshape(-1, 3).max(axis=0).argmin()]
    first = unit(cross(directions, least_used))
    return first, cross(directions, first)


def brick(centre: Vector, size: Vector, material: Material) -> Part:
    x, y, z = centre
    return box(Rect(x, y, 0.0, size[0], size[1]), z - size[2] / 2, z + size[2] / 2, material)


def pebble_points(size: Vector, squareness: float, rings: int = 8, sides: int = 16) -> Array:
    """(rings, sides, xyz) from top to bottom of an ellipsoid, or of a box with rounded edges."""
    profile = np.concatenate([[(1.0, 1e-3)], _round(2 * rings, squareness)[:rings], [(-1.0, 1e-3)]])
    profile[[0, -1], 0] = profile[[1, -2], 0] if squareness > 0.5 else (1.0, -1.0)
    grid = np.empty((len(profile), sides + 1, 3))
    grid[..., :2] = profile[:, 1, None, None] * _round(sides, squareness)
    grid[..., 2] = profile[:, :1]
    points: Array = grid * size / 2
    return points


def pebble(centre: Vector, size: Vector, material: Material, squareness: float = 0.7) -> Part:
    return loft(pebble_points(size, squareness) + centre, material, smooth=True)


def ball(centre: Vector, radius: float, material: Material) -> Part:
    return pebble(centre, (2 * radius, 2 * radius, 2 * radius), material, 0.0)


def spun(start: Vector, end: Vector, profile: Sequence[Point], material: Material, sides: int = 14) -> Part:
    """A closed solid of (share of the way, radius) stations."""
    shares, radii = np.array([(profile[0][0], 1e-3), *profile, (profile[-1][0], 1e-3)]).T
    axis = np.subtract(end, start)
    circle = _round(sides) @ np.array(across(unit(axis)))
    return loft(start + shares[:, None, None] * axis + radii[:, None, None] * circle, material, smooth=True)


def cylinder(start: Vector, end: Vector, radius: float, material: Material) -> Part:
    profile = [(0.0, radius * 0.94), (0.02, radius), (0.98, radius), (1.0, radius * 0.94)]
    return spun(start, end, profile, material, 14 if radius > 0.2 else 8)


def tube(points: Points, radius: float, material: Material) -> Part:
    path = np.asarray(points, np.float64)
    first, second = across(unit(np.gradient(path, axis=0)))
    circle = _round(6) * radius
    rings = path[:, None] + circle[:, :1] * first[:, None] + circle[:, 1:] * second[:, None]
    return loft(rings, material, smooth=True)


def arc(centre: Vector, first: Vector, second: Vector, start: float = 0.0, end: float = 1.0) -> Array:
    """Points on the ellipse with these two half-axes; `start` and `end` are in turns."""
    turns = np.linspace(start, end, max(5, round(24 * (end - start)) + 1))[:, None] * math.tau
    points: Array = centre + np.cos(turns) * first + np.sin(turns) * second
    return points


def hull(stations: Sequence[tuple[float, float, float, float]], material: Material, squareness: float = 0.0) -> Part:
    """A closed body of (x, half-width, half-height, z) sections."""
    ends = [(x, 1e-3, 1e-3, z) for x, _, _, z in (stations[0], stations[-1])]
    table = np.array([ends[0], *stations, ends[1]])
    grid = np.empty((len(table), 17, 3))
    grid[..., 0] = table[:, :1]
    grid[..., 1:] = table[:, None, 1:3] * _round(16, squareness)
    grid[..., 2] += table[:, 3:]
    return loft(grid, material, smooth=True)


def plate(outline: Sequence[Point], thickness: float, material: Material, y: float = 0.0) -> Mesh:
    """An upright (x, z) outline with bevelled edges. All of it must be in sight of its own middle."""
    points = np.array([*outline, outline[0]])
    middle = points[:-1].mean(axis=0)
    inset = points + unit(middle - points) * thickness * 0.2
    layers = [
        [(x, y + share * thickness, z) for x, z in ring]
        for ring, share in ((inset, -0.5), (points, -0.25), (points, 0.25), (inset, 0.5))
    ]
    faces = [fan([(middle[0], layer[0][1], middle[1]), *layer], material) for layer in (layers[0], layers[-1])]
    return [loft(layers, material), *faces]


def rotation(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Array:
    """Positive pitch puts the nose down, and positive roll the right side."""
    (cy, sy), (cp, sp), (cr, sr) = ((math.cos(angle), math.sin(angle)) for angle in (yaw, pitch, roll))
    about_z = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    about_y = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    matrix: Array = about_z @ about_y @ np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    return matrix


def corners(mesh: Mesh) -> Array:
    return np.concatenate([part.triangles for part in mesh]).reshape(-1, 3)


def merged(mesh: Mesh, scale: float = 1.0) -> Mesh:
    """One part for each material, which is much quicker to move."""
    groups: dict[Material, Mesh] = defaultdict(list)
    for part in mesh:
        groups[part.material].append(part)
    return [
        Part(
            np.concatenate([part.triangles for part in parts]) * scale,
            material,
            np.concatenate([0 * part.triangles if part.normals is None else part.normals for part in parts]),
        )
        for material, parts in groups.items()
    ]
