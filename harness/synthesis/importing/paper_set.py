"""The synthetic diagnostic set that the aerial paper's authors released, as they evaluate on it."""

import io
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import Image

from harness.data.attributes import with_columns
from harness.data.files import files_sha256
from harness.data.formats import coco
from harness.data.formats.json_file import read_json
from harness.data.geometry import areas
from harness.data.images import read_image
from harness.data.records import Dataset, Rules
from harness.errors import InputError, counted, listing

RELEASED_SHA256 = "d4ba7002fe5714ebb129a9d4cc528646b93b50a8a94510dbaaca3608e1b4dce2"
SIDE_PX = 384
CREDIT = (
    "The layout is that of the set by Stanislav Panev, Minhyek Jeon, Vaishnavi Khindkar, Ahish Deshpande, Celso de "
    "Melo, Shuowen Hu, Shayok Chakraborty and Fernando De la Torre: Diagnosing Aerial-View Object Detectors with "
    "Foundational Image Generative Models, ECCV 2026. The images, boxes and attributes of that set are their work."
)

_LABELS_FOLDER = "annotations_coco"
_LABELS = "matched_gemini-2.5-flash-lite_vikhyatk+moondream2_car_square_bboxes.json"
_VERIFIED = "metadata/attributes_filtered/gemini-2.5-flash.json"
_ASKED = "metadata/attributes_input.json"
_KEY = "image_file_name"
_FACTORS = {name: f"gen:{name}_adjusted" for name in ("scene", "season", "weather")}
_UNASSIGNED = "n/a"


def has_layout(folder: Path) -> bool:
    return (folder / _LABELS_FOLDER).is_dir() and (folder / "metadata").is_dir()


def labels_file(folder: Path) -> Path:
    files = sorted((folder / _LABELS_FOLDER).glob("*.json"))
    if len(likely := [file for file in files if file.name == _LABELS] or files) != 1:
        found = listing(file.name for file in files)
        raise InputError(f"{folder / _LABELS_FOLDER}: has no {_LABELS} (it has: {found}). Name one with --labels.")
    return likely[0]


def read(folder: Path, labels: Path) -> Dataset:
    """At the size at which it was generated. What a prompt asked for is never taken for what an image shows."""
    data = coco.read_labels(labels)
    names = [PurePosixPath(file).name for file in data.images.files]
    files = [file.removeprefix("images/") for file in data.images.files]
    verified = _table(folder / _VERIFIED, list(_FACTORS.values()))
    if not verified.keys() & set(names):
        raise InputError(f"{folder / _VERIFIED}: names none of the labelled images, such as {names[0]}. Restore it.")
    columns = {
        factor: [verified.get(name, {}).get(column, "") for name in names] for factor, column in _FACTORS.items()
    }
    notes = ["The set does not say which image an edit came from, so each image is resampled alone."]
    if lacking := [name for row, name in enumerate(names) if not all(cells[row] for cells in columns.values())]:
        notes.append(f"A verified attribute is unknown for {counted(len(lacking), 'image')}: {listing(lacking, 3)}.")
    if unlabelled := sorted(verified.keys() - set(names)):
        notes.append(
            f"Left out, as the labels lack them: {counted(len(unlabelled), 'image')}, such as {unlabelled[0]}."
        )
    if (folder / _ASKED).is_file():
        asked = _table(folder / _ASKED, [], optional="is_edited")
        columns["edited"] = [asked.get(name, {}).get("is_edited", "") for name in names]
    data = replace(data, images=replace(data.images, files=files), image_root=folder / "images")
    data = with_columns(replace(data, notes=(*data.notes, *notes)), columns)
    crossing = tuple(factor for factor in _FACTORS if factor in data.images.attributes)
    # Generated images have no true resolution, so none is stated, and the squares are the paper's, fixed in pixels.
    return replace(data, rules=Rules(protocol="centre", cap=100, crossing=crossing))


def checksum_note(archive: Path | None) -> str:
    if archive is None:
        return "A folder cannot be checked against the checksum of the authors' zip."
    if (found := files_sha256([archive])) == RELEASED_SHA256:
        return "The zip has the checksum that its authors published."
    return f"The zip's checksum, {found}, is not the one that the authors published: it may be another release."


def scaled(data: Dataset) -> Dataset:
    """Each image's longer side becomes `SIDE_PX`. The squares shrink too, unclipped to keep their centres."""
    before = data.images.sizes
    sizes = np.maximum(np.rint(before * SIDE_PX / before.max(axis=1, keepdims=True)), 1).astype(np.int64)
    boxes = np.round(data.labels.boxes * np.tile(sizes / before, 2)[data.labels.image], 4)
    labels = replace(data.labels, boxes=boxes, area=np.round(areas(boxes), 2))
    return replace(data, images=replace(data.images, sizes=sizes), labels=labels)


def scaled_image(data: Dataset, row: int) -> bytes:
    """The file for a row of `scaled` data. Only a JPEG is stored with loss."""
    path, (width, height), content = data.image_path(row), data.images.sizes[row].tolist(), io.BytesIO()
    image = Image.fromarray(read_image(path)).resize((width, height), Image.Resampling.LANCZOS)
    if path.suffix.lower() in (".jpg", ".jpeg"):
        image.save(content, "jpeg", quality=95, subsampling=0)
    else:
        image.save(content, "webp" if path.suffix.lower() == ".webp" else "png", lossless=True, compress_level=1)
    return content.getvalue()


def _table(path: Path, needed: list[str], optional: str = "") -> dict[str, dict[str, str]]:
    """A table that pandas wrote by columns, as each image's cells."""
    remedy = "It must be a table as pandas' to_json writes it, by columns."
    table: dict[str, dict[str, Any]] = read_json(path, dict[str, dict[str, Any]], remedy)
    if missing := [column for column in (_KEY, *needed) if column not in table]:
        raise InputError(f"{path}: has no column {missing[0]!r} (it has: {listing(table)}). Restore the file.")
    rows: dict[str, dict[str, str]] = {}
    for index, file in table[_KEY].items():
        cells = {column: coco.cell_text(table.get(column, {}).get(index)) for column in (*needed, optional)}
        cells = {column: cell for column, cell in cells.items() if cell.casefold() != _UNASSIGNED}
        if rows.setdefault(PurePosixPath(str(file)).name, cells) != cells:
            raise InputError(f"{path}, row {index}: gives {file} other values than an earlier row. Remove one.")
    return rows
