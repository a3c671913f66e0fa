"""One picture of a benchmark: a tile from every cell, with its labels drawn."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw

from harness.data.geometry import to_xyxy
from harness.data.images import read_image
from harness.data.records import Dataset
from harness.errors import InputError
from harness.scoring.slices import crossed, crossing

_LEAST_TILE, _MOST_TILE = 64, 512
_GAP, _LEFT, _LINE, _FONT = 2, 84, 18, 14
_COUNTED, _IGNORED = "#ffe600", "#ff4fd8"


def contact_sheet(data: Dataset, size: int, supply_images: Callable[[Dataset], None]) -> Image.Image:
    """A row for each value of the first crossed attribute, and a column for each combination of the others."""
    if not _LEAST_TILE <= size <= _MOST_TILE:
        raise InputError(f"--size must be between {_LEAST_TILE} and {_MOST_TILE}, not {size}.")
    if len(attributes := crossing(data)) < 2:
        raise InputError(f"{data.name}: a contact sheet needs two or more crossed attributes.")
    down = attributes.pop(next(iter(attributes)))
    across = crossed(attributes)
    top, step = _LINE * len(attributes) + _GAP, size + _GAP
    sheet = Image.new("RGB", (_LEFT + step * len(across.wheres), top + step * len(down.values)), "white")
    pen = ImageDraw.Draw(sheet)
    for column, where in enumerate(across.wheres):
        pen.text(
            (_LEFT + column * step + size / 2, 0),
            "\n".join(where.values()),
            "black",
            anchor="ma",
            align="center",
            font_size=_FONT,
        )
    for row, value in enumerate(down.values):
        pen.text((_LEFT - 6, top + row * step + size / 2), value, "black", anchor="rm", font_size=_FONT)
    _, firsts = np.unique(down.codes * len(across.wheres) + across.codes, return_index=True)
    supply_images(data.take(firsts))
    for image in firsts.tolist():
        corner = _LEFT + int(across.codes[image]) * step, top + int(down.codes[image]) * step
        sheet.paste(labelled_tile(data, image, size), corner)
    return sheet


def labelled_tile(data: Dataset, image: int, size: int) -> Image.Image:
    whole = Image.fromarray(read_image(data.image_path(image)))
    tile = whole.copy()
    tile.thumbnail((size, size), Image.Resampling.LANCZOS)
    pen, labels = ImageDraw.Draw(tile), data.labels.take(data.labels.image == image)
    for corners, ignored in zip(to_xyxy(labels.boxes) * tile.width / whole.width, labels.ignored, strict=True):
        pen.rectangle(corners.tolist(), outline=_IGNORED if ignored else _COUNTED)
    return tile
