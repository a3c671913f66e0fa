"""`onnx:FILE`: detectors in any of the three layouts that YOLO exports have, run without torch."""

import ast
import contextlib
import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from types import UnionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data.files import files_sha256
from harness.data.geometry import to_xyxy
from harness.data.machine import usable_cores
from harness.data.records import Pixels
from harness.errors import InputError
from harness.models.detector import (
    LEAST_SCORE,
    MOST_BOXES,
    NMS_IOU,
    Found,
    ModelInfo,
    Request,
    batches_of_one_size,
    fraction,
    name_list,
    positive,
)
from harness.models.letterbox import Letterbox, Size
from harness.models.onnx_session import LIBRARIES, onnx_device, open_session, stated_resolution, weight_files
from harness.models.suppression import best_anchors

Output = NDArray[np.floating]

_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_PROBE_PX = 64
_RASTER_TILE = 512
"""For a network that costs the same at any tile. At 1,024 px, a full car park would be more than 300 boxes."""
_OTHER_WAYS = "Run it with ultralytics:FILE.pt, or wrap it in a python: model."


class OnnxDetector:
    def __init__(self, request: Request) -> None:
        request.allow("imgsz", "classes", "conf", "iou", "max_det", "layout")
        self._path = request.file()
        self._least_score = request.arg("conf", fraction, LEAST_SCORE)
        self._iou = request.arg("iou", fraction, NMS_IOU)
        self._most = request.arg("max_det", positive, MOST_BOXES)
        device = onnx_device(request.device)
        # On a CPU, an image for each core is faster than all cores on one image.
        workers = min(usable_cores(), request.batch_size) if device == "cpu" else 1
        self._pool = ThreadPoolExecutor(workers)
        self._session = open_session(self._path, device, usable_cores() // workers)
        self._metadata = self._session.get_modelmeta().custom_metadata_map
        if self._metadata.get("task", "detect") != "detect" or "RTDETR" in self._metadata.get("head", ""):
            raise InputError(f"{self._path}: only exports of YOLO's plain detect task are read. {_OTHER_WAYS}")

        inputs = self._session.get_inputs()
        self._input = inputs[0]
        shape = [side if isinstance(side, int) else None for side in self._input.shape]
        if len(inputs) != 1 or len(shape) != 4 or shape[1] not in (3, None) or self._input.type not in _INPUT_TYPES:
            found = ", ".join(f"{entry.type} {entry.shape}" for entry in inputs)
            raise InputError(f"{self._path}: takes {found}, not float images (batch, 3, height, width). {_OTHER_WAYS}")
        self._fixed_batch, _, height, width = shape
        self._chunk = self._fixed_batch or (1 if device == "cpu" else request.batch_size)
        self._stride = None if height and width else int(self._literal("stride", 32, int | float))
        self._frame = self._input_size(request, width, height)
        self._resizes = self._stride is None or self._literal("resize", True)

        probe = self._run([np.zeros((_PROBE_PX, _PROBE_PX, 3), np.uint8)])[0][0]
        self._classes = request.arg("classes", name_list, self._stored_classes())
        self._needs_nms = self._is_raw(probe, request.args.get("layout"))
        self._classes = self._classes or [str(index) for index in range(len(probe) - 4 if self._needs_nms else 1)]
        if not self._needs_nms:
            self._most = self._finished_cap(request, probe)
        weights = files_sha256(weight_files(self._path))
        self.info = ModelInfo(
            self._classes,
            weights,
            device,
            LIBRARIES,
            self._frame,
            cap=self._most,
            threshold=self._stored_threshold(),
            metres_per_px=stated_resolution(self._metadata, self._path),
            raster_tile=None if self._resizes or "imgsz" in request.args else min(_RASTER_TILE, *self._frame),
        )

    def detect(self, images: Sequence[Pixels], wanted: Sequence[int]) -> list[Found]:
        return list(self.start(images, wanted))

    def start(self, images: Sequence[Pixels], wanted: Sequence[int]) -> Iterator[Found]:
        def detect_chunk(chunk: list[Pixels]) -> list[Found]:
            outputs, letterbox = self._run(chunk)
            return [self._decode(output, letterbox, wanted) for output in outputs]

        return itertools.chain.from_iterable(self._pool.map(detect_chunk, batches_of_one_size(images, self._chunk)))

    def _run(self, images: Sequence[Pixels]) -> tuple[Output, Letterbox]:
        size = images[0].shape[1], images[0].shape[0]
        if self._resizes:
            letterbox = Letterbox.fitting(size, self._frame, self._stride)
        else:
            letterbox = Letterbox.unscaled(size, self._stride or 1)
        batch = np.zeros((self._fixed_batch or len(images), 3, *letterbox.canvas[::-1]), _INPUT_TYPES[self._input.type])
        for image, planes in zip(images, batch, strict=False):
            letterbox.fill(image, planes)
        try:
            output = self._session.run(None, {self._input.name: batch})[0]
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise InputError(
                f"{self._path}: failed on input {batch.shape}: {error} Check --model-arg imgsz."
            ) from error
        if output.ndim != 3 or len(output) != len(batch):
            raise self._unknown_layout(output.shape)
        return output[: len(images)], letterbox

    def _is_raw(self, output: Output, layout: str | None) -> bool:
        """Raw output is (4 + classes, anchors) and needs NMS; finished output is (boxes, 6)."""
        rows, columns = output.shape
        layout = layout or ("finished" if self._marked_finished() else None)
        fits_raw = rows == 4 + len(self._classes) if self._classes else rows == 5 or 4 < rows < columns
        fits = [name for name, fit in (("raw", fits_raw), ("finished", columns == 6)) if fit and layout in (None, name)]
        if len(fits) > 1:
            raise InputError(
                f"{self._path}: its output of shape {(1, rows, columns)} could be (batch, 4 + classes, anchors) or "
                "(batch, boxes, 6). Pass --model-arg layout=raw or layout=finished."
            )
        if not fits:
            raise self._unknown_layout((1, *output.shape))
        return fits == ["raw"]

    def _finished_cap(self, request: Request, probe: Output) -> int:
        """The rows of a finished output are a cap that was fixed on export, unless there is one for each object."""
        if "iou" in request.args:
            raise InputError(f"{self._path}: removes duplicates itself. Leave out --model-arg iou.")
        declared = self._session.get_outputs()[0].shape[1:2] == [len(probe)]
        if len(probe) and (declared or self._marked_finished()):
            return min(len(probe), request.arg("max_det", positive, len(probe)))
        return self._most

    def _marked_finished(self) -> bool:
        return bool(self._literal("end2end", False) or self._literal("args", {}, dict).get("nms"))

    def _decode(self, output: Output, letterbox: Letterbox, wanted: Sequence[int]) -> Found:
        if not np.isfinite(output).all():
            raise InputError(f"{self._path}: its output is not finite. Check the weights, or export in full precision.")
        if self._needs_nms:
            found = best_anchors(output, wanted, self._least_score, self._iou, self._most)
            corners, scores, classes = to_xyxy(found.boxes), found.scores, found.classes
        else:
            rows = output[output[:, 4] > self._least_score].astype(np.float64)
            rows = rows[np.argsort(-rows[:, 4], kind="stable")[: self._most]]
            corners, scores, classes = rows[:, :4], rows[:, 4], rows[:, 5].astype(np.int64)
            if (classes != rows[:, 5]).any():  # YOLOv5 has a class's probability here
                raise self._unknown_layout((1, *output.shape))
        corners = letterbox.undo(corners)
        if self._resizes:
            corners = np.clip(corners, 0, np.tile(letterbox.original, 2))
        return Found.from_corners(corners, scores, classes)

    def _input_size(self, request: Request, width: int | None, height: int | None) -> Size:
        side = request.arg("imgsz", positive, 0)
        if width and height:
            if side and (side, side) != (width, height):
                raise InputError(f"{self._path}: its input is fixed at {width}×{height}. Leave out --model-arg imgsz.")
            return width, height
        stored = [side, side] if side else self._literal("imgsz", [640, 640], int | list | tuple)
        height, width = (int(length + -length % self._stride) for length in np.broadcast_to(stored, 2))
        return width, height

    def _stored_classes(self) -> list[str]:
        names = self._literal("names", {}, dict | list | tuple)
        return [
            str(name) for name in ([names[key] for key in sorted(names, key=int)] if isinstance(names, dict) else names)
        ]

    def _stored_threshold(self) -> float | None:
        threshold = self._literal("threshold", None, int | float | None)
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"{self._path}: its metadata 'threshold' is not between 0 and 1. Export it again.")
        return None if threshold is None else float(threshold)

    def _literal(self, key: str, default: Any, kinds: type | UnionType = object) -> Any:
        with contextlib.suppress(ValueError, SyntaxError):
            if isinstance(value := ast.literal_eval(self._metadata[key]) if key in self._metadata else default, kinds):
                return value
        raise InputError(
            f"{self._path}: its metadata {key!r} is not a Python literal of the right kind. Export it again."
        )

    def _unknown_layout(self, shape: tuple[int, ...]) -> InputError:
        return InputError(
            f"{self._path}: its output of shape {shape} is neither (batch, 4 + classes, anchors) nor "
            f"(batch, boxes, 6) holding x1, y1, x2, y2, score and class. {_OTHER_WAYS}"
        )


def load(request: Request) -> OnnxDetector:
    return OnnxDetector(request)
