"""The detector's settings. The defaults made the shipped aerial weights."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from harness.errors import InputError

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Architecture(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    backbone: Annotated[str, Meta(pattern=r"^[\w.]+$")] = "mobilenetv4_conv_small.e2400_r224_in1k"
    """A timm model that takes ImageNet-normalised pixels. A bare name, so that a file cannot point at a repository."""
    deepest_stride: Literal[16, 32] = 16
    """The backbone is cut after this stage. Image sides must be multiples of it."""
    heatmap_stride: Literal[2, 4, 8, 16] = 8
    width: Count = 48
    """Channels of the layers that follow the backbone."""


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    architecture: Architecture = Architecture()
    pretrained: bool = True
    """Whether the backbone starts from timm's weights. Fine-tuning takes all weights from its ONNX file instead."""
    steps: Count = 12_000
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    batch: Annotated[int, Meta(ge=2)] = 16
    crop: Annotated[int, Meta(ge=32, multiple_of=32)] = 128
    """The least side of a training crop in pixels. It grows to fit large objects."""
    object_share: Share = 0.6
    """The share of crops placed on a label. The rest fall anywhere."""
    overhead: bool = True
    """Whether the images have no up, so that crops may be rotated."""
    zoom: Annotated[float, Meta(ge=1)] = 1.3
    """Crops are enlarged or shrunk by up to this factor."""
    learning_rate: Annotated[float, Meta(gt=0)] = 2e-3
    backbone_rate_share: Share = 0.5
    """The backbone learns more slowly, to keep what it knows of photographs."""
    frozen_stride: Literal[0, 2, 4, 8, 16] = 0
    """Stages of the backbone up to this stride do not learn."""
    weight_decay: Annotated[float, Meta(ge=0)] = 0.02
    averaged_share: Share = 0.15
    """The exported weights are a moving average whose memory is this share of the steps so far."""


def checked(recipe: Recipe) -> Recipe:
    """Apply the fields' bounds, which msgspec enforces only when it decodes."""
    try:
        return msgspec.json.decode(msgspec.json.encode(recipe), type=Recipe)
    except msgspec.ValidationError as error:
        raise InputError(f"A training setting is out of range: {error}.") from error
