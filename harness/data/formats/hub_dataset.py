"""Detection data sets as the Hub holds them: a row for each image, with its objects in lists."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from harness.data.attributes import column_name, with_columns
from harness.data.formats import csv_labels
from harness.data.formats.csv_file import NAME_HEADERS, heading
from harness.data.formats.hints import Hints
from harness.data.formats.hub_cache import FILE_COLUMN, HUB, cached_split
from harness.data.formats.image_sizes import filled_sizes
from harness.data.formats.rows import build_dataset
from harness.data.formats.table_boxes import read_boxes
from harness.data.formats.table_cells import Table, arrow_table, is_list
from harness.data.formats.table_columns import columns_of, describes_an_image, has_boxes
from harness.data.formats.table_layout import checked_layout
from harness.data.records import Dataset, Ints
from harness.errors import InputError, listing

_SIZES = (("width", "height"), ("image_width", "image_height"))
_MARKS = (
    *(f"{'*/' * depth}{name}" for depth in range(3) for name in ("*.parquet", "metadata.jsonl")),
    *("dataset_dict.json", "dataset_info.json"),
)
_IDS = ("image_id", "id")


def is_hub_dataset(folder: Path) -> bool:
    """As a clone of its repository, an image folder with metadata, or what `save_to_disk` wrote."""
    return any(next(folder.glob(pattern), None) for pattern in _MARKS)


def read_labels(source: str | Path, hints: Hints) -> Dataset:
    address = str(source)
    if address.startswith("hf:") and not address.startswith(HUB):
        raise InputError(f"--data {address}: write {HUB}ORG/NAME, or pass a pushed benchmark to --benchmark.")
    if not address.startswith(HUB) and (table := _plain_table(Path(address))):
        return csv_labels.read_labels(table, hints)
    folder, about = cached_split(address, hints)
    root = Path(about.image_root or folder / "images")
    whole = pq.read_table(folder / "rows.parquet")
    columns = {name: whole[name].combine_chunks() for name in whole.column_names}
    files = columns.pop(FILE_COLUMN).to_pylist()
    if len(set(files)) < len(files):
        twice = Counter(files).most_common(1)[0][0]
        raise InputError(f"{address}: has several rows for {twice}. Put all of an image's objects in one.")
    title = Path(address.removeprefix(HUB))  # a path has no room for the double slash
    images = arrow_table(title, columns, lambda row: f"{title}, row {row} of {about.split}")

    holder, objects, image = _objects(images, columns)
    named = columns_of(title, objects.columns)
    boxes = read_boxes(objects, named, files, image)
    features = about.features[holder] if holder else about.features
    names = next(filter(None, (_class_names(features, name) for name in named.classes)), None) or boxes.names
    sizes, _ = filled_sizes(title, root, files, _stated_sizes(images, len(files)), hints, needed=True)
    box_format, notes = hints.label_box_format or boxes.rows.box_format, about.notes
    if box_format is None:
        area = objects.numbers(["area"])[boxes.kept, 0] if "area" in objects.columns else None
        box_format, note = checked_layout(title, boxes.rows.boxes, sizes[image[boxes.kept]], area, len(named.box) == 1)
        notes = [*notes, note] if note else notes
    data = build_dataset(
        replace(boxes.rows, box_format=box_format),
        hints,
        files=files,
        sizes=dict(zip(files, sizes.tolist(), strict=True)),
        names=names,
        root=root,
        notes=notes,
    )
    name = address.removeprefix(HUB).partition("@")[0] if address.startswith(HUB) else Path(address).resolve().stem
    data = replace(data, name=name if Path(address).is_file() else f"{name} {about.split}")
    return _with_image_columns(data, images, about.features, holder)


def _plain_table(path: Path) -> Path | None:
    """A Parquet file without images, or the only such file at the top of a folder. It needs no extra."""
    files = [path] if path.is_file() else [file for file in path.glob("*.parquet") if file.stem != "metadata"]
    return files[0] if len(files) == 1 and not _embeds_images(files[0]) else None


def _embeds_images(path: Path) -> bool:
    try:
        return any(part.name.endswith(".bytes") for field in pq.read_schema(path) for part in field.flatten())
    except (OSError, ValueError, pa.ArrowException):
        return False


def _objects(images: Table, columns: dict[str, Any]) -> tuple[str | None, Table, Ints]:
    """The column that holds the objects, unless their lists are columns themselves; a row for each; and its image."""
    for holder in [*sorted(columns, key=lambda name: name != "objects"), None]:
        lists = _lists(columns[holder]) if holder else columns
        lists = {name: column for name, column in lists.items() if is_list(column.type)}
        if has_boxes(lists):
            break
    else:
        raise InputError(
            f"{images.source}: none of its columns ({listing(columns, 12)}) holds boxes. "
            "A detection data set has a column such as objects, with bbox and category."
        )
    roles = columns_of(images.source, lists)
    lengths = {name: pc.list_value_length(column).fill_null(0).to_numpy() for name, column in lists.items()}
    counts = lengths[roles.box[0]]
    for name in filter(None, (*roles.box, *roles.classes, roles.ignored)):
        if (differs := lengths[name] != counts).any():
            row = int(np.argmax(differs))
            raise InputError(
                f"{images.place(row)}: has {counts[row]} boxes but {lengths[name][row]} of {name}. Fix it."
            )
    image = np.repeat(np.arange(len(counts)), counts)
    flat = {name: column.flatten() for name, column in lists.items() if (lengths[name] == counts).all()}
    return holder, arrow_table(images.source, flat, lambda row: images.place(int(image[row]))), image


def _lists(column: Any) -> dict[str, Any]:
    """The fields of a dict of lists, or of a list of dicts, as lists."""
    if pa.types.is_struct(column.type):
        return {field.name: part for field, part in zip(column.type, column.flatten(), strict=True)}
    if not (is_list(column.type) and pa.types.is_struct(column.type.value_type)):
        return {}
    ends = np.cumsum(pc.list_value_length(column).fill_null(0).to_numpy(), dtype=np.int64)
    offsets = pa.array(np.concatenate([[0], ends]))
    return {name: pa.LargeListArray.from_arrays(offsets, part) for name, part in _lists(column.flatten()).items()}


def _class_names(feature: Any, name: str | None = None) -> list[str]:
    """Those of the `ClassLabel` in a feature, or in its field `name`, inside any lists."""
    if isinstance(feature, list):
        return _class_names(feature[0], name)
    if not isinstance(feature, dict):
        return []
    if "_type" not in feature:
        return _class_names(next((inner for key, inner in feature.items() if key.casefold() == name), None))
    return list(feature["names"]) if feature["_type"] == "ClassLabel" else _class_names(feature.get("feature"), name)


def _stated_sizes(images: Table, count: int) -> Ints:
    for pair in _SIZES:
        if all(name in images.columns and images.is_flat(name) for name in pair):
            return np.nan_to_num(images.numbers(pair, whole=True)).clip(0, 1 << 31).astype(np.int64)
    return np.zeros((count, 2), np.int64)


def _with_image_columns(data: Dataset, images: Table, features: dict[str, Any], holder: str | None) -> Dataset:
    cells = {}
    for name in filter(images.is_flat, images.columns):
        texts, codes = images.texts(name)
        names = dict(enumerate(_class_names(features, name)))
        texts = [names.get(int(text), "") if names and text else text for text in texts]
        cells[name] = [texts[code] for code in codes.tolist()]
    if key := next((name for name in _IDS if name in cells), None):
        data = csv_labels.with_ids(data, cells[key])
    standard = {*_IDS, *_SIZES[0], *_SIZES[1]}
    attributes = {
        column_name(name.rpartition(".")[2]).removeprefix("attribute_"): column
        for name, column in cells.items()
        if name not in standard
        and heading(name) not in NAME_HEADERS
        and describes_an_image(name)
        and not name.startswith(f"{holder}.")
    }
    return with_columns(data, attributes)
