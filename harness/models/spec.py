"""Model specs such as `onnx:model.onnx`. An adapter, and its library, is imported only when it is asked for."""

import importlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from harness.errors import InputError, listing
from harness.models.captioner import Captioner
from harness.models.detector import Detector, Request

REFERENCE = "reference"
REFERENCE_WEIGHTS = Path(__file__).parent / "weights" / "aerial-reference.onnx"
PAYLOAD_REFERENCE_WEIGHTS = REFERENCE_WEIGHTS.with_name("payload-reference.onnx")

_DETECTORS = {
    "onnx": "onnx_yolo",
    "ultralytics": "ultralytics_model",
    "hf": "transformers_model",
    "mmdet": "mmdet_model",
    "mmyolo": "mmdet_model",
    "vlm": "vlm_detector",
    "gemini": "gemini_detector",
    "python": "python_model",
}
_CAPTIONERS = {"vlm": "vlm_model", "gemini": "gemini_model", "python": "python_captioner"}
PIPELINE = "droneground"
BASELINE = "baseline"
_BACKENDS = (*dict.fromkeys([*_DETECTORS, *_CAPTIONERS]), PIPELINE, BASELINE)
_BY_SUFFIX = {".onnx": "onnx", ".pt": "ultralytics"}


@dataclass(frozen=True)
class Spec:
    backend: str
    target: str

    @classmethod
    def parse(cls, text: str, for_drones: bool = False) -> Self:
        if text == REFERENCE:
            return cls("onnx", str(PAYLOAD_REFERENCE_WEIGHTS if for_drones else REFERENCE_WEIGHTS))
        prefix, _, target = text.partition(":")
        if prefix.lower() in _BACKENDS and target:
            return cls(prefix.lower(), target)
        if backend := _BY_SUFFIX.get(Path(text).suffix.lower()):
            return cls(backend, text)
        if text.endswith(".py"):
            raise InputError(f"--model {text}: name a function or class in it, as in python:{text}:detect")
        raise InputError(
            f"--model {text}: is not a model spec. Give {REFERENCE}, a .pt or .onnx file, or one of the prefixes "
            f"{' '.join(f'{name}:' for name in _BACKENDS)} followed by a name, as in hf:facebook/detr-resnet-50."
        )

    @property
    def detects(self) -> bool:
        return self.backend in _DETECTORS

    @property
    def describes(self) -> bool:
        """Whether it gives captions on the payload task. `python:` code is asked instead."""
        return self.backend in (*_CAPTIONERS, PIPELINE, BASELINE) and self.backend != "python"

    def load(self, request: Request) -> Detector:
        detector: Detector = self._load(_DETECTORS, "detector", request)
        return detector

    def load_captioner(self, request: Request) -> Captioner:
        captioner: Captioner = self._load(_CAPTIONERS, "captioner", request)
        return captioner

    def _load(self, adapters: dict[str, str], role: str, request: Request) -> Any:
        if self.backend not in adapters:
            kinds = listing(f"{name}:" for name in adapters)
            raise InputError(f"{self.backend}:{self.target}: is not a {role}. Use one of {kinds}")
        adapter = importlib.import_module(f"harness.models.{adapters[self.backend]}")
        return adapter.load(replace(request, target=self.target))
