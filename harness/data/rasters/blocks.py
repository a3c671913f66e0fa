"""Rasters as the blocks of ground that are resampled, so that one raster is enough for an interval."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harness.data.geometry import centres
from harness.data.rasters.earth import metres_per_degree
from harness.data.rasters.records import USUAL_METRES_PER_PX, Part, Place, Raster, Scale, scale_between
from harness.data.records import Attribute, Dataset, Floats, Ints

NO_BLOCK = -1
ENOUGH_IMAGES = 20
"""From so many on, the images are the groups: blocks of one image are more alike than blocks of two."""
_WANTED_BLOCKS = 36
_LEAST_METRES, _LEAST_PX = 50, 256
_WIDEST_PATCH_METRES = 250
_SAME_RESOLUTION = 0.002
"""A UTM metre is off by about half of this."""


def block_counts(raster: Raster) -> tuple[int, int]:
    side = _side(math.prod(raster.size) * math.prod(_metres(raster)))
    pairs = zip(raster.size, _metres(raster), strict=True)
    columns, rows = (max(1, round(length / max(_LEAST_PX, side / metres))) for length, metres in pairs)
    return columns, rows


class Blocks:
    """The data set with a row for each block that has imagery.

    Boxes keep their raster's origin. They are scaled, so that one size of square suits every resolution.
    """

    def __init__(self, whole: Dataset) -> None:
        self._whole, files = whole, whole.images.files
        self._cuts_for_groups = whole.images.groups is None and len(files) < ENOUGH_IMAGES
        self._rasters = [self._as_cut(whole.rasters.get(file)) for file in files]
        self._scales = np.array([self._scale(raster) for raster in self._rasters])
        counts = [len(raster.imaged) if raster else 1 for raster in self._rasters]
        self._first = np.cumsum([0, *counts])
        source = np.repeat(np.arange(len(files)), counts)
        named = [pair for image in range(len(files)) for pair in self._parts(image)]

        labels = whole.labels
        block = self._block_at(labels.image, centres(labels.boxes))
        kept = np.array([pixels > 0 for raster in self._rasters for pixels in (raster.imaged if raster else [1])])
        kept[block[~labels.ignored]] = True
        kept |= not kept.any()
        self._row = np.where(kept, np.cumsum(kept) - 1, NO_BLOCK)
        named, source = list(itertools.compress(named, kept)), source[kept]
        names = [name for name, _ in named]
        images = replace(whole.images.take(source), ids=names, files=names)
        labels = replace(labels, image=self._row[block], boxes=self.scaled(labels.image, labels.boxes))
        self.source = source
        """The image that each row is a block of."""
        self.data = replace(
            whole,
            images=replace(images, groups=images.groups or Attribute.of(self._groups(names))),
            labels=labels.take(labels.image != NO_BLOCK),
            parts={name: part for name, part in named if part},
        )

    def scaled(self, image: Ints, boxes: Floats) -> Floats:
        scales: Floats = np.tile(self._scales, 2)[image]
        return boxes * scales

    def row_at(self, image: Ints, scaled: Floats) -> Ints:
        """The row in which each box has its centre, or `NO_BLOCK`."""
        return self._row[self._block_at(image, centres(scaled) / self._scales[image])]

    def _block_at(self, image: Ints, points: Floats) -> Ints:
        """A point outside its raster is in the nearest block."""
        block = self._first[image]
        for row, raster in enumerate(self._rasters):
            if raster and len(raster.imaged) > 1:
                own = np.flatnonzero(image == row)
                across, down = (np.digitize(points[own, axis], raster.edges(axis)[1:-1]) for axis in (0, 1))
                block[own] += down * raster.blocks[0] + across
        return block

    def _as_cut(self, raster: Raster | None) -> Raster | None:
        """`coco` is for comparing with papers, so it cuts only what pycocotools could not score."""
        if raster is None or raster.is_large or (self._cuts_for_groups and self._whole.rules.protocol != "coco"):
            return raster
        return Raster(raster.size, raster.place, imaged=(sum(raster.imaged),))

    def _scale(self, raster: Raster | None) -> Scale:
        rules = self._whole.rules
        if not (raster and raster.place) or rules.protocol == "coco" or rules.metres_per_px:
            return 1.0, 1.0
        wanted = USUAL_METRES_PER_PX if rules.protocol == "centre" else None
        return scale_between(raster.place.metres, wanted, _SAME_RESOLUTION)

    def _parts(self, image: int) -> Iterator[tuple[str, Part | None]]:
        file, raster, (x, y) = self._whole.images.files[image], self._rasters[image], self._scales[image].tolist()
        if raster is None:
            yield file, None
            return
        metres = raster.metres(self._whole.rules.metres_per_px)
        spans = itertools.product(*(itertools.pairwise(raster.edges(axis)) for axis in (1, 0)))
        for ((top, bottom), (left, right)), pixels in zip(spans, raster.imaged, strict=True):
            window = round(left * x), round(top * y), round(right * x), round(bottom * y)
            part = Part(file, window, (x, y), pixels * math.prod(metres) / 1e6 if metres else None)
            yield part.name(is_whole=len(raster.imaged) == 1), part

    def _groups(self, names: list[str]) -> list[str]:
        """Each block of a few rasters; else each image, but with chips of one patch of ground together."""
        if self._cuts_for_groups:
            return names
        whole = self._whole
        chips = {file: one.place for file, one in whole.rasters.items() if one.place and one.blocks == (1, 1)}
        ground = sum(math.prod(whole.rasters[file].size) * math.prod(place.metres) for file, place in chips.items())
        side = min(_side(ground), _WIDEST_PATCH_METRES)
        files = (whole.images.files[image] for image in self.source.tolist())
        return [_patch(chips[file], side) if file in chips else file for file in files]


def _side(square_metres: float) -> float:
    """Larger blocks depend less on their neighbours, but an interval needs some dozens."""
    return max(math.sqrt(square_metres / _WANTED_BLOCKS), _LEAST_METRES)


def _metres(raster: Raster) -> tuple[float, float]:
    return raster.place.metres if raster.place else (USUAL_METRES_PER_PX, USUAL_METRES_PER_PX)


def _patch(place: Place, side: float) -> str:
    longitude, latitude = place.centre
    height = side / metres_per_degree(0)[1]
    row = math.floor(latitude / height)
    return f"patch {row} {math.floor(longitude * metres_per_degree((row + 0.5) * height)[0] / side)}"
