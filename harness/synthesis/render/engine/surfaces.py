"""The unlit look of every pixel of a view."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Array, Colour, Vector
from .ground import GLOSS, HEIGHT, Ground
from .jit import blend, grid_indices, inlined, kernel, normalised
from .material import Material, pack_materials
from .noise import noise_textures
from .plane import Point
from .scene import BACKGROUND
from .texture import surface_colour
from .view import View, store, vector_at


class Surfaces(NamedTuple):
    colours: Array
    normals: Array  # with the ground's bumps
    finishes: Array  # gloss, metallic, translucency


def texture_view(view: View, materials: Sequence[Material], ground: Ground, noise_origin: Point) -> Surfaces:
    """`materials` stands in for the scene's own, one for one, so that one view can be dressed in several ways."""
    colours, finishes = np.zeros((2, *view.normals.shape), np.float32)
    surfaces = Surfaces(colours, view.normals.copy(), finishes)
    area, scene = ground.area, view.scene
    frame = (*area.corners()[0], math.cos(area.angle), math.sin(area.angle), ground.texel)
    _texture(
        view.triangle_ids, view.positions, scene.material_ids, scene.tints, pack_materials(materials),
        noise_textures(), noise_origin, ground.texels, frame, *surfaces,
    )  # fmt: skip
    return surfaces


@inlined
def _ground_at(texels: Array, frame: tuple[float, ...], point: Vector) -> tuple[Colour, Vector, float]:
    """Colour, normal and gloss of the painted ground."""
    left, bottom, cos, sin, texel = frame
    dx, dy = (point[0] - left) / texel, (point[1] - bottom) / texel
    u = min(max(dx * cos + dy * sin - 0.5, 0.0), texels.shape[1] - 1.001)
    v = min(max(dy * cos - dx * sin - 0.5, 0.0), texels.shape[0] - 1.001)
    column, row = int(u), int(v)
    near = blend(vector_at(texels, row, column), vector_at(texels, row, column + 1), u - column)
    far = blend(vector_at(texels, row + 1, column), vector_at(texels, row + 1, column + 1), u - column)
    fall_u = (texels[row, column, HEIGHT] - texels[row, column + 1, HEIGHT]) / texel
    fall_v = (texels[row, column, HEIGHT] - texels[row + 1, column, HEIGHT]) / texel
    normal = normalised(fall_u * cos - fall_v * sin, fall_u * sin + fall_v * cos, 1.0)
    return blend(near, far, v - row), normal, texels[row, column, GLOSS]


@inlined
def _surface_coordinates(point: Vector, normal: Vector) -> Point:
    """Along the contour and up the slope, so that roof seams and rows of windows line up without a UV map."""
    slope = math.sqrt(normal[0] * normal[0] + normal[1] * normal[1])
    if slope < 0.02:
        return point[0], point[1]
    along = (point[1] * normal[0] - point[0] * normal[1]) / slope
    return along, point[2] / slope


@kernel
def _texture(
    ids: Array, positions: Array, material_ids: Array, tints: Array, materials: Array,
    noise: Array, origin: Point, texels: Array, frame: tuple[float, ...],
    colours: Array, normals: Array, finishes: Array,
) -> None:  # fmt: skip
    for row, column in grid_indices(*ids.shape):
        index = ids[row, column]
        if index == BACKGROUND:
            continue
        material, point = materials[material_ids[index]], vector_at(positions, row, column)
        if material.painted:
            colour, normal, gloss = _ground_at(texels, frame, point)
            store(normals, row, column, normal)
        else:
            normal = vector_at(normals, row, column)
            u, v = _surface_coordinates(point, normal)
            x, y = origin[0] + point[0] + 0.7 * point[2], origin[1] + point[1] + 0.4 * point[2]
            tint = (tints[index, 0] * 1.0, tints[index, 1] * 1.0, tints[index, 2] * 1.0)
            colour, _, gloss = surface_colour(material, noise, x, y, u, v, normal[2], tint)
        store(colours, row, column, colour)
        store(finishes, row, column, (gloss, material.metallic, material.translucency))
