"""A network as an ONNX file that runs without torch, and back again."""

import ast
import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from onnx import helper, numpy_helper

from harness.data.files import write_whole
from harness.errors import InputError
from harness.models.onnx_session import stated_resolution
from harness.training.network import Detector, Network
from harness.training.recipe import Recipe

OPSET = 18
WEIGHT_PREFIX = "network."
HALF_SUFFIX = ".half"


@dataclass(frozen=True)
class Exported:
    network: Network
    classes: tuple[str, ...]
    metres_per_px: float | None


def write_onnx(network: Network, classes: Sequence[str], recipe: Recipe, metres: float | None, path: Path) -> None:
    model = _trace(Detector(network).cpu().eval())
    _drop_zero_biases(model.graph)
    _halve_kernels(model.graph)
    _strip_provenance(model.graph)
    metadata = {
        "names": repr(dict(enumerate(classes))),
        "imgsz": repr([recipe.tile, recipe.tile]),
        "stride": str(network.backbone.strides[-1]),
        "end2end": "True",
        "resize": "False",
        "metres_per_px": repr(metres),
        "recipe": msgspec.json.encode(recipe).decode(),
    }
    helper.set_model_props(model, metadata)
    write_whole(path, model.SerializeToString())


def store_threshold(path: Path, threshold: float) -> None:
    """Record in the file the score from which its boxes count."""
    model = onnx.load_model_from_string(path.read_bytes())
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    helper.set_model_props(model, metadata | {"threshold": repr(float(threshold))})
    write_whole(path, model.SerializeToString())


def read_onnx(path: Path) -> Exported:
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name an ONNX file made by `harness train`.") from error
    except DecodeError as error:
        raise InputError(f"{path}: is not an ONNX file. Name one made by `harness train`.") from error
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    try:
        recipe = msgspec.json.decode(metadata["recipe"], type=Recipe)
        classes = tuple(msgspec.convert(ast.literal_eval(metadata["names"]), dict[int, str]).values())
        network = Network(recipe.architecture, classes)
        stored = {tensor.name.removesuffix(HALF_SUFFIX): tensor for tensor in model.graph.initializer}
        for name, weight in network.state_dict().items():
            if weight.is_floating_point():
                values = numpy_helper.to_array(stored[WEIGHT_PREFIX + name]).astype(np.float32)
                weight.copy_(torch.from_numpy(values.reshape(weight.shape)))
    except (KeyError, SyntaxError, ValueError, msgspec.DecodeError) as error:
        raise InputError(
            f"{path}: was not made by `harness train`, or has been altered since, so it cannot be fine-tuned. "
            "Name a file that was, or train without one."
        ) from error
    return Exported(network.eval(), classes, stated_resolution(metadata, path))


def _trace(detector: Detector) -> onnx.ModelProto:
    free = torch.export.Dim.DYNAMIC
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                detector,
                (torch.zeros(2, 3, 96, 128),),
                input_names=["images"],
                output_names=["boxes"],
                dynamic_shapes=({0: free, 2: free, 3: free},),
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
                # Folding batch norms would lose what fine-tuning needs. onnxruntime folds them on loading.
                optimize=False,
            )
    finally:
        logger.setLevel(level)
    assert program is not None
    model = program.model_proto
    for value, names in (model.graph.input[0], ("batch", "", "height", "width")), (model.graph.output[0], ("batch",)):
        for dimension, name in zip(value.type.tensor_type.shape.dim, names, strict=False):
            if name:
                dimension.dim_param = name
    return model


def _drop_zero_biases(graph: onnx.GraphProto) -> None:
    """The exporter computes zeros for a convolution without a bias, which stops onnxruntime from fusing it."""
    stored = {tensor.name for tensor in graph.initializer}
    needed = {output.name for output in graph.output}
    for position, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Conv" and not stored.issuperset(node.input[2:]):
            del node.input[2:]
        if needed.isdisjoint(node.output):
            del graph.node[position]
        else:
            needed.update(node.input)


def _halve_kernels(graph: onnx.GraphProto) -> None:
    """Store kernels as float16 and cast them back on loading. Batch-norm variances need float32's range."""
    for tensor in graph.initializer:
        if tensor.name.endswith(".weight") and len(tensor.dims) == 4:
            name = tensor.name
            tensor.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), name + HALF_SUFFIX)
            )
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))


def _strip_provenance(graph: onnx.GraphProto) -> None:
    """The exporter annotates everything with stack traces, which hold local paths."""
    del graph.value_info[:]
    for part in graph, *graph.node, *graph.input, *graph.output, *graph.initializer:
        del part.metadata_props[:]
        part.ClearField("doc_string")
