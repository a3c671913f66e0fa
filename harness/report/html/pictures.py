"""Cuts examples out of their images. An image that cannot be had leaves a blank frame, and never an error."""

import base64
import io
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from PIL import Image

from harness.data.crops import Window
from harness.data.geometry import intersections
from harness.data.images import image_size, read_image
from harness.data.rasters.records import Part, Raster
from harness.data.records import Dataset, Floats, Pixels
from harness.errors import InputError
from harness.report.heatmaps import overlay
from harness.report.html.examples import Example, Mark

SIDE = 256
MOST_MARKS = 24
MOST_PIXELS = 1_000_000_000
"""Decoded for one report, which takes some seconds."""
NOT_FOUND, UNREADABLE, OTHER_SIZE, OVER_LIMIT = "not found", "unreadable", "not of the labelled size", "over the limit"
_QUALITY, _QUALITY_WHEN_ENLARGED = 72, 90
_BLANK = 60


@dataclass(frozen=True)
class Picture:
    """Measured in a square of `SIDE`."""

    width: float
    height: float
    marks: list[Mark]
    jpeg: str
    """In base64, or empty."""
    trouble: str
    """Why the frame is blank, if it is."""


def pictures(data: Dataset, examples: Sequence[Example]) -> list[Picture]:
    """Each image is decoded once. Those of the first examples come first, until `MOST_PIXELS` are spent."""
    by_image: dict[int, list[int]] = defaultdict(list)
    for number, example in enumerate(examples):
        by_image[example.image].append(number)
    made: dict[int, Picture] = {}
    left, rasters = MOST_PIXELS, _Rasters(data)
    for row, numbers in by_image.items():
        if part := data.parts.get(data.images.files[row]):
            made |= {number: rasters.picture(examples[number], part) for number in numbers}
            continue
        frame, trouble = _frame(data, row, left)
        size = data.images.sizes[row].tolist() if frame is None else frame.shape[1::-1]
        left -= 0 if frame is None else math.prod(size)
        made |= {number: _picture(examples[number], frame, size, trouble) for number in numbers}
    return [made[number] for number in range(len(examples))]


class _Rasters:
    """Reads only the window around each example."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._left = data, MOST_PIXELS
        self._shown: dict[str, Raster | str] = {}

    def picture(self, example: Example, part: Part) -> Picture:
        size = self._data.rasters[part.file].size_at(part.scale)
        window = _window(example.view, size)
        if part.file not in self._shown:
            self._shown[part.file] = self._with_look(part.file)
        if isinstance(raster := self._shown[part.file], str):
            return _framed(example, window, None, raster)
        if not _is_inside(window, size):
            return _framed(example, window, None, "")
        stored = (window[2] - window[0]) * (window[3] - window[1]) / math.prod(part.scale)
        if stored > self._left:
            return _framed(example, window, None, OVER_LIMIT)
        self._left -= int(stored)
        from harness.data.rasters.pixels import read_window  # brings rasterio

        shrink = math.ceil(max(window[2] - window[0], window[3] - window[1]) / SIDE)
        left, top, right, bottom = (edge // shrink for edge in window)
        small = left, top, max(right, left + 1), max(bottom, top + 1)
        scale = part.scale[0] / shrink, part.scale[1] / shrink
        try:
            pixels = read_window(self._data.image_root / part.file, raster, small, scale)
        except InputError:
            return _framed(example, window, None, UNREADABLE)
        return _framed(example, window, Image.fromarray(pixels[..., :3]), "")

    def _with_look(self, file: str) -> Raster | str:
        """As the model saw it, or for a file of predictions as one would by default. Or why it cannot be shown."""
        path, raster = self._data.image_root / file, self._data.rasters[file]
        if not path.is_file():
            return NOT_FOUND
        try:
            if image_size(path) != raster.size:
                return OTHER_SIZE
            from harness.data.rasters.looks import choose_looks  # brings rasterio

            return raster if raster.look else msgspec.structs.replace(raster, look=choose_looks({path: raster})[path])
        except InputError:
            return UNREADABLE


def _frame(data: Dataset, row: int, most_pixels: int) -> tuple[Pixels | None, str]:
    path, labelled = data.image_path(row), tuple(data.images.sizes[row].tolist())
    try:
        size = image_size(path)
        if all(labelled) and size != labelled:
            return None, OTHER_SIZE
        return (read_image(path), "") if math.prod(size) <= most_pixels else (None, OVER_LIMIT)
    except InputError as error:
        return None, NOT_FOUND if isinstance(error.__cause__, FileNotFoundError | NotADirectoryError) else UNREADABLE
    except Exception:  # each of Pillow's readers fails in its own way on a damaged header
        return None, UNREADABLE


def _picture(example: Example, frame: Pixels | None, size: Sequence[int], trouble: str) -> Picture:
    heat = example.heated and example.heated.heat
    window = left, top, right, bottom = heat.window if heat else _window(example.view, size)
    is_inside = _is_inside(window, size)
    image = None
    if example.heated and heat:
        blank = np.broadcast_to(np.uint8(_BLANK), (bottom, right, 3))
        image = overlay(frame if frame is not None and is_inside else blank, example.heated, SIDE)
    elif frame is not None and is_inside:
        image = Image.fromarray(frame[top:bottom, left:right])
        image.thumbnail((SIDE, SIDE))
    return _framed(example, window, image, trouble)


def _framed(example: Example, window: Window, image: Image.Image | None, trouble: str) -> Picture:
    left, top, right, bottom = window
    scale = SIDE / max(right - left, bottom - top)
    around = np.array([left - 1, top - 1, right - left + 2, bottom - top + 2])
    boxes = np.array([mark.box for mark in example.marks], np.float64).reshape(-1, 4)
    visible = np.flatnonzero(intersections(boxes + np.array([0, 0, 1, 1]), around) > 0)[:MOST_MARKS]
    placed = ((boxes[visible] - (left, top, 0, 0)) * scale).round(1).tolist()
    marks = [Mark(example.marks[at].style, box) for at, box in zip(visible.tolist(), placed, strict=True)]
    width, height = round((right - left) * scale, 1), round((bottom - top) * scale, 1)
    return Picture(width, height, marks, _encoded(image) if image else "", trouble)


def _is_inside(window: Window, size: Sequence[int]) -> bool:
    return 0 <= window[0] < window[2] <= size[0] and 0 <= window[1] < window[3] <= size[1]


def _window(view: Floats, size: Sequence[int]) -> Window:
    """The view, pushed inside the image and cut to it. One whose centre is off the image stays where it is."""
    ends = []
    for start, length, limit in zip(view[:2].tolist(), view[2:].tolist(), size, strict=True):
        start, length = round(start), max(1, round(length))
        if limit and -length / 4 <= start + length / 2 <= limit + length / 4:
            length = min(length, limit)
            start = min(max(start, 0), limit - length)
        ends.append((start, start + length))
    (left, right), (top, bottom) = ends
    return left, top, right, bottom


def _encoded(image: Image.Image) -> str:
    content = io.BytesIO()
    quality = _QUALITY if max(image.size) > SIDE / 2 else _QUALITY_WHEN_ENLARGED
    image.save(content, "JPEG", quality=quality, optimize=True)
    return base64.b64encode(content.getvalue()).decode()
