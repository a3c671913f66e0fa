"""Reads a YOLO data set: a `data.yaml`, or just a folder with a text file of labels for each image."""

import itertools
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.data.files import read_text
from harness.data.formats.class_lists import YAML, checked_names, names_near, read_yaml
from harness.data.formats.hints import Hints
from harness.data.formats.image_files import images_in, is_image, locate
from harness.data.formats.text_lines import files_in, image_files
from harness.data.formats.yolo_rows import labelled
from harness.data.records import Dataset
from harness.errors import InputError, counted, listing

_SPLITS = ("val", "test", "train")


def read_labels(source: Path, hints: Hints) -> Dataset:
    if source.suffix.lower() not in YAML:
        return _of_folder(source, () if hints.classes else names_near(source), hints)
    document = read_yaml(source)
    if "names" not in document and not hints.classes:
        raise InputError(f"{source}: must name every class, as in names: [drone, bird]. Add that, or pass --classes.")
    if not (hints.split or any(document.get(name) for name in _SPLITS)):
        document["train" if hints.to_train else "val"] = "images" if source.with_name("labels").is_dir() else "."
    names = hints.classes or checked_names(source, document.get("names"))
    split = _split(source, document, hints)
    entries = [str(entry).replace("\\", "/") for entry in _as_list(document[split])]
    several = sum(bool(document.get(name)) for name in _SPLITS) > 1
    name = source.resolve().parent.name
    places = [_place(source, document, entry) for entry in entries]
    if len(entries) == 1 and (hints.images or places[0] is None):
        twin = _place(source, document, _label_path(entries[0]))
        if twin and twin.is_dir() and _label_path(entries[0]) != entries[0]:
            return replace(_of_folder(twin, names, hints), name=f"{name} {split}" if several else name)
        labels = source.with_name("labels")
        if any(files_in(labels, ".txt", deep=False)) and (hints.images or not source.with_name("images").exists()):
            data = _of_folder(labels, names, hints)
            note = f"{source.name} has no labels at {_label_path(entries[0])}, so those in {labels} are read."
            return replace(data, name=name, notes=(note, *data.notes))
    if None in places:
        missing = source.absolute().parent / str(document.get("path") or ".") / entries[places.index(None)]
        raise InputError(f"{source}: there is no {missing}. Fix the path there, or pass the labels' folder to --data.")
    if not (paths := sorted({path for place in places if place for path in _images(source, place)})):
        raise InputError(f"{source}: its {split} split has no images. Check the path there.")
    root = os.path.commonpath(list({os.path.dirname(path) for path in paths}))  # noqa: PTH120 (pathlib is slow)
    files = {path[len(root) :].lstrip("/"): _label_file(path) for path in paths}
    if not any(files.values()):
        raise InputError(f"{source}: no image has a label file. That of images/NAME.jpg is labels/NAME.txt.")
    data = labelled(source, Path(root), files, names, hints, [])
    return replace(data, name=f"{name} {split}" if several else name)


def _of_folder(source: Path, names: tuple[str, ...], hints: Hints) -> Dataset:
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
            notes.append(f"{counted(len(orphans), 'label file')} without an image are left out: {listing(orphans, 3)}.")
            files = {name: file for name, file in files.items() if name in present or file is None}
    return labelled(source, root, dict(sorted(files.items())), names, hints, notes)


def _split(index: Path, document: dict[str, Any], hints: Hints) -> str:
    asked = "val" if hints.split in ("valid", "validation") else hints.split
    present = [name for name in document if name in (*_SPLITS, asked) and document[name]]
    wanted = [asked] if asked else ["train"] if hints.to_train else _SPLITS
    if (found := next((name for name in wanted if name in present), None)) is None:
        raise InputError(f"{index}: has no {wanted[0]} split (it has: {listing(present)}). Add one, or pass another.")
    return found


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
    return os.path.normpath(next(filter(os.path.isfile, itertools.chain([written], ends)), written))


def _label_path(path: str) -> str:
    parts = path.split("/")
    if folders := [at for at, part in enumerate(parts) if part.lower() == "images"]:
        parts[folders[-1]] = "Labels" if parts[folders[-1]] == "Images" else "labels"
    return "/".join(parts)


def _label_file(image: str) -> Path | None:
    stems = (path.rpartition(".")[0] for path in (_label_path(image), image))
    files = (stem + suffix for stem in stems for suffix in (".txt", ".TXT"))
    return next((Path(file) for file in files if os.path.isfile(file)), None)  # noqa: PTH113
