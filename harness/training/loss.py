"""What the network should say of each crop, and the cost of saying otherwise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from harness.training.crops import Crop
from harness.training.network import PRIOR_SIDE, Maps

SPREAD = 0.2
"""The deviation of an object's bump in the heatmap, as a share of its mean side."""
LEAST_HEAT_FOR_GEOMETRY = 0.2


class Targets(NamedTuple):
    heat: Tensor
    """1 in each cell that holds a centre, and falling off round it."""
    judged: Tensor
    """0 inside ignored labels, where neither answer is wrong."""
    geometry: Tensor
    geometry_weight: Tensor


def make_targets(crops: Sequence[Crop], classes: int, stride: int, device: torch.device) -> Targets:
    cells = len(crops[0].pixels) // stride
    middles = np.arange(cells) + 0.5
    heat = np.zeros((len(crops), classes, cells, cells), np.float32)
    judged = np.ones_like(heat)
    geometry = np.zeros((len(crops), classes, 4, cells, cells), np.float32)
    weight = np.zeros_like(geometry)
    for index, crop in enumerate(crops):
        for corners, category, ignored in zip(crop.corners / stride, crop.category, crop.ignored, strict=True):
            plane = index, category
            if ignored:
                (left, top), (right, bottom) = corners[:2].clip(0).astype(int), np.ceil(corners[2:]).astype(int)
                judged[plane][top:bottom, left:right] = 0
                continue
            (x, y), sides = (corners[:2] + corners[2:]) / 2, corners[2:] - corners[:2]
            to_x, to_y = np.meshgrid(x - middles, y - middles)
            squared = to_x**2 + to_y**2
            deviation = max(SPREAD * np.sqrt(sides.prod()), 0.5)
            bump = np.exp((squared.min() - squared) / (2 * deviation**2))
            # Any cell near the centre may turn out the peak, so they all learn the box.
            owned = (bump > heat[plane]) & (bump > LEAST_HEAT_FOR_GEOMETRY)
            geometry[plane][:2, owned] = to_x[owned], to_y[owned]
            geometry[plane][2:, owned] = np.log(sides * stride / PRIOR_SIDE)[:, None]
            weight[plane][:, owned] = np.outer([1, 1, crop.exact_sides, crop.exact_sides], bump[owned] / bump.sum())
            heat[plane] = np.maximum(heat[plane], bump)
    return Targets(*(torch.from_numpy(array).to(device) for array in (heat, judged, geometry, weight)))


def detection_loss(maps: Maps, targets: Targets) -> Tensor:
    """CenterNet's focal loss on the heatmap plus an L1 loss on the boxes, per object."""
    centres = targets.heat == 1
    scores = maps.logits.sigmoid()
    misses = -functional.logsigmoid(maps.logits) * (1 - scores) ** 2 * centres
    false_alarms = -functional.logsigmoid(-maps.logits) * scores**2 * (1 - targets.heat) ** 4 * targets.judged
    box_errors = (maps.geometry - targets.geometry).abs() * targets.geometry_weight
    total: Tensor = misses.sum() + false_alarms.sum() + box_errors.sum()
    return total / centres.sum().clamp(min=1)
