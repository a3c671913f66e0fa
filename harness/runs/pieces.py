"""Rasters as pieces that are decoded, answered, saved and shared between workers one by one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from harness.data.rasters.records import LARGE_PX, Part
from harness.data.rasters.scales import looks_of
from harness.data.records import Dataset
from harness.errors import InputError
from harness.models.detector import Found
from harness.runs.answer import Answer
from harness.runs.tiling import Grid

RASTER_TILE = 1024, 1024
"""For a model that does not say how large its input is."""
_MOST_PIXELS_AT_ONCE = 8192**2


def must_be_tiled(data: Dataset) -> bool:
    """Whether a raster is larger than models take, or is resampled to a scale that the model must then keep."""
    return any(
        look.scale != (1, 1) or max(data.rasters[file].size) > max(RASTER_TILE) for file, look in looks_of(data).items()
    )


def in_pieces(data: Dataset, tile: tuple[int, int] | None, overlap: int) -> Dataset:
    """A row for each piece, and no labels. Pieces overlap as tiles do. Without rasters, it is the data set itself."""
    if not looks_of(data):
        return data
    rows = [(row, *piece) for row in range(len(data.images)) for piece in _pieces(data, row, tile, overlap)]
    source, names, parts = (list(column) for column in zip(*rows, strict=True))
    images = replace(data.images.take(np.array(source)), ids=names, files=names)
    for row, part in enumerate(parts):
        if part:
            images.sizes[row] = np.subtract(part.window[2:], part.window[:2])
    named = {name: part for name, part in zip(names, parts, strict=True) if part}
    return replace(data, images=images, labels=data.labels.take(np.arange(0)), parts=named)


def stitched(pieces: Dataset, answers: Mapping[str, Answer]) -> dict[str, Answer]:
    """The answers, with one more for each raster that is in several pieces."""
    by_file: dict[str, dict[str, Part]] = defaultdict(dict)
    for name, part in pieces.parts.items():
        if name != part.file:
            by_file[part.file][name] = part
    return {**answers, **{file: _stitched(file, parts, answers) for file, parts in by_file.items()}}


def _pieces(data: Dataset, row: int, tile: tuple[int, int] | None, overlap: int) -> Iterator[tuple[str, Part | None]]:
    file = data.images.files[row]
    if not ((raster := data.rasters.get(file)) and raster.look):
        yield file, None
        return
    size = raster.size_at(raster.look.scale)
    grid = Grid.over(size, tile or size, overlap).grouped(LARGE_PX)
    if grid.window_size[0] * grid.window_size[1] > _MOST_PIXELS_AT_ONCE:
        raise InputError(f"{data.image_path(row)}: is too large to show a model whole. Pass --tile 1024, or the like.")
    for window in grid.windows:
        part = Part(file, window, raster.look.scale)
        yield part.name(is_whole=len(grid) == 1), part


def _stitched(file: str, parts: Mapping[str, Part], answers: Mapping[str, Answer]) -> Answer:
    own, windows = [answers[name] for name in parts], [part.window for part in parts.values()]
    scale = np.tile(next(iter(parts.values())).scale, 2)
    grid = Grid(sorted({(left, right) for left, _, right, _ in windows}), sorted({window[1::2] for window in windows}))
    # Rounded as they are when saved, so that a resumed run is stitched like one that never stopped.
    found = grid.merge(
        [
            Found(
                answer.found.boxes.astype(np.float32) * scale - (left, top, 0, 0),
                answer.found.scores.astype(np.float32).astype(np.float64),
                answer.found.classes,
            )
            for answer, (left, top, _, _) in zip(own, windows, strict=True)
        ]
    )
    cut_at = max((answer.cut_at for answer in own if answer.cut_at is not None), default=None)
    return Answer(file, own[0].digest, replace(found, boxes=found.boxes / scale), cut_at)
