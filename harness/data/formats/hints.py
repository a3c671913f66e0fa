"""What a user can tell a reader that the files leave out."""

import math
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack, cast

from harness.data.geometry import BOX_FORMATS, BoxFormat
from harness.errors import InputError, listing

LAYOUT_WORDS = {"xywh": "corner and size", "xyxy": "two corners", "cxcywh": "centre and size"}
LABEL_OPTIONS = ("format", "images", "image_size", "label_box_format", "ignore_difficult")
"""The `HintOptions` that mean nothing without labels of one's own."""
_SIZE = re.compile(r"(\d{1,9})(?:\s*[x×*, ]\s*(\d{1,9}))?", re.IGNORECASE)


class HintOptions(TypedDict, total=False):
    """The keywords of `evaluate`, `score` and `compare`, and the options of the same names."""

    format: str | None
    """Of the labels, where their content does not tell."""
    images: str | Path | None
    """The folder of the images."""
    image_size: str | Path | int | tuple[int, int] | None
    """Width and height of every image, or other labels of the same images that give each its size."""
    classes: str | Path | Sequence[str] | None
    """The names of the classes that files only number, from 0: a list, or a data.yaml or classes.txt."""
    label_box_format: BoxFormat | None
    """Of labels in a table or in plain text that do not say."""
    ignore_difficult: bool
    """Whether Pascal VOC's and DOTA's difficult objects are ignored, rather than counted."""
    class_property: str | None
    """The property of GeoJSON features that holds their class."""
    predictions_format: str | None
    assume_score: float | None
    """For predictions that were saved without scores."""


@dataclass(frozen=True, kw_only=True)
class Hints:
    """`HintOptions` as readers get them, with the split that is wanted."""

    format: str | None = None
    images: Path | None = None
    image_size: tuple[int, int] | Path | None = None
    classes: tuple[str, ...] | None = None
    label_box_format: BoxFormat | None = None
    ignore_difficult: bool = False
    class_property: str | None = None
    predictions_format: str | None = None
    assume_score: float | None = None
    split: str | None = None
    to_train: bool = False
    """Without a `split`, take the training one instead of a held-out one."""
    predictions: Path | None = None
    """Those being scored. Labels then need no images, and a full COCO document lends them its image sizes."""

    @classmethod
    def of(cls, **options: Unpack[HintOptions]) -> Self:
        if unknown := sorted(options.keys() - HintOptions.__optional_keys__):
            raise TypeError(f"got an unexpected keyword argument {unknown[0]!r}")
        images, score = options.get("images"), options.get("assume_score")
        if images is not None and not Path(images).exists():
            raise InputError(f"--images {images}: no such folder. Check the path.")
        if score is not None and not math.isfinite(score):
            raise InputError(f"--assume-score must be a finite number, such as 1, not {score}.")
        check_choice("label-box-format", options.get("label_box_format"), BOX_FORMATS)
        return cls(
            format=options.get("format"),
            images=None if images is None else Path(images),
            image_size=_image_size(options.get("image_size")),
            classes=_classes(options.get("classes")),
            label_box_format=options.get("label_box_format"),
            ignore_difficult=options.get("ignore_difficult", False),
            class_property=options.get("class_property"),
            predictions_format=options.get("predictions_format"),
            assume_score=score,
        )


def taken_hints(options: dict[str, Any]) -> HintOptions:
    """Removes the `HintOptions` from among other keywords."""
    return cast(HintOptions, {name: options.pop(name) for name in options.keys() & HintOptions.__optional_keys__})


def check_choice(option: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"--{option} must be one of {listing(choices, 20)}, not {value!r}.")


def is_size(text: str) -> bool:
    """Whether --image-size means a size rather than labels."""
    return bool(_SIZE.fullmatch(text.strip()))


def _image_size(given: str | Path | int | tuple[int, int] | None) -> tuple[int, int] | Path | None:
    if given is None:
        return None
    text = "x".join(map(str, given)) if isinstance(given, tuple | list) else str(given).strip()
    if (size := _SIZE.fullmatch(text)) and all(sides := (int(size[1]), int(size[2] or size[1]))):
        return sides
    if not os.path.exists(text):  # noqa: PTH110 (pathlib raises on odd names)
        raise InputError(f"--image-size {text}: give WIDTHxHEIGHT, such as 1920x1080, or labels that have the sizes.")
    return Path(text)


def _classes(given: str | Path | Sequence[str] | None) -> tuple[str, ...] | None:
    if given is None:
        return None
    from harness.data.formats.class_lists import checked_names, is_class_list, read_class_list

    if isinstance(given, Path) or (isinstance(given, str) and is_class_list(given)):
        return read_class_list(Path(given))
    return checked_names("--classes", given.split(",") if isinstance(given, str) else list(given))
