"""`ultralytics:FILE`: YOLOv8, YOLO26, RT-DETR and oriented-box checkpoints."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.files import files_sha256
from harness.data.records import Pixels
from harness.errors import InputError, needs_extra
from harness.models.detector import (
    LEAST_SCORE,
    MOST_BOXES,
    NMS_IOU,
    Found,
    ModelInfo,
    Request,
    batches_of_one_size,
    fraction,
    positive,
    yes_or_no,
)
from harness.models.ultralytics_import import import_ultralytics

with needs_extra("ultralytics"):
    import torch

    from harness.models.torch_tools import torch_device

    YOLO = import_ultralytics().YOLO

_NMS_TIME_LIMIT_MS = 2000
"""Once its NMS has taken this long, ultralytics returns no boxes for the rest of a batch."""


class UltralyticsDetector:
    def __init__(self, request: Request) -> None:
        request.allow("imgsz", "conf", "iou", "max_det", "nms")
        self._path = request.file()
        self._model = _checkpoint(self._path)
        device = torch_device(request.device)
        self._options = {
            "imgsz": request.arg("imgsz", positive, self._model.overrides.get("imgsz", 640)),
            "conf": request.arg("conf", fraction, LEAST_SCORE),
            "iou": request.arg("iou", fraction, NMS_IOU),
            "max_det": request.arg("max_det", positive, MOST_BOXES),
            "device": torch.device(device),
            "verbose": False,
        }
        if not request.arg("nms", yes_or_no, True):
            self._options["nms"] = False
        predictor = self._predictor()
        head = self._model.model.model[-1]
        queries = getattr(head, "num_queries", None)
        self._picks_best_of_all_classes = bool(queries or predictor.model.end2end)
        height, width = predictor.imgsz
        self.info = ModelInfo(
            [str(name) for _, name in sorted(self._model.names.items())],
            files_sha256([self._path]),
            device,
            ("ultralytics", "torch"),
            (width, height),
            stretches=queries is not None,
            cap=min(self._options["max_det"], queries or self._options["max_det"]),
        )

    def detect(self, images: Sequence[Pixels], wanted: Sequence[int]) -> list[Found]:
        # Where other classes use up the cap anyway, leaving them out would only hide that it was reached.
        classes = None if self._picks_best_of_all_classes else list(wanted)
        return [found for batch in batches_of_one_size(images) for found in self._detect(batch, classes)]

    def _detect(self, images: list[Pixels], classes: list[int] | None) -> list[Found]:
        bgr = [np.stack([image[..., channel] for channel in (2, 1, 0)], axis=-1) for image in images]
        results = self._model.predict(bgr, classes=classes, **self._options)
        if len(images) > 1 and sum(result.speed["postprocess"] for result in results) > _NMS_TIME_LIMIT_MS:
            return [self._detect([image], classes)[0] for image in images]
        boxes = ((result.obb if result.boxes is None else result.boxes).cpu().numpy() for result in results)
        return [Found.from_corners(found.xyxy, found.conf, found.cls) for found in boxes]

    def _predictor(self) -> Any:
        """Ultralytics sets up its predictor, and takes over torch's thread count, on the first image."""
        threads = torch.get_num_threads()
        try:
            self._model.predict(np.zeros((64, 64, 3), np.uint8), **self._options)
        except Exception as error:  # the checkpoint's own code runs here
            raise InputError(f"{self._path}: fails on a blank RGB image ({error}). Check --model-arg imgsz.") from error
        finally:
            torch.set_num_threads(threads)
        self._model.predictor.model.register_forward_hook(self._refuse_nan)
        return self._model.predictor

    def _refuse_nan(self, _module: Any, _inputs: Any, output: Any) -> None:
        """A NaN score fails every threshold, and would pass for an image with nothing in it."""
        while isinstance(output, list | tuple):
            output = output[0]
        if not output.isfinite().all():
            raise InputError(f"{self._path}: its output is not finite. Check the weights.")


def load(request: Request) -> UltralyticsDetector:
    return UltralyticsDetector(request)


def _checkpoint(path: Path) -> Any:
    if path.suffix.lower() != ".pt":
        raise InputError(f"{path}: is not a .pt checkpoint. Give one, or use onnx:FILE for an export.")
    # Ultralytics rewrites some paths, such as yolov5s.pt or one with an apostrophe, and downloads what they then name.
    with tempfile.TemporaryDirectory() as folder:
        try:
            model = YOLO(shutil.copyfile(path, Path(folder, "checkpoint.pt")))
        except Exception as error:  # unpickling a checkpoint can raise anything
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{path}: ultralytics cannot load it ({reason}). Copy it again, or wrap it in a python: model."
            ) from error
    if model.task not in ("detect", "obb", "segment", "pose"):
        raise InputError(f"{path}: is a {model.task} model, which gives no boxes. Use a detector.")
    return model
