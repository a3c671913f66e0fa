"""Find where an aerial vision model fails, with honest intervals.

>>> import harness
>>> result = harness.evaluate("reference")
>>> result.slice(scene="urban").ap50
"""

from importlib import import_module
from typing import TYPE_CHECKING

from harness.errors import InputError
from harness.version import __version__

if TYPE_CHECKING:
    from harness.api import Comparison, PayloadResult, Result, compare, evaluate, parse_caption, score

__all__ = [
    "Comparison",
    "InputError",
    "PayloadResult",
    "Result",
    "__version__",
    "compare",
    "evaluate",
    "parse_caption",
    "score",
]


def __getattr__(name: str) -> object:
    """Load the API on first use, so that `harness --help` does not wait for NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(import_module("harness.api"), name)


def __dir__() -> list[str]:
    return __all__
