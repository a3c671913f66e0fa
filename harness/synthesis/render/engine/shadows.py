"""How much of the sun and of the sky each pixel of a view can see."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .camera import framing
from .filters import convolve
from .jit import dot, grid_indices, inlined, kernel
from .noise import scatter
from .raster import rasterise, transform
from .scene import BACKGROUND
from .view import View, vector_at

SKY_DIRECTIONS = 16
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_SUN_TAPS = ((-0.9, -0.3), (0.3, -0.9), (0.9, 0.3), (-0.3, 0.9))


class SunShadows(NamedTuple):
    lit: Array  # 0 to 1
    casters: Array  # the triangle that shades each pixel, or BACKGROUND


def sun_shadows(view: View, sun: Array, texel: float) -> SunShadows:
    camera = framing(view.sample_points(), sun, texel)
    shape = view.triangle_ids.shape
    shadows = SunShadows(np.ones(shape, np.float32), np.full(shape, BACKGROUND, np.int32))
    _test_sun(view.positions, view.normals, camera.matrix, *rasterise(view.scene.triangles, camera), *shadows)
    return shadows


def sky_openness(view: View, texel: float) -> Array:
    """Ambient occlusion from coarse shadow maps. The pixels of each 2 x 2 block share out the directions."""
    points = view.sample_points()
    seen, total = np.zeros((2, *view.triangle_ids.shape), np.float32)
    for index in range(SKY_DIRECTIONS):
        # Even steps in the squared radius weight the sky by its cosine, as level ground receives it.
        radius, turn = math.sqrt((index + 0.5) / SKY_DIRECTIONS * 0.92), index * _GOLDEN_ANGLE
        direction = np.array([radius * math.cos(turn), radius * math.sin(turn), math.sqrt(1 - radius**2)])
        camera = framing(points, direction, texel)
        depth = rasterise(view.scene.triangles, camera).depth
        _test_sky(view.positions, view.normals, camera.matrix, camera.eye, depth, index, seen, total)
    pooled = convolve(np.stack([seen, total], axis=-1), np.array([0.25, 0.5, 0.25]))
    openness: Array = (pooled[..., 0] + 0.01) / (pooled[..., 1] + 0.01)
    return openness


@inlined
def _texel_at(depth: Array, x: float, y: float) -> tuple[int, int]:
    return min(max(int(y), 0), depth.shape[0] - 1), min(max(int(x), 0), depth.shape[1] - 1)


@inlined
def _texel_size(matrix: Array) -> float:
    return 1.0 / math.sqrt(dot(matrix[0], matrix[0]))


@inlined
def _lifted(matrix: Array, positions: Array, normals: Array, row: int, column: int, lift: float) -> tuple[float, ...]:
    """A pixel's place in a shadow map, moved off its surface so that the surface does not shade itself."""
    point, normal = vector_at(positions, row, column), vector_at(normals, row, column)
    return transform(matrix, point[0] + normal[0] * lift, point[1] + normal[1] * lift, point[2] + normal[2] * lift)


@kernel
def _test_sun(
    positions: Array, normals: Array, matrix: Array, ids: Array, depth: Array, lit: Array, casters: Array
) -> None:
    texel = _texel_size(matrix)
    for row, column in grid_indices(*lit.shape):
        x, y, z, _ = _lifted(matrix, positions, normals, row, column, 1.7 * texel)
        centre = _texel_at(depth, x, y)
        gap = z - depth[centre]
        if gap > texel:
            casters[row, column] = ids[centre]
        # The sun has a width, so a shadow's edge softens with distance from what casts it.
        spread = 1.0 + min(max(gap, 0.0), 30.0) * 0.008 / texel
        blocked = 0
        for tap_x, tap_y in _SUN_TAPS:
            blocked += z - depth[_texel_at(depth, x + tap_x * spread, y + tap_y * spread)] > texel * spread
        lit[row, column] = 1.0 - blocked / 4


@kernel
def _test_sky(
    positions: Array,
    normals: Array,
    matrix: Array,
    direction: Array,
    depth: Array,
    index: int,
    seen: Array,
    total: Array,
) -> None:
    texel = _texel_size(matrix)
    for row in range(index & 1, seen.shape[0], 2):
        for column in range(index >> 1 & 1, seen.shape[1], 2):
            weight = dot(vector_at(normals, row, column), direction) / direction[2]
            if weight <= 0:
                continue
            x, y, z, _ = _lifted(matrix, positions, normals, row, column, 0.9 * texel)
            # Far blockers are looked up further aside, which blurs them as a wide patch of sky would.
            aside_x, aside_y = scatter(row + index, column) / texel, scatter(column, row - index) / texel
            near = z - depth[_texel_at(depth, x + 0.2 * aside_x, y + 0.2 * aside_y)]
            middle = z - depth[_texel_at(depth, x + 1.3 * aside_x, y + 1.3 * aside_y)]
            far = z - depth[_texel_at(depth, x + 4.5 * aside_x, y + 4.5 * aside_y)]
            total[row, column] += weight
            if not (0.5 * texel < near < 3.5 or 2.5 < middle < 10.0 or far > 8.0):
                seen[row, column] += weight
