"""What a split's labels must satisfy to travel by the Hub. A push checks what a pull will."""

import gzip
import zlib
from contextlib import suppress

from harness.data.benchmark import MANIFEST_FILE, Benchmark
from harness.data.hub import layout
from harness.errors import InputError

_MOST_NAME_BYTES = 200
"""File systems allow 255, and an image is first written under a longer name."""


def check_split_count(place: object, count: int) -> None:
    if not 0 < count <= layout.MOST_SPLITS:
        raise InputError(f"{place}: has {count} splits. Its publisher must give it 1 to {layout.MOST_SPLITS}.")


def check_labels(benchmark: Benchmark, split: str) -> None:
    path = benchmark.labels_file(split)
    # Measured without holding it in memory. The reader explains a missing or broken file.
    with suppress(OSError, EOFError, zlib.error), gzip.open(path) as stream:
        layout.check_size(f"{path}, unpacked", stream.seek(layout.MOST_LABEL_BYTES + 1), layout.MOST_LABEL_BYTES)
    files = benchmark.split(split).images.files
    if len(files) != benchmark.manifest.splits[split].images:
        raise InputError(f"{path}: does not have as many images as {MANIFEST_FILE} says. Its publisher must fix that.")
    for file in files:
        if not file or not file.isprintable() or len(file.encode()) > _MOST_NAME_BYTES:
            raise InputError(f"{path}: {file[:40]!r} cannot be a file's name. Its publisher must rename the image.")
