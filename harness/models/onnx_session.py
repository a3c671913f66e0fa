"""Opening an ONNX file on a device with onnxruntime."""

import contextlib
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.data.rasters.records import USUAL_METRES_PER_PX
from harness.errors import InputError

# Official builds report usage to Microsoft unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

LIBRARIES = ("onnxruntime", "onnxruntime-gpu")

_CUDA = "CUDAExecutionProvider"
_EXTERNAL_FILE = re.compile(rb"\n\x08location\x12([\x01-\x7f])")
"""How protobuf writes a tensor's `location` entry, up to the length of the file name that follows."""


def onnx_device(name: str) -> str:
    has_cuda = _CUDA in onnxruntime.get_available_providers()
    if name == "cpu" or (name == "auto" and not has_cuda):
        return "cpu"
    if has_cuda and (gpu := re.fullmatch(r"auto|cuda|(?:cuda:)?(\d+)", name)):
        return f"cuda:{gpu[1] or 0}"
    raise InputError(f"--device {name}: ONNX models run on cpu, or on cuda:N once onnxruntime-gpu is installed.")


def open_session(path: Path, device: str, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # its errors are raised as well
    providers: list[Any] = ["CPUExecutionProvider"]
    if device != "cpu":
        onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
        providers.insert(0, (_CUDA, {"device_id": int(device.partition(":")[2])}))
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers=providers)
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise InputError(f"{path}: is not a whole ONNX model ({error}). Export or copy it again.") from error
    # It moves to the CPU on its own when CUDA fails, and the run would record a device that it did not use.
    session.disable_fallback()
    if device != "cpu" and _CUDA not in session.get_providers():
        raise InputError(f"onnxruntime cannot start {device}. Check the driver, CUDA and cuDNN, or pass --device cpu.")
    return session


def weight_files(path: Path) -> list[Path]:
    """The model's file, and those that it keeps its tensors in, such as `model.onnx.data`."""
    content = path.read_bytes()
    names = {content[entry.end() : entry.end() + entry[1][0]] for entry in _EXTERNAL_FILE.finditer(content)}
    return [path, *filter(os.path.isfile, (path.parent / os.fsdecode(name) for name in sorted(names)))]


def stated_resolution(metadata: Mapping[str, str], path: Path) -> float | None:
    """The metres a pixel that a model was trained at. The bundled one says so only by its recipe."""
    if "metres_per_px" not in metadata:
        return USUAL_METRES_PER_PX if '"overhead":true' in metadata.get("recipe", "") else None
    if (text := metadata["metres_per_px"]) == "None":
        return None
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise InputError(f"{path}: its metadata 'metres_per_px' is not a number above 0. Export it again.")
