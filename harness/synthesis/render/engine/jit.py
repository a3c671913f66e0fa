"""Compilation of the per-pixel loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with strict floating point, so that coverage, and with it every label, is the same on any CPU."""
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """Compile a helper into its callers: a call per pixel would cost more than the helper does."""
    return cast(Function, numba.njit(cache=True, error_model="numpy", forceinline=True)(function))


@inlined
def clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inlined
def smoothstep(value: float) -> float:
    share = clamp(value)
    return share * share * (3 - 2 * share)


@inlined
def blend(first: tuple[float, ...], second: Any, share: float) -> tuple[float, float, float]:
    return (
        first[0] + (second[0] - first[0]) * share,
        first[1] + (second[1] - first[1]) * share,
        first[2] + (second[2] - first[2]) * share,
    )


@inlined
def dot(first: Any, second: Any) -> float:
    product: float = first[0] * second[0] + first[1] * second[1] + first[2] * second[2]
    return product


@inlined
def normalised(x: float, y: float, z: float) -> tuple[float, float, float]:
    scale = 1.0 / (x * x + y * y + z * z + 1e-30) ** 0.5
    return x * scale, y * scale, z * scale
