"""The Python API. The command line calls these same functions, and its options have the same names."""

from harness.api.entries import AnyResult
from harness.api.evaluation import evaluate, score
from harness.scoring.captions import parse_caption
from harness.scoring.payload.result import PayloadResult
from harness.scoring.result import Result

__all__ = ["AnyResult", "PayloadResult", "Result", "evaluate", "parse_caption", "score"]
