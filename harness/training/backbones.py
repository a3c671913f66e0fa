"""The first stages of ImageNet classifiers, as sources of feature maps."""

from typing import Self

import timm
import torch
from timm.models import MobileNetV3, ResNet
from torch import Tensor, nn

from harness.errors import InputError
from harness.training.recipe import RECIPES

MOBILENET_LAST_BLOCKS = 3
"""How much of the stage at stride 32 is kept. It only has to see a large object whole."""


class Backbone(nn.Module):
    """Its stem is fixed, which keeps the first filters those of real photographs."""

    stem: nn.Module
    strides: tuple[int, ...]
    """Of the maps that it returns, finest first. Image sides must be multiples of the last."""
    channels: list[int]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.stem.eval()
        return self


class _ResNetStages(Backbone):
    strides = (8, 16)

    def __init__(self, resnet: ResNet) -> None:
        super().__init__()
        self.stem = nn.Sequential(resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool).requires_grad_(False)
        # The first stage's later blocks cost much time for few weights.
        self.fine = nn.Sequential(resnet.layer1[0], resnet.layer2)
        self.coarse = resnet.layer3
        self.channels = [stage["num_chs"] for stage in resnet.feature_info[2:4]]

    def forward(self, images: Tensor) -> list[Tensor]:
        fine = self.fine(self.stem(images))
        return [fine, self.coarse(fine)]


class _MobileNetStages(Backbone):
    strides = (4, 8, 16, 32)

    def __init__(self, mobilenet: MobileNetV3) -> None:
        super().__init__()
        self.stem = nn.Sequential(mobilenet.conv_stem, mobilenet.bn1).requires_grad_(False)
        self.stages = nn.ModuleList([*mobilenet.blocks[:3], mobilenet.blocks[3][:MOBILENET_LAST_BLOCKS]])
        self.channels = [[*_convolutions(stage).values()][-1].out_channels for stage in self.stages]
        # On a CPU, these two gradients of depthwise layers would take longer than all the rest of a step.
        for name, layer in _convolutions(self.stages).items():
            if layer.groups > 1 and layer.kernel_size[0] > 3:
                layer.requires_grad_(False)
            if layer.groups > 1 and layer.stride[0] > 1:
                self.stages.set_submodule(name, _InFloat32(layer))

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [self.stem(images)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]


class _InFloat32(nn.Module):
    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            result: Tensor = self.layer(features.float())
        return result.to(features.dtype)


def load_backbone(name: str, pretrained: bool) -> Backbone:
    if not timm.is_model(name):
        raise InputError(f"timm has no backbone called {name}. Check the name, or upgrade timm.")
    try:
        classifier = timm.create_model(name, pretrained=pretrained)
    except OSError as error:
        raise InputError(
            f"The weights of timm/{name} could not be downloaded from the Hugging Face Hub. "
            "Check the connection, or fine-tune from an ONNX file, which needs no download."
        ) from error
    if isinstance(classifier, ResNet):
        return _ResNetStages(classifier)
    if isinstance(classifier, MobileNetV3) and name.startswith("mobilenetv4_conv"):
        return _MobileNetStages(classifier)
    examples = " or ".join(recipe.architecture.backbone for recipe in RECIPES.values())
    raise InputError(f"The backbone {name} is no ResNet or convolutional MobileNetV4. Name one, such as {examples}.")


def _convolutions(module: nn.Module) -> dict[str, nn.Conv2d]:
    return {name: layer for name, layer in module.named_modules() if isinstance(layer, nn.Conv2d)}
