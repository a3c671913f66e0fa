"""Reads a data set's images on other threads while the model works."""

import hashlib
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from harness.data.images import decode_image, image_bytes
from harness.data.machine import usable_cores
from harness.data.records import Dataset, Pixels
from harness.errors import InputError

_PIXELS_AHEAD = 100_000_000


def image_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def decoded_ahead(
    data: Dataset, rows: Iterable[int], batch_size: int
) -> Iterator[tuple[int, Future[tuple[str, Pixels]]]]:
    largest = int(data.images.sizes.prod(axis=1).max()) or _PIXELS_AHEAD // 4
    ahead = max(1, min(2 * batch_size, _PIXELS_AHEAD // largest))
    with ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
        started = ((row, pool.submit(decoded, data, row)) for row in rows)
        queue = deque(itertools.islice(started, ahead))
        while queue:
            queue.extend(itertools.islice(started, 1))
            yield queue.popleft()


def decoded(data: Dataset, row: int) -> tuple[str, Pixels]:
    """The digest of the image's file, and its pixels."""
    path = data.image_path(row)
    content = image_bytes(path)
    pixels = decode_image(content, path)
    width, height = data.images.sizes[row]
    if width and height and (height, width) != pixels.shape[:2]:
        raise InputError(
            f"{path}: is {pixels.shape[1]}×{pixels.shape[0]} when upright (after its EXIF orientation), but the "
            f"labels say {width}×{height}. Labels must be in pixels of the upright image: fix them, or the file."
        )
    return image_digest(content), pixels
