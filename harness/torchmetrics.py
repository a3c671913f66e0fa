"""Sliced AP50 inside a training loop, by the same scorer as `harness score`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from harness.api.sources import DataOptions, check_choice
from harness.data.attributes import GROUP, column_name, with_columns
from harness.data.formats.coco import cell_text
from harness.data.geometry import areas, to_xywh
from harness.data.predictions import refuse_bad_boxes, refuse_bad_scores
from harness.data.records import Dataset, Detections, Floats, Images, Labels, ProtocolName, Rules
from harness.errors import InputError, needs_extra
from harness.scoring.detection import Scoring, score_detections
from harness.scoring.result import Result

with needs_extra("torchmetrics"):
    import torch
    from torchmetrics import Metric

_Format = Literal["xyxy", "xywh", "cxcywh"]
_Fields = Mapping[str, Any]


class _Image(msgspec.Struct, array_like=True):
    """Kept as a line of JSON in a tensor of bytes, so that text crosses between ranks without a shared vocabulary."""

    image_id: int | str | None
    cells: dict[str, str]
    labels: bytes
    """Rows of class, box, crowd flag and area, as doubles."""
    detections: bytes
    """Rows of class, box and score."""


class SlicedAP50(Metric):
    """Takes what `MeanAveragePrecision` takes. A target may also have `attributes`, a `group` and an `image_id`.

    >>> metric = SlicedAP50(protocol="centre")
    >>> metric.update(preds, [{"boxes": boxes, "labels": labels, "attributes": {"weather": "snow"}}])
    >>> metric.compute()
    {'ap50': tensor(0.81), 'ap50/weather/snow': tensor(0.81)}
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    lines: list[torch.Tensor] | torch.Tensor

    def __init__(
        self,
        box_format: _Format = "xyxy",
        *,
        protocol: ProtocolName = "box",
        metres_per_px: float | None = None,
        cap: int | None = None,
        resamples: int = 0,
        seed: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_choice("box-format", box_format, ("xyxy", "xywh", "cxcywh"))
        if cap is not None and (protocol != "centre" or cap < 1):
            raise InputError("cap is the most predictions of an image under protocol='centre', and must be 1 or more.")
        self.box_format, self.scoring = box_format, Scoring(resamples, seed)
        nothing = replace(_joined([])[0], rules=Rules(cap=cap))
        self.rules = DataOptions(protocol=protocol, metres_per_px=metres_per_px).adjusted(nothing).rules
        self.add_state("lines", default=[], dist_reduce_fx="cat")

    def update(self, preds: Sequence[_Fields], target: Sequence[_Fields]) -> None:
        if isinstance(preds, Mapping) or isinstance(target, Mapping) or len(preds) != len(target):
            raise InputError("preds and target must be lists of equal length, with a dict for each image.")
        images = [_image(*pair, row, self.box_format) for row, pair in enumerate(zip(preds, target, strict=True))]
        self._keep(msgspec.json.Encoder().encode_lines(images))

    def compute(self) -> dict[str, torch.Tensor]:
        """`ap50`, and `ap50/ATTRIBUTE/VALUE` for each slice that has labels. NaN if no image has any."""
        scores = {"ap50": math.nan}
        if (result := self._scored()) is not None:
            for entry in (result.overall, *result.slices):
                if len(entry.where) < 2 and entry.ap50 is not None:
                    place = "".join(f"/{name}/{value}" for name, value in entry.where.items())
                    scores[f"ap50{place}"] = entry.ap50
                    if entry.interval:
                        scores[f"ap50_low{place}"], scores[f"ap50_high{place}"] = entry.interval
            scores |= {f"coco/{name}": value for name, value in (result.coco or {}).items() if value is not None}
        return {name: torch.tensor(value, dtype=torch.float32, device=self.device) for name, value in scores.items()}

    def result(self) -> Result:
        """All that `harness.score` returns, over the images of all ranks. Every rank must call it."""
        with self.sync_context(dist_sync_fn=self.dist_sync_fn, should_sync=self.sync_on_compute):
            result = self._scored()
        if result is None:
            raise InputError("The metric has seen no images. Call update() first, and reset() only afterwards.")
        return result

    def sync(self, *arguments: Any, **options: Any) -> None:
        # For a rank without images torchmetrics would send floats, where the others expect bytes.
        if not len(self.lines) and isinstance(self.lines, list):
            self._keep(b"")
        super().sync(*arguments, **options)

    def _keep(self, lines: bytes) -> None:
        assert isinstance(self.lines, list)
        self.lines.append(torch.tensor(np.frombuffer(lines, np.uint8), device=self.device))

    def _scored(self) -> Result | None:
        parts = self.lines if isinstance(self.lines, list) else [self.lines]
        images = msgspec.json.Decoder(_Image).decode_lines(b"".join(part.cpu().numpy().tobytes() for part in parts))
        if not images:
            return None
        data, detections = _joined(_without_repeats(images))
        return score_detections(replace(data, rules=self.rules), detections, self.scoring)


def _image(found: _Fields, truth: _Fields, row: int, box_format: _Format) -> _Image:
    place = f"target[{row}]"
    boxes = _boxes(truth, place, box_format)
    columns = {"iscrowd": np.zeros(len(boxes)), "area": areas(boxes)}
    columns |= {name: _column(truth, name, place, len(boxes)) for name in columns if name in truth}
    labels = np.column_stack([_classes(truth, place, len(boxes)), boxes, *columns.values()])
    if not isinstance(attributes := truth.get("attributes", {}), Mapping):
        raise InputError(f"{place}: 'attributes' must be a dict, such as {{'weather': 'snow'}}.")
    given = {**attributes, **({GROUP: truth[GROUP]} if GROUP in truth else {})}
    cells = {column_name(str(name)): cell_text(_single(value, f"{place}: {name!r}")) for name, value in given.items()}
    key = _single(truth.get("image_id"), f"{place}: 'image_id'")

    place = f"preds[{row}]"
    boxes = _boxes(found, place, box_format)
    scores = _column(found, "scores", place, len(boxes))
    refuse_bad_scores(scores, lambda box: f"{place}, box {box}")
    detections = np.column_stack([_classes(found, place, len(boxes)), boxes, scores])
    return _Image(key if isinstance(key, int | None) else str(key), cells, labels.tobytes(), detections.tobytes())


def _numbers(fields: _Fields, name: str, place: str) -> Floats:
    if not isinstance(fields, Mapping) or name not in fields:
        raise InputError(f"{place}: must be a dict with {name!r}.")
    value = fields[name]
    if isinstance(value, torch.Tensor):
        value = value.detach().cpu().double().numpy()
    try:
        return np.asarray(value, np.float64)
    except (ValueError, TypeError) as error:
        raise InputError(f"{place}: {name!r} must be a tensor or an array of numbers ({error}).") from error


def _boxes(fields: _Fields, place: str, box_format: _Format) -> Floats:
    given = _numbers(fields, "boxes", place)
    if given.size and given.shape[1:] != (4,):
        raise InputError(f"{place}: 'boxes' must have the shape (boxes, 4), not {given.shape}.")
    boxes = to_xywh(given.reshape(-1, 4), box_format)
    refuse_bad_boxes(boxes, lambda box: f"{place}, box {box}, read as {box_format} and turned into xywh")
    return boxes


def _column(fields: _Fields, name: str, place: str, boxes: int) -> Floats:
    values = _numbers(fields, name, place).ravel()
    if len(values) != boxes:
        raise InputError(f"{place}: {name!r} must have one number for each of its {boxes} boxes, not {len(values)}.")
    return values


def _classes(fields: _Fields, place: str, boxes: int) -> Floats:
    classes = _column(fields, "labels", place, boxes)
    if not (np.isfinite(classes) & (classes == classes.round())).all():
        raise InputError(f"{place}: 'labels' must be whole numbers.")
    return classes


def _single(value: Any, place: str) -> Any:
    """Data loaders turn numbers into tensors."""
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, torch.Tensor):
        value = value.detach().cpu().numpy() if value.dtype == torch.float32 else value.tolist()
    values = np.ravel(value)
    if len(values) != 1:
        raise InputError(f"{place} must be one word or number for the whole image.")
    # Widened as a number, a single-precision 0.1 would name the slice 0.10000000149011612.
    return float(str(values[0])) if values.dtype == np.float32 else values.tolist()[0]


def _without_repeats(images: list[_Image]) -> list[_Image]:
    """A distributed sampler pads its last batches with images that another rank has too."""
    kept: dict[object, _Image] = {}
    for row, image in enumerate(images):
        key = (row,) if image.image_id is None else image.image_id
        if key in kept and (kept[key].labels, kept[key].cells) != (image.labels, image.cells):
            raise InputError(f"Two different images have the image_id {key!r}. Make the ids unique, or leave them out.")
        kept[key] = image
    return list(kept.values())


def _joined(images: list[_Image]) -> tuple[Dataset, Detections]:
    def table(parts: list[bytes], width: int) -> tuple[Any, Floats]:
        rows = [len(part) // (8 * width) for part in parts]
        return np.repeat(np.arange(len(parts)), rows), np.frombuffer(b"".join(parts)).reshape(-1, width)

    label_image, truth = table([image.labels for image in images], 7)
    image, found = table([image.detections for image in images], 6)
    numbers, category = np.unique(np.append(truth[:, 0], found[:, 0]).astype(np.int64), return_inverse=True)
    labels = Labels(label_image, category[: len(truth)], truth[:, 1:5].copy(), truth[:, 5] != 0, truth[:, 6].copy())
    keys = [one.image_id for one in images]
    ids = [key for key in keys if key is not None] if None not in keys else range(len(images))
    listed = Images(ids, [repr(key) for key in ids], np.zeros((len(images), 2), np.int64))
    data = Dataset("the metric's images", tuple(map(str, numbers)), tuple(numbers.tolist()), listed, labels, Path())
    names = dict.fromkeys(name for one in images for name in one.cells)
    data = with_columns(data, {name: [one.cells.get(name, "") for one in images] for name in names})
    return data, Detections(image, category[len(truth) :], found[:, 1:5].copy(), found[:, 5].copy())
