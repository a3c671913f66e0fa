"""Reads a YOLO data set: a `data.yaml` or a list of class names, images, and a text file of labels for each."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.files import read_text
from harness.data.geometry import areas, to_xywh
from harness.data.names import IMAGE_SUFFIXES
from harness.data.records import Dataset, Images, Labels
from harness.errors import InputError, counted, listing

_NAME_LISTS = ("classes.txt", "obj.names")
USUAL_INDEXES = ("data.yaml", "data.yml", "dataset.yaml", *_NAME_LISTS)
_SPLITS = ("val", "test", "train")
_LARGEST_FRACTION = 1.5  # boxes may overhang the image
_ROW = "A row is the class's number, then centre x, centre y, width and height as fractions of the image."


def is_index(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml") or path.name.lower() in _NAME_LISTS


def read_dataset(index: Path, split: str | None, to_train: bool) -> Dataset:
    from harness.data.images import image_size  # brings Pillow

    if index.name.lower() in _NAME_LISTS:
        document: dict[str, Any] = {"names": read_text(index).strip().splitlines(), "train" if to_train else "val": "."}
    else:
        document = _document(index)
    classes = _classes(index, document.get("names"))
    split = _split(index, document, split, to_train)
    paths = sorted({path for entry in _as_list(document[split]) for path in _images(index, document, str(entry))})
    if not paths:
        raise InputError(f"{index}: its {split} split has no images. Check the path there.")
    root = Path(os.path.commonpath([path.parent for path in paths]))
    sizes = np.array([image_size(path) for path in paths], np.int64)

    files = [_label_file(path) for path in paths]
    if not any(files):
        raise InputError(f"{index}: no image has a label file. That of images/NAME.jpg is labels/NAME.txt.")
    rows = np.array(
        [(image, *row) for image, file in enumerate(files) if file for row in _rows(file, len(classes))], np.float64
    ).reshape(-1, 6)
    image, category = rows[:, :2].T.astype(np.int64)
    boxes = to_xywh(rows[:, 2:], "cxcywhn", sizes[image])
    names = [path.relative_to(root).as_posix() for path in paths]
    bare = [name for name, file in zip(names, files, strict=True) if file is None]
    several = sum(bool(document.get(name)) for name in _SPLITS) > 1
    return Dataset(
        index.resolve().parent.name + (f" {split}" if several else ""),
        classes,
        tuple(range(len(classes))),
        Images(names, names, sizes),
        Labels(image, category, boxes, np.zeros(len(boxes), bool), areas(boxes)),
        root,
        notes=(f"{counted(len(bare), 'image')} without a label file count as empty: {listing(bare, 3)}.",) * bool(bare),
    )


def _document(index: Path) -> dict[str, Any]:
    import yaml

    try:
        document = yaml.load(read_text(index), yaml.BaseLoader)  # keeps a class named `no` or `1` as text
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{index}: is not YAML ({' '.join(str(error).split())}). Fix it.") from error
    if not isinstance(document, dict):
        raise InputError(f"{index}: is not a YOLO data.yaml. It needs the keys val and names.")
    entries = {str(key).casefold(): value for key, value in document.items() if value not in ("", "null", "~")}
    return {"val": entries.get("valid") or entries.get("validation")} | entries


def _classes(index: Path, names: object) -> tuple[str, ...]:
    if isinstance(names, dict) and sorted(names) == sorted(map(str, range(len(names)))):
        names = [names[str(number)] for number in range(len(names))]
    if not (isinstance(names, list) and names and all(isinstance(name, str) and name.strip() for name in names)):
        raise InputError(f"{index}: must name every class, in order or numbered from 0, as in names: [drone, bird].")
    classes = tuple(name.strip() for name in names)
    if len(set(classes)) < len(classes):
        raise InputError(f"{index}: gives two classes the same name. Rename one.")
    return classes


def _split(index: Path, document: dict[str, Any], asked: str | None, to_train: bool) -> str:
    present = [name for name in document if name in (*_SPLITS, asked) and document[name]]
    wanted = [asked] if asked else ["train"] if to_train else _SPLITS
    if (found := next((name for name in wanted if name in present), None)) is None:
        raise InputError(f"{index}: has no {wanted[0]} split (it has: {listing(present)}). Add one, or pass another.")
    return found


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _images(index: Path, document: dict[str, Any], entry: str) -> list[Path]:
    """A set that was moved keeps its old `path`, and Roboflow writes `../valid` for a folder beside the file."""
    here, entry = index.absolute().parent, entry.replace("\\", "/")
    base = Path(str(document.get("path") or ".")).expanduser()
    places = [here / base / entry, here / entry, here / entry.removeprefix("../")]
    if (place := next((Path(os.path.normpath(place)) for place in places if place.exists()), None)) is None:
        raise InputError(f"{index}: there is no {places[0]}. Fix the path there.")
    if place.is_file():
        lines = (line.strip().replace("\\", "/") for line in read_text(place).splitlines())
        return [Path(os.path.normpath(place.parent / line)) for line in lines if line]
    if entry == "." and (place.name == "labels" or (place / "images").is_dir()):
        place = (place.parent if place.name == "labels" else place) / "images"
    return [
        Path(folder, name)
        for folder, _, names in os.walk(place)
        for name in names
        if name.rpartition(".")[2].lower() in IMAGE_SUFFIXES and not name.startswith(".")
    ]


def _label_file(image: Path) -> Path | None:
    parts = list(image.parts)
    if folders := [at for at, part in enumerate(parts[:-1]) if part.lower() == "images"]:
        parts[folders[-1]] = "Labels" if parts[folders[-1]] == "Images" else "labels"
    files = (path.with_suffix(suffix) for path in (Path(*parts), image) for suffix in (".txt", ".TXT"))
    return next((file for file in files if file.is_file()), None)


def _rows(file: Path, classes: int) -> Iterator[tuple[float, ...]]:
    """Class, centre and size. An oriented box or a polygon gives the upright box around it."""
    seen = set()
    for line, text in enumerate(read_text(file).splitlines(), 1):
        if not (text := text.partition("#")[0].strip()):
            continue
        cells = re.split(r"[\s,;]+", text) if "." in text else text.replace(";", " ").replace(",", ".").split()
        try:
            category, *numbers = map(float, cells)
        except ValueError:
            raise InputError(f"{file}, line {line}: has more than numbers. {_ROW}") from None
        if len(numbers) < 4 or len(numbers) % 2:
            raise InputError(f"{file}, line {line}: has {counted(len(cells), 'number')}. {_ROW}")
        if category not in range(classes):
            raise InputError(f"{file}, line {line}: has the class {cells[0]}, but those named are 0 to {classes - 1}.")
        if len(numbers) > 4:
            low, high = (bound(np.reshape(numbers, (-1, 2)), axis=0) for bound in (np.min, np.max))
            numbers = [*(low + high) / 2, *high - low]
        if not all(1 - _LARGEST_FRACTION <= number <= _LARGEST_FRACTION for number in numbers) or min(numbers[2:]) < 0:
            raise InputError(f"{file}, line {line}: is not a box inside the image. {_ROW}")
        if (row := (category, *numbers)) not in seen:  # ultralytics, too, drops a repeated row
            seen.add(row)
            yield row
