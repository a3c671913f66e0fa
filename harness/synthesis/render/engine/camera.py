"""Cameras. Pixel (0, 0) covers the top left unit square, and depth grows away from the viewer."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .arrays import UP, Array, Vector, cross, unit
from .plane import Point, Rect


@dataclass(frozen=True)
class Camera:
    matrix: Array  # world (x, y, z, 1) to (column, row, depth, 1), up to scale
    eye: Array  # homogeneous: a position, or the direction of a viewer at infinity
    width: int
    height: int

    def project(self, points: Array) -> Array:
        """(..., xyz) to (..., column row depth)."""
        clip = points @ self.matrix[:, :3].T + self.matrix[:, 3]
        projected: Array = clip[..., :3] / clip[..., 3:]
        return projected

    def supersampled(self, factor: int) -> "Camera":
        matrix = self.matrix * np.array([[factor], [factor], [1], [1]])
        return replace(self, matrix=matrix, width=self.width * factor, height=self.height * factor)

    def cropped(self, left: int, top: int, width: int, height: int) -> "Camera":
        matrix = self.matrix - np.outer((left, top, 0, 0), self.matrix[3])
        return replace(self, matrix=matrix, width=width, height=height)


def _axes(forward: Array) -> tuple[Array, Array]:
    """The image's right and down directions, with the horizon level."""
    right = unit(cross(forward, UP if abs(forward[2]) < 0.9999 else (0.0, 1.0, 0.0)))
    return right, cross(forward, right)


def perspective(eye: Vector, target: Vector, field_of_view: float, width: int, height: int) -> Camera:
    """A pinhole camera; `field_of_view` is horizontal, in degrees."""
    forward = unit(np.subtract(target, eye))
    right, down = _axes(forward)
    focal = width / 2 / math.tan(math.radians(field_of_view) / 2)
    rows = np.array([focal * right + width / 2 * forward, focal * down + height / 2 * forward, np.zeros(3), forward])
    matrix = np.column_stack([rows, -rows @ eye])
    matrix[2, 3] = -1.0  # minus the reciprocal of distance, which is linear across the image
    return Camera(matrix, np.array([*eye, 1.0]), width, height)


def orthographic(ground: Rect, width: int, height: int, lean: Point = (0.0, 0.0)) -> Camera:
    """A view straight down onto `ground`, in which a point one metre up appears `lean` metres from its foot."""
    cos, sin = math.cos(ground.angle), math.sin(ground.angle)
    flat = np.array([[cos, sin], [sin, -cos]]) * [[width / ground.length], [height / ground.width]]
    matrix = np.diag([0.0, 0.0, -1.0, 1.0])
    matrix[:2] = np.column_stack([flat, flat @ lean, (width / 2, height / 2) - flat @ (ground.x, ground.y)])
    return Camera(matrix, np.append(unit((-lean[0], -lean[1], 1.0)), 0.0), width, height)


def framing(points: Array, direction: Array, texel: float, largest: int = 2048) -> Camera:
    """A parallel view from `direction` that holds `points`, with depth in metres: the camera of a shadow map."""
    rows = np.array([*_axes(-direction), -direction])
    seen = rows[:2] @ points.T
    extent = np.ptp(seen, axis=1) + 4.0
    texel = max(texel, float(extent.max()) / largest)
    matrix = np.eye(4)
    matrix[:3, :3] = rows / [[texel], [texel], [1.0]]
    matrix[:2, 3] = -np.floor((seen.min(axis=1) - 2.0) / texel)  # whole texels, so rounding cannot shift the grid
    return Camera(matrix, np.append(direction, 0.0), int(extent[0] / texel) + 1, int(extent[1] / texel) + 1)
