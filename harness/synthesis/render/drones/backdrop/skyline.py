"""Draws the scenery over the land. Blocks and leaves get four samples a pixel, in the rows that they reach."""

import math

import numpy as np

from ...engine.arrays import Array, Colour, Vector, cross, unit
from ...engine.camera import perspective
from ...engine.jit import blend, clamp, dot, inlined
from ...engine.noise import sample, scatter
from ...engine.raster import rasterise
from ..taxonomy import FIELD_OF_VIEW, FRAME_HEIGHT, FRAME_WIDTH
from . import scenery as parts
from .fields import VAPOUR, sheets
from .foliage import draw_leaves, limbs_of, shade_ground, visible_trees
from .scenery import ANGLE, BAY, HEIGHT, LENGTH, MIRROR, PAINT, PANE_HEIGHT, PANE_WIDTH, STOREY, WIDTH, Scenery, X, Y, Z
from .shot import EYE_HEIGHT, FOCAL, Shot, airlight, lit, plus, project, put, ray, shot_kernel, times, veiled
from .strokes import draw_strokes
from .trees import grove

_CORNERS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) / 2
_SIDES = [face for a, b in ((0, 1), (1, 2), (2, 3), (3, 0)) for face in ((a, b, b + 4), (a, b + 4, a + 4))]
_FACES = np.array([*_SIDES, (4, 5, 6), (4, 6, 7), (0, 2, 1), (0, 3, 2)])


def paint_scenery(scenery: Scenery, shot: Shot, image: Array, depth: Array) -> None:
    blocks = np.array(scenery.blocks, np.float64).reshape(-1, MIRROR + 1)
    trees = visible_trees(shot, np.array(scenery.trees, np.float64).reshape(-1, parts.FOLIAGE + 3))
    corners, statures = _corners(blocks), trees[:, parts.STATURE, None]
    shade_ground(shot, np.column_stack([project(shot, trees[:, :3]), statures * 0.3 + 0.5]), depth, image)
    extremes = [corners.reshape(-1, 3), trees[:, :3] + statures * (0, 0, 1.2), trees[:, :3] - statures * (0, 0, 0.3)]
    rows = project(shot, np.concatenate(extremes))[:, 1]
    top, bottom = max(int(rows.min(initial=FRAME_HEIGHT)) - 2, 0), min(int(rows.max(initial=0)) + 2, FRAME_HEIGHT)
    if top < bottom:
        target = (shot.forward[0], shot.forward[1], shot.forward[2] + EYE_HEIGHT)
        camera = perspective((0, 0, EYE_HEIGHT), target, FIELD_OF_VIEW, FRAME_WIDTH, FRAME_HEIGHT)
        triangles = np.ascontiguousarray(corners[:, _FACES].reshape(-1, 3, 3), np.float32)
        raster = rasterise(triangles, camera.cropped(0, top, FRAME_WIDTH, bottom - top).supersampled(2))
        draw_leaves(shot, trees, grove().leaves, top, *raster)
        normals = unit(cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
        _resolve(shot, blocks, np.ascontiguousarray(normals), sheets(), top, *raster, depth, image)
    _paint_rods(np.concatenate([np.reshape(scenery.rods, (-1, 11)), *limbs_of(trees)]), shot, image, depth)


def _corners(blocks: Array) -> Array:
    """(blocks, 8, xyz): the lower four, then the upper."""
    lower = _CORNERS * blocks[:, None, LENGTH : WIDTH + 1]
    flat = np.concatenate([lower, lower * blocks[:, None, parts.TOP_LENGTH : PAINT]], axis=1)
    cos, sin = np.cos(blocks[:, ANGLE, None]), np.sin(blocks[:, ANGLE, None])
    x, y = flat[..., 0] * cos - flat[..., 1] * sin, flat[..., 0] * sin + flat[..., 1] * cos
    corners: Array = np.stack([x, y, blocks[:, HEIGHT, None] * (np.arange(8) // 4)], axis=-1) + blocks[:, None, :3]
    return corners


def _paint_rods(rods: Array, shot: Shot, image: Array, depth: Array) -> None:
    points = rods[:, :8].reshape(-1, 2, 4)
    ends = project(shot, points[..., :3])
    ahead = ends[..., 2].min(axis=1) > 3
    rods, points, ends = rods[ahead], points[ahead], ends[ahead]
    colours = np.empty((len(rods), 3))
    _light_rods(shot, np.ascontiguousarray(rods), colours)
    draw_strokes(image, depth, ends, FOCAL * points[..., 3] / ends[..., 2], colours, np.ones(len(rods)))


@shot_kernel
def _light_rods(shot: Shot, rods: Array, colours: Array) -> None:
    for index, rod in enumerate(rods):
        start = (rod[0], rod[1], rod[2] - EYE_HEIGHT)
        distance = math.sqrt(dot(start, start))
        colour = lit(shot, (rod[8], rod[9], rod[10]), 0.27 * (1 - dot(start, shot.sun_direction) / distance), 0.0, 0.8)
        colours[index, 0], colours[index, 1], colours[index, 2] = veiled(shot, colour, airlight(shot, start), distance)


@inlined
def _pane(position: float, share: float, footprint: float) -> float:
    """How much of a pixel `footprint` bays wide is glass."""
    sharp = clamp((share / 2 - abs(position % 1.0 - 0.5)) / footprint + 0.5) if share < 1 else 1.0
    return sharp + (share - sharp) * clamp(footprint * 2.5 - 0.4)


@inlined
def _wall(shot: Shot, block: Array, normal: Vector, noise: Array, way: Vector, distance: float) -> Colour:
    x, y = way[0] * distance - block[X], way[1] * distance - block[Y]
    up, along = way[2] * distance + EYE_HEIGHT - block[Z], y * normal[0] - x * normal[1]
    stains = sample(noise, VAPOUR, along * 7 + block[X], up * 4 + block[Y])
    paint = times((block[PAINT], block[PAINT + 1], block[PAINT + 2]), 1 + (0.08 + 0.14 * abs(normal[2])) * stains)
    paint = blend(paint, (0.76, 0.78, 0.82), shot.snow * clamp(normal[2] * 6 - 2.5))
    glazed, air = block[PANE_WIDTH] > 0, airlight(shot, way)
    under_eaves = 0.35 + 0.65 * clamp((block[HEIGHT] - up) * 2.5 - 0.5) if glazed else 1.0
    openness = under_eaves * (0.75 + 0.25 * clamp(up / block[HEIGHT]))
    colour = lit(shot, paint, dot(normal, shot.sun_direction) * under_eaves * 0.85, normal[2], openness)
    if glazed and abs(normal[2]) < 0.1:
        endways = abs(normal[0] * math.cos(block[ANGLE]) + normal[1] * math.sin(block[ANGLE])) > 0.7
        span = block[WIDTH] if endways else block[LENGTH]
        bay = span / max(int(span / block[BAY]), 1)
        u, v, pixel = (along + span / 2) / bay, up / block[STOREY], distance / FOCAL
        slant = max(abs(dot(normal, way)), 0.1)
        glass = _pane(u, block[PANE_WIDTH], pixel / slant / bay) * _pane(v, block[PANE_HEIGHT], pixel / block[STOREY])
        blind = scatter(int(u) + int(block[X]), int(v)) * clamp(1.3 - pixel)
        shine = block[MIRROR] * (
            0.7 + 0.5 * up / block[HEIGHT] + 0.15 * stains + 0.25 * dot(normal, shot.sun_direction)
        )
        pane = plus(times(blend(shot.zenith, air, 0.4), shine), shot.haze, 0.02 + 0.15 * max(blind - 0.2, 0.0))
        if block[BAY] < 4 and block[HEIGHT] < 6:  # a house's windows have frames and a mullion
            frame = _pane(u, block[PANE_WIDTH] + 0.07, pixel / slant / bay) * _pane(v, 0.52, pixel / block[STOREY])
            colour = blend(colour, lit(shot, (0.6, 0.6, 0.58), dot(normal, shot.sun_direction) * 0.7, 0.0, 0.9), frame)
            glass *= 1 - _pane(u, 0.025, pixel / slant / bay)
        colour = blend(colour, pane, glass * (0.66 + 0.3 / (1 + 8 * pixel)))
    return veiled(shot, colour, air, distance)


@shot_kernel
def _resolve(
    shot: Shot, blocks: Array, normals: Array, noise: Array, top: int, ids: Array, nearness: Array,
    depth: Array, image: Array,
) -> None:  # fmt: skip
    for row in range(top, top + len(ids) // 2):
        for column in range(FRAME_WIDTH):
            total, colour, last, count, nearest = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), -1, 0, float(depth[row, column])
            for part in range(4):
                down, across = 2 * (row - top) + part // 2, 2 * column + part % 2
                index = ids[down, across]
                if index == -1 or -1 / nearness[down, across] > depth[row, column] * 1.02:
                    continue
                distance = -1.0 / nearness[down, across]
                if index < 0:
                    bits = -2 - index
                    colour = ((bits >> 20) / 1023) ** 2, ((bits >> 10 & 1023) / 1023) ** 2, ((bits & 1023) / 1023) ** 2
                elif index != last:
                    normal = (normals[index, 0], normals[index, 1], normals[index, 2])
                    way = ray(shot, (across + 0.5) / 2, top + (down + 0.5) / 2)
                    colour = _wall(shot, blocks[index // len(_FACES)], normal, noise, way, distance)
                total, last, count, nearest = plus(total, colour, 1.0), index, count + 1, min(nearest, distance)
            if count:
                put(image, row, column, blend(times(total, 1 / count), image[row, column], 1 - count / 4))
            if count > 1:
                depth[row, column] = nearest
