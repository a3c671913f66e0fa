"""A centre-heatmap detector, and the decoding of its maps into boxes."""

import math
from typing import Any, NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from harness.errors import InputError
from harness.training.recipe import Architecture

MOST_BOXES = 300
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
PRIOR_SCORE = 0.01
PRIOR_SIDE = 24.0
DUPLICATE_RADIUS = 0.4
"""Two centres are one object when they are nearer than this share of the better box's mean side."""


class Maps(NamedTuple):
    """Each class has its own geometry, since objects of two classes can share a cell."""

    logits: Tensor
    """(batch, class, row, column): whether an object's centre lies in the cell."""
    geometry: Tensor
    """(batch, class, 4, row, column): x and y from the cell's middle in cells, then log(side / PRIOR_SIDE)."""


class Network(nn.Module):
    def __init__(self, architecture: Architecture, classes: int, *, pretrained: bool = False) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = _backbone(architecture, pretrained)
        width = architecture.width
        self.laterals = nn.ModuleList(_convolution(given, width, 1) for given in self.backbone.feature_info.channels())
        self.blends = nn.ModuleList(_convolution(width, width, 3) for _ in self.laterals)
        self.heat = nn.Conv2d(width, classes, 1)
        self.geometry = nn.Conv2d(width, classes * 4, 1)
        for layer, bias in (self.heat, math.log(PRIOR_SCORE / (1 - PRIOR_SCORE))), (self.geometry, 0.0):
            assert layer.bias is not None
            nn.init.normal_(layer.weight, std=0.01)
            nn.init.constant_(layer.bias, bias)
        self.mean = nn.Buffer(torch.tensor(IMAGENET_MEAN).view(1, 3, 1, 1))
        self.std = nn.Buffer(torch.tensor(IMAGENET_STD).view(1, 3, 1, 1))

    def forward(self, images: Tensor) -> Maps:
        stages = self.backbone((images - self.mean) / self.std)
        features = self.blends[-1](self.laterals[-1](stages[-1]))
        for level in reversed(range(len(stages) - 1)):
            coarser = functional.interpolate(features, scale_factor=2.0)
            features = self.blends[level](self.laterals[level](stages[level]) + coarser)
        return Maps(self.heat(features), self.geometry(features).unflatten(1, (-1, 4)))

    def freeze(self, stride: int) -> None:
        """Fix the backbone's weights and statistics up to the stage of this stride."""
        stages = self.backbone.feature_info.info
        last = next((stage["module"] for stage in stages if stage["reduction"] == stride), None)
        if last is None:
            return
        for name, module in self.backbone.graph_module.named_modules():
            if name == last or isinstance(module, nn.Conv2d | nn.BatchNorm2d):
                module.requires_grad_(False).eval()
            if name == last:
                return


class Detector(nn.Module):
    """Images to (batch, MOST_BOXES, 6) rows of x1, y1, x2, y2, score and class, best first."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        return decode(self.network(images), self.network.architecture.heatmap_stride)


def decode(maps: Maps, stride: int) -> Tensor:
    heat = maps.logits.sigmoid()
    rows, columns = heat.shape[2:]
    # Diagonal neighbours may both be peaks: cars parked at 45° can be that close.
    across = functional.max_pool2d(heat, (1, 3), 1, (0, 1))
    down = functional.max_pool2d(heat, (3, 1), 1, (1, 0))
    peaks = (heat * (heat >= torch.maximum(across, down))).flatten(1)
    # The padding lets a small image have fewer cells than MOST_BOXES.
    scores, cells = functional.pad(peaks, (0, MOST_BOXES)).topk(MOST_BOXES)
    cells = cells * (scores > 0)

    geometry = maps.geometry.transpose(1, 2).flatten(2).gather(2, cells[:, None].expand(-1, 4, -1)).transpose(1, 2)
    lines = cells // columns
    classes = lines // rows
    centres = (torch.stack([cells - lines * columns, lines - classes * rows], 2) + 0.5 + geometry[..., :2]) * stride
    sides = geometry[..., 2:].exp() * PRIOR_SIDE

    scores, order = (scores * ~_duplicates(centres, sides, classes)).topk(MOST_BOXES)
    found = torch.cat([centres - sides / 2, centres + sides / 2, classes[..., None].float()], 2)
    found = found.gather(1, order[..., None].expand(-1, -1, 5))
    return torch.cat([found[..., :4], scores[..., None], found[..., 4:]], 2)


def _duplicates(centres: Tensor, sides: Tensor, classes: Tensor) -> Tensor:
    """Which boxes, given best first, repeat a better one."""
    x, y = centres[..., 0], centres[..., 1]
    squared_distances = (x[:, :, None] - x[:, None]).square() + (y[:, :, None] - y[:, None]).square()
    near = squared_distances < (DUPLICATE_RADIUS**2 * sides[..., 0] * sides[..., 1])[:, :, None]
    same = near & (classes[:, :, None] == classes[:, None])
    return same.float().triu(1).sum(1) > 0


def _backbone(architecture: Architecture, pretrained: bool) -> Any:
    # timm numbers its stages from stride 2.
    first, last = (int(math.log2(stride)) - 1 for stride in (architecture.heatmap_stride, architecture.deepest_stride))
    if not timm.is_model(architecture.backbone):
        raise InputError(f"timm has no backbone called {architecture.backbone}. Check the name, or upgrade timm.")
    try:
        return timm.create_model(
            architecture.backbone,
            pretrained=pretrained,
            features_only=True,
            out_indices=range(first, last + 1),
            feature_cls="fx",  # Drops the layers past the last stage, which the default keeps in some families.
        )
    except OSError as error:
        raise InputError(
            f"The weights of timm/{architecture.backbone} could not be downloaded from the Hugging Face Hub. "
            "Check the connection, or fine-tune from an ONNX file, which needs no download."
        ) from error


def _convolution(given: int, made: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(given, made, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(made), nn.ReLU(inplace=True)
    )
