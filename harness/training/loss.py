"""What the network should say of each crop, and the cost of saying otherwise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from harness.data.records import Floats
from harness.training.crops import Crop
from harness.training.network import PRIOR_SIDE, Maps
from harness.training.planes import Planes

SPREAD = 0.2
"""The deviation of an object's bump in the heatmap, as a share of its side."""
REACH = 9
"""Deviations past which a bump is lost in rounding."""
LEAST_HEAT_FOR_GEOMETRY = 0.2
TIGHT_BOX_COST = 2.0
KIND_COST = 0.5


class Targets(NamedTuple):
    heat: Tensor
    """1 in each cell that holds a centre, and falling off round it."""
    judged: Tensor
    """0 inside ignored labels, where neither answer is wrong."""
    geometry: Tensor
    geometry_weight: Tensor
    kind: Tensor
    kind_weight: Tensor


def make_targets(
    crops: Sequence[Crop], planes: Planes, stride: int, device: torch.device, tight_boxes: bool = False
) -> Targets:
    cells = len(crops[0].pixels) // stride
    middles = np.arange(cells) + 0.5
    heat = np.zeros((len(crops), len(planes.names), cells, cells), np.float32)
    judged = np.ones_like(heat)
    geometry = np.zeros((len(crops), len(planes.names), 4, cells, cells), np.float32)
    weight = np.zeros_like(geometry)
    kinds, kind_weight = (np.zeros((len(crops), cells, cells), dtype) for dtype in (np.int64, np.float32))
    for index, crop in enumerate(crops):
        for corners, category, ignored in zip(crop.corners / stride, crop.category, crop.ignored, strict=True):
            plane, kind = planes.place(category)
            if ignored:
                judged[index, plane, *_cells_under(corners[:2], corners[2:])] = 0
                continue
            centre, sides = (corners[:2] + corners[2:]) / 2, corners[2:] - corners[:2]
            mean_side = np.sqrt(sides.prod())
            deviations = np.maximum(SPREAD * (sides if tight_boxes else np.full(2, mean_side)), 0.5)
            rows, columns = _cells_under(centre - REACH * deviations, centre + REACH * deviations)
            to_x, to_y = np.meshgrid(centre[0] - middles[columns], centre[1] - middles[rows])
            squared = (to_x / deviations[0]) ** 2 + (to_y / deviations[1]) ** 2
            bump = np.exp((squared.min() - squared) / 2)
            near, values = (index, plane, rows, columns), (index, plane, slice(None), rows, columns)
            # Any cell near the centre may turn out the peak, so they all learn the box.
            owned = (bump > heat[near]) & (bump > LEAST_HEAT_FOR_GEOMETRY)
            shares = bump[owned] / bump.sum()
            geometry[values][:2, owned] = to_x[owned], to_y[owned]
            geometry[values][2:, owned] = np.log(sides * stride / PRIOR_SIDE)[:, None]
            weight[values][:, owned] = np.outer(_box_costs(mean_side, crop.exact_sides, tight_boxes), shares)
            heat[near] = np.maximum(heat[near], bump)
            if kind is not None:
                kinds[index, rows, columns][owned] = kind
                kind_weight[index, rows, columns][owned] = KIND_COST * shares
    arrays = heat, judged, geometry, weight, kinds, kind_weight
    return Targets(*(torch.from_numpy(array).to(device) for array in arrays))


def _cells_under(low: Floats, high: Floats) -> tuple[slice, slice]:
    (left, top), (right, bottom) = low.clip(0).astype(int), np.ceil(high).astype(int)
    return slice(top, bottom), slice(left, right)


def _box_costs(mean_side: float, exact_sides: bool, tight_boxes: bool) -> list[float]:
    """Of an error in x, y, width and height. A cell's error spoils less of a large box's overlap."""
    centre, side = (TIGHT_BOX_COST / max(1, mean_side) ** 0.5, TIGHT_BOX_COST) if tight_boxes else (1, 1)
    return [centre, centre, side * exact_sides, side * exact_sides]


def detection_loss(maps: Maps, targets: Targets) -> Tensor:
    """CenterNet's focal loss on the heatmap plus L1 on the boxes and cross-entropy on the kinds, per object."""
    centres = targets.heat == 1
    scores = maps.logits.sigmoid()
    misses = -functional.logsigmoid(maps.logits) * (1 - scores) ** 2 * centres
    false_alarms = -functional.logsigmoid(-maps.logits) * scores**2 * (1 - targets.heat) ** 4 * targets.judged
    box_errors = (maps.geometry - targets.geometry).abs() * targets.geometry_weight
    total: Tensor = misses.sum() + false_alarms.sum() + box_errors.sum()
    if maps.kinds is not None:
        taught = targets.kind_weight > 0
        confusion = functional.cross_entropy(maps.kinds.movedim(1, 3)[taught], targets.kind[taught], reduction="none")
        total = total + confusion @ targets.kind_weight[taught]
    return total / centres.sum().clamp(min=1)
