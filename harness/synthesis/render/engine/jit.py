"""Compilation of the per-pixel loops.

Floating point stays strict, so that coverage, and with it every label, is the same on any CPU.
"""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

grid_indices = cast(Callable[[int, int], Iterator[tuple[int, int]]], np.ndindex)  # every (row, column)

_ENGINE_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_ENGINE_DIGEST = hashlib.sha256(_ENGINE_SOURCE).hexdigest()[:8]


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls, and keep it on disk.

    Call it with one set of argument types. Workers that start together then all write the same cache entry.
    """
    # Numba names the entry after the function, and would not notice a change to a helper in another file.
    function.__qualname__ += f"_{_ENGINE_DIGEST}"
    try:
        return _compiled(function, cache=True)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return _compiled(function)


def inlined(function: Function) -> Function:
    """Compile a helper into its callers: a call per pixel would cost more than the helper does."""
    return _compiled(function, forceinline=True)


def _compiled(function: Function, **options: bool) -> Function:
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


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
