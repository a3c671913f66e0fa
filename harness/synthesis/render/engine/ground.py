"""Painting decals into a picture of the ground."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array
from .decal import Decal
from .jit import clamp, inlined, kernel, smoothstep
from .material import pack_materials
from .noise import FRACTAL, SMOOTH, level_for, noise_textures, sample
from .plane import Point, Rect
from .texture import surface_colour
from .view import store, vector_at

HEIGHT, GLOSS, _COVERED = 3, 4, 5
_INVISIBLE = 0.002  # a share of a texel
_UNTOUCHED = 1e9
_EDGE = np.dtype(
    [
        ("first", "i8"),
        ("last", "i8"),
        ("rounding", "f8"),
        ("softness", "f8"),
        ("ragged", "f8"),
        ("lift", "f8"),
        ("swell", "f8"),
    ]
)


class Ground(NamedTuple):
    """Texels of red, green, blue, HEIGHT and GLOSS. Columns run along the area's length and rows to its left."""

    area: Rect
    texel: float
    texels: Array


def paint_ground(decals: Sequence[Decal], area: Rect, texel: float, noise_origin: Point) -> Ground:
    shown = sorted((decal for decal in decals if decal.material.opacity > 0), key=lambda decal: decal.layer)
    corner = area.part(-area.length / 2, -area.width / 2)
    pieces: list[tuple[float, ...]] = []
    edges = []
    for decal in shown:
        first, along = len(pieces), 0.0
        for piece in decal.pieces:
            straight = piece.length / 2 - decal.rounding
            turn = piece.angle - area.angle
            centre = corner.local(piece.x, piece.y)
            pieces.append(
                (*centre, math.cos(turn), math.sin(turn), piece.length / 2, piece.width / 2, along + straight)
            )
            along += 2 * straight
        edges.append(
            (first, len(pieces), decal.rounding, max(decal.softness, texel), decal.ragged, decal.lift, decal.swell)
        )
    texels = np.zeros((round(area.width / texel), round(area.length / texel), 6), np.float32)
    materials = pack_materials([decal.material for decal in shown])
    nearest = np.full((*texels.shape[:2], 3), _UNTOUCHED, np.float32)
    touched = np.empty((texels[..., 0].size, 2), np.int32)
    _paint(
        texels, texel, np.array(pieces).reshape(-1, 7), np.array(edges, _EDGE), materials,
        noise_textures(), noise_origin, nearest, touched,
    )  # fmt: skip
    return Ground(area, texel, texels)


@inlined
def _slab(slope: float, offset: float, half: float) -> tuple[float, float]:
    """The range of x in which |slope * x + offset| <= half."""
    slope = slope if abs(slope) > 1e-6 else 1e-6
    first, second = (-half - offset) / slope, (half - offset) / slope
    return min(first, second), max(first, second)


@inlined
def _measure(piece: Array, edge: Any, texel: float, nearest: Array, touched: Array, count: int) -> int:
    """Record (distance outside, u, v) wherever this piece is the decal's nearest, and list new texels in `touched`."""
    x, y, cos, sin, half_length, half_width, along = piece
    margin = edge.softness / 2 + 2.5 * edge.ragged
    rounding = min(edge.rounding, half_length, half_width)
    reach = abs(sin) * (half_length + margin) + abs(cos) * (half_width + margin)
    for row in range(max(int((y - reach) / texel), 0), min(int((y + reach) / texel) + 1, nearest.shape[0])):
        dy = (row + 0.5) * texel - y
        ends, sides = _slab(cos, dy * sin, half_length + margin), _slab(-sin, dy * cos, half_width + margin)
        left, right = (x + max(ends[0], sides[0])) / texel, (x + min(ends[1], sides[1])) / texel
        for column in range(max(int(left), 0), min(int(right) + 1, nearest.shape[1])):
            dx = (column + 0.5) * texel - x
            u, v = dx * cos + dy * sin, dy * cos - dx * sin
            past_end, past_side = abs(u) - half_length + rounding, abs(v) - half_width + rounding
            distance = max(past_end, past_side) - rounding
            if past_end > 0 and past_side > 0:
                distance = math.sqrt(past_end * past_end + past_side * past_side) - rounding
            if distance < min(nearest[row, column, 0], margin):
                if nearest[row, column, 0] == _UNTOUCHED:
                    touched[count, 0], touched[count, 1] = row, column
                    count += 1
                store(nearest, row, column, (distance, u + along, v))
    return count


@inlined
def _opacity(edge: Any, material: Any, noise: Array, distance: float, x: float, y: float) -> float:
    if edge.ragged > 0 and distance > -edge.softness - 2.5 * edge.ragged:
        wander = 0.9 * sample(noise, FRACTAL, y * 13.0, x * 13.0) + 0.2 * sample(noise, SMOOTH, x * 9.0, y * 9.0)
        distance += edge.ragged * min(max(wander, -2.5), 2.5)
    opacity: float = smoothstep(0.5 - distance / edge.softness) * material.opacity
    if material.cover < 1 and opacity > 0:
        opacity *= clamp((sample(noise, FRACTAL, x * 12.0 + 90.0, -y * 12.0) - level_for(material.cover)) * 0.9 + 0.5)
    return opacity


@kernel
def _paint(
    texels: Array, texel: float, pieces: Array, edges: Array, materials: Array,
    noise: Array, origin: Point, nearest: Array, touched: Array,
) -> None:  # fmt: skip
    """From the top decal down, so that no time goes on texturing what is already covered."""
    for index in range(len(edges) - 1, -1, -1):
        edge, material, count = edges[index], materials[index], 0
        for piece in range(edge.first, edge.last):
            count = _measure(pieces[piece], edge, texel, nearest, touched, count)
        for entry in range(count):
            row, column = touched[entry, 0], touched[entry, 1]
            distance, u, v = vector_at(nearest, row, column)
            nearest[row, column, 0] = _UNTOUCHED
            if edge.swell != 0:
                texels[row, column, HEIGHT] += edge.swell * smoothstep(0.5 - distance / edge.softness)
            bare = 1.0 - texels[row, column, _COVERED]
            if bare < _INVISIBLE:
                continue
            x, y = origin[0] + column * texel, origin[1] + row * texel
            share = bare * _opacity(edge, material, noise, distance, x, y)
            if share < _INVISIBLE:
                continue
            colour, height, gloss = surface_colour(
                material, noise, x, y, u + origin[0], v + origin[1], 1.0, (1.0, 1.0, 1.0)
            )
            for channel, value in enumerate((colour[0], colour[1], colour[2], height + edge.lift, gloss, 1.0)):
                texels[row, column, channel] += value * share
