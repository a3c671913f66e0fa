"""Captions made elsewhere: JSON, JSON Lines or CSV, with a row for each frame or each drone."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from harness.data.claims import MOST_CAPTION_CHARACTERS
from harness.data.files import read_text
from harness.data.formats.csv_file import NAME_HEADERS, read_table
from harness.data.formats.json_file import decode_json, json_bytes
from harness.data.payloads import DRONE
from harness.data.predictions import Predictions, refuse_bad_boxes, refuse_bad_scores
from harness.data.records import Floats
from harness.errors import InputError

_TABLES, _LINES = (".csv", ".tsv"), (".jsonl", ".ndjson")
_HEADER_LINES = 50
_CAPTION_FIELD = re.compile(rb'"caption"\s*:', re.IGNORECASE)
_NAMED_CAPTION = re.compile(rb'\s*{\s*"[^"]+"\s*:\s*("|null)')
_BOX_COLUMNS = (("x", "y", "width", "height"), ("x", "y", "w", "h"), ("left", "top", "width", "height"))
_OTHER_BOX_COLUMNS = ("bbox", "box", "x", "x1", "xmin", "x_min", "left", "cx", "x_center", "bbox_x")
_HINT = "Each row needs file_name or image_id, and caption. It may have a drone's bbox and score, and points."


class _Row(msgspec.Struct):
    caption: Annotated[str, msgspec.Meta(max_length=MOST_CAPTION_CHARACTERS)] | None
    file_name: str | None = None
    image: str | None = None
    image_id: int | str | None = None
    bbox: tuple[float, float, float, float] | None = None
    score: float | None = None
    points: list[tuple[float, float]] | None = None
    point: tuple[float, float] | None = None


class _Image(msgspec.Struct):
    id: int | str
    file_name: str | None = None


@dataclass(frozen=True)
class Captions:
    drones: Predictions
    """A row for each caption. Its boxes are zeros unless `have_boxes`."""
    have_boxes: bool
    texts: list[str]
    points: list[Floats | None]


def holds_captions(path: Path) -> bool:
    if path.suffix.lower() in _TABLES:
        return any("caption" in line.casefold() for line in read_text(path).split("\n", _HEADER_LINES)[:_HEADER_LINES])
    if path.suffix.lower() in _LINES:
        return True
    if not (path.is_file() and path.name.lower().endswith((".json", ".json.gz"))):
        return False
    content = json_bytes(path)
    return bool(_CAPTION_FIELD.search(content) or (_NAMED_CAPTION.match(content) and b'"annotations"' not in content))


def read_captions(path: Path) -> Captions:
    entries = _table_entries(path) if path.suffix.lower() in _TABLES else _json_entries(path)
    if not entries:
        raise InputError(f"{path}: has no captions. {_HINT}")
    places = [f"{path}, {place}" for place, _ in entries]
    rows = [_row(place, entry) for place, (_, entry) in zip(places, entries, strict=True)]
    boxed = [row.bbox is not None for row in rows]
    if any(boxed) and not all(boxed):
        raise InputError(f"{places[boxed.index(False)]}: has no bbox, though other rows do. Give all a box, or none.")
    names = [row.file_name or row.image for row in rows]
    keys = [
        name or "" if row.image_id is None or all(names) else row.image_id
        for row, name in zip(rows, names, strict=True)
    ]
    position = {key: at for at, key in enumerate(dict.fromkeys(keys))}
    drones = Predictions(
        str(path),
        list(position),
        np.array([position[key] for key in keys]),
        [DRONE],
        np.zeros(len(rows), np.int64),
        np.array([row.bbox or (0, 0, 0, 0) for row in rows], np.float64),
        np.array([1 if row.score is None else row.score for row in rows], np.float64),
        places.__getitem__,
        {key: str(key) for key in position} if all(names) else {},
        {DRONE: DRONE},
    )
    refuse_bad_boxes(drones.boxes, drones.place, sized=False)
    refuse_bad_scores(drones.scores, drones.place)
    points = [[row.point] if row.point else row.points for row in rows]
    arrays = [None if own is None else np.array(own, np.float64).reshape(-1, 2) for own in points]
    return Captions(drones, all(boxed), [row.caption or "" for row in rows], arrays)


def _row(place: str, entry: object) -> _Row:
    try:
        fields = {key.strip().casefold(): value for key, value in msgspec.convert(entry, dict[str, Any]).items()}
        row = msgspec.convert(
            {"bbox": fields.get("box"), "file_name": fields.get("filename")} | fields, _Row, strict=False
        )
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {str(error).replace('`$.', '`')}. {_HINT}") from error
    except UnicodeEncodeError as error:
        raise InputError(f"{place}: has half of a surrogate pair, {error.object[error.start]!a}. Remove it.") from error
    if row.caption is None:
        raise InputError(f'{place}: the caption is null, as after a failed call. Ask again, or write "" for no answer.')
    if not (row.file_name or row.image) and row.image_id is None:
        raise InputError(f"{place}: names no image. {_HINT}")
    if not np.isfinite([*(row.points or []), row.point or (0, 0)]).all():
        raise InputError(f"{place}: its points must be finite pixels. Fix or remove them.")
    return row


def _json_entries(path: Path) -> list[tuple[str, object]]:
    content = json_bytes(path)
    if path.suffix.lower() in _LINES:
        lines = ((f"line {line}", text) for line, text in enumerate(content.splitlines(), 1) if text.strip())
        return [(place, decode_json(text, Path(f"{path}, {place}"), Any, _HINT)) for place, text in lines]
    document: list[Any] | dict[str, Any] = decode_json(content, path, list[Any] | dict[str, Any], _HINT)
    if isinstance(document, dict) and not isinstance(document.get("annotations"), list):
        return [
            (f"at {name!r}", {"file_name": name} | (value if isinstance(value, dict) else {"caption": value}))
            for name, value in document.items()
        ]
    rows = document if isinstance(document, list) else _coco_rows(path, document)
    return [(f"at [{at}]", entry) for at, entry in enumerate(rows)]


def _coco_rows(path: Path, document: dict[str, Any]) -> list[Any]:
    """A COCO captions file numbers its images in its own way, so its file names say which frame is meant."""
    try:
        names = {str(image.id): image.file_name for image in msgspec.convert(document.get("images", []), list[_Image])}
    except msgspec.ValidationError as error:
        raise InputError(
            f"{path}, images: {str(error).replace('`$', '`')}. Give each an id and a file_name."
        ) from error
    return [
        {"file_name": names.get(str(row.get("image_id")))} | row if isinstance(row, dict) else row
        for row in document["annotations"]
    ]


def _table_entries(path: Path) -> list[tuple[str, object]]:
    header, key, rows = read_table(path, "file_name,caption", (*NAME_HEADERS, "imageid"))
    if "caption" not in header:
        raise InputError(f"{path}: has no caption column. Start with a row like: file_name,caption")
    key_field = "image_id" if header[key].endswith("id") else "file_name"
    box_columns = next((names for names in _BOX_COLUMNS if set(names) <= set(header)), ())
    if not box_columns and (others := [name for name in header if name in _OTHER_BOX_COLUMNS]):
        raise InputError(f"{path}: has a column {others[0]!r}. Give a box as the columns x, y, width and height.")
    entries: list[tuple[str, object]] = []
    for line, cells in rows:
        numbers = {name: cell.replace(",", ".") for name, cell in zip(header, cells, strict=False) if cell}
        entry: dict[str, object] = {key_field: cells[key] or None, "caption": cells[header.index("caption")]}
        entry["score"] = numbers.get("score")
        for field, names in (("bbox", box_columns), ("point", ("point_x", "point_y"))):
            if any(name in numbers for name in names):
                entry[field] = [numbers.get(name) for name in names]
        entries.append((f"line {line}", entry))
    return entries
