"""The detector's settings. The defaults made the shipped aerial weights."""

from typing import Annotated

import msgspec
from msgspec import Meta

from harness.errors import InputError

TRAIN_IMAGES = 2_000
"""The rendered tiles that `harness train` learns from unless it is given data."""

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Architecture(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    backbone: Annotated[str, Meta(pattern=r"^[\w.]+$")] = "resnet18.tv_in1k"
    """A timm ResNet that takes ImageNet-normalised pixels. A bare name, so that a file cannot point at a repository."""
    width: Count = 48
    """Channels of the layers that follow the backbone."""


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    architecture: Architecture = Architecture()
    pretrained: bool = True
    """Whether the backbone starts from timm's weights. Fine-tuning takes all weights from its ONNX file instead."""
    steps: Count = 7_000
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    batch: Annotated[int, Meta(ge=2)] = 16
    crop: Annotated[int, Meta(ge=32, multiple_of=32)] = 128
    """The least side of a training crop in pixels. It grows to fit large objects."""
    object_share: Share = 0.6
    """The share of crops placed on a label. The rest fall anywhere."""
    clutter_share: Share = 0.5
    """The share of crops that get heaps of random shapes between their labels."""
    overhead: bool = True
    """Whether the images have no up, so that crops may be rotated."""
    zoom: Annotated[float, Meta(ge=1)] = 1.5
    """Crops are enlarged or shrunk by up to this factor."""
    learning_rate: Annotated[float, Meta(gt=0)] = 2e-3
    backbone_rate_share: Share = 0.2
    """The backbone learns more slowly, to keep what it knows of photographs."""
    weight_decay: Annotated[float, Meta(ge=0)] = 0.02
    averaged_share: Share = 0.15
    """The exported weights are a moving average whose memory is this share of the steps so far."""


def checked(recipe: Recipe) -> Recipe:
    """Apply the fields' bounds, which msgspec enforces only when it decodes."""
    try:
        return msgspec.json.decode(msgspec.json.encode(recipe), type=Recipe)
    except msgspec.ValidationError as error:
        raise InputError(f"A training setting is out of range: {error}.") from error
