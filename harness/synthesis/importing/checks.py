"""What must hold of a set's images before they are copied into a benchmark."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.data.images import image_size, read_image
from harness.data.machine import cache_folder
from harness.data.progress import Progress
from harness.data.rasters.finding import RASTER_SUFFIXES
from harness.data.rasters.header import needs_rasterio
from harness.data.records import Dataset
from harness.errors import InputError, counted, listing

MOST_DECODED_PIXELS = 64_000_000
_DECODING_THREADS = 4


def is_extracted(data: Dataset) -> bool:
    """Whether the images lay inside Parquet files, and were put into a folder of their own in the cache."""
    return data.image_root.resolve().parent.parent == (cache_folder() / "datasets").resolve()


def refuse_outside(data: Dataset, *folders: Path) -> None:
    """Labels from a stranger must not draw this computer's files into a benchmark that may be published."""
    allowed = [folder.resolve() for folder in folders]
    if is_extracted(data):
        allowed.append(data.image_root.resolve())
    for row, file in enumerate(data.images.files):
        if "\0" in file or not any(map(data.image_path(row).resolve().is_relative_to, allowed)):
            raise InputError(f"{folders[0]}: the image {file!r} lies outside it, or links there. Put the file inside.")


def with_true_sizes(data: Dataset, progress: Progress) -> Dataset:
    """A benchmark states the size of every image, and has them all."""
    files = data.images.files
    if missing := [file for row, file in enumerate(files) if not data.image_path(row).is_file()]:
        raise InputError(
            f"{data.image_root}: lacks {counted(len(missing), 'image')} of the labels: {listing(missing, 3)}. "
            "Put them there, name their folder with --images, or take them out of the labels."
        )
    sizes = np.zeros_like(data.images.sizes)
    with progress.task("Checking images", len(files)) as advance:
        for row, stated in enumerate(data.images.sizes.tolist()):
            sizes[row] = width, height = image_size(data.image_path(row))
            if all(stated) and stated != [width, height]:
                raise InputError(
                    f"{data.image_path(row)}: is {width}×{height} when upright, but the labels say "
                    f"{stated[0]}×{stated[1]}. Fix them, or the file."
                )
            advance(1)
    return replace(data, images=replace(data.images, sizes=sizes))


def refuse_damaged(data: Dataset, progress: Progress) -> None:
    """A file that was cut short has a sound header, and would stop every run on a version that is frozen by then."""

    def decode(row: int) -> None:
        path = data.image_path(row)
        is_raster = path.suffix.lower() in RASTER_SUFFIXES and needs_rasterio(path)
        if not is_raster and data.images.sizes[row].prod() <= MOST_DECODED_PIXELS:
            read_image(path)

    with ThreadPoolExecutor(_DECODING_THREADS) as pool, progress.task("Decoding images", len(data.images)) as advance:
        for _ in pool.map(decode, range(len(data.images))):
            advance(1)
