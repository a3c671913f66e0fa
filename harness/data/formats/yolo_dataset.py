"""Reads a YOLO data set: a `data.yaml`, or just a folder with a text file of labels for each image."""

import itertools
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.data.files import read_text
from harness.data.formats import dota
from harness.data.formats.class_lists import YAML, checked_names, names_near, read_yaml
from harness.data.formats.hints import Hints
from harness.data.formats.image_files import images_in, is_image, left_out, locate
from harness.data.formats.splits import chosen_split, no_splits
from harness.data.formats.text_lines import files_in, image_files
from harness.data.formats.yolo_rows import labelled
from harness.data.records import Dataset
from harness.errors import InputError

_SPLITS = ("val", "test", "train")


def read_labels(source: Path, hints: Hints) -> Dataset:
    if source.suffix.lower() not in YAML:
        return _of_folder(source, () if hints.classes else names_near(source), hints)
    document = read_yaml(source)
    if "names" not in document and not hints.classes:
        raise InputError(f"{source}: must name every class, as in names: [drone, bird]. Add that, or pass --classes.")
    names = hints.classes or checked_names(source, document.get("names"))
    if splits := [name for name in document if (name in _SPLITS or name == hints.split) and document[name]]:
        split, notes = chosen_split(source, splits, hints)
    elif hints.split:
        raise no_splits(source)
    else:
        document[split := "val"], notes = "images" if source.with_name("labels").is_dir() else ".", []
    data = _of_split(source, document, split, names, hints)
    name = source.resolve().parent.name
    return replace(data, name=f"{name} {split}" if len(splits) > 1 else name, notes=(*notes, *data.notes))


def _of_split(index: Path, document: dict[str, Any], split: str, names: tuple[str, ...], hints: Hints) -> Dataset:
    entries = [str(entry).replace("\\", "/") for entry in _as_list(document[split])]
    places = [_place(index, document, entry) for entry in entries]
    paths = sorted({path for place in places if place for path in _images(index, place)})
    has_keypoints, is_list = "kpt_shape" in document, any(place and place.is_file() for place in places)
    if len(entries) == 1 and not is_list and (hints.images or not paths):  # the labels say which images there are
        twin = _place(index, document, _label_path(entries[0]))
        if twin and twin.is_dir() and _label_path(entries[0]) != entries[0]:
            return _of_folder(twin, names, hints, has_keypoints)
        labels = index.with_name("labels")
        if any(files_in(labels, ".txt", deep=False)) and (hints.images or not index.with_name("images").exists()):
            data = _of_folder(labels, names, hints, has_keypoints)
            note = f"{index.name} has no labels at {_label_path(entries[0])}, so those in {labels} are read."
            return replace(data, notes=(note, *data.notes))
    if None in places:
        missing = index.absolute().parent / str(document.get("path") or ".") / entries[places.index(None)]
        raise InputError(f"{index}: there is no {missing}. Fix the path there, or pass the labels' folder to --data.")
    if not paths:
        raise InputError(f"{index}: its {split} split has no images. Check the path there.")
    root = os.path.commonpath(list({os.path.dirname(path) for path in paths}))  # noqa: PTH120 (pathlib is slow)
    files = {path[len(root) :].lstrip("/"): _label_file(path) for path in paths}
    if any(files.values()):
        return labelled(index, None if hints.images else Path(root), files, names, hints, [], has_keypoints)
    if (oriented := Path(root).parent / "labelTxt").is_dir():  # Roboflow's "YOLOv5 Oriented Bounding Boxes"
        return dota.read_labels(oriented, replace(hints, classes=names))
    raise InputError(
        f"{index}: no image has a label file. That of images/NAME.jpg is labels/NAME.txt. "
        "If they are elsewhere, pass their folder to --data."
    )


def _of_folder(source: Path, names: tuple[str, ...], hints: Hints, has_keypoints: bool = False) -> Dataset:
    """The images beside the labelled ones are empty, and labels without an image are left out, as in ultralytics."""
    label_files = image_files(source, ".txt")
    root, found = locate(source, list(label_files), hints)
    files: dict[str, Path | None] = dict(zip(found, label_files.values(), strict=True))
    present = {name for name, stem in zip(found, label_files, strict=True) if name != stem and is_image(name)}
    notes = []
    if present and source.is_dir():
        folders = {name.rpartition("/")[0] for name in present}
        beside = (f"{folder}/{name}".lstrip("/") for folder in folders for name in images_in(root / folder, deep=False))
        files = dict.fromkeys(beside) | files
        if (orphans := [name for name in found if name not in present]) and hints.image_size is None:
            notes.append(left_out(orphans))
            files = {name: file for name, file in files.items() if name in present or file is None}
    return labelled(source, root, dict(sorted(files.items())), names, hints, notes, has_keypoints)


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _place(index: Path, document: dict[str, Any], entry: str) -> Path | None:
    """A set that was moved keeps its old paths, and Roboflow writes `../valid` for a folder beside the file."""
    here = index.absolute().parent
    base = os.path.expanduser(str(document.get("path") or "."))  # noqa: PTH111 (pathlib raises on odd names)
    parts = entry.split("/")
    ends = ["/".join(parts[-count:]) for count in (3, 2) if len(parts) > count]
    places = [here / base / entry, here / entry, here / entry.removeprefix("../"), *(here / end for end in ends)]
    places += [here.parent / base / entry, Path(base, entry).absolute()] if base != "." else []
    return next((Path(os.path.normpath(place)) for place in places if os.path.exists(place)), None)  # noqa: PTH110


def _images(index: Path, place: Path) -> list[str]:
    if place.is_file():
        lines = (line.strip().replace("\\", "/") for line in read_text(place).splitlines())
        return [_listed_image(str(place.parent), line) for line in lines if line]
    if place == index.absolute().parent and (place / "images").is_dir():
        place /= "images"
    return [f"{place}/{name}" for name in images_in(place)]


def _listed_image(folder: str, line: str) -> str:
    """CVAT writes `data/` before each path, and a set that was moved has other leading folders."""
    parts = line.split("/")
    ends = (f"{folder}/{'/'.join(parts[at:])}" for at in range(1, len(parts) - 1))
    written = os.path.join(folder, line)  # noqa: PTH118 (pathlib is slow)
    found = (path for path in itertools.chain([written], ends) if os.path.isfile(path) or _label_file(path))  # noqa: PTH113
    return os.path.normpath(next(found, written))


def _label_path(path: str) -> str:
    parts = path.split("/")
    if folders := [at for at, part in enumerate(parts) if part.lower() == "images"]:
        parts[folders[-1]] = "Labels" if parts[folders[-1]] == "Images" else "labels"
    return "/".join(parts)


def _label_file(image: str) -> Path | None:
    stems = (path.rpartition(".")[0] for path in (_label_path(image), image))
    files = (stem + suffix for stem in stems for suffix in (".txt", ".TXT"))
    return next((Path(file) for file in files if os.path.isfile(file)), None)  # noqa: PTH113
