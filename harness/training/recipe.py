"""The detector's settings. `RECIPES` holds those that made the shipped weights."""

from typing import Annotated

import msgspec
from msgspec import Meta

from harness.errors import InputError

TRAIN_IMAGES = {"aerial": 2_000, "payload": 3_000}
"""How many images of a benchmark `harness train` renders unless it is given data."""

Count = Annotated[int, Meta(ge=1)]
Seed = Annotated[int, Meta(ge=0, lt=2**32)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Architecture(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    backbone: Annotated[str, Meta(pattern=r"^[\w.]+$")] = "resnet18.tv_in1k"
    """A timm ResNet (for a stride of 8) or MobileNetV4 (for 4) that takes ImageNet-normalised pixels.

    A bare name, so that a file cannot point at a repository.
    """
    width: Count = 48
    """Channels of the finest layers that follow the backbone."""
    payloads: bool = False
    """Whether the classes that name payloads are found as one, and then told apart."""


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    architecture: Architecture = Architecture()
    pretrained: bool = True
    """Whether the backbone starts from timm's weights. Fine-tuning takes all weights from its ONNX file instead."""
    steps: Count = 7_000
    seed: Seed = 0
    batch: Annotated[int, Meta(ge=2)] = 16
    crop: Annotated[int, Meta(ge=32, multiple_of=32)] = 128
    """The least side of a training crop in pixels. It grows to fit large objects, unless it is a mosaic."""
    mosaic: bool = False
    """Whether a crop is pieced together from tiles, each of a size that suits its object."""
    object_share: Share = 0.6
    """The share of crops placed on a label. The rest fall anywhere."""
    clutter_share: Share = 0.5
    """The share of crops that get heaps of random shapes between their labels."""
    altered_share: Share = 1.0
    """The share of crops that get another light, colour and camera."""
    overhead: bool = True
    """Whether the images have no up, so that crops may be rotated."""
    roll: Annotated[float, Meta(ge=0, le=15)] = 0.0
    """The most degrees by which crops of images that have an up are tilted."""
    zoom: Annotated[float, Meta(ge=1)] = 1.5
    """Crops are enlarged or shrunk by up to this factor."""
    tight_boxes: bool = False
    """Whether a box's overlap matters, and not only its centre."""
    learning_rate: Annotated[float, Meta(gt=0)] = 2e-3
    backbone_rate_share: Share = 0.2
    """The backbone learns more slowly, to keep what it knows of photographs."""
    weight_decay: Annotated[float, Meta(ge=0)] = 0.02
    averaged_share: Share = 0.15
    """The exported weights are a moving average whose memory is this share of the steps so far."""
    tile: Annotated[int, Meta(ge=32, multiple_of=32)] = 1024
    """The side of the windows that a large image is cut into, when the model is run with tiling."""


RECIPES = {
    "aerial": Recipe(),
    "payload": Recipe(
        Architecture("mobilenetv4_conv_small.e2400_r224_in1k", width=32, payloads=True),
        steps=7_000,
        batch=6,
        crop=320,
        mosaic=True,
        object_share=0.7,
        altered_share=0.5,
        overhead=False,
        roll=8.0,
        zoom=1.35,
        tight_boxes=True,
        learning_rate=3e-3,
        backbone_rate_share=0.5,
        weight_decay=0.05,
        tile=1280,
    ),
}


def checked(recipe: Recipe) -> Recipe:
    """Apply the fields' bounds, which msgspec enforces only when it decodes."""
    if recipe.mosaic and recipe.overhead:
        raise InputError("A mosaic is for images that have an up. Set overhead=False, or mosaic=False.")
    try:
        return msgspec.json.decode(msgspec.json.encode(recipe), type=Recipe)
    except msgspec.ValidationError as error:
        raise InputError(f"A training setting is out of range: {error}.") from error
