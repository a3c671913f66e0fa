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
    from harness.api.comparing import compare
    from harness.api.evaluation import evaluate, score
    from harness.api.importing import import_benchmark
    from harness.api.tagging import tag
    from harness.scoring.captions import parse_caption
    from harness.scoring.comparison.result import Comparison
    from harness.scoring.payload.result import PayloadResult
    from harness.scoring.result import Result
    from harness.synthesis.generative.pipeline import generate

_HOMES = {
    "compare": "api.comparing",
    "evaluate": "api.evaluation",
    "score": "api.evaluation",
    "import_benchmark": "api.importing",
    "generate": "synthesis.generative.pipeline",
    "tag": "api.tagging",
    "parse_caption": "scoring.captions",
    "Comparison": "scoring.comparison.result",
    "PayloadResult": "scoring.payload.result",
    "Result": "scoring.result",
}

__all__ = [
    "Comparison",
    "InputError",
    "PayloadResult",
    "Result",
    "__version__",
    "compare",
    "evaluate",
    "generate",
    "import_benchmark",
    "parse_caption",
    "score",
    "tag",
]


def __getattr__(name: str) -> object:
    """Load the API on first use, so that `harness --help` does not wait for NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(import_module(f"harness.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
