"""Draws trees, with as many leaves as their size in the frame can show."""

import math

import numpy as np

from ...engine.arrays import Array
from ...engine.jit import blend, clamp, dot, inlined
from ..taxonomy import FRAME_HEIGHT, FRAME_WIDTH
from .scenery import ANGLE, FOLIAGE, SHAPE, STATURE, X, Y, Z
from .shot import EYE_HEIGHT, FOCAL, Shot, airlight, lit, project, shot_kernel, times, veiled
from .trees import BARE, BUSH, LEAVES, SPRUCE, VARIANTS, grove

_LEAF_SIZES = (0.72, 0.46, 0.55, 0.4, 1.3, 0.0)  # by kind: the radius of a leaf that stood for them all
_BARK = (0.1, 0.082, 0.068)


def visible_trees(shot: Shot, trees: Array) -> Array:
    """Those that may reach into the frame, the nearest first."""
    column, row, depth = project(shot, trees[:, :3] + np.outer(trees[:, STATURE], (0, 0, 1.15))).T
    size = FOCAL * trees[:, STATURE] / np.maximum(depth, 1)
    seen = (depth > 5) & (np.abs(column - FRAME_WIDTH / 2) < FRAME_WIDTH / 2 + size) & (row < FRAME_HEIGHT)
    nearest_first: Array = trees[seen][np.argsort(depth[seen], kind="stable")]
    return nearest_first


def limbs_of(trees: Array) -> list[Array]:
    """Trunks and branches, as rows like those of `Scenery.rods`."""
    rods = []
    for x, y, z, angle, stature, shape in trees[:, :FOLIAGE].tolist():
        size, bare = FOCAL * stature / math.hypot(x, y), shape // VARIANTS == BARE
        if bare or (size > 25 and shape // VARIANTS != BUSH):
            limbs = grove().limbs[int(shape)][: int(20 + size * 9 if bare else size / 5)]
            cos, sin = math.cos(angle), math.sin(angle)
            turn = np.array([[cos, sin, 0, 0], [-sin, cos, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]) * stature
            rows = np.empty((len(limbs), 11))
            rows[:, :8], rows[:, 8:] = (limbs @ turn + (x, y, z, 0)).reshape(-1, 8), _BARK
            rods.append(rows)
    return rods


@inlined
def _packed(colour: tuple[float, float, float]) -> int:
    red, green, blue = math.sqrt(clamp(colour[0])), math.sqrt(clamp(colour[1])), math.sqrt(clamp(colour[2]))
    return -2 - (int(red * 1023) << 20 | int(green * 1023) << 10 | int(blue * 1023))


@shot_kernel
def draw_leaves(shot: Shot, trees: Array, leaves: Array, top: int, ids: Array, depth: Array) -> None:
    """Into a raster of twice the frame's size that starts at its row `top`. A leaf's id is its packed colour."""
    for tree in trees:
        shape, stature, cos, sin = int(tree[SHAPE]), tree[STATURE], math.cos(tree[ANGLE]), math.sin(tree[ANGLE])
        if shape // VARIANTS == BARE:
            continue
        foot = (tree[X], tree[Y], tree[Z] - EYE_HEIGHT)
        distance = dot(foot, shot.forward)
        size, air = FOCAL * stature / distance, airlight(shot, foot)
        count = min(int(30 + size * size * 0.45), LEAVES)
        fullest = 2 * size * _LEAF_SIZES[shape // VARIANTS] / math.sqrt(count)
        for index in range(count):
            leaf = leaves[shape, index]
            x, y = (leaf[0] * cos - leaf[1] * sin) * stature, (leaf[0] * sin + leaf[1] * cos) * stature
            point = (foot[0] + x, foot[1] + y, foot[2] + leaf[2] * stature)
            nearness = 1 / dot(point, shot.forward)
            column = FRAME_WIDTH + 2 * FOCAL * dot(point, shot.right) * nearness
            row = FRAME_HEIGHT - 2 * FOCAL * dot(point, shot.up) * nearness - 2 * top
            paint, radius = 0, max(fullest * (1.3 - leaf[2] if shape // VARIANTS == SPRUCE else 1.0), 0.7)
            for down in range(max(int(row - radius + 0.5), 0), min(int(row + radius + 0.5), len(ids))):
                half = math.sqrt(max(radius * radius - (down + 0.5 - row) ** 2, 0.0))
                for across in range(max(int(column - half + 0.5), 0), min(int(column + half + 0.5), ids.shape[1])):
                    if -nearness < depth[down, across]:
                        if paint == 0:
                            normal = (leaf[3] * cos - leaf[4] * sin, leaf[3] * sin + leaf[4] * cos, float(leaf[5]))
                            colour = times((tree[FOLIAGE], tree[FOLIAGE + 1], tree[FOLIAGE + 2]), float(leaf[7]))
                            laden = shot.snow * clamp((normal[2] - 0.3) * 1.2 + (leaf[7] - 1)) * leaf[6] * 0.6
                            sunlit = (clamp(dot(normal, shot.sun_direction) + 0.15) + 0.08) * leaf[6]
                            colour = lit(
                                shot, blend(colour, (0.7, 0.72, 0.76), laden), sunlit, normal[2], float(leaf[6])
                            )
                            paint = _packed(veiled(shot, colour, air, distance))
                        ids[down, across], depth[down, across] = paint, -nearness


@shot_kernel
def shade_ground(shot: Shot, feet: Array, depth: Array, image: Array) -> None:
    """Darken a disc of ground around each (column, row, depth, radius in metres)."""
    for index in range(len(feet)):
        column, row, distance, radius = feet[index, 0], feet[index, 1], feet[index, 2], feet[index, 3]
        wide = FOCAL * radius / distance
        tall, strength = 1.5 + wide * 2 * EYE_HEIGHT / distance, 0.6 / (1 + 4 * distance * shot.extinction[1]) ** 2
        for down in range(max(int(row - tall), 0), min(int(row + tall) + 1, FRAME_HEIGHT)):
            for across in range(max(int(column - wide), 0), min(int(column + wide) + 1, FRAME_WIDTH)):
                off = ((across - column) / wide) ** 2 + ((depth[down, across] - distance) / (radius * 1.5)) ** 2
                for band in range(3):
                    image[down, across, band] *= 1 - strength * clamp(1.5 - 1.5 * off)
