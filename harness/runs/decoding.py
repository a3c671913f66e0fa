"""Reads a data set's images on other threads while the model works."""

import functools
import hashlib
import itertools
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from harness.data.files import files_sha256
from harness.data.images import decode_image, image_bytes
from harness.data.machine import usable_cores
from harness.data.records import Dataset, Pixels
from harness.errors import InputError

_PIXELS_AHEAD = 100_000_000
_RASTER_PIXELS_AHEAD = 25_000_000
"""A piece of a raster fills whole batches by itself."""
_CORNER_PX = 1024
"""A raster that is not yet in pieces gives only its corner, which is enough to try a model on."""
_DIGEST_DIGITS = 16
_hashing = threading.Lock()


def image_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGEST_DIGITS]


def decoded_ahead(
    data: Dataset, rows: Iterable[int], batch_size: int
) -> Iterator[tuple[int, Future[tuple[str, Pixels]]]]:
    largest = int(data.images.sizes.prod(axis=1).max()) or _PIXELS_AHEAD // 4
    ahead = max(1, min(2 * batch_size, (_RASTER_PIXELS_AHEAD if data.parts else _PIXELS_AHEAD) // largest))
    # Rasters are read one at a time anyway, and each further thread would keep a cache's worth of freed memory.
    with ThreadPoolExecutor(1 if data.is_cut else min(usable_cores(), 8)) as pool:
        started = ((row, pool.submit(decoded, data, row)) for row in rows)
        queue = deque(itertools.islice(started, ahead))
        while queue:
            queue.extend(itertools.islice(started, 1))
            yield queue.popleft()


def decoded(data: Dataset, row: int) -> tuple[str, Pixels]:
    """The digest of the image's file, and its pixels. A piece of a raster that holds nodata also has alpha."""
    path, content = data.image_path(row), portable(data, row)
    if not isinstance(content, bytes):
        return content
    pixels = decode_image(content, path)
    width, height = data.images.sizes[row]
    if width and height and (height, width) != pixels.shape[:2]:
        raise InputError(
            f"{path}: is {pixels.shape[1]}×{pixels.shape[0]} when upright (after its EXIF orientation), but the "
            f"labels say {width}×{height}. Labels must be in pixels of the upright image: fix them, or the file."
        )
    return image_digest(content), pixels


def portable(data: Dataset, row: int) -> bytes | tuple[str, Pixels]:
    """What `Dataset.carried` must hold for the row to be decoded on a machine that lacks its file."""
    name = data.images.files[row]
    if name in data.carried:
        return data.carried[name]
    if not data.has_look(row):
        return image_bytes(data.image_path(row))
    from harness.data.rasters.pixels import read_window  # brings rasterio

    path, raster = data.image_path(row), data.rasters[data.file_of(row)]
    if part := data.parts.get(name):
        return digest_of(data, row), read_window(path, raster, part.window, part.scale)
    width, height = (min(side, _CORNER_PX) for side in raster.size)
    return digest_of(data, row), read_window(path, raster, (0, 0, width, height), (1, 1))[..., :3].copy()


def digest_of(data: Dataset, row: int) -> str:
    """Of the row's file, without decoding it."""
    if (carried := data.carried.get(data.images.files[row])) is not None:
        return image_digest(carried) if isinstance(carried, bytes) else carried[0]
    path = data.image_path(row)
    if data.file_of(row) not in data.rasters or not path.is_file():
        return image_digest(image_bytes(path))
    status = path.stat()
    with _hashing:
        return _raster_digest(path.absolute(), (status.st_ino, status.st_size, status.st_ctime_ns))


@functools.lru_cache(64)
def _raster_digest(path: Path, _version: tuple[int, ...]) -> str:
    """Streamed, and remembered for the raster's other pieces."""
    return files_sha256([path])[:_DIGEST_DIGITS]
