"""What scoring must know of rasters: where they lie, their blocks, and how much of each block is imagery."""

import itertools
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from harness.data.rasters.bands import marked_alpha, may_have_gaps, read_bands, sweep, usual_bands
from harness.data.rasters.blocks import block_counts
from harness.data.rasters.gdal import Source, opened
from harness.data.rasters.nodata import probes
from harness.data.rasters.places import place_of
from harness.data.rasters.records import Raster
from harness.data.records import Dataset, Flags, Floats, Ints
from harness.errors import InputError, counted, listing

_CORNER_PX = 16


def described(path: Path) -> Raster:
    """From the header alone."""
    with opened(path) as source:
        return Raster((source.width, source.height), place_of(source))


def surveyed(data: Dataset, rows: list[int]) -> Dataset:
    """With the images in these rows as rasters, and the labels that lie on their nodata ignored."""
    rasters = {row: described(data.image_path(row)) for row in rows}
    sizes, on_nodata, not_alpha, collared = data.images.sizes.copy(), np.zeros(len(data.labels), bool), [], {}
    for row, raster in rasters.items():
        if sizes[row].all() and tuple(sizes[row]) != raster.size:
            raise InputError(
                f"{data.image_path(row)}: is {raster.size[0]}×{raster.size[1]}, but the labels say "
                f"{sizes[row, 0]}×{sizes[row, 1]}. Labels must be in the raster's pixels: fix them, or the file."
            )
        sizes[row], own = raster.size, np.flatnonzero(data.labels.image == row)
        raster = msgspec.structs.replace(raster, blocks=block_counts(raster))
        with opened(data.image_path(row)) as source:
            alpha = marked_alpha(source)
            if alpha and not _is_a_mask(source, alpha):
                alpha = None
                not_alpha.append(data.images.files[row])
            if (blank := _undeclared_nodata(source, alpha)) is not None:
                collared[data.images.files[row]] = blank
            imaged, on_nodata[own] = _imagery(source, raster, alpha, data.labels.boxes[own])
        rasters[row] = msgspec.structs.replace(raster, alpha=alpha, imaged=tuple(imaged.ravel().tolist()))
    if len(rows) == len(data.images) and not any(any(raster.imaged) for raster in rasters.values()):
        raise InputError(f"{data.image_path(rows[0])}: is all nodata. Check its nodata value and its alpha band.")

    notes = list(data.notes)
    if not_alpha:
        notes.append(
            f"The band marked as alpha in {listing(not_alpha, 3)} looks like imagery, such as near infrared, "
            "so it masks nothing."
        )
    if collared:
        notes.append(
            f"A corner of {listing(collared, 3)} is blank but not marked as nodata, so it counts towards the area and "
            f"any stretch. If it is not ground, run: gdal_edit -a_nodata {next(iter(collared.values()))} FILE"
        )
    if hidden := int(np.sum(on_nodata & ~data.labels.ignored)):
        notes.append(f"Ignored, for lying on nodata: {counted(hidden, 'label')}.")
    return replace(
        data,
        images=replace(data.images, sizes=sizes),
        labels=replace(data.labels, ignored=data.labels.ignored | on_nodata),
        rasters={data.images.files[row]: raster for row, raster in rasters.items()},
        notes=tuple(notes),
    )


def _is_a_mask(source: Source, band: int) -> bool:
    """GDAL marks the fourth of four bytes as alpha unless told not to. True alpha is mostly fully opaque."""
    top, at_top, above_zero = 0, 0, 0
    for left, upper, right, lower in sweep(source):
        values = source.read(band, window=((upper, lower), (left, right)))
        if (highest := values.max()) > top:
            top, at_top = highest, 0
        at_top += int(np.count_nonzero(values == top)) if top else 0
        above_zero += int(np.count_nonzero(values))
        if above_zero > 1_000_000:
            break
    return at_top > above_zero / 2


def _undeclared_nodata(source: Source, alpha: int | None) -> int | None:
    """Black or white, if a corner is nothing else. Reprojecting or clipping a raster often leaves such a collar."""
    if min(source.shape) < _CORNER_PX:
        return None
    for left, top in itertools.product((0, source.width - _CORNER_PX), (0, source.height - _CORNER_PX)):
        corner = left, top, left + _CORNER_PX, top + _CORNER_PX
        values, imaged = read_bands(source, usual_bands(source), alpha, corner)
        if imaged.all() and values.min() == values.max() in (0, 255):
            return int(values.max())
    return None


def _imagery(source: Source, raster: Raster, alpha: int | None, boxes: Floats) -> tuple[Ints, Flags]:
    """The imaged pixels of each block, and which of the boxes lie on nodata."""
    across, down = (np.array(raster.edges(axis)) for axis in (0, 1))
    x, y = probes(boxes, raster.size)
    counts, on_nodata = np.outer(np.diff(down), np.diff(across)), np.zeros(x.shape, bool)
    for window in sweep(source) if may_have_gaps(source) else ():
        left, top, right, bottom = window
        gaps = ~read_bands(source, usual_bands(source), alpha, window)[1]
        if not gaps.any():
            continue
        inside = (left <= x) & (x < right) & (top <= y) & (y < bottom)
        on_nodata[inside] = gaps[y[inside] - top, x[inside] - left]
        columns, rows = np.clip(across, left, right) - left, np.clip(down, top, bottom) - top
        for row in np.flatnonzero(np.diff(rows)):
            before = np.append(0, np.cumsum(gaps[rows[row] : rows[row + 1]].sum(axis=0)))
            counts[row] -= np.diff(before[columns])
    return counts, np.asarray(on_nodata.all(axis=1))
