"""The triangle z-buffer."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .camera import Camera
from .jit import inlined, kernel
from .scene import BACKGROUND

NEAR = 0.05  # metres in front of a perspective camera
Corner = tuple[float, float, float, float]


class Raster(NamedTuple):
    triangle_ids: Array  # BACKGROUND where nothing was drawn
    depth: Array


def rasterise(triangles: Array, camera: Camera) -> Raster:
    shape = (camera.height, camera.width)
    raster = Raster(np.full(shape, BACKGROUND, np.int32), np.full(shape, np.inf, np.float32))
    _draw_all(triangles, camera.matrix, *raster)
    return raster


@inlined
def transform(matrix: Array, x: float, y: float, z: float) -> Corner:
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
        matrix[3, 0] * x + matrix[3, 1] * y + matrix[3, 2] * z + matrix[3, 3],
    )


@inlined
def _divided(corner: Corner) -> Corner:
    scale = 1.0 / corner[3]
    return corner[0] * scale, corner[1] * scale, corner[2] * scale, 1.0


@inlined
def _fill(a: Corner, b: Corner, c: Corner, index: int, ids: Array, depth: Array) -> None:
    """Scan-convert one triangle, covering the pixels whose centres it holds."""
    a, b, c = _divided(a), _divided(b), _divided(c)
    first = max(math.ceil(min(a[1], b[1], c[1]) - 0.5), 0)
    last = min(math.ceil(max(a[1], b[1], c[1]) - 0.5), depth.shape[0])
    leftmost = max(math.ceil(min(a[0], b[0], c[0]) - 0.5), 0)
    rightmost = min(math.ceil(max(a[0], b[0], c[0]) - 0.5), depth.shape[1])
    if first >= last or leftmost >= rightmost:
        return
    if a[1] > b[1]:
        a, b = b, a
    if b[1] > c[1]:
        b, c = c, b
    if a[1] > b[1]:
        a, b = b, a
    area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
    if abs(area) < 1e-9:
        return
    per_column = ((b[2] - a[2]) * (c[1] - a[1]) - (c[2] - a[2]) * (b[1] - a[1])) / area
    per_row = ((c[2] - a[2]) * (b[0] - a[0]) - (b[2] - a[2]) * (c[0] - a[0])) / area
    for row in range(first, last):
        y = row + 0.5
        start, end = (a, b) if y < b[1] else (b, c)
        long_edge = a[0] + (c[0] - a[0]) * (y - a[1]) / (c[1] - a[1])
        short_edge = start[0] + (end[0] - start[0]) * (y - start[1]) / (end[1] - start[1])
        left = max(math.ceil(min(long_edge, short_edge) - 0.5), leftmost)
        right = min(math.ceil(max(long_edge, short_edge) - 0.5), rightmost)
        row_depth = a[2] + (y - a[1]) * per_row + (0.5 - a[0]) * per_column
        for column in range(left, right):
            z = np.float32(row_depth + column * per_column)
            if z < depth[row, column]:
                depth[row, column] = z
                ids[row, column] = index


@inlined
def _on_near_plane(a: Corner, b: Corner) -> Corner:
    share = (NEAR - a[3]) / (b[3] - a[3])
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share, a[2] + (b[2] - a[2]) * share, NEAR


@inlined
def _clipped(a: Corner, b: Corner, c: Corner) -> tuple[Corner, Corner, Corner, Corner]:
    """What is in front of the camera of a triangle that passes behind it; a triangle repeats its last corner."""
    for _ in range(2):
        if not a[3] >= NEAR > c[3]:
            a, b, c = b, c, a
    if b[3] >= NEAR:
        return a, b, _on_near_plane(b, c), _on_near_plane(a, c)
    return a, _on_near_plane(a, b), _on_near_plane(a, c), _on_near_plane(a, c)


@kernel
def _draw_all(triangles: Array, matrix: Array, ids: Array, depth: Array) -> None:
    for index in range(len(triangles)):
        a = transform(matrix, triangles[index, 0, 0], triangles[index, 0, 1], triangles[index, 0, 2])
        b = transform(matrix, triangles[index, 1, 0], triangles[index, 1, 1], triangles[index, 1, 2])
        c = transform(matrix, triangles[index, 2, 0], triangles[index, 2, 1], triangles[index, 2, 2])
        if min(a[3], b[3], c[3]) >= NEAR:
            _fill(a, b, c, index, ids, depth)
        elif max(a[3], b[3], c[3]) >= NEAR:
            a, b, c, d = _clipped(a, b, c)
            _fill(a, b, c, index, ids, depth)
            _fill(a, c, d, index, ids, depth)
