"""Triangle meshes and the solids that objects are built from. z is up; lengths are metres."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Array, Vector, cross, unit
from .material import Material
from .plane import Rect


class Part(NamedTuple):
    """Triangles of one material. They have two sides, so winding does not matter."""

    triangles: Array  # (n, 3 corners, xyz)
    material: Material
    normals: Array | None = None  # per corner; flat when absent
    tints: Array | None = None  # (n, rgb) multipliers


Mesh = list[Part]


def placed(mesh: Mesh, frame: Rect, z: float = 0.0) -> Mesh:
    """Move a mesh from its own coordinates into `frame`."""
    cos, sin = math.cos(frame.angle), math.sin(frame.angle)
    return transformed(mesh, np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]]), (frame.x, frame.y, z))


def transformed(mesh: Mesh, rotation: Array, shift: Vector) -> Mesh:
    def rotated(vectors: Array) -> Array:
        result: Array = (vectors.reshape(-1, 3) @ rotation.T).reshape(-1, 3, 3)
        return result

    return [
        Part(rotated(triangles) + shift, material, None if normals is None else rotated(normals), tints)
        for triangles, material, normals, tints in mesh
    ]


def _quads(grid: Array) -> Array:
    """(rows, columns, xyz) points to (rows - 1, columns - 1, 2 triangles, 3 corners, xyz)."""
    quads = np.empty((grid.shape[0] - 1, grid.shape[1] - 1, 2, 3, 3))
    quads[:, :, :, 0] = grid[:-1, :-1, None]
    quads[:, :, 0, 1] = grid[1:, :-1]
    quads[:, :, 0, 2] = quads[:, :, 1, 1] = grid[1:, 1:]
    quads[:, :, 1, 2] = grid[:-1, 1:]
    return quads


def _smooth_normals(grid: Array) -> Array:
    return _quads(unit(cross(np.gradient(grid, axis=0), np.gradient(grid, axis=1))))


def loft(sections: Array | Sequence[Sequence[Vector]], material: Material, smooth: bool = False) -> Part:
    """A skin stretched over cross-sections that have equal numbers of points."""
    grid = np.asarray(sections, dtype=np.float64)
    normals = _smooth_normals(grid).reshape(-1, 3, 3) if smooth else None
    return Part(_quads(grid).reshape(-1, 3, 3), material, normals)


def panelled_loft(grid: Array, panels: Array, materials: Sequence[Material]) -> Mesh:
    """A smooth loft in which `panels` gives each quad's index into `materials`."""
    quads, normals = _quads(grid), _smooth_normals(grid)
    return [
        Part(quads[panels == index].reshape(-1, 3, 3), material, normals[panels == index].reshape(-1, 3, 3))
        for index, material in enumerate(materials)
    ]


def fan(points: Sequence[Vector], material: Material) -> Part:
    """A flat polygon, all of which can be seen from its first point."""
    triangles = [(points[0], points[index], points[index + 1]) for index in range(1, len(points) - 1)]
    return Part(np.array(triangles, dtype=np.float64), material)


_BOX_FACES = np.array(
    [(4, 5, 6), (4, 6, 7), (0, 1, 2), (0, 2, 3)]
    + [face for a, b in ((0, 1), (1, 2), (2, 3), (3, 0)) for face in ((a, b, b + 4), (a, b + 4, a + 4))]
)


def box(base: Rect, bottom: float, top: float, material: Material, taper: float = 0.0) -> Part:
    """A block whose top is drawn in by `taper` on every side."""
    lower = base.corners()
    upper = base.grown(-taper).corners() if taper else lower
    corners = np.array([(x, y, bottom) for x, y in lower] + [(x, y, top) for x, y in upper])
    return Part(corners[_BOX_FACES], material)


def rim(base: Rect, bottom: float, top: float, thickness: float, material: Material) -> Mesh:
    """Four walls just inside the edge of `base`."""
    return [box(side.part(0, thickness / 2, side.length, thickness), bottom, top, material) for side in base.sides()]


def _circle(sides: int) -> Array:
    return np.array([(math.cos(math.tau * i / sides), math.sin(math.tau * i / sides)) for i in range(sides + 1)])


def lathe(centre: Rect, profile: Sequence[tuple[float, float]], material: Material, sides: int = 12) -> Part:
    """A (radius, height) profile spun about the vertical through `centre`."""
    grid = np.empty((len(profile), sides + 1, 3))
    radii, heights = np.array(profile).T
    grid[..., :2] = radii[:, None, None] * _circle(sides) + (centre.x, centre.y)
    grid[..., 2] = heights[:, None]
    return loft(grid, material)


def drum(centre: Rect, radius: float, bottom: float, top: float, material: Material, sides: int = 10) -> Part:
    return lathe(centre, [(radius, bottom), (radius, top), (0.0, top)], material, sides)


def barrel(length: float, radius: float, height: float, material: Material, dome: float = 0.0) -> Part:
    """A closed cylinder along x with its axis at `height`; `dome` is how far its ends curve back."""
    half = length / 2
    stations = [(-half, 0.01), (dome * 0.3 - half, 0.7), (dome - half, 1.0)]
    stations += [(-x, share) for x, share in reversed(stations)]
    circle = _circle(10) * radius
    sections = [[(x, y * share, height - z * share) for z, y in circle] for x, share in stations]
    return loft(sections, material, smooth=dome > 0)


def lump(size: Vector, roughness: Array, material: Material, smooth: bool = False) -> Part:
    """A dome of the given half-length, half-width and height; `roughness` (rings, sides) scales its points."""
    rings, sides = roughness.shape
    latitude = np.array([(math.cos(a), math.sin(a)) for a in np.linspace(0, math.pi / 2 - 0.01, rings)])
    grid = np.empty((rings, sides + 1, 3))
    grid[..., :2] = latitude[:, :1, None] * _circle(sides)
    grid[..., 2] = latitude[:, 1:]
    return loft(grid * np.concatenate([roughness, roughness[:, :1]], axis=1)[..., None] * size, material, smooth)


def rods(starts: Array, ends: Array, thickness: float, material: Material) -> Part:
    """Thin members, each two crossed ribbons so that it has a width from every side."""
    along = ends - starts
    across = unit(cross(along, (0.01, 0.02, 1.0)))
    triangles = []
    for side in (across * thickness / 2, unit(cross(along, across)) * thickness / 2):
        triangles.append(np.stack([starts - side, starts + side, ends + side], axis=1))
        triangles.append(np.stack([starts - side, ends + side, ends - side], axis=1))
    return Part(np.concatenate(triangles), material)


def bounds(mesh: Mesh) -> tuple[Array, Array]:
    points = np.concatenate([part.triangles for part in mesh]).reshape(-1, 3)
    return points.min(axis=0), points.max(axis=0)
