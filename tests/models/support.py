"""Pictures, data sets and stand-in models that the tests of models and runs share."""

import json
from pathlib import Path

import numpy as np
import onnx
from PIL import Image

from harness.data.geometry import to_xyxy
from harness.models.detector import Request
from harness.models.spec import Spec

RED, BLUE = (255, 0, 0), (0, 0, 255)


def picture(width, height, boxes=(), colour=RED):
    """Grey, with a patch at each (x, y, width, height)."""
    pixels = np.full((height, width, 3), 90, np.uint8)
    for x, y, box_width, box_height in boxes:
        pixels[y : y + box_height, x : x + box_width] = colour
    return pixels


def texture(width, height, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 6 + 1, width // 6 + 1, 3), np.uint8)
    return np.array(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))


def write_data(folder, images, boxes=None, classes=("vehicle",)):
    """A COCO data set of `0.png`, `1.png`… Returns its label file."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for row, pixels in enumerate(images):
        Image.fromarray(pixels).save(folder / f"{row}.png", compress_level=1)
    document = {
        "images": [
            {"id": row, "file_name": f"{row}.png", "width": pixels.shape[1], "height": pixels.shape[0]}
            for row, pixels in enumerate(images)
        ],
        "annotations": [
            {"image_id": row, "category_id": 1, "bbox": list(box)}
            for row, labelled in enumerate(boxes or [])
            for box in labelled
        ],
        "categories": [{"id": key, "name": name} for key, name in enumerate(classes, 1)],
    }
    (folder / "labels.json").write_text(json.dumps(document))
    return folder / "labels.json"


def load(spec, data_classes=("vehicle",), device="cpu", keep_scale=False, **args):
    texts = {name: str(value) for name, value in args.items()}
    return Spec.parse(str(spec)).load(Request("", texts, device, 8, data_classes, keep_scale))


def detect(detector, *images):
    return detector.detect(images, range(len(detector.info.classes)))


def assert_same_boxes(found, corners, scores, classes, px=0.01):
    """In any order, since scores that nearly tie can swap places."""
    corners, scores, classes = (np.asarray(column, np.float64) for column in (corners, scores, classes))
    assert len(found) == len(scores) > 0
    same = (
        (np.abs(to_xyxy(found.boxes)[:, None] - corners).max(axis=2) <= px)
        & np.isclose(found.scores[:, None], scores, rtol=1e-3, atol=0)
        & (found.classes[:, None] == classes)
    )
    assert same.any(axis=0).all()
    assert same.any(axis=1).all()


def assert_batching_changes_nothing(detector):
    sizes = [(96, 96), (96, 96), (128, 72), (70, 110), (70, 110), (70, 110), (96, 96), (200, 150)]
    images = [texture(*size, seed) for seed, size in enumerate(sizes)]
    for image, together in zip(images, detect(detector, *images), strict=True):
        [alone] = detect(detector, image)
        assert_same_boxes(together, to_xyxy(alone.boxes), alone.scores, alone.classes, px=0.05)


class Graph:
    """Builds a small ONNX model: `graph.Add(a, b)` appends a node and returns its output's name."""

    def __init__(self):
        self.nodes, self.tensors = [], []

    def __getattr__(self, operator):
        def append(*inputs, **attributes):
            names = [value if isinstance(value, str) else self._stored(value) for value in inputs]
            self.nodes.append(onnx.helper.make_node(operator, names, [f"node{len(self.nodes)}"], **attributes))
            return self.nodes[-1].output[0]

        return append

    def _stored(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.tensors.append(onnx.numpy_helper.from_array(array, f"tensor{len(self.tensors)}"))
        return self.tensors[-1].name

    def save(self, path, shape, input_type=onnx.TensorProto.FLOAT, **metadata):
        """The last node is the output."""
        images = onnx.helper.make_tensor_value_info("images", input_type, shape)
        output = onnx.helper.make_tensor_value_info(self.nodes[-1].output[0], onnx.TensorProto.FLOAT, None)
        graph = onnx.helper.make_graph(self.nodes, "stand-in", [images], [output], self.tensors)
        model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 18)], ir_version=9)
        onnx.helper.set_model_props(model, {key: repr(value) for key, value in metadata.items()})
        onnx.save(onnx.shape_inference.infer_shapes(model), path)
        return Path(path)


def red_onnx(path, layout="end2end", shape=(1, 3, 64, 64), input_type=onnx.TensorProto.FLOAT, **metadata):
    """Gives one box around all that is red, in the layout `raw`, `end2end` or `nms`."""
    graph = Graph()
    pixels = graph.Cast("images", to=onnx.TensorProto.FLOAT)
    red, green, blue = (graph.Gather(pixels, channel, axis=1) for channel in range(3))
    mask = graph.Cast(graph.Greater(graph.Sub(red, graph.Max(green, blue)), 0.5), to=onnx.TensorProto.FLOAT)
    columns, rows = (graph.ReduceMax(mask, [axis], keepdims=0) for axis in (1, 2))
    left, top, right, bottom = (
        graph.Add(graph.Cast(graph.ArgMax(line, axis=1, select_last_index=last), to=1), float(last))
        for last in (0, 1)
        for line in (columns, rows)
    )
    score = graph.Mul(graph.ReduceMax(rows, [1]), 0.9)
    if layout == "raw":
        middles = (graph.Mul(graph.Add(*ends), 0.5) for ends in ((left, right), (top, bottom)))
        row = graph.Concat(*middles, graph.Sub(right, left), graph.Sub(bottom, top), score, axis=1)
        graph.Pad(graph.Unsqueeze(row, [2]), [0, 0, 0, 0, 0, 83])
    else:
        row = graph.Concat(left, top, right, bottom, score, graph.Mul(score, 0.0), axis=1)
        graph.Pad(graph.Unsqueeze(row, [1]), [0, 0, 0, 0, 299, 0])
    marks = {"raw": {}, "end2end": {"end2end": True}, "nms": {"args": {"nms": True}}}[layout]
    return graph.save(path, shape, input_type, **{"names": {0: "car"}} | marks | metadata)


def fixed_onnx(path, output, shape=(1, 3, 64, 64), **metadata):
    """Gives `output` whatever it is shown."""
    graph = Graph()
    graph.Add(graph.Mul(graph.ReduceMax("images", keepdims=0), 0.0), np.asarray(output, np.float32))
    return graph.save(path, shape, **metadata)
