"""Shading in linear light: a sun, a sky, light bounced off the surroundings, and reflections of all three."""

from typing import NamedTuple

import numpy as np

from .arrays import Array, Colour, Vector
from .jit import blend, clamp, dot, grid_indices, inlined, kernel, normalised
from .noise import SMOOTH, noise_textures, sample
from .scene import BACKGROUND
from .surfaces import Surfaces
from .view import View, towards_eye, vector_at

_ZENITH_TINT = (0.88, 1.0, 1.22)  # the sky overhead is bluer than the light of the whole sky


class Light(NamedTuple):
    direction: Vector  # towards the sun
    sun: Colour  # on a surface that faces it
    sky: Colour  # on open, level ground
    bounce: Colour  # from wherever the sky is hidden
    clouds: float = 0.0  # picks the pattern of cloud that glossy things reflect


def shade(
    view: View, surfaces: Surfaces, light: Light, sunlit: Array, openness: Array, backdrop: Array | None = None
) -> Array:
    """Radiance at every pixel. `backdrop` shows where no triangle does."""
    image = np.zeros_like(surfaces.colours) if backdrop is None else backdrop.astype(np.float32)
    _shade(
        view.triangle_ids, view.positions, view.camera.eye, *surfaces, light, sunlit, openness, noise_textures(), image
    )
    return image


@inlined
def _reflections(light: Light, noise: Array, point: Vector, normal: Vector, eye: Vector) -> tuple[float, float, float]:
    """The share of the sky that is mirrored, the sun's sharp glint and its broad metallic sheen."""
    facing = clamp(dot(normal, eye))
    mirror = (2 * facing * normal[0] - eye[0], 2 * facing * normal[1] - eye[1], 2 * facing * normal[2] - eye[2])
    # The pattern drifts with position, standing in for the trees and walls that each surface also mirrors.
    across, along = mirror[0] * 4.0 + point[0] * 0.6 + light.clouds, mirror[1] * 4.0 + point[1] * 0.6
    cloud = max(1.0 + 0.65 * sample(noise, SMOOTH, across, along), 0.15)
    horizon = (2.7 - 1.95 * mirror[2]) * clamp(mirror[2] * 3.0 + 1.0)
    fresnel = 0.05 + 0.5 * (1.0 - facing) ** 4
    halfway = normalised(eye[0] + light.direction[0], eye[1] + light.direction[1], eye[2] + light.direction[2])
    miss = 1.0 - clamp(dot(normal, halfway))
    return fresnel * cloud * horizon, 4.5 / (1.0 + 650.0 * miss) ** 2, 1.0 / (1.0 + 14.0 * miss) ** 2


@kernel
def _shade(
    ids: Array, positions: Array, eye: Array, colours: Array, normals: Array, finishes: Array,
    light: Light, sunlit: Array, openness: Array, noise: Array, image: Array,
) -> None:  # fmt: skip
    sun, sky = light.sun, light.sky
    for row, column in grid_indices(*ids.shape):
        if ids[row, column] == BACKGROUND:
            continue
        normal, colour = vector_at(normals, row, column), vector_at(colours, row, column)
        gloss, metallic, translucency = vector_at(finishes, row, column)
        facing, lit = dot(normal, light.direction), sunlit[row, column]
        direct = max(facing, 0.0) * (1 - translucency) * lit + translucency * (0.12 + 0.6 * lit)
        open_sky = openness[row, column] * (0.55 + 0.45 * normal[2])
        mirrored = glint = 0.0
        if gloss > 0.01:
            point = vector_at(positions, row, column)
            x, y, z = towards_eye(eye, point)
            mirrored, glint, sheen = _reflections(light, noise, point, normal, normalised(x, y, z))
            mirrored *= gloss * openness[row, column]
            glint = (glint + 0.045 * sheen) * gloss * lit * clamp(facing * 8.0)
            direct *= 1.0 + metallic * (1.7 * sheen - 0.45)
            open_sky *= 1.0 + metallic * (normal[2] ** 4 - 0.8)
        ambient = blend(light.bounce, sky, open_sky)
        for channel in range(3):
            diffuse = colour[channel] * (sun[channel] * direct + ambient[channel])
            image[row, column, channel] = (
                diffuse + (sky[channel] + 0.15 * sun[channel]) * _ZENITH_TINT[channel] * mirrored + sun[channel] * glint
            )
