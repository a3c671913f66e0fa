"""The ground and the sea, from the camera's feet to the skyline."""

import math

import numpy as np

from ...engine.arrays import Array, Colour, Vector
from ...engine.jit import blend, clamp, dot, inlined, normalised, smoothstep
from ...engine.noise import sample, scatter
from ..taxonomy import FRAME_HEIGHT, FRAME_WIDTH
from .fields import DUNES, GRAIN, RIDGES, ROLLING, VAPOUR, sheets
from .landforms import SEA_LEVEL, Land
from .shot import EYE_HEIGHT, FAR, FOCAL, Shot, airlight, lit, plus, put, ray, shot_kernel, times, veiled

_SNOW = (0.78, 0.8, 0.84)
_CROPS = ((0.3, 0.23, 0.09), (0.07, 0.11, 0.03), (0.13, 0.09, 0.055), (0.14, 0.17, 0.05), (0.24, 0.21, 0.1))


def heights(land: Land, places: Array) -> Array:
    """Of the ground at (n, xy) places."""
    result = np.empty(len(places))
    _measure(land, sheets(), np.ascontiguousarray(places, np.float64), result)
    return result


def paint_terrain(land: Land, shot: Shot, image: Array) -> Array:
    """Returns the depth of every pixel."""
    depth, cover = np.full(image.shape[:2], FAR, np.float32), np.ones(image.shape[:2], np.float32)
    _trace(land, shot, sheets(), depth, cover)
    _shade(land, shot, sheets(), depth, cover, image)
    return depth


@inlined
def _height(land: Land, noise: Array, x: float, y: float) -> float:
    reach = math.sqrt(x * x + y * y)
    u, v = x * land.cos + y * land.sin, y * land.cos - x * land.sin
    swell = sample(noise, ROLLING, u / 14 + land.east, v / 14 + land.north)
    height = land.hills * smoothstep((reach - 60) / 1500) * (swell + 0.9) ** 2 / 3
    if reach > land.foot:
        s, t = u / land.texel + land.north, v / land.texel + land.east
        bulk = sample(noise, ROLLING, s * 0.7, t * 0.7)
        crags = sample(noise, RIDGES, s * 3.7 + t, t * 3.7 - s)
        if land.mesas:
            edge = sample(noise, ROLLING, s * 2, t * 2) + 0.65 * crags - 0.8 - 3 * clamp(2 - reach / land.foot)
            shape = (
                0.5 * clamp(edge * 1.3 + 0.8) ** 2
                + 0.34 * smoothstep(edge * 4 - 0.4)
                + 0.16 * smoothstep(edge * 3 - 1.7)
            )
            shape *= 0.9 + 0.12 * bulk + 0.1 * crags
        else:
            shape = (sample(noise, RIDGES, s, t) + 0.17 * crags) * max(0.75 + 0.22 * bulk, 0.15)
            shape *= smoothstep((reach - land.foot) / (land.foot * 3.5))
        height += land.peaks * shape
    if land.dunes:
        height += land.dunes * sample(noise, DUNES, u / 5 + land.east, v / 5) * smoothstep((reach - 25) / 380)
    if land.shore:
        headland = max(sample(noise, ROLLING, u / 40 + land.north, v / 40) - 0.3, 0.0) * max(reach - 1100, 0.0)
        inland = land.shore + u - reach * (0.76 - 0.08 * swell) + headland * 1.8
        height = height * smoothstep(inland / (500 + reach * 0.9)) + max(min(inland * 0.1, 0.0), SEA_LEVEL)
    return height


@shot_kernel
def _measure(land: Land, noise: Array, places: Array, result: Array) -> None:
    for index in range(len(places)):
        result[index] = _height(land, noise, places[index, 0], places[index, 1])


@shot_kernel
def _trace(land: Land, shot: Shot, noise: Array, depth: Array, cover: Array) -> None:
    """Walk outwards under each column, filling the rows that each step brings into view."""
    level, rise = shot.up[2], shot.forward[2]
    for column in range(FRAME_WIDTH):
        across = (column + 0.5 - FRAME_WIDTH / 2) / FOCAL
        ahead, z, last_row, last_depth, skyline, free = 2.0, -EYE_HEIGHT, 1e4, 2.0, 1e4, FRAME_HEIGHT - 1
        while ahead < 16_000 and ahead * shot.extinction[0] < 6:
            aside = across * (ahead * level + z * rise)  # the last height is near enough to find the column again
            x, y = shot.right[0] * aside - shot.right[1] * ahead, shot.right[1] * aside + shot.right[0] * ahead
            z = _height(land, noise, x, y) - EYE_HEIGHT
            distance = ahead * level + z * rise
            row = FRAME_HEIGHT / 2 - FOCAL * (z * level - ahead * rise) / distance
            while free >= 0 and free + 0.5 >= row:
                share = clamp((last_row - free - 0.5) / (last_row - row))
                depth[free, column] = 1 / ((1 - share) / last_depth + share / distance)
                free -= 1
            skyline, last_row, last_depth = min(skyline, row), row, distance
            ahead *= 1.06 if ahead < 60 else 1.025 if ahead < land.foot else 1.006 if land.mesas else 1.01
        if 0 <= free < FRAME_HEIGHT - 1:
            depth[free, column] = depth[free + 1, column]
            cover[free, column], cover[free + 1, column] = clamp(free + 1 - skyline), clamp(free + 2 - skyline)


@inlined
def _upright(noise: Array, x: float, y: float, around: float, outwards: float) -> float:
    """Grain for grass, stones and waves. They stand up, so a grazing view does not flatten them as it would paint."""
    bearing = math.copysign(1 - x / (abs(x) + abs(y)), y)  # from -2 to 2 in a full turn
    return sample(noise, GRAIN, bearing * around * 1.57, outwards / math.sqrt(x * x + y * y))


@inlined
def _soil(land: Land, noise: Array, point: Vector, upward: float, snow: float) -> Colour:
    x, y, z = point
    u, v, reach = x * land.cos + y * land.sin, y * land.cos - x * land.sin, math.sqrt(x * x + y * y)
    tufts = _upright(noise, x, y, 330.0, 1300.0)
    near = 1.0 / (1.0 + reach / 45)
    patches = sample(noise, VAPOUR, u * 2.2 + land.east, v * 2.2) * near
    broad = sample(noise, VAPOUR, u / 9 + land.north, v / 9 + z / 6)
    colour = blend(land.grass, land.earth, clamp(0.35 + 0.2 * broad + 0.36 * patches + 0.06 * tufts * near))
    if land.fields:
        strip = math.floor(u / land.fields + 0.2)
        crop = scatter(strip + int(land.east), math.floor(v / land.fields / 1.7 + strip * 0.37 + 0.1))
        colour = blend(colour, _CROPS[int((crop + 0.5) * 4.99)], 0.72)
        colour = times(colour, 1.0 + (abs(v * 1.1 % 1.0 - 0.5) - 0.25) * near * near * 1.3)
    if reach > land.foot * 0.6:
        fine = sample(noise, GRAIN, u / 9, v / 9 + z / 5)
        woods = (
            land.woods * smoothstep(0.4 * broad + 0.25 * fine + 1.5 - z / 300) * clamp(reach / land.foot * 2.5 - 1.5)
        )
        strata = 1.0 + 0.13 * fine - 0.1 * broad + 0.2 * land.mesas * sample(noise, GRAIN, z * 0.3, u / 300)
        steep = clamp((0.87 - upward + 0.025 * fine) * 7 + max(z - 600, 0.0) / 500)
        colour = blend(colour, times(land.rock, strata), steep)
        lying = max(snow, clamp((z - land.snowline + 90 * broad) / 60)) * clamp((upward - 0.56 + 0.05 * fine) * 7)
        return blend(blend(colour, _SNOW, lying), times((0.018, 0.034, 0.02), 1 + 0.2 * fine + 3 * snow), woods)
    off_road = abs(v - land.road_offset) - land.road / 2
    paved = clamp(0.5 - (off_road + 0.1 * tufts) / (0.1 + reach * 0.01)) if land.road else 0.0
    colour = blend(
        times(colour, 1.0 + 0.13 * tufts * near), times(land.paving, 1 + 0.12 * patches + 0.03 * tufts), paved
    )
    if land.road > 5 and abs(v - land.road_offset) < 0.08 and u % 9 < 3:
        colour = blend(colour, (0.5, 0.5, 0.48), near)
    if land.shore and z < -0.02:
        colour = blend(colour, times((0.4, 0.33, 0.23), 1.1 + z * 0.2 + 0.06 * tufts), clamp(-z * 4 + 0.5 * patches))
    lying = snow * clamp(1.5 - 0.2 * tufts * near - 0.4 * patches) * (1 - 0.55 * paved)
    return blend(blend(colour, (0.12, 0.1, 0.08), 0.7 * snow), times(_SNOW, 0.92 + 0.06 * patches), lying)


@inlined
def _water(shot: Shot, noise: Array, x: float, y: float, way: Vector, air: Colour) -> Colour:
    reach = math.sqrt(x * x + y * y)
    waves = _upright(noise, x, y, 50.0, 2600.0)
    waves = waves / (1 + reach / 300) + 0.5 * sample(noise, VAPOUR, x / 9, y / 9)
    colour = blend(
        lit(shot, (0.012, 0.04, 0.05), 0.5, 1.0, 1.0), blend(shot.zenith, air, 0.45), clamp(0.36 + 0.1 * waves)
    )
    miss = 1.0 - dot(normalised(way[0], way[1], 0.25), shot.sun_direction)
    return plus(colour, shot.sun, clamp(waves * 0.5 + 0.3) * 0.6 / (1 + 90 * miss) + 0.2 * clamp(waves - 2.0))


@shot_kernel
def _shade(land: Land, shot: Shot, noise: Array, depth: Array, cover: Array, image: Array) -> None:
    for row in range(FRAME_HEIGHT):
        for column in range(FRAME_WIDTH):
            distance = float(depth[row, column])
            if distance >= FAR:
                continue
            way = ray(shot, column + 0.5, row + 0.5)
            x, y, air = way[0] * distance, way[1] * distance, airlight(shot, way)
            z, step, normal = _height(land, noise, x, y), 0.3 + distance * 0.003, (0.0, 0.0, 1.0)
            if z <= SEA_LEVEL + 1e-3 and way[2] < 0:
                colour = _water(shot, noise, x, y, way, air)
            else:
                if distance > 25:
                    east, north = _height(land, noise, x + step, y), _height(land, noise, x, y + step)
                    normal = normalised(z - east, z - north, step)
                soil = _soil(land, noise, (x, y, z), normal[2], shot.snow)
                if z < SEA_LEVEL + 0.22 and way[2] < 0:
                    soil = blend(soil, _SNOW, clamp(0.4 + 0.4 * sample(noise, GRAIN, x * 3, y * 3)))  # surf
                unclouded = 0.35 + 0.65 * clamp(1.3 + sample(noise, ROLLING, x / 12, y / 12) + 300 / distance)
                colour = lit(shot, soil, dot(normal, shot.sun_direction) * unclouded, normal[2], normal[2])
            put(
                image,
                row,
                column,
                blend(veiled(shot, colour, air, distance), image[row, column], 1 - cover[row, column]),
            )
