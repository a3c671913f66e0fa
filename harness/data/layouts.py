"""Finds the labels or the predictions in a folder, and tells a file's format."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.data.formats.class_lists import NAME_LISTS, USUAL_YAMLS, YAML, names_classes
from harness.data.formats.hints import Hints
from harness.data.formats.json_file import json_bytes
from harness.data.formats.splits import chosen_split, no_splits, split_of
from harness.data.formats.text_kinds import text_kind
from harness.data.formats.text_lines import files_in
from harness.errors import InputError, listing

JSON, TABLES = (".json", ".json.gz"), (".csv", ".tsv")
_USUAL_NAMES = ("labels", "annotations", "_annotations", "instances", "gt")
_LABEL_FOLDER = re.compile(r"label(s|txt|txt-v\d\.\d)?|annotations?|annfiles|obj_\w+_data", re.IGNORECASE)
_NOT_OF_LABELS = re.compile(
    r"\..*|__MACOSX|runs|images|jpegimages|imagesets|(.*[-_])?(pred|det(s|ection)|result).*", re.I
)
_FAMILIES = {
    "linz": ("coco",),
    **dict.fromkeys(("yolo", "dota", "visdrone", "text"), ("yolo", "dota", "visdrone", "text")),
}
"""The formats that a stated one can be mistaken for."""
_DEPTH, _MOST_SUBFOLDERS = 3, 50


@dataclass(frozen=True)
class Found:
    format: str
    path: Path
    split: str | None = None
    """The split that is still to be chosen, by a reader whose files list theirs."""
    notes: list[str] = field(default_factory=list)


def find_labels(path: Path, hints: Hints) -> Found | None:
    if path.name.lower() in NAME_LISTS:
        path = path.parent
    if not path.is_dir():
        kind = hints.format or file_format(path)
        found = Found(kind, path, hints.split) if kind else None
    elif len(all_found := _in_folder(path, hints, _DEPTH)) > 1:
        names = listing(os.path.relpath(own.path, path) for own in all_found)
        choice = " or its name to --split" if all(split_of(own.path.name) for own in all_found) else ""
        raise InputError(f"{path}: holds several label files ({names}). Pass one of them to --data{choice}.")
    else:
        found = replace(all_found[0], format=hints.format or all_found[0].format) if all_found else None
    if found and found.split and found.format not in ("voc", "hub") and found.path.suffix.lower() not in YAML:
        raise no_splits(path)
    return found


def file_format(path: Path) -> str | None:
    name, head = path.name.lower(), _head(path)
    if name.endswith(".geojson") or (name.endswith(JSON) and b'"FeatureCollection"' in head):
        return "geojson"
    if name.endswith(".xml"):
        return "voc" if re.search(rb"<annotation[\s>]", head.replace(b"\0", b"")) else "cvat"
    if name.endswith(".txt"):
        return text_kind(path, scored=False)
    by_suffix = (JSON, "coco"), (YAML, "yolo"), (TABLES, "csv"), ((".parquet",), "hub")
    return next((kind for suffixes, kind in by_suffix if name.endswith(suffixes)), None)


def find_predictions(path: Path, stated: str | None) -> Found | None:
    """A folder is one of text files, or one that ultralytics or mmdet wrote."""
    name = path.name.lower()
    if not path.is_dir():
        by_suffix = (JSON, "coco"), (TABLES, "csv"), ((".parquet",), "parquet")
        kind = text_kind(path, scored=True) if name.endswith(".txt") else None
        kind = stated or next((kind for suffixes, kind in by_suffix if name.endswith(suffixes)), kind)
        return Found(kind, path) if kind else None
    files = [file for file in _listed(path)[0] if file.name.lower().endswith(("predictions.json", ".bbox.json"))]
    if files and stated in (None, "coco", "ultralytics"):
        if len(files) > 1:
            raise InputError(f"{path}: holds several files of results ({listing(f.name for f in files)}). Pass one.")
        return Found(stated or "coco", files[0])
    folder = path / "labels" if (path / "labels").is_dir() else path
    kind = stated or text_kind(folder, scored=True)
    return Found(kind, folder) if kind else None


def _in_folder(folder: Path, hints: Hints, depth: int) -> list[Found]:
    """What the likeliest kind of place holds: files with the usual names come before a search of subfolders."""
    files, folders = _listed(folder)
    wanted = (hints.format, *_FAMILIES.get(hints.format or "", ()))
    for found in _candidates(folder, files, folders, hints, depth):
        if found := [own for own in found if hints.format is None or own.format in wanted]:
            return found
    return []


def _candidates(
    folder: Path, files: list[Path], folders: list[Path], hints: Hints, depth: int
) -> Iterator[list[Found]]:
    def inside(subfolders: list[Path], hints: Hints) -> list[Found]:
        return [own for sub in subfolders[:_MOST_SUBFOLDERS] if depth for own in _in_folder(sub, hints, depth - 1)]

    def whole(paths: list[Path]) -> list[Found]:
        found = [Found(kind, path, hints.split) for path in paths if (kind := file_format(path))]
        by_split = {own.path.name: own for own in found if split_of(own.path.name) and own.format != "yolo"}
        in_their_folder = folder.name.lower() == "annotations" and len(found) > 1
        if by_split and len(by_split) == len(found) and (hints.split or in_their_folder):
            name, notes = chosen_split(folder, list(by_split), hints)
            return [replace(by_split[name], split=None, notes=notes)]
        return found

    jsons = [file for file in files if file.name.lower().endswith(JSON)]
    yield whole([file for file in jsons if file.name.lower().startswith(_USUAL_NAMES)])
    yield whole([file for name in USUAL_YAMLS for file in files if file.name.lower() == name][:1])
    documents = whole([file for file in files if _holds_labels(file)])
    is_of_labels = bool(_LABEL_FOLDER.fullmatch(folder.absolute().name))
    own_folders = [sub for sub in folders if _LABEL_FOLDER.fullmatch(sub.name)]
    other_folders = [sub for sub in folders if sub not in own_folders and not _NOT_OF_LABELS.fullmatch(sub.name)]
    per_image = _per_image(folder, hints, deep=False)
    if len(documents) > 1 or not own_folders:
        documents += inside([sub for sub in other_folders if len(documents) > 1], replace(hints, split=None))
    yield documents + per_image
    whole_sets = replace(hints, split=None)
    of_splits = [sub for sub in own_folders + other_folders if split_of(sub.name) or sub.name == hints.split]
    if splits := {sub.name: found for sub in of_splits if (found := inside([sub], whole_sets))}:
        name, notes = chosen_split(folder, list(splits), hints)
        yield [replace(own, notes=notes + own.notes) for own in splits[name]]
    found = inside(own_folders, hints)
    yield [own for own in found if own.path.name.lower().startswith("instances")] or found
    found = inside(other_folders, hints)
    has_names = any(file.name.lower() in NAME_LISTS for file in files)
    if (
        (is_of_labels or has_names)
        and len({own.format for own in found}) == 1
        and all(own.path.is_dir() for own in found)
    ):
        yield _per_image(folder, hints, deep=True)  # a subfolder for each flight, say
    yield found
    if depth == _DEPTH:  # let the reader say what is wrong with it
        yield whole(jsons if len(jsons) == 1 else [])


def _per_image(folder: Path, hints: Hints, deep: bool) -> list[Found]:
    xml = next(files_in(folder, ".xml", deep), None)
    kinds = ["voc" if xml and file_format(folder / xml) == "voc" else None, text_kind(folder, False, deep)]
    return [Found(kind, folder, hints.split) for kind in kinds if kind][: None if hints.format else 1]


def _holds_labels(file: Path) -> bool:
    """Whether a file with an unusual name has the labels of a whole set, unlike predictions and settings."""
    name = file.name.lower()
    try:
        if name.endswith(YAML):
            return names_classes(file)
        if name.endswith(TABLES):
            from harness.data.formats.table_columns import holds_labels

            return holds_labels(file)
        if name.endswith(JSON) and file_format(file) == "coco":
            content = b"" if _head(file).lstrip().startswith(b"[") else json_bytes(file)
            return b'"annotations"' in content and b'"images"' in content and not re.search(rb'"score"\s*:', content)
    except InputError:
        return False
    is_cvat = name.endswith(".xml") and "annot" in name and file_format(file) == "cvat"
    return is_cvat or name.endswith((".geojson", *JSON))


def _listed(folder: Path) -> tuple[list[Path], list[Path]]:
    """The subfolders, and the files that could stand for a whole set."""
    _, folders, files = next(os.walk(folder), (None, [], []))
    suffixes = (*JSON, *YAML, *TABLES, *NAME_LISTS, ".geojson")
    kept = (
        name for name in files if (low := name.lower()).endswith(suffixes) or ("annot" in low and low.endswith(".xml"))
    )
    return [folder / name for name in sorted(kept) if not name.startswith(".")], [
        folder / name for name in sorted(folders)
    ]


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(4096)
    except OSError:
        return b""
