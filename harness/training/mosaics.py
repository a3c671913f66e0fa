"""Crops pieced together from tiles, for large frames whose few objects differ widely in size.

A small object gets a small tile, so that few of a step's pixels are empty sky.
"""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from PIL import Image

from harness.data.classes import payload_class
from harness.data.geometry import centres
from harness.data.payloads import DRONE
from harness.data.records import Dataset, Floats, Ints
from harness.training.crops import Crop, Crops, View, zoom_of
from harness.training.decoys import CELL_PX, decoy_chances
from harness.training.planes import Planes
from harness.training.recipe import Recipe

UNCUT_SHARES = (0.3, 0.45, 1.0)
"""How often a whole crop, a quarter and a sixteenth stays in one piece."""
FILL = 0.6
"""The most of a tile's side that its object takes. Larger objects get a larger tile, if there is one."""
FULLEST = 0.85
SHRUNK_SHARE = 0.3
"""The share of objects that stand in for smaller ones."""
MOST_SHRINKING = 5
UNWARPED_SHARE = 0.5
"""Resampling blurs an object of a few pixels, so some are only mirrored."""
ANY_SIZE_SHARE = 0.1
DRONE_TICKETS = 2
"""A drone is drawn this many times as often as a bird."""
SHORTEST_PX = 6
LEAST_AREA_PX = 3
NEW_FRAMES_A_STEP = 3
CACHE_SHARE = 0.7
"""The share of the cache that holds the frames in use. The rest lets the stale ones drop out first."""


class Mosaics(Crops):
    """Decoded frames would not fit in memory, so steps draw from a window that slides over them."""

    def __init__(self, data: Dataset, recipe: Recipe) -> None:
        super().__init__(data, recipe)
        self.side = recipe.crop
        self._order = np.random.default_rng(recipe.seed).permutation(len(data.images))
        self._window = min(len(self._order), math.ceil(CACHE_SHARE * self._cached_images))
        self._decoys = lru_cache(self._cached_images)(self._find_decoys)
        # A payload is seen with its drone, in a tile that fits the drone.
        is_kind = np.isin(data.classes, Planes.of(data.classes, recipe.architecture).kinds)
        carriers = self._wanted[~is_kind[self._labels.category[self._wanted]]]
        anchors = carriers if len(carriers) else self._wanted
        tickets = np.array([DRONE_TICKETS if payload_class(name) == DRONE else 1 for name in data.classes])
        self._anchors = anchors.repeat(tickets[self._labels.category[anchors]])

    def batch(self, step: int) -> list[Crop]:
        random = np.random.default_rng([self._recipe.seed, step])
        frames = self._order.take(step * NEW_FRAMES_A_STEP + np.arange(self._window), mode="wrap")
        anchors = self._anchors[np.isin(self._labels.image[self._anchors], frames)]
        return [self._piece_together(random, frames, anchors) for _ in range(self._recipe.batch)]

    def _piece_together(self, random: Generator, frames: Ints, anchors: Ints) -> Crop:
        canvas, columns = Image.new("RGB", (self.side, self.side)), []
        for x, y, side in _tiles(random, 0, 0, self.side):
            if len(anchors) and (side == self.side or random.random() < self._recipe.object_share):
                tile = self._on_object(random, anchors, side)
            else:
                tile = self._on_background(random, frames, side)
            canvas.paste(tile.image, (x, y))
            ignored = tile.ignored | ((tile.corners[:, 2:] - tile.corners[:, :2]).prod(1) < LEAST_AREA_PX)
            corners = np.where(ignored[:, None], tile.corners.clip(0, side), tile.corners)
            corners += x, y, x, y
            columns.append((corners, tile.category, ignored, corners))
        return self._finish(View(canvas, *map(np.concatenate, zip(*columns, strict=True))), True, random)

    def _on_object(self, random: Generator, anchors: Ints, side: int) -> View:
        label, linear = self._draw_object(random, anchors, side)
        box, zoom = self._labels.boxes[label], zoom_of(linear)
        length = box[2:].max()
        slack = 0.4 * max(side / zoom - length, 0)
        # There is more room below, where a load would hang.
        middle = centres(box[None])[0] + (0, min(length / 4, slack)) + random.uniform(-slack, slack, 2) * (1, 0.7)
        return self._tile(int(self._labels.image[label]), middle, linear, side)

    def _draw_object(self, random: Generator, anchors: Ints, side: int) -> tuple[int, Floats]:
        """A label that suits the tile, and a matrix from its image to the tile."""
        lengths = self._labels.boxes[anchors, 2:].max(1)
        smallest, largest = side == self.side >> (len(UNCUT_SHARES) - 1), side == self.side
        least, most = 0 if smallest else FILL * side / 2, math.inf if largest else FILL * side
        target = None
        if not largest and random.random() < SHRUNK_SHARE:
            target = math.exp(random.uniform(*sorted(np.log([max(least, SHORTEST_PX), most]))))
            least, most = target, MOST_SHRINKING * target
        elif random.random() < ANY_SIZE_SHARE:
            least = 0
        suited = np.flatnonzero((lengths > least) & (lengths <= most))
        choice = random.choice(suited if len(suited) else len(anchors))
        linear = self._draw_tile_warp(random)
        wanted = min(target or math.inf, FULLEST * side) / lengths[choice]
        return anchors[choice], linear * min(1, wanted / zoom_of(linear))

    def _on_background(self, random: Generator, frames: Ints, side: int) -> View:
        """Near something that could be taken for an object, since plain sky teaches little."""
        row = int(random.choice(frames))
        chances = self._decoys(row)
        down, across = divmod(random.choice(chances.size, p=chances.ravel()), chances.shape[1])
        middle = np.array([across + 0.5, down + 0.5]) * CELL_PX + random.uniform(-0.15, 0.15, 2) * side
        return self._tile(row, middle, self._draw_tile_warp(random), side)

    def _find_decoys(self, row: int) -> Floats:
        return decoy_chances(self._image(row), self._labels.boxes[self._labels.image == row])

    def _draw_tile_warp(self, random: Generator) -> Floats:
        if random.random() < UNWARPED_SHARE:
            return np.diag([random.choice((-1.0, 1.0)), 1.0])
        return self._draw_warp(random)[0]

    def _tile(self, row: int, middle: Floats, linear: Floats, side: int) -> View:
        zoom = zoom_of(linear)
        middle = self._kept_inside(row, middle, 0.47 * side / zoom).round()
        return self._cut(row, middle, linear, side, min(math.ceil(1 / zoom), MOST_SHRINKING) if zoom < 0.75 else 1)


def _tiles(random: Generator, x: int, y: int, side: int, cuts: int = 0) -> Iterator[tuple[int, int, int]]:
    if random.random() < UNCUT_SHARES[cuts]:
        yield x, y, side
        return
    half = side // 2
    for right, down in (0, 0), (half, 0), (0, half), (half, half):
        yield from _tiles(random, x + right, y + down, half, cuts + 1)
