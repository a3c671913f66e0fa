"""The Python API. The command line calls these same functions, and its options have the same names."""

from harness.api.comparing import compare
from harness.api.entries import AnyResult
from harness.api.evaluation import evaluate, score
from harness.scoring.captions import parse_caption
from harness.scoring.comparison_result import Comparison
from harness.scoring.payload.result import PayloadResult
from harness.scoring.result import Result

__all__ = ["AnyResult", "Comparison", "PayloadResult", "Result", "compare", "evaluate", "parse_caption", "score"]
