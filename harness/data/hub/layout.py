"""Where a repository keeps each part of a benchmark, and how large the parts may be."""

import re
from pathlib import Path

from harness.data.benchmark import labels_file
from harness.data.machine import cache_folder
from harness.errors import InputError

SHARD_FOLDER = "data"
SHARD_BYTES = 32 << 20
"""The size aimed at. It is what an interrupted download loses, and the least that `--limit` fetches."""

MOST_SPLITS = 32
MOST_MANIFEST_BYTES = 1 << 20
MOST_LABEL_BYTES = 256 << 20
MOST_SHARD_BYTES = 512 << 20


def labels_path(split: str) -> str:
    return labels_file(Path(), split).as_posix()


def shard_name(split: str, index: int, count: int) -> str:
    return f"{split}-{index:05}-of-{count:05}.parquet"


def shard_rows(images: int, count: int) -> list[range]:
    """Shards share a split's images evenly and in order, so a reader knows which holds what without opening any."""
    return [range(images * index // count, images * (index + 1) // count) for index in range(count)]


def belongs_to_a_split(path: str) -> bool:
    return bool(re.fullmatch(rf"{SHARD_FOLDER}/[^/]+-\d+-of-\d+\.parquet|labels/[^/]+\.json\.gz", path))


def hub_cache() -> Path:
    return cache_folder() / "hub"


def check_size(place: object, size: int, most: int) -> None:
    if size > most:
        raise InputError(f"{place}: is over the limit of {most >> 20} MiB. The benchmark's publisher must shrink it.")
