"""COCO label files."""

import gzip
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from harness.data.attributes import GROUP, column_name, with_columns
from harness.data.files import write_whole
from harness.data.formats.json_file import read_json
from harness.data.geometry import areas, turned
from harness.data.predictions import LARGEST_COORDINATE, refuse_bad_boxes
from harness.data.rasters.records import Raster
from harness.data.records import UNKNOWN, Attribute, Dataset, Floats, Images, Ints, Labels, Rules
from harness.errors import InputError, listing

Key = int | str

_STANDARD_FIELDS = {"id", "file_name", "width", "height", "license", "date_captured", "path"}
_NESTED = "attributes"
_PACKED_BOX = np.dtype([("header", "u1"), ("numbers", [("tag", "u1"), ("value", ">f8")], 4)])
_LABELS_HINT = "COCO labels are an object with the lists images, annotations and categories."


class Box(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    """A box that, unlike a tuple, does not wake the garbage collector half a million times."""

    a: float
    b: float
    c: float
    d: float


class Category(msgspec.Struct):
    id: Key
    name: str | None = None


class ImageEntry(msgspec.Struct, gc=False):
    id: Key
    file_name: str | None = None
    width: float | None = None
    height: float | None = None


class _Annotation(msgspec.Struct, gc=False):
    image_id: Key
    category_id: Key
    bbox: Box
    area: float | None = None
    iscrowd: bool | float | None = False
    attributes: Any = None


class _Labels(msgspec.Struct):
    images: list[dict[str, Any]]
    annotations: list[_Annotation]
    categories: list[Category]
    harness_rasters: dict[str, Raster] = {}
    """In a run's labels, so that it can be scored without them."""


class _Listing(msgspec.Struct):
    images: list[dict[str, Any]] = []


def read_labels(path: Path, rules: Rules | None = None, *, verbatim: bool = False) -> Dataset:
    """`verbatim` is for files that `labels_json` wrote, whose attributes are already tidied and binned."""
    rules = rules or Rules()
    document: _Labels = read_json(path, _Labels, _LABELS_HINT)
    if not document.images or not document.categories:
        raise InputError(f"{path}: lists no {'categories' if document.images else 'images'}. {_LABELS_HINT}")
    images = _images(path, document.images)
    categories = sorted(document.categories, key=lambda category: (isinstance(category.id, str), category.id))
    class_ids = tuple(category.id for category in categories)
    _refuse_repeats(path, "categories", "id", [str(category.id) for category in document.categories])
    labels = _labels(path, document.annotations, images.ids, class_ids, rules.objects)
    classes = _distinct_names(categories, set(labels.category.tolist()))
    data = Dataset(str(path), classes, class_ids, images, labels, path.parent, rules, rasters=document.harness_rasters)
    columns = _extra_columns(document.images)
    if not verbatim:
        return with_columns(data, columns)
    attributes = {name: Attribute.of(column) for name, column in columns.items()}
    return replace(data, images=replace(images, groups=attributes.pop(GROUP, None), attributes=attributes))


def listed_images(path: Path) -> Images | None:
    """The images of a COCO document, be it one of labels or of results. None for any other file."""
    if not (path.is_file() and path.name.lower().endswith((".json", ".json.gz"))):
        return None
    document: _Listing | list[msgspec.Raw] = read_json(path, _Listing | list[msgspec.Raw], _LABELS_HINT)
    return _images(path, document.images) if isinstance(document, _Listing) and document.images else None


def labels_json(data: Dataset) -> bytes:
    """The data set as a COCO document, with attributes and groups as extra fields."""
    images, labels = data.images, data.labels
    columns = {name: attribute.to_list() for name, attribute in images.attributes.items()}
    if images.groups:
        columns[GROUP] = images.groups.to_list()
    clash = any(_is_standard(name) or name == _NESTED for name in columns)

    def nested(values: dict[str, str]) -> dict[str, Any]:
        return {_NESTED: values} if clash else values

    fields = {name: attribute.to_list() for name, attribute in labels.attributes.items()}
    rows = zip(
        *(column.tolist() for column in (labels.image, labels.category, labels.boxes, labels.area, labels.ignored)),
        strict=True,
    )
    rasters = {file: data.rasters[file] for file in images.files if file in data.rasters}
    return msgspec.json.encode(
        {
            "info": {},
            "images": [
                {"id": images.ids[row], "file_name": images.files[row], "width": width, "height": height}
                | nested({name: column[row] for name, column in columns.items()})
                for row, (width, height) in enumerate(images.sizes.tolist())
            ],
            "annotations": [
                {"id": row + 1, "image_id": images.ids[image], "category_id": data.class_ids[category]}
                | {"bbox": box, "area": area, "iscrowd": int(ignored)}
                | ({"attributes": {name: column[row] for name, column in fields.items()}} if fields else {})
                for row, (image, category, box, area, ignored) in enumerate(rows)
            ],
            "categories": [{"id": key, "name": name} for key, name in zip(data.class_ids, data.classes, strict=True)],
        }
        | ({"harness_rasters": rasters} if rasters else {})
    )


def write_labels(path: Path, content: bytes) -> None:
    write_whole(path, gzip.compress(content, 6, mtime=0) if path.suffix == ".gz" else content)


def box_array(boxes: list[Box]) -> Floats:
    """By way of MessagePack, whose boxes all take the same bytes: several times faster than number by number."""
    packed = msgspec.msgpack.encode(boxes)
    rows = np.frombuffer(packed, _PACKED_BOX, offset=len(packed) - len(boxes) * _PACKED_BOX.itemsize)
    return rows["numbers"]["value"].astype(np.float64)


def _distinct_names(categories: list[Category], used: set[int]) -> tuple[str, ...]:
    """A repeated name gets its id, unless it alone has labels: Roboflow lists a parent under its child's name."""
    names = [category.name or str(category.id) for category in categories]
    listed, labelled = Counter(names), Counter(names[row] for row in used)
    return tuple(
        name if listed[name] == 1 or (row in used and labelled[name] == 1) else f"{name} ({category.id})"
        for row, (name, category) in enumerate(zip(names, categories, strict=True))
    )


def _images(path: Path, entries: list[dict[str, Any]]) -> Images:
    try:
        images = msgspec.convert(entries, list[ImageEntry], strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {str(error).replace('`$', '`images')}. {_LABELS_HINT}") from error
    files = [(image.file_name or str(image.id)).replace("\\", "/") for image in images]
    _refuse_repeats(path, "images", "id", [str(image.id) for image in images])
    _refuse_repeats(path, "images", "file_name", files)
    sizes = np.array([(image.width or 0, image.height or 0) for image in images], np.float64)
    if not (sound := ((sizes >= 0) & (sizes <= LARGEST_COORDINATE)).all(axis=1)).all():
        row = int(np.argmin(sound))
        raise InputError(f"{path}, at images[{row}]: the size {sizes[row].tolist()} is not in pixels. Fix it.")
    return Images([image.id for image in images], files, sizes.astype(np.int64))


def _labels(
    path: Path, rows: list[_Annotation], image_ids: Sequence[Key], class_ids: Sequence[Key], objects: Sequence[str]
) -> Labels:
    def place(row: int) -> str:
        return f"{path}, at annotations[{row}]"

    boxes = box_array([row.bbox for row in rows])
    refuse_bad_boxes(boxes, place)
    if any(_rotation(row.attributes) for row in rows if row.attributes):
        boxes = turned(boxes, np.radians([_rotation(row.attributes) for row in rows]))
    area = np.array([np.nan if row.area is None else row.area for row in rows], np.float64)
    crowd = np.array([row.iscrowd or 0 for row in rows], np.float64)
    for field, bad in (("area", np.isinf(area) | (area < 0)), ("iscrowd", ~np.isfinite(crowd))):
        if bad.any():
            raise InputError(f"{place(int(np.argmax(bad)))}: the {field} must be finite and not negative. Fix it.")
    fields = [row.attributes if isinstance(row.attributes, dict) else {} for row in rows] if objects else []
    return Labels(
        _positions([row.image_id for row in rows], image_ids, "image_id", "images", place),
        _positions([row.category_id for row in rows], class_ids, "category_id", "categories", place),
        boxes,
        crowd != 0,
        np.where(np.isnan(area), areas(boxes), area),
        {name: Attribute.of([cell_text(entry.get(name)) or UNKNOWN for entry in fields]) for name in objects},
    )


def _rotation(attributes: object) -> float:
    """CVAT writes a turned box as it was before the turn, with the degrees among its attributes."""
    degrees = attributes.get("rotation") if isinstance(attributes, dict) else None
    return degrees if isinstance(degrees, int | float) and abs(degrees) <= 360 else 0


def _extra_columns(entries: list[dict[str, Any]]) -> dict[str, list[str]]:
    """The images' fields that are not standard, and all those of an `attributes` object."""
    inner: list[dict[str, Any]] = [entry[_NESTED] if isinstance(entry.get(_NESTED), dict) else {} for entry in entries]
    columns: dict[str, list[str]] = {}
    for rows in (entries, inner):
        for field in dict.fromkeys(chain.from_iterable(rows)):
            name = column_name(field)
            if (rows is inner or not _is_standard(name)) and any(cells := [cell_text(row.get(field)) for row in rows]):
                columns[name] = [cell or other for cell, other in zip(cells, columns.get(name, cells), strict=True)]
    return columns


def _is_standard(field: str) -> bool:
    return field in _STANDARD_FIELDS or field.endswith("url")


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, int | float) and value == value else ""


def _positions(column: list[Key], ids: Sequence[Key], field: str, section: str, place: Callable[[int], str]) -> Ints:
    index = {str(key): row for row, key in enumerate(ids)}
    position = {key: index.get(str(key)) for key in dict.fromkeys(column)}
    for key, row in position.items():
        if row is None:
            raise InputError(
                f"{place(column.index(key))}: the {field} {key!r} is not among the {section} ({listing(ids, 5)}). "
                "Add it there, or remove the annotation."
            )
    return np.fromiter(map(position.get, column), np.int64, len(column))


def _refuse_repeats(path: Path, section: str, field: str, column: list[str]) -> None:
    value, uses = Counter(column).most_common(1)[0]
    if uses > 1:
        first = column.index(value)
        raise InputError(
            f"{path}, at {section}[{first}] and {section}[{column.index(value, first + 1)}]: "
            f"the {field} {value!r} is ambiguous, as both have it. Give each its own."
        )
