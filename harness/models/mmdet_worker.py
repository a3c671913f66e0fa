"""Runs an OpenMMLab detector for `mmdet_model`, as a script in the user's own interpreter.

It imports nothing of the harness, and must run on Python 3.8 with NumPy 1. Each message is a line of JSON, and one
with a `shape` is followed by that many bytes of RGB pixels. The first asks for the model.
"""

from __future__ import annotations

import argparse
import importlib
import inspect
import json
import os
import queue
import re
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, BinaryIO, Iterator  # noqa: UP035

GREETING = b"harness worker ready\n"
"""Whatever comes before it was printed by the interpreter's start-up files."""

_UNUSED_WEIGHTS = re.compile(r"^(data_preprocessor\.|ema_)|num_batches_tracked$")


class Refusal(Exception):
    """Bad input, with its remedy."""


class Model:
    def __init__(self, asked: dict[str, Any]) -> None:
        config = _config(Path(asked["config"]), asked["overrides"])
        code = _import_custom_code(config, Path(asked["config"]))
        self._least_score, self._most = asked["conf"], asked["max_det"]
        cap = self._set_limits(config.model, asked["overrides"])
        _forget_pretrained(config.model)

        import torch
        from mmdet.apis import init_detector

        device = asked["device"]
        device = ("cuda:0" if torch.cuda.is_available() else "cpu") if device == "auto" else device
        try:
            device = str(torch.zeros(1, device=f"cuda:{device}" if device.isdecimal() else device).device)
        except (RuntimeError, AssertionError) as error:
            raise Refusal(f"--device {device}: torch cannot use it ({_first_line(error)}). Try --device cpu.") from None
        # Given the checkpoint, it would only warn of weights that do not fit, and would assume COCO's classes.
        self._network = init_detector(config, None, palette="random", device=device)
        meta = _load_weights(self._network, asked["checkpoint"])
        if type(getattr(self._network, "roi_head", None)).__name__ in ("StandardRoIHead", "CascadeRoIHead"):
            self._network.roi_head.mask_head = None  # masks cost more than the boxes, and change none
        self._pipeline = _pipeline(config, asked["imgsz"])
        libraries = ("mmdet", "mmyolo", "mmcv", "mmengine", "torch")
        self.facts = {
            "classes": _classes(self._network, asked["classes"] or _stored_classes(meta, config), asked["checkpoint"]),
            "config": re.sub(r" at 0x[0-9a-fA-F]+", "", repr(dict(config))),
            "code": code,
            "device": device,
            "libraries": {name: sys.modules[name].__version__ for name in libraries if name in sys.modules},
            "cap": cap,
            **_tile(self._pipeline),
        }

    def detect(self, shape: list[int], pixels: bytes) -> dict[str, Any]:
        import numpy as np
        from mmdet.apis import inference_detector

        bgr = np.frombuffer(pixels, np.uint8).reshape(shape)[..., ::-1].copy()
        found = inference_detector(self._network, bgr, self._pipeline).pred_instances
        if tuple(found.bboxes.shape[1:]) != (4,):
            raise Refusal(f"its boxes have the shape {tuple(found.bboxes.shape)}. Use a model of upright boxes.")
        rows = found.scores.argsort(descending=True)[: self._most]
        rows = rows[~(found.scores[rows] <= self._least_score)]  # keeps NaN, for the harness to refuse
        return {name: found.get(name)[rows].tolist() for name in ("bboxes", "scores", "labels")}

    def _set_limits(self, model: Any, overrides: dict[str, str]) -> int | None:
        """Lower the last stage's score threshold, and return the most boxes that the model gives."""
        stages = model.get("test_cfg")
        stages = stages if isinstance(stages, dict) else {}
        last = stages.get("rcnn", stages)
        for name in ("score_thr", "conf_thr"):
            if any(key.endswith(f".{name}") for key in overrides):
                self._least_score = min(self._least_score, last.get(name, 1))
            elif name in last:
                last[name] = self._least_score
        if self._most and "max_per_img" in last:
            last["max_per_img"] = self._most
        own = None if last.get("yolox_style") else last.get("max_per_img")
        caps = self._most, own, stages.get("rpn", {}).get("max_per_img")
        return min((cap for cap in caps if cap and cap > 0), default=None)


def _config(path: Path, overrides: dict[str, str]) -> Any:
    sys.path.append(str(Path.cwd()))  # a checkout's own tools are run from its root
    from mmengine.config import Config, DictAction

    config = Config.fromfile(str(path), import_custom_modules=False)
    if not isinstance(config.get("model"), dict) or not config.get("test_dataloader"):
        raise Refusal("needs `model` and `test_dataloader`. Give a whole config for MMDetection 3 or MMYOLO.")
    for key, text in overrides.items():
        try:
            table = config
            for part in key.split(".")[:-1]:
                table = table[int(part) if isinstance(table, list) else part]
        except (LookupError, ValueError, TypeError):
            raise Refusal(f"has no {key.rpartition('.')[0]}. Check --model-arg {key}.") from None
        parser = argparse.ArgumentParser()
        parser.add_argument("options", nargs="+", action=DictAction)
        config.merge_from_dict(parser.parse_args([f"{key}={text}"]).options)
    return config


def _import_custom_code(config: Any, path: Path) -> list[str]:
    """Import `custom_imports`, which may lie in any folder above the config, and return their source files."""
    custom = config.get("custom_imports") or {}
    names = custom.get("imports") or []
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        places = (folder.joinpath(*name.split(".")) for folder in path.parents)
        for folder, place in zip(path.parents, places):  # noqa: B905
            if place.is_dir() or place.with_suffix(".py").is_file():
                sys.path.append(str(folder))  # last, so that a checkout's own mmdet does not hide the installed one
                break
    for name in names:
        try:
            importlib.import_module(name)
        except ImportError as error:
            if not custom.get("allow_failed_imports"):
                raise Refusal(
                    f"its custom_imports name {name}, which cannot be imported ({error}). Keep the config inside its "
                    "checkout, or put the checkout in PYTHONPATH."
                ) from None
    packages = {name.partition(".")[0] for name in names}
    modules = (module for name, module in sorted(sys.modules.items()) if name.partition(".")[0] in packages)
    return [file for file in (getattr(module, "__file__", None) for module in modules) if file and Path(file).is_file()]


def _tables(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from _tables(item)


def _forget_pretrained(model: Any) -> None:
    """The checkpoint replaces these weights, which some backbones download as they are built."""
    for table in _tables(model):
        if table.get("pretrained"):
            table["pretrained"] = False if table["pretrained"] is True else None
        if any(start.get("type") == "Pretrained" for start in _tables(table.get("init_cfg"))):
            table["init_cfg"] = None


def _load_weights(network: Any, path: str) -> Any:
    """Returns the checkpoint's metadata."""
    import torch

    # mmengine's checkpoints hold its own objects, which newer torch refuses by default.
    options: Any = {"weights_only": False} if "weights_only" in inspect.signature(torch.load).parameters else {}
    try:
        checkpoint = torch.load(path, map_location="cpu", **options)
        weights = checkpoint.get("state_dict", checkpoint)
    except Exception as error:  # unpickling can raise anything
        raise Refusal(f"{path} is not a whole checkpoint ({_first_line(error)}). Copy it again.") from None
    torch.nn.modules.utils.consume_prefix_in_state_dict_if_present(weights, "module.")
    remedy = "Give the config that it was trained with."
    try:
        missing, spare = network.load_state_dict(weights, strict=False)
    except RuntimeError as error:
        raise Refusal(f"{path} does not fit it: {' '.join(str(error).splitlines()[1:2]).strip()} {remedy}") from None
    learnt = dict(network.named_parameters())
    missing = [name for name in missing if name in learnt or ".running_" in name]
    spare = [name for name in spare if not _UNUSED_WEIGHTS.search(name)]
    for names, fault in ((missing, "lacks {} of its weights"), (spare, "has {} weights that it has no place for")):
        if names:
            raise Refusal(f"{path} {fault.format(len(names))}, such as {names[0]}. {remedy}")
    for name, tensor in learnt.items():
        if not tensor.isfinite().all():  # a NaN score fails every threshold, and would pass for an empty image
            raise Refusal(f"{path} has weights that are not finite, such as {name}. Use an earlier checkpoint.")
    return checkpoint.get("meta") or {}


def _stored_classes(meta: Any, config: Any) -> Any:
    described = [meta.get("dataset_meta"), meta, *(table.get("metainfo") for table in _tables(config.test_dataloader))]
    return next((one[key] for one in described if one for key in ("classes", "CLASSES") if one.get(key)), [])


def _classes(network: Any, names: Any, checkpoint: str) -> list[str]:
    names = [names] if isinstance(names, str) else [str(name) for name in names]
    remedy = "Name them in order with --model-arg classes=A,B,…"
    if not names:
        raise Refusal(f"neither it nor {checkpoint} names the classes. {remedy}")
    heads = (head for name, head in network.named_modules() if re.search(r"bbox_head(\.\d+)?$", name))
    count = next((head.num_classes for head in heads if hasattr(head, "num_classes")), len(names))
    if len(names) > count:
        raise Refusal(f"its head has {count} classes, but {len(names)} are named, from {names[0]!r} on. {remedy}")
    # A head is often left at COCO's 80 classes when it is trained on fewer.
    return [*names, *(f"unnamed {index}" for index in range(len(names), count))]


def _pipeline(config: Any, side: int | None) -> Any:
    from mmcv.transforms import Compose
    from mmdet.utils import get_test_pipeline_cfg

    steps = get_test_pipeline_cfg(config)
    if "LoadImageFrom" not in str(steps[0]["type"]):
        raise Refusal(f"its test pipeline starts with {steps[0]['type']}. Make that LoadImageFromFile.")
    steps[0]["type"] = "mmdet.LoadImageFromNDArray"
    if side:
        sized = [(step, name) for step in steps for name in ("scale", "size") if step.get(name)]
        if not sized:
            raise Refusal("its test pipeline has no `scale` or `size` to set. Leave out --model-arg imgsz.")
        for step, name in sized:
            step[name] = (side, side)
    return Compose(steps)


def _tile(pipeline: Any) -> dict[str, Any]:
    resize = next((step for step in pipeline.transforms if getattr(step, "scale", None)), None)
    if resize is None:
        return {"tile": None, "stretches": False}
    width, height = resize.scale
    if not getattr(resize, "keep_ratio", False):
        return {"tile": (width, height), "stretches": True}
    # A scale such as (1333, 800) bounds the long and the short side, and so would enlarge a narrow tile.
    return {"tile": (min(width, height),) * 2, "stretches": width != height}


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def _failure(error: BaseException) -> dict[str, str]:
    if isinstance(error, Refusal):
        return {"error": str(error)}
    if isinstance(error, ModuleNotFoundError):
        return {
            "error": f"{sys.executable} has no {error.name}. Name the interpreter that you train with in "
            "--model-arg python=PATH, or install it there."
        }
    frame = traceback.extract_tb(error.__traceback__)[-1]
    reason = " ".join(str(error).split())[:1000]
    return {"error": f"raised {type(error).__name__} at {frame.filename}, line {frame.lineno}: {reason}"}


def _listen(source: BinaryIO, requests: queue.Queue[tuple[Any, bytes]]) -> None:
    """On its own thread, so that the worker ends with the harness even while the model is busy."""
    try:
        for line in source:
            request = json.loads(line)
            height, width, channels = request.get("shape", (0, 0, 0))
            requests.put((request, source.read(height * width * channels)))
    finally:
        os._exit(0)


def main() -> None:
    if Path(sys.path[0]).resolve() == Path(__file__).resolve().parent:
        del sys.path[0]  # the harness's modules would hide the user's
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the harness to handle
    # The pipes move to private descriptors, out of reach of whatever the model prints or reads, from C as well.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sink.write(b"\n" + GREETING)
    sink.flush()
    requests: queue.Queue[tuple[Any, bytes]] = queue.Queue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()
    model = None
    while True:
        request, pixels = requests.get()
        try:
            if model is None:
                model = Model(request)
                reply = model.facts
            else:
                reply = model.detect(request["shape"], pixels)
        except (Exception, SystemExit) as error:  # a config is code, and so can raise anything
            reply = _failure(error)
        sink.write(json.dumps(reply).encode() + b"\n")
        sink.flush()


if __name__ == "__main__":
    main()
