"""Model specs such as `onnx:model.onnx`. An adapter, and its library, is imported only when it is asked for."""

import importlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from harness.errors import InputError, listing
from harness.models.detector import Detector, Request

REFERENCE = "reference"
REFERENCE_WEIGHTS = Path(__file__).parent / "weights" / "aerial-reference.onnx"

_ADAPTERS = {
    "onnx": "onnx_yolo",
    "ultralytics": "ultralytics_model",
    "hf": "transformers_model",
    "python": "python_model",
}
_BY_SUFFIX = {".onnx": "onnx", ".pt": "ultralytics"}


@dataclass(frozen=True)
class Spec:
    backend: str
    target: str

    @classmethod
    def parse(cls, text: str) -> Self:
        if text == REFERENCE:
            return cls("onnx", str(REFERENCE_WEIGHTS))
        prefix, _, target = text.partition(":")
        if prefix.lower() in _ADAPTERS and target:
            return cls(prefix.lower(), target)
        if backend := _BY_SUFFIX.get(Path(text).suffix.lower()):
            return cls(backend, text)
        raise InputError(
            f"--model {text}: is not a model spec. Give {REFERENCE}, a .pt or .onnx file, or one of the prefixes "
            f"{listing(f'{name}:' for name in _ADAPTERS)} as in hf:facebook/detr-resnet-50."
        )

    def load(self, request: Request) -> Detector:
        adapter = importlib.import_module(f"harness.models.{_ADAPTERS[self.backend]}")
        detector: Detector = adapter.load(replace(request, target=self.target))
        return detector
