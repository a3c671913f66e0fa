"""`ultralytics:FILE`: YOLOv8, YOLO26, RT-DETR and oriented-box checkpoints."""

import os
from collections.abc import Sequence

import numpy as np

from harness.data.machine import usable_cores
from harness.data.records import Pixels
from harness.errors import InputError, needs_extra
from harness.models.detector import (
    LEAST_SCORE,
    MOST_BOXES,
    NMS_IOU,
    Found,
    ModelInfo,
    Request,
    files_sha256,
    fraction,
    positive,
)

_THREADS_ARE_OURS_TO_SET = "OMP_NUM_THREADS" not in os.environ
# No usage reports and no surprise `pip install`, without touching the user's saved settings.
os.environ.setdefault("YOLO_OFFLINE", "true")
os.environ.setdefault("YOLO_AUTOINSTALL", "false")

with needs_extra("ultralytics"):
    import torch
    from ultralytics import YOLO

    from harness.models.torch_tools import torch_device


class UltralyticsDetector:
    def __init__(self, request: Request) -> None:
        request.allow("imgsz", "conf", "iou", "max_det")
        path = request.file()
        try:
            self._model = YOLO(path)
        except Exception as error:  # unpickling a checkpoint can raise anything
            raise InputError(
                f"{path}: ultralytics cannot load it ({error}). Copy it again, or wrap it in a python: model."
            ) from error
        if self._model.task not in ("detect", "obb", "segment", "pose"):
            raise InputError(f"{path}: is a {self._model.task} model, which gives no boxes. Use a detector.")
        device = torch_device(request.device)
        self._options = {
            "imgsz": request.arg("imgsz", positive, self._model.overrides.get("imgsz", 640)),
            "conf": request.arg("conf", fraction, LEAST_SCORE),
            "iou": request.arg("iou", fraction, NMS_IOU),
            "max_det": request.arg("max_det", positive, MOST_BOXES),
            "device": torch.device(device),
            "verbose": False,
        }
        self._model.predict(np.zeros((64, 64, 3), np.uint8), **self._options)
        if _THREADS_ARE_OURS_TO_SET:  # setting up the predictor leaves a core idle
            torch.set_num_threads(usable_cores())
        height, width = self._model.predictor.imgsz
        self.info = ModelInfo(
            [str(name) for _, name in sorted(self._model.names.items())],
            files_sha256([path]),
            device,
            ("ultralytics", "torch"),
            (width, height),
            stretches="RTDETR" in type(self._model.predictor).__name__,
            cap=self._options["max_det"],
        )

    def detect(self, images: Sequence[Pixels], wanted: Sequence[int]) -> list[Found]:
        bgr = [np.ascontiguousarray(image[..., ::-1]) for image in images]
        found = []
        for result in self._model.predict(bgr, classes=list(wanted), **self._options):
            boxes = (result.obb if result.boxes is None else result.boxes).cpu().numpy()
            found.append(Found.from_corners(boxes.xyxy, boxes.conf, boxes.cls))
        return found


def load(request: Request) -> UltralyticsDetector:
    return UltralyticsDetector(request)
