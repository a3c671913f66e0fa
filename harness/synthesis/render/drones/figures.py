"""One drone or bird in a small window of the frame, and the masks that label it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..engine.arrays import Array
from ..engine.camera import Camera
from ..engine.mesh import Mesh
from ..engine.raster import rasterise
from ..engine.scene import BACKGROUND
from .flights import FOCAL_LENGTH, Aim
from .models.solids import SPAN, corners
from .taxonomy import FRAME_HEIGHT, FRAME_WIDTH, Box

_SAMPLES_ACROSS = 360  # small things are sampled more finely, so that thin arms do not fall between samples


class Window(NamedTuple):
    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True)
class Figure:
    """Its meshes have the world's axes, and an origin and a scale of their own."""

    window: Window
    samples: int  # along each side of a pixel
    camera: Camera  # of the window's samples
    distance: float  # in the model's spans
    motion: tuple[float, float]  # a unit vector in the image

    @classmethod
    def placed(cls, aim: Aim, sight: Array, travel: Array, width: float, body: Mesh, extras: Mesh) -> "Figure | None":
        """Along `sight`, as far off as makes `body` this wide. None unless all of it is inside the frame."""
        points, distance = corners(body), SPAN * FOCAL_LENGTH / width
        for _ in range(2):
            distance *= np.ptp(aim.seeing(sight * distance).project(points)[:, 0]) / width
        camera = aim.seeing(sight * distance)
        columns, rows, _ = camera.project(corners(body + extras)).T
        left, top = math.floor(columns.min()), math.floor(rows.min())
        right, bottom = math.ceil(columns.max()), math.ceil(rows.max())
        if left < 0 or top < 0 or right > FRAME_WIDTH or bottom > FRAME_HEIGHT:
            return None
        window = Window(left, top, right - left, bottom - top)
        samples = min(max(round(_SAMPLES_ACROSS / width), 2), 10)
        start, end = camera.project(np.array([0 * travel, travel]))
        turn = math.atan2(end[1] - start[1], end[0] - start[0])
        close_up = camera.cropped(*window).supersampled(samples)
        return cls(window, samples, close_up, distance / SPAN, (math.cos(turn), math.sin(turn)))

    def depth(self, mesh: Mesh) -> Array:
        """Infinite where the mesh is not."""
        return rasterise(_triangles(mesh), self.camera).depth

    def mask(self, mesh: Mesh) -> Array:
        covered: Array = rasterise(_triangles(mesh), self.camera).triangle_ids != BACKGROUND
        return covered

    def box(self, mask: Array) -> Box:
        """In the frame's pixels, to the nearest sample."""
        columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
        x, y = self.window.left + columns[0] / self.samples, self.window.top + rows[0] / self.samples
        width, height = ((ends[-1] + 1 - ends[0]) / self.samples for ends in (columns, rows))
        return round(float(x), 2), round(float(y), 2), round(float(width), 2), round(float(height), 2)


def _triangles(mesh: Mesh) -> Array:
    return np.concatenate([part.triangles for part in mesh], dtype=np.float32)


def grown(box: Box, sideways: float, above: float, below: float) -> Box:
    x, y, width, height = box
    return x - sideways, y - above, width + 2 * sideways, height + above + below


def holds(outer: Box, inner: Box) -> bool:
    return all(outer[i] <= inner[i] and inner[i] + inner[i + 2] <= outer[i] + outer[i + 2] for i in (0, 1))


def overlaps(box: Box, others: Sequence[Box]) -> bool:
    return any(
        all(box[i] < other[i] + other[i + 2] and other[i] < box[i] + box[i + 2] for i in (0, 1)) for other in others
    )
