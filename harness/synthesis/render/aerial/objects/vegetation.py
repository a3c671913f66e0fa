"""Trees and shrubs. A plant keeps its branches through the year and changes its leaves."""

import math
from typing import NamedTuple

import numpy as np

from ...engine.arrays import Array, cross, srgb, unit
from ...engine.draws import Draws
from ...engine.material import Material
from ...engine.mesh import Mesh, Part, placed, rods
from ...engine.plane import Rect
from ..materials import pick

_BROADLEAF_COLOURS = {
    "spring": (0x74944C, 0x809C58, 0x688848, 0x8C9C60),
    "summer": (0x486434, 0x52703A, 0x3E5A34, 0x5C743C),
    "fall": (0xA48844, 0x9C683C, 0x845038, 0x8C8844, 0xAC9450, 0x707040),
}
_SHRUB_COLOURS = {
    "spring": (0x70884C, 0x7C8C5C, 0x647C4C),
    "summer": (0x5C6C48, 0x687454, 0x4C6040),
    "fall": (0x8C7C48, 0x846C48, 0x787450),
    "winter": (0x70685C, 0x645C50, 0x686A5A),
}
_NEEDLE_COLOURS = (0x3C5238, 0x344A36, 0x46583A, 0x405444)
_BLOSSOM = (0xE0D0D0, 0xDCDCC8, 0xD4B0B8)
_BARKS = (0x7C746A, 0x645C54, 0x948C80, 0x6C6054)
_LEAF_FULLNESS = {"spring": 0.6, "summer": 1.0, "fall": 0.62, "winter": 0.0}


class Plant(NamedTuple):
    kind: str  # "broadleaf", "conifer", "palm" or "shrub"
    x: float
    y: float
    radius: float
    height: float
    seed: int


def plant_mesh(plant: Plant, season: str, coarse: bool) -> Mesh:
    """`coarse` uses fewer, larger leaves, for a plant that is seen only by its shadow."""
    grow = {"broadleaf": _broadleaf, "conifer": _conifer, "palm": _palm, "shrub": _shrub}[plant.kind]
    return placed(grow(plant, season, Draws(plant.seed), 2.2 if coarse else 1.0), Rect(plant.x, plant.y))


def _clump_centres(draws: Draws, count: int, radius: float, base: float, top: float) -> Array:
    """Points over a lopsided dome."""
    directions = draws.bells(count, 3)
    directions[:, 2] = np.abs(directions[:, 2]) * 0.9 - 0.15
    directions = unit(directions)
    lobes = 1 + 0.16 * np.tanh(directions @ draws.bells(3, 3) * 2).prod(axis=1, keepdims=True) * 2
    reach = draws.uniforms((count, 1), 0.62, 1.0) * lobes
    centres: Array = directions * reach * (radius, radius, top - base) + (0, 0, base)
    return centres


def _leaves(draws: Draws, centres: Array, spread: float, each: int, size: float, material: Material) -> Part:
    """Clumps of loose triangles, shaded as if the crown and each clump were balls and toned clump by clump."""
    offsets = draws.bells(len(centres), each, 3) * (1.0, 1.0, 0.6)
    spots = (centres[:, None] + np.clip(offsets, -1.7, 1.7) * spread).reshape(-1, 1, 3)
    triangles = spots + draws.uniforms((len(spots), 3, 3), -size, size) * (1.0, 1.0, 0.55)
    outward = unit(centres - centres.mean(axis=0))[:, None]
    normals = unit(offsets * 0.45 + outward * 0.6 + (0, 0, 0.9)).reshape(-1, 1, 3).repeat(3, axis=1)
    clump_tones = draws.uniforms((len(centres), 1, 1), 0.75, 1.25) * draws.uniforms((len(centres), 1, 3), 0.92, 1.08)
    tints = clump_tones * draws.uniforms((len(centres), each, 1), 0.8, 1.2)
    return Part(triangles, material, normals, tints.reshape(-1, 3))


def _slivers(starts: Array, ends: Array, width: float, material: Material) -> Part:
    """Twigs, needles and fronds: one tapering triangle each, flat side up."""
    side = unit(cross(ends - starts, (0.01, 0.02, 1.0))) * width / 2
    return Part(np.stack([starts - side, starts + side, ends], axis=1), material)


def _foliage(draws: Draws, palette: tuple[int, ...], role: str = "foliage") -> Material:
    return Material(pick(draws, palette, 0.2), role, translucency=0.3)


def _broadleaf(plant: Plant, season: str, draws: Draws, coarseness: float) -> Mesh:
    radius, fork = plant.radius, np.array([[0.0, 0.0, plant.height * 0.3]])
    clumps = _clump_centres(draws, int(8 + 4.2 * radius**2), radius * 0.9, plant.height * 0.55, plant.height)
    bark = Material(pick(draws, _BARKS), "bark", translucency=0.3)
    limbs = (clumps[: 4 + int(radius)] + fork) / 2
    nearest = np.linalg.norm(clumps[:, None] - limbs, axis=2).argmin(axis=1)
    elbows = (limbs[nearest] + clumps) / 2 + draws.bells(len(clumps), 3) * radius * 0.05
    mesh = [
        rods(fork * 0, fork, 0.12 + 0.07 * radius, bark),
        rods(fork.repeat(len(limbs), axis=0), limbs, 0.03 + 0.05 * radius, bark),
        _slivers(limbs[nearest], elbows * 1.6 - limbs[nearest] * 0.6, 0.04 + 0.028 * radius, bark),
        _slivers(elbows, clumps, 0.04 + 0.014 * radius, bark),
    ]
    draws = Draws(plant.seed, "leaves")
    fullness = _LEAF_FULLNESS[season] * (1.0 if season == "summer" else draws.uniform(0.5, 1.4))
    if fullness < 0.55:
        count = int(28 / coarseness)
        shoots = (clumps - elbows).repeat(count, axis=0)
        starts = elbows.repeat(count, axis=0) + shoots * draws.uniforms((len(shoots), 1), 0.1, 1.1)
        starts += draws.bells(len(shoots), 3) * 0.13
        ends = starts + unit(shoots) * 0.45 + draws.bells(len(shoots), 3) * 0.36
        mesh.append(_slivers(starts, ends, 0.03 * coarseness, bark))
    if fullness > 0:
        palette = _BLOSSOM if season == "spring" and radius < 3.2 and draws.chance(0.25) else _BROADLEAF_COLOURS[season]
        each = max(2, int(46 * fullness / coarseness**2))
        mesh.append(_leaves(draws, clumps, 0.28 + 0.025 * radius, each, 0.3 * coarseness, _foliage(draws, palette)))
    return mesh


def _conifer(plant: Plant, season: str, draws: Draws, coarseness: float) -> Mesh:
    count, each = int((20 + 13 * plant.radius**2) / coarseness), int(14 / coarseness)
    down = np.sqrt(draws.uniforms((count, 1), 0.01, 1.0))
    outward = unit(draws.bells(count, 3) * (1, 1, 0))
    roots = (1 - 0.8 * down) * (0, 0, plant.height)
    boughs = (outward - (0, 0, 0.3)) * down * plant.radius * draws.uniforms((count, 1), 0.7, 1.05)
    along = draws.uniforms((count * each, 1), 0.25, 0.95)
    starts = roots.repeat(each, axis=0) + boughs.repeat(each, axis=0) * along
    ends = starts + outward.repeat(each, axis=0) * 0.4 + draws.bells(count * each, 3) * (0.24, 0.24, 0.08)
    needles = _foliage(draws, _NEEDLE_COLOURS, "evergreen").toned({"spring": 1.2, "winter": 0.9}.get(season, 1.0))
    tints = (0.55 + 0.75 * along) * draws.uniforms((count, 1), 0.8, 1.2).repeat(each, axis=0) * np.ones(3)
    trunk = rods(np.zeros((1, 3)), np.array([[0, 0, plant.height * 0.9]]), 0.25, Material(srgb(_BARKS[1]), "bark"))
    return [trunk, _slivers(starts, ends, 0.3 * coarseness, needles)._replace(tints=tints)]


def _palm(plant: Plant, season: str, draws: Draws, coarseness: float) -> Mesh:
    fronds, leaflets = 22, 20
    outward = unit(draws.bells(fronds, 1, 3) * (1, 1, 0))
    along = np.linspace(0.12, 1.0, leaflets)[None, :, None]
    arch = along * draws.uniforms((fronds, 1, 1), 0.2, 1.0) - 0.7 * along**2
    spine = (outward * along + arch * (0, 0, 1)) * plant.radius * 0.9 + (0, 0, plant.height)
    sideways = cross(outward, (0, 0, 1)) * np.resize((1, -1), leaflets)[None, :, None]
    tips = spine + (sideways * 0.42 + outward * 0.3 - (0, 0, 0.1)) * (1.15 - 0.6 * along)
    trunk = rods(np.zeros((1, 3)), np.array([[0, 0, plant.height]]), 0.35, Material(srgb(_BARKS[0]), "bark"))
    leaves = _foliage(draws, (0x58703C, 0x647848), "evergreen")
    return [trunk, _slivers(spine.reshape(-1, 3), tips.reshape(-1, 3), 0.26, leaves)]


def _shrub(plant: Plant, season: str, draws: Draws, coarseness: float) -> Mesh:
    clumps = _clump_centres(draws, int(3 + 7 * plant.radius**2), plant.radius * 0.8, plant.height * 0.3, plant.height)
    each = int((14 if season == "winter" else 22) / coarseness)
    leaves = _foliage(draws, _SHRUB_COLOURS[season])
    return [_leaves(draws, clumps, 0.1 + 0.09 * math.sqrt(plant.radius), each, 0.19 * coarseness, leaves)]
