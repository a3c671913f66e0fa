"""A centre-heatmap detector, and the decoding of its maps into boxes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from harness.training.backbones import load_backbone
from harness.training.planes import Planes
from harness.training.recipe import Architecture

MOST_BOXES = 300
MOST_PEAKS = 450
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
PRIOR_SCORE = 0.01
PRIOR_SIDE = 24.0
DUPLICATE_RADIUS = 0.4
"""Two centres are one object when they are nearer than this share of the better box's mean side."""


class Maps(NamedTuple):
    """Each heatmap has its own geometry, since objects of two classes can share a cell."""

    logits: Tensor
    """(batch, plane, row, column): whether an object's centre lies in the cell."""
    geometry: Tensor
    """(batch, plane, 4, row, column): x and y from the cell's middle in cells, then log(side / PRIOR_SIDE)."""
    kinds: Tensor | None = None
    """(batch, kind, row, column): logits of which kind an object of the last plane is."""


class Network(nn.Module):
    def __init__(self, architecture: Architecture, classes: Sequence[str], *, pretrained: bool = False) -> None:
        super().__init__()
        self.architecture, self.planes = architecture, Planes.of(classes, architecture)
        self.backbone = load_backbone(architecture.backbone, pretrained)
        self.stride = self.backbone.strides[0]
        width, (fine, *between, coarse) = architecture.width, self.backbone.channels
        # Maps between the finest and the coarsest have few cells, so their layers can be wider.
        wide = 2 * width if between else width
        self.from_coarse = nn.Sequential(_convolution(coarse, wide, 1), _convolution(wide, wide, 3))
        self.from_between = nn.ModuleList(_convolution(channels, wide, 1) for channels in between)
        self.blend_between = nn.ModuleList(_convolution(wide, wide if at else width, 3) for at in range(len(between)))
        self.from_fine = _convolution(fine, width, 1)
        self.blend = _convolution(width, width, 3)
        self.heat = nn.Conv2d(width, len(self.planes.names), 1)
        self.geometry = nn.Conv2d(width, len(self.planes.names) * 4, 1)
        self.kind = nn.Conv2d(width, len(self.planes.kinds), 1) if self.planes.kinds else None
        for layer, bias in (self.heat, math.log(PRIOR_SCORE / (1 - PRIOR_SCORE))), (self.geometry, 0.0):
            assert layer.bias is not None
            nn.init.normal_(layer.weight, std=0.01)
            nn.init.constant_(layer.bias, bias)
        self.mean = nn.Buffer(torch.tensor(IMAGENET_MEAN).view(1, 3, 1, 1))
        self.std = nn.Buffer(torch.tensor(IMAGENET_STD).view(1, 3, 1, 1))

    def forward(self, images: Tensor) -> Maps:
        fine, *between, coarse = self.backbone((images - self.mean) / self.std)
        features = self.from_coarse(coarse)
        for at in reversed(range(len(between))):
            features = self.blend_between[at](self.from_between[at](between[at]) + _doubled(features))
        features = self.blend(self.from_fine(fine) + _doubled(features))
        # bfloat16 would tie the scores of neighbouring cells.
        with torch.autocast(images.device.type, enabled=False):
            features = features.float()
            kinds = None if self.kind is None else self.kind(features)
            return Maps(self.heat(features), self.geometry(features).unflatten(1, (-1, 4)), kinds)

    def outputs(self) -> dict[str, tuple[str, ...]]:
        """For each last layer, the classes that its channels are shared out among."""
        return {"heat": self.planes.names, "geometry": self.planes.names, "kind": self.planes.kinds}


class Detector(nn.Module):
    """Images to (batch, MOST_BOXES, 6) rows of x1, y1, x2, y2, score and class, best first."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.categories = nn.Buffer(torch.tensor(network.planes.categories(), dtype=torch.float32))

    def forward(self, images: Tensor) -> Tensor:
        found = decode(self.network(images), self.network.stride)
        return torch.cat([found[..., :5], self.categories[found[..., 5:].long()]], 2)


def decode(maps: Maps, stride: int) -> Tensor:
    """A row's class is its plane's position, plus its kind's."""
    heat = maps.logits.sigmoid()
    rows, columns = heat.shape[2:]
    # Diagonal neighbours may both be peaks: cars parked at 45° can be that close.
    across = functional.max_pool2d(heat, (1, 3), 1, (0, 1))
    down = functional.max_pool2d(heat, (3, 1), 1, (1, 0))
    peaks = (heat * (heat >= torch.maximum(across, down))).flatten(1)
    # Spare peaks replace duplicates, so that a cap that bites shows as a full output. Padding serves small images.
    scores, cells = functional.pad(peaks, (0, MOST_PEAKS)).topk(MOST_PEAKS)
    cells = cells * (scores > 0)

    geometry = maps.geometry.transpose(1, 2).flatten(2).gather(2, cells[:, None].expand(-1, 4, -1)).transpose(1, 2)
    lines = cells // columns
    planes = lines // rows
    centres = (torch.stack([cells - lines * columns, lines - planes * rows], 2) + 0.5 + geometry[..., :2]) * stride
    sides = geometry[..., 2:].exp() * PRIOR_SIDE

    # Label sets disagree on objects that the image's edge cuts, so these rank below whole ones.
    inside = _share_inside(centres[..., 0], sides[..., 0], columns * stride)
    inside = inside * _share_inside(centres[..., 1], sides[..., 1], rows * stride)
    scores, order = (scores * inside.square() * ~_duplicates(centres, sides, planes)).topk(MOST_BOXES)
    classes = planes
    if maps.kinds is not None:
        places = (cells - planes * (rows * columns))[:, None].expand(-1, maps.kinds.shape[1], -1)
        classes = planes + maps.kinds.flatten(2).gather(2, places).argmax(1) * (planes == heat.shape[1] - 1)
    found = torch.cat([centres - sides / 2, centres + sides / 2, classes[..., None].float()], 2)
    found = found.gather(1, order[..., None].expand(-1, -1, 5))
    return torch.cat([found[..., :4], scores[..., None], found[..., 4:]], 2)


def _share_inside(middles: Tensor, lengths: Tensor, extent: int) -> Tensor:
    outside = (lengths / 2 - middles).relu() + (middles + lengths / 2 - extent).relu()
    return (1 - outside / lengths).relu()


def _duplicates(centres: Tensor, sides: Tensor, planes: Tensor) -> Tensor:
    """Which boxes, given best first, repeat a better one."""
    x, y = centres[..., 0], centres[..., 1]
    squared_distances = (x[:, :, None] - x[:, None]).square() + (y[:, :, None] - y[:, None]).square()
    near = squared_distances < (DUPLICATE_RADIUS**2 * sides[..., 0] * sides[..., 1])[:, :, None]
    same = near & (planes[:, :, None] == planes[:, None])
    return same.float().triu(1).sum(1) > 0


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


def _convolution(given: int, made: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(given, made, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(made), nn.ReLU(inplace=True)
    )
