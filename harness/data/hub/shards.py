"""Parquet shards that `datasets` can load: one row for each image, with the image file's own bytes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from harness.data.benchmark import Shard
from harness.data.files import files_sha256
from harness.data.hub import layout
from harness.data.images import image_bytes
from harness.data.progress import Progress
from harness.data.records import UNKNOWN, Attribute, Dataset
from harness.errors import InputError

_GROUP_ROWS = 100
"""Rows in memory at once. The Hub's viewer also reads a row group at a time."""
_FEATURES = msgspec.json.encode({"info": {"features": {"image": {"_type": "Image"}}}})
_OBJECT_FIELDS = {"bbox": pa.list_(pa.float64()), "category": pa.string(), "area": pa.float64(), "ignored": pa.bool_()}
_OWN_NAMES = {"image", "image_id", "file_name", "width", "height", "group", "objects", *_OBJECT_FIELDS}


def write_shards(
    splits: Mapping[str, Dataset], sources: Mapping[str, Path], folder: Path, progress: Progress
) -> tuple[Shard, ...]:
    """`sources` says where each file name's image is. The same input and pyarrow release give the same bytes."""
    schema, shards = _schema(list(splits.values())), []
    with progress.task("Packing images", sum(len(data.images) for data in splits.values())) as advance:
        for split, data in splits.items():
            sizes = np.array([sources[file].stat().st_size for file in data.images.files])
            count = min(max(1, math.ceil(sizes.sum() / layout.SHARD_BYTES)), len(sizes))
            for index, rows in enumerate(layout.shard_rows(len(sizes), count)):
                path = folder / layout.shard_name(split, index, count)
                layout.check_size(path.name, int(sizes[rows].sum()), layout.MOST_SHARD_BYTES)
                _write(path, schema, data.take(np.array(rows)), sources)
                layout.check_size(path.name, path.stat().st_size, layout.MOST_SHARD_BYTES)
                shards.append(Shard(split, path.name, files_sha256([path])))
                advance(len(rows))
    return tuple(shards)


def read_images(path: Path, files: Sequence[str], place: str) -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each image. The shard must hold exactly `files`, so no name of its own is ever used."""
    try:
        with pq.ParquetFile(path) as shard:
            groups = map(shard.metadata.row_group, range(shard.num_row_groups))
            layout.check_size(place, sum(group.total_byte_size for group in groups), layout.MOST_SHARD_BYTES)
            if shard.metadata.num_rows != len(files) or shard.read(["file_name"])[0].to_pylist() != list(files):
                raise ValueError("its file names are not those of the labels")
            # Row by row and counted, since a small dictionary-encoded file can repeat one huge value.
            unpacked = 0
            for file, row in zip(files, shard.iter_batches(1, columns=["image"], use_threads=False), strict=True):
                content = row[0][0]["bytes"].as_py()
                if not isinstance(content, bytes):
                    raise ValueError(f"it has no bytes for {file}")
                unpacked += len(content)
                layout.check_size(place, unpacked, layout.MOST_SHARD_BYTES)
                yield file, content
    except InputError:
        raise
    except (pa.ArrowException, OSError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{place}: is not a shard of this split ({error}). Its publisher must push again.") from error


def _schema(splits: Sequence[Dataset]) -> Any:
    """One for all the splits, as `datasets` requires."""
    numbered = all(isinstance(key, int) and abs(key) < 1 << 63 for data in splits for key in data.images.ids)
    of_images = {_column(name): pa.string() for data in splits for name in data.images.attributes}
    of_objects = {_column(name): pa.string() for data in splits for name in data.labels.attributes}
    columns = {
        "image": pa.struct({"bytes": pa.binary(), "path": pa.string()}),
        "image_id": pa.int64() if numbered else pa.string(),
        "file_name": pa.string(),
        "width": pa.int32(),
        "height": pa.int32(),
        **of_images,
        "group": pa.string(),
        "objects": pa.struct({name: pa.list_(kind) for name, kind in (_OBJECT_FIELDS | of_objects).items()}),
    }
    return pa.schema(columns, metadata={"huggingface": _FEATURES})


def _write(path: Path, schema: Any, data: Dataset, sources: Mapping[str, Path]) -> None:
    # Image files are compressed already, and statistics would copy two of them into each row group's footer.
    with pq.ParquetWriter(path, schema, compression="none", use_dictionary=False, write_statistics=False) as writer:
        for start in range(0, len(data.images), _GROUP_ROWS):
            part = data.take(np.arange(start, min(start + _GROUP_ROWS, len(data.images))))
            writer.write_table(_table(schema, part, sources))


def _table(schema: Any, data: Dataset, sources: Mapping[str, Path]) -> Any:
    images = data.images
    columns = {
        "image": [{"bytes": image_bytes(sources[file]), "path": file} for file in images.files],
        "image_id": images.ids if schema.field("image_id").type == pa.int64() else [*map(str, images.ids)],
        "file_name": images.files,
        "width": images.sizes[:, 0].tolist(),
        "height": images.sizes[:, 1].tolist(),
        "group": images.groups.to_list() if images.groups else [None] * len(images),
        "objects": [_objects(data, row) for row in range(len(images))],
        **_attributes(images.attributes),
    }
    return pa.table({name: columns.get(name, [UNKNOWN] * len(images)) for name in schema.names}, schema)


def _objects(data: Dataset, row: int) -> dict[str, list[Any]]:
    labels = data.labels.take(data.labels.image == row)
    return {
        "bbox": labels.boxes.tolist(),
        "category": [data.classes[category] for category in labels.category],
        "area": labels.area.tolist(),
        "ignored": labels.ignored.tolist(),
        **_attributes(labels.attributes),
    }


def _attributes(attributes: Mapping[str, Attribute]) -> dict[str, list[str]]:
    return {_column(name): attribute.to_list() for name, attribute in attributes.items()}


def _column(attribute: str) -> str:
    return f"attribute_{attribute}" if attribute in _OWN_NAMES else attribute
