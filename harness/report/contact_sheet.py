"""One picture of a benchmark: an image from every cell, with its labels drawn."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from harness.data.crops import Cropping, Window
from harness.data.geometry import to_xyxy
from harness.data.images import read_image
from harness.data.payloads import DRONE, KINDS
from harness.data.records import Attribute, Dataset
from harness.errors import InputError
from harness.scoring.slices import crossed, crossing

_LEAST_TILE, _MOST_TILE = 64, 512
_GAP, _LEFT, _LINE, _FONT = 2, 84, 18, 14
_PLAIN_COLUMNS, _PLAIN_ROWS = 8, 6
_COUNTED, _IGNORED = "#ffe600", "#ff4fd8"
_WHOLE_FRAMES, _CLOSE_UPS = ("weather", "environment"), ("drone_width", "payload")

SupplyImages = Callable[[Dataset], None]
WindowOf = Callable[[Dataset, Image.Image], Window]


def contact_sheet(data: Dataset, size: int, supply_images: SupplyImages) -> Image.Image:
    if not _LEAST_TILE <= size <= _MOST_TILE:
        raise InputError(f"--size must be between {_LEAST_TILE} and {_MOST_TILE}, not {size}.")
    if data.task == "payload":
        return _payload_sheet(data, size, supply_images)
    if len(attributes := crossing(data)) < 2:
        return _plain_sheet(data, size, supply_images)
    return _grid(data, attributes, (size, size), _whole_frame, supply_images)


def _payload_sheet(data: Dataset, size: int, supply_images: SupplyImages) -> Image.Image:
    """Whole frames show the settings, and close-ups below them show the payloads."""
    kinds = [position for position, name in enumerate(data.classes) if name in KINDS]
    loaded = data.take(np.unique(data.labels.image[np.isin(data.labels.category, kinds)]))
    if not len(loaded.images) or not loaded.images.attributes.keys() >= {*_WHOLE_FRAMES, *_CLOSE_UPS}:
        return _plain_sheet(data, size, supply_images)
    settings, loads = (
        {name: loaded.images.attributes[name] for name in names} for names in (_WHOLE_FRAMES, _CLOSE_UPS)
    )
    loads["drone_width"] = _shortest_first(loads["drone_width"])
    frames = _grid(loaded, settings, (size, size * 9 // 16), _whole_frame, supply_images)
    close_ups = _grid(loaded, loads, (size, size), _close_up, supply_images)
    sheet = Image.new("RGB", (max(frames.width, close_ups.width), frames.height + _LINE + close_ups.height), "white")
    sheet.paste(frames)
    sheet.paste(close_ups, (0, frames.height + _LINE))
    return sheet


def _plain_sheet(data: Dataset, size: int, supply_images: SupplyImages) -> Image.Image:
    """Images spread evenly over a set that has no cells, as an imported one may."""
    count, step = min(len(data.images), _PLAIN_COLUMNS * _PLAIN_ROWS), size + _GAP
    shown = data.take(np.arange(count) * len(data.images) // count)
    supply_images(shown)
    sheet = Image.new("RGB", (step * min(count, _PLAIN_COLUMNS), step * -(-count // _PLAIN_COLUMNS)), "white")
    for image in range(count):
        row, column = divmod(image, _PLAIN_COLUMNS)
        sheet.paste(_labelled(shown, image, _whole_frame, (size, size)), (column * step, row * step))
    return sheet


def _grid(
    data: Dataset,
    attributes: dict[str, Attribute],
    size: tuple[int, int],
    window_of: WindowOf,
    supply_images: SupplyImages,
) -> Image.Image:
    """A row for each value of the first attribute, and a column for each combination of the others."""
    (_, down), *others = attributes.items()
    across = crossed(dict(others))
    top, width, height = _LINE * len(others) + _GAP, size[0] + _GAP, size[1] + _GAP
    sheet = Image.new("RGB", (_LEFT + width * len(across.wheres), top + height * len(down.values)), "white")
    pen = ImageDraw.Draw(sheet)
    for column, where in enumerate(across.wheres):
        title = "\n".join(where.values())
        pen.text(
            (_LEFT + column * width + size[0] / 2, 0), title, "black", anchor="ma", align="center", font_size=_FONT
        )
    for row, value in enumerate(down.values):
        pen.text((_LEFT - 6, top + row * height + size[1] / 2), value, "black", anchor="rm", font_size=_FONT)
    _, firsts = np.unique(down.codes * len(across.wheres) + across.codes, return_index=True)
    supply_images(data.take(firsts))
    for image in firsts.tolist():
        corner = _LEFT + int(across.codes[image]) * width, top + int(down.codes[image]) * height
        sheet.paste(_labelled(data, image, window_of, size), corner)
    return sheet


def _labelled(data: Dataset, image: int, window_of: WindowOf, size: tuple[int, int]) -> Image.Image:
    one = data.take(np.array([image]))
    whole = Image.fromarray(read_image(one.image_path(0)))
    window = window_of(one, whole)
    part = whole.crop(window)
    scale = min(size[0] / part.width, size[1] / part.height)
    part = part.resize((round(part.width * scale) or 1, round(part.height * scale) or 1), Image.Resampling.LANCZOS)
    pen = ImageDraw.Draw(part)
    for corners, ignored in zip((to_xyxy(one.labels.boxes) - window[:2] * 2) * scale, one.labels.ignored, strict=True):
        pen.rectangle(corners.tolist(), outline=_IGNORED if ignored else _COUNTED)
    return part


def _whole_frame(one: Dataset, whole: Image.Image) -> Window:
    return 0, 0, whole.width, whole.height


def _close_up(one: Dataset, whole: Image.Image) -> Window:
    """The first drone, with room for a payload on the longest tether."""
    drones = one.labels.boxes[np.array(one.classes)[one.labels.category] == DRONE]
    return Cropping(alpha=0.3, beta=1.05).window(drones[0], *whole.size) if len(drones) else _whole_frame(one, whole)


def _shortest_first(bins: Attribute) -> Attribute:
    """So that 5-16 comes before 128-256."""
    values = tuple(sorted(bins.values, key=lambda value: (len(value), value)))
    return replace(bins, values=values, codes=np.array([values.index(value) for value in bins.to_list()]))
