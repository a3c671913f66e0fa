"""`ultralytics:FILE`: YOLOv8, YOLO26, RT-DETR and oriented-box checkpoints."""

import itertools
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.files import files_sha256
from harness.data.geometry import to_xyxy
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
from harness.models.suppression import best_anchors
from harness.models.ultralytics_import import import_ultralytics

with needs_extra("ultralytics"):
    import torch

    from harness.models.torch_cpu import PackedConvolution, Replicas, can_pack_convolutions
    from harness.models.torch_tools import torch_device

    ultralytics = import_ultralytics()

_NMS_TIME_LIMIT_SECONDS = 2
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
        predictor = self._predictor = self._started_predictor()
        self._network = predictor.model.model
        if device == "cpu" and can_pack_convolutions():
            _pack_convolutions(self._network)
        self._replicas = Replicas(self._network, request.batch_size) if device == "cpu" else None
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
        return list(self.start(images, wanted))

    def start(self, images: Sequence[Pixels], wanted: Sequence[int]) -> Iterator[Found]:
        # Where other classes use up the cap anyway, leaving them out would only hide that it was reached.
        self._predictor.args.classes = None if self._picks_best_of_all_classes else list(wanted)
        if self._replicas:
            return self._replicas.map(lambda network, image: self._detect(network, [image])[0], images)
        return (found for batch in batches_of_one_size(images) for found in self._detect(self._network, batch))

    @torch.inference_mode()
    def _detect(self, network: torch.nn.Module, images: list[Pixels]) -> list[Found]:
        """The steps of the library's `predict`, which itself holds a lock and sets up a loader for each call."""
        # Its `preprocess` would take BGR, turn that into RGB planes, and leave the network to interleave them again.
        pixels = torch.from_numpy(np.stack(self._predictor.pre_transform(images))).to(self._predictor.device)
        batch = pixels.permute(0, 3, 1, 2).float().div_(255)
        outputs = network(batch)
        output = self._finite(outputs)
        if _is_plain_on_cpu(self._predictor):
            results = self._predictor.construct_results([self._suppressed(one) for one in output], batch, images)
        else:
            started = time.perf_counter()
            results = self._predictor.postprocess(outputs, batch, images)
            if len(images) > 1 and time.perf_counter() - started > _NMS_TIME_LIMIT_SECONDS:
                return [self._detect(network, [image])[0] for image in images]
        boxes = ((result.obb if result.boxes is None else result.boxes).cpu().numpy() for result in results)
        return [Found.from_corners(found.xyxy, found.conf, found.cls) for found in boxes]

    def _suppressed(self, output: torch.Tensor) -> torch.Tensor:
        options = self._predictor.args
        found = best_anchors(output.numpy(), options.classes, options.conf, options.iou, options.max_det)
        return torch.from_numpy(np.column_stack([to_xyxy(found.boxes), found.scores, found.classes]))

    def _started_predictor(self) -> Any:
        """Ultralytics sets up its predictor, and takes over torch's thread count, on the first image."""
        threads = torch.get_num_threads()
        # On a CPU, warming up only imports torchvision for its NMS, which takes as long as 150 tiles.
        self._model.add_callback("on_predict_start", lambda own: setattr(own, "done_warmup", _is_plain_on_cpu(own)))
        try:
            self._model.predict(np.zeros((64, 64, 3), np.uint8), **self._options)
        except Exception as error:  # the checkpoint's own code runs here
            raise InputError(f"{self._path}: fails on a blank RGB image ({error}). Check --model-arg imgsz.") from error
        finally:
            torch.set_num_threads(threads)
        self._model.predictor.batch = (itertools.repeat(""),)  # the file names that it gives to results
        return self._model.predictor

    def _finite(self, output: Any) -> Any:
        """The first tensor. A NaN score fails every threshold, and would pass for an image with nothing in it."""
        while isinstance(output, list | tuple):
            output = output[0]
        if not output.isfinite().all():
            raise InputError(f"{self._path}: its output is not finite. Check the weights.")
        return output


def load(request: Request) -> UltralyticsDetector:
    return UltralyticsDetector(request)


def _checkpoint(path: Path) -> Any:
    if path.suffix.lower() != ".pt":
        raise InputError(f"{path}: is not a .pt checkpoint. Give one, or use onnx:FILE for an export.")
    # Ultralytics rewrites some paths, such as yolov5s.pt or one with an apostrophe, and downloads what they then name.
    with tempfile.TemporaryDirectory() as folder:
        try:
            model = ultralytics.YOLO(shutil.copyfile(path, Path(folder, "checkpoint.pt")))
        except Exception as error:  # unpickling a checkpoint can raise anything
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{path}: ultralytics cannot load it ({reason}). Copy it again, or wrap it in a python: model."
            ) from error
    if model.task not in ("detect", "obb", "segment", "pose"):
        raise InputError(f"{path}: is a {model.task} model, which gives no boxes. Use a detector.")
    return model


def _is_plain_on_cpu(predictor: Any) -> bool:
    """Whether the output is boxes and class scores alone, which the harness can suppress itself."""
    is_plain = type(predictor) is ultralytics.models.yolo.detect.DetectionPredictor and not predictor.model.end2end
    return is_plain and predictor.device.type == "cpu"


def _pack_convolutions(network: Any) -> None:
    layers = ultralytics.nn.modules
    for block in list(network.modules()):
        is_fused = type(block) in (layers.Conv, layers.DWConv) and not hasattr(block, "bn")
        if is_fused and type(block.conv) is torch.nn.Conv2d and block.conv.padding_mode == "zeros":
            silu = type(block.act) is torch.nn.SiLU
            block.conv, block.act = PackedConvolution(block.conv, silu), torch.nn.Identity() if silu else block.act
