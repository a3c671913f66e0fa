"""Random training crops of a data set, each a function of the seed and the step alone."""

import hashlib
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image

from harness.data.images import read_image
from harness.data.records import Dataset, Flags, Floats, Ints, Pixels
from harness.errors import InputError
from harness.training.augmentation import log_uniform, rephotograph
from harness.training.clutter import add_clutter
from harness.training.recipe import Recipe

PADDING = (114, 114, 114)
"""The grey that also pads images at inference."""
CACHE_BYTES = 1 << 30
LARGEST_CROP = 512
LEAST_VISIBLE_SHARE = 0.5


@dataclass(frozen=True)
class Crop:
    pixels: Pixels
    corners: Floats
    """x1, y1, x2, y2 of each label that reaches into the crop, not clipped to it."""
    category: Ints
    ignored: Flags
    exact_sides: bool
    """False after a rotation that is no quarter turn: a box's centre survives that, but its sides do not."""


class View(NamedTuple):
    """A crop before its colours are altered."""

    image: Image.Image
    corners: Floats
    category: Ints
    ignored: Flags
    keep_clear: Floats
    """The corners of labels that clutter must not touch, even just outside the crop."""


class Crops:
    def __init__(self, data: Dataset, recipe: Recipe) -> None:
        self._data, self._recipe = data, recipe
        self._labels = data.labels.take(np.argsort(data.labels.image, kind="stable"))
        self._first_label = np.searchsorted(self._labels.image, np.arange(len(data.images) + 1))
        self._wanted = np.flatnonzero(~self._labels.ignored & (self._labels.boxes[:, 2:] > 0).all(1))
        if not len(self._wanted):
            raise InputError(f"{data.name}: has no labels to learn from. Label some objects that are not `iscrowd`.")
        large_object = np.quantile(self._labels.boxes[self._wanted, 2:].max(1), 0.95)
        self.side = max(recipe.crop, min(math.ceil(2 * large_object / 32) * 32, LARGEST_CROP))
        self.digest, most_pixels = self._survey()
        # Pillow holds an RGB pixel in four bytes.
        self._cached_images = max(1, CACHE_BYTES // (4 * most_pixels))
        self._image = lru_cache(self._cached_images)(self._read)

    def batch(self, step: int) -> list[Crop]:
        random = np.random.default_rng([self._recipe.seed, step])
        return [self._draw(random) for _ in range(self._recipe.batch)]

    def _survey(self) -> tuple[str, int]:
        """A digest of all that training reads, and the largest image. A bad file fails now, not hours in."""
        digest = hashlib.sha256(repr(self._data.classes).encode())
        for column in self._labels.image, self._labels.category, self._labels.boxes, self._labels.ignored:
            digest.update(column.tobytes())
        most_pixels = 0
        for row in range(len(self._data.images)):
            pixels = read_image(self._data.image_path(row))
            digest.update(pixels.tobytes())
            most_pixels = max(most_pixels, pixels.size // 3)
        return digest.hexdigest(), most_pixels

    def _read(self, row: int) -> Image.Image:
        return Image.fromarray(read_image(self._data.image_path(row)))

    def _draw(self, random: Generator) -> Crop:
        linear, exact_sides = self._draw_warp(random)
        row, middle = self._draw_place(random, linear)
        return self._finish(self._cut(row, middle, linear, self.side), exact_sides, random)

    def _cut(self, row: int, middle: Floats, linear: Floats, side: int, samples: int = 1) -> View:
        """The square round `middle`, warped. A pixel is the mean of `samples` squared, which shrinking needs."""
        shift = side / 2 - linear @ middle
        inverse = np.linalg.inv(linear)
        smooth = samples == 1 and (inverse != inverse.round()).any()
        image = self._image(row).transform(
            (side * samples, side * samples),
            Image.Transform.AFFINE,
            np.column_stack([inverse / samples, -inverse @ shift]).ravel().tolist(),
            Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST,
            fillcolor=PADDING,
        )

        rows = slice(self._first_label[row], self._first_label[row + 1])
        boxes, ignored = self._labels.boxes[rows], self._labels.ignored[rows]
        centres = (boxes[:, :2] + boxes[:, 2:] / 2) @ linear.T + shift
        # The box round the warped inscribed ellipse: the warped corners would overstate most objects.
        sides = np.sqrt(boxes[:, 2:] ** 2 @ (linear**2).T)
        corners = np.hstack([centres - sides / 2, centres + sides / 2])
        clipped = corners.clip(0, side)
        visible = (clipped[:, 2:] - clipped[:, :2]).prod(1)
        ignored = ignored | (visible < LEAST_VISIBLE_SHARE * sides.prod(1))
        seen = visible > 0
        return View(image.reduce(samples), corners[seen], self._labels.category[rows][seen], ignored[seen], corners)

    def _finish(self, view: View, exact_sides: bool, random: Generator) -> Crop:
        if random.random() < self._recipe.clutter_share:
            add_clutter(view.image, view.keep_clear, random)
        altered = self._recipe.altered_share == 1 or random.random() < self._recipe.altered_share
        pixels = rephotograph(view.image, random) if altered else np.asarray(view.image)
        return Crop(pixels, view.corners, view.category, view.ignored, exact_sides)

    def _draw_warp(self, random: Generator) -> tuple[Floats, bool]:
        """A matrix from image to crop, and whether it keeps boxes' sides parallel to the axes."""
        exact_sides = not self._recipe.overhead or random.random() < 0.5
        quarter_turns = random.integers(4) if exact_sides else random.uniform(0, 4)
        angle = quarter_turns * math.pi / 2 if self._recipe.overhead else 0.0
        if self._recipe.roll and not self._recipe.overhead:
            angle = math.radians(random.triangular(-self._recipe.roll, 0, self._recipe.roll))
        rotation = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        stretch, mirror = log_uniform(random, 1.1), random.choice((-1, 1))
        return log_uniform(random, self._recipe.zoom) * rotation * [mirror * stretch, 1 / stretch], exact_sides

    def _draw_place(self, random: Generator, linear: Floats) -> tuple[int, Floats]:
        """An image, and the point in it that becomes the crop's middle."""
        if random.random() < self._recipe.object_share:
            label = random.choice(self._wanted)
            row, box = int(self._labels.image[label]), self._labels.boxes[label]
            jitter = np.linalg.solve(linear, random.uniform(-0.4, 0.4, 2) * self.side)
            middle = box[:2] + box[2:] / 2 + jitter
        else:
            row = int(random.integers(len(self._data.images)))
            middle = random.random(2) * self._image(row).size
        return row, self._kept_inside(row, middle, 0.4 * self.side / zoom_of(linear))

    def _kept_inside(self, row: int, middle: Floats, margin: float) -> Floats:
        """So that little of the crop is spent on padding."""
        size = np.array(self._image(row).size)
        margins = np.minimum(margin, size / 2)
        return middle.clip(margins, size - margins)


def zoom_of(linear: Floats) -> float:
    return math.sqrt(abs(np.linalg.det(linear)))
