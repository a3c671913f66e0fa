"""Chooses the bands and the stretch with which rasters are shown to a model."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness.data.rasters.bands import read_bands, sweep, usual_bands
from harness.data.rasters.gdal import opened
from harness.data.rasters.records import Look, Raster
from harness.errors import InputError

_CLIPPED = 0.001
"""At each end. The usual 2% would burn out the white cars, which are far less than that of any scene."""
_SAMPLED_PIXELS = 2_000_000
_MOST_SAMPLED_CHIPS = 200
_LARGEST_CHIP_PX = 2048


def choose_looks(
    rasters: dict[Path, Raster], bands: Sequence[int] | None = None, stretch: Sequence[float] | None = None
) -> dict[Path, Look]:
    """A scene has one stretch for all its windows. Small rasters of one type are taken as chips of one scene."""
    looks: dict[Path, Look] = {}
    scenes: dict[object, list[Path]] = defaultdict(list)
    for path, raster in rasters.items():
        with opened(path) as source:
            chosen = tuple(bands or usual_bands(source))
            if max(chosen) > source.count:
                raise InputError(f"{path}: has no band {max(chosen)}, only {source.count}. Fix --bands.")
            if stretch and len(stretch) > 2 * len(chosen):
                raise InputError(f"{path}: is shown by one band, so --stretch takes one LOW,HIGH.")
            looks[path] = Look(chosen, tuple(stretch) if stretch else None)
            if not stretch and source.dtypes[0] != "uint8" and source.colorinterp[chosen[0] - 1].name != "palette":
                scenes[path if max(raster.size) > _LARGEST_CHIP_PX else (source.dtypes[0], chosen)].append(path)
    for paths in scenes.values():
        chosen, sampled = looks[paths[0]].bands, sorted(paths)[:: math.ceil(len(paths) / _MOST_SAMPLED_CHIPS)]
        looks |= dict.fromkeys(paths, Look(chosen, _stretch({path: rasters[path] for path in sampled}, chosen)))
    return looks


def _stretch(rasters: dict[Path, Raster], bands: Sequence[int]) -> tuple[float, float]:
    """One range for all bands, which keeps the colours' balance."""
    step = math.ceil(math.sqrt(sum(math.prod(raster.size) for raster in rasters.values()) / _SAMPLED_PIXELS))
    samples = []
    for path, raster in rasters.items():
        with opened(path) as source:
            for window in sweep(source):
                values, imaged = read_bands(source, bands, raster.alpha, window)
                rows, columns = slice(-window[1] % step, None, step), slice(-window[0] % step, None, step)
                samples.append(values[:, rows, columns][:, imaged[rows, columns]].ravel())
    sample = np.concatenate(samples).astype(np.float64)
    if not len(sample):
        return 0.0, 1.0
    for share in (_CLIPPED, 0):
        low, high = np.quantile(sample, [share, 1 - share], method="nearest").tolist()
        if low < high:
            return low, high
    return low - max(1.0, abs(low)), high + max(1.0, abs(low))  # one flat value becomes mid-grey
