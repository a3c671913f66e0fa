"""Trees one unit tall, as clouds of leaves on branches. Any first part of the leaves gives the whole shape."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ...engine.arrays import Array, unit
from ...engine.draws import Draws

BROADLEAF, POPLAR, SPRUCE, PINE, BUSH, BARE = range(6)
VARIANTS = 6
LEAVES = 7000


class Grove(NamedTuple):
    """Indexed by kind × VARIANTS + variant."""

    leaves: Array  # (trees, LEAVES, xyz + normal + openness + tint)
    limbs: list[Array]  # each (n, 2 ends, xyz + thickness), the thickest first


def _limbs(starts: Array, ends: Array, first: float, last: float) -> Array:
    pairs = np.stack(np.broadcast_arrays(starts, ends), axis=1)
    return np.concatenate([pairs, np.broadcast_to([[first], [last]], (len(pairs), 2, 1))], axis=2)


def _trunk(top: float, thickness: float) -> Array:
    return _limbs(np.zeros((1, 3)), np.array([[0.0, 0.0, top]]), thickness, thickness * 0.45)


def _crown(draws: Draws, radius: float, bottom: float, boughs: int, size: float) -> tuple[Array, Array]:
    """Boughs fill an ellipsoid, sprays sit on the boughs and leaves on the sprays."""
    half = (1 - bottom) / 2
    middle, extent = np.array([0, 0, bottom + half]), np.array([radius, radius, half])
    centres = middle + unit(draws.bells(boughs, 3)) * draws.uniforms((boughs, 1), 0.4, 0.88) * extent
    bough = np.arange(boughs * 9) % boughs
    outward = unit(draws.bells(len(bough), 3) + np.array([0, 0, 0.3]))
    sprays = centres[bough] + outward * size * draws.uniforms((len(bough), 1), 0.5, 1.15) * (1, 1, 0.75)
    spray = np.arange(LEAVES) % len(sprays)
    offsets = draws.bells(LEAVES, 3)
    points = sprays[spray] + offsets * size * (0.24, 0.24, 0.16)
    inside = (points - middle) / extent
    normals = unit(0.9 * inside + 0.6 * outward[spray] + 0.12 * offsets)
    openness = np.clip(np.linalg.norm(inside, axis=1) * 0.75 + 0.22 * inside[:, 2] + 0.2 * outward[spray, 2], 0.12, 1)
    tints = 1 + 0.09 * draws.bells(len(sprays))[spray]
    forks = centres * (0, 0, 0.45) + (0, 0, bottom * 0.55)
    limbs = np.concatenate([_trunk(bottom + half, 0.034), _limbs(forks, centres, 0.012, 0.005)])
    return np.column_stack([points, normals, openness, tints]), limbs


def _spruce(draws: Draws) -> tuple[Array, Array]:
    count, radius = 260, draws.uniform(0.17, 0.25)
    fall = draws.uniforms(count) ** 0.78
    lengths = (0.004 + radius * fall) * draws.uniforms(count, 0.6, 1.15)
    outward = unit(draws.bells(count, 3) * (1, 1, 0))
    branch, along = np.arange(LEAVES) % count, draws.uniforms(LEAVES) ** 0.6
    reach = lengths[branch] * along
    points = outward[branch] * reach[:, None] + draws.bells(LEAVES, 3) * (0.002 + 0.07 * reach[:, None]) * (1, 1, 0.6)
    points[:, 2] += 1 - 0.9 * fall[branch] - reach * (0.75 * fall[branch] - 0.3 * along)
    normals = unit(outward[branch] + (0, 0, 0.45) + 0.25 * draws.bells(LEAVES, 3))
    openness = (0.15 + 0.85 * along**2) * (1 - 0.35 * fall[branch])
    return np.column_stack([points, normals, openness, 1 + 0.12 * draws.bells(count)[branch]]), _trunk(0.97, 0.016)


def _bare(draws: Draws) -> tuple[Array, Array]:
    limbs, tips, ways = [_trunk(0.27, 0.04)], np.array([[0.0, 0.0, 0.25]]), np.array([[0.0, 0.0, 1.0]])
    for level, forks in enumerate((4, 3, 3, 3, 3)):
        starts, before = np.repeat(tips, forks, axis=0), np.repeat(ways, forks, axis=0)
        ways = unit(before + 0.42 * draws.bells(len(starts), 3) + (0, 0, 0.18))
        tips = starts + ways * draws.uniforms((len(starts), 1), 0.6, 1.3) * 0.24 * 0.78**level
        limbs.append(_limbs(starts, tips, 0.018 * 0.56**level, 0.011 * 0.56**level))
    return np.zeros((LEAVES, 8)), np.concatenate(limbs)


_GROWERS: dict[int, Callable[[Draws], tuple[Array, Array]]] = {
    BROADLEAF: lambda draws: _crown(draws, draws.uniform(0.3, 0.46), draws.uniform(0.06, 0.2), 30, 0.11),
    POPLAR: lambda draws: _crown(draws, draws.uniform(0.1, 0.17), 0.05, 44, 0.06),
    SPRUCE: _spruce,
    PINE: lambda draws: _crown(draws, draws.uniform(0.18, 0.26), draws.uniform(0.4, 0.55), 15, 0.075),
    BUSH: lambda draws: _crown(draws, math.sqrt(draws.uniform(0.3, 0.9)), -0.2, 26, 0.2),
    BARE: _bare,
}


@cache
def grove() -> Grove:
    trees = [grow(Draws("tree", kind, variant)) for kind, grow in _GROWERS.items() for variant in range(VARIANTS)]
    return Grove(np.array([leaves for leaves, _ in trees], np.float32), [limbs for _, limbs in trees])
