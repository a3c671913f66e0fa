"""A centre-heatmap detector, and the decoding of its maps into boxes."""

import math
from typing import NamedTuple, Self

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from harness.errors import InputError
from harness.training.recipe import Architecture

MOST_BOXES = 300
MOST_PEAKS = 450
HEATMAP_STRIDE = 8
DEEPEST_STRIDE = 16
"""Image sides must be multiples of this."""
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


class Backbone(nn.Module):
    """A ResNet through its third stage. The stem is fixed, which keeps its filters those of real photographs."""

    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        if not timm.is_model(name):
            raise InputError(f"timm has no backbone called {name}. Check the name, or upgrade timm.")
        try:
            resnet = timm.create_model(name, pretrained=pretrained)
        except OSError as error:
            raise InputError(
                f"The weights of timm/{name} could not be downloaded from the Hugging Face Hub. "
                "Check the connection, or fine-tune from an ONNX file, which needs no download."
            ) from error
        if not isinstance(resnet, timm.models.ResNet):
            raise InputError(f"The backbone {name} is no ResNet. Name one that is, such as {Architecture().backbone}.")
        self.stem = nn.Sequential(resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool).requires_grad_(False)
        # The first stage's later blocks cost much time for few weights.
        self.fine = nn.Sequential(resnet.layer1[0], resnet.layer2)
        self.coarse = resnet.layer3
        self.channels = [stage["num_chs"] for stage in resnet.feature_info[2:4]]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.stem.eval()
        return self

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(self.stem(images))
        return fine, self.coarse(fine)


class Network(nn.Module):
    def __init__(self, architecture: Architecture, classes: int, *, pretrained: bool = False) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = Backbone(architecture.backbone, pretrained)
        width, (fine, coarse) = architecture.width, self.backbone.channels
        self.from_coarse = nn.Sequential(_convolution(coarse, width, 1), _convolution(width, width, 3))
        self.from_fine = _convolution(fine, width, 1)
        self.blend = _convolution(width, width, 3)
        self.heat = nn.Conv2d(width, classes, 1)
        self.geometry = nn.Conv2d(width, classes * 4, 1)
        for layer, bias in (self.heat, math.log(PRIOR_SCORE / (1 - PRIOR_SCORE))), (self.geometry, 0.0):
            assert layer.bias is not None
            nn.init.normal_(layer.weight, std=0.01)
            nn.init.constant_(layer.bias, bias)
        self.mean = nn.Buffer(torch.tensor(IMAGENET_MEAN).view(1, 3, 1, 1))
        self.std = nn.Buffer(torch.tensor(IMAGENET_STD).view(1, 3, 1, 1))

    def forward(self, images: Tensor) -> Maps:
        fine, coarse = self.backbone((images - self.mean) / self.std)
        features = self.blend(self.from_fine(fine) + functional.interpolate(self.from_coarse(coarse), scale_factor=2.0))
        # bfloat16 would tie the scores of neighbouring cells.
        with torch.autocast(images.device.type, enabled=False):
            features = features.float()
            return Maps(self.heat(features), self.geometry(features).unflatten(1, (-1, 4)))


class Detector(nn.Module):
    """Images to (batch, MOST_BOXES, 6) rows of x1, y1, x2, y2, score and class, best first."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        return decode(self.network(images), HEATMAP_STRIDE)


def decode(maps: Maps, stride: int) -> Tensor:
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
    classes = lines // rows
    centres = (torch.stack([cells - lines * columns, lines - classes * rows], 2) + 0.5 + geometry[..., :2]) * stride
    sides = geometry[..., 2:].exp() * PRIOR_SIDE

    # Label sets disagree on objects that the image's edge cuts, so these rank below whole ones.
    inside = _share_inside(centres[..., 0], sides[..., 0], columns * stride)
    inside = inside * _share_inside(centres[..., 1], sides[..., 1], rows * stride)
    scores, order = (scores * inside.square() * ~_duplicates(centres, sides, classes)).topk(MOST_BOXES)
    found = torch.cat([centres - sides / 2, centres + sides / 2, classes[..., None].float()], 2)
    found = found.gather(1, order[..., None].expand(-1, -1, 5))
    return torch.cat([found[..., :4], scores[..., None], found[..., 4:]], 2)


def _share_inside(middles: Tensor, lengths: Tensor, extent: int) -> Tensor:
    outside = (lengths / 2 - middles).relu() + (middles + lengths / 2 - extent).relu()
    return (1 - outside / lengths).relu()


def _duplicates(centres: Tensor, sides: Tensor, classes: Tensor) -> Tensor:
    """Which boxes, given best first, repeat a better one."""
    x, y = centres[..., 0], centres[..., 1]
    squared_distances = (x[:, :, None] - x[:, None]).square() + (y[:, :, None] - y[:, None]).square()
    near = squared_distances < (DUPLICATE_RADIUS**2 * sides[..., 0] * sides[..., 1])[:, :, None]
    same = near & (classes[:, :, None] == classes[:, None])
    return same.float().triu(1).sum(1) > 0


def _convolution(given: int, made: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(given, made, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(made), nn.ReLU(inplace=True)
    )
