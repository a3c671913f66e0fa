"""Finds the labels or the predictions in a folder, and tells a file's format."""

import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from harness.data.formats.class_lists import NAME_LISTS, USUAL_YAMLS, YAML, names_classes
from harness.data.formats.hints import Hints
from harness.data.formats.json_file import json_bytes
from harness.data.formats.sniffing import head, is_list
from harness.data.formats.splits import chosen_split, no_splits, split_of
from harness.errors import InputError, listing

_JSON, _TABLES = (".json", ".json.gz"), (".csv", ".tsv")
_TEXT_FORMATS = ("yolo", "dota", "visdrone", "text")
_USUAL_NAMES = ("labels", "annotations", "_annotations", "instances", "gt")
_OF_DATASETS = ("dataset_", "state.json")
_LABEL_FOLDER = re.compile(r"label(s|txt|txt-v\d\.\d)?|annotations?|annfiles|obj_\w+_data", re.IGNORECASE)
_NOT_OF_LABELS = re.compile(
    r"\..*|__MACOSX|runs?|images|jpegimages|imagesets"
    r"|((.*[-_])?(pred(ict|iction)?|result)s?|dets?|detections)([-_\d].*)?",
    re.IGNORECASE,
)
_DEPTH, _MOST_SUBFOLDERS, _XML_PROBES = 3, 50, 5


@dataclass(frozen=True)
class Found:
    format: str
    path: Path
    split: str | None = None
    """The split that is still to be chosen, by a reader whose files list theirs."""
    notes: tuple[str, ...] = ()


def find_labels(path: Path, hints: Hints) -> Found | None:
    if path.name.lower() in NAME_LISTS:
        path, hints = path.parent, replace(hints, format=hints.format or "yolo")
    if path.is_dir():
        found = _Folder.at(path, hints, _DEPTH).labels()
    else:
        found = [Found(kind, path, hints.split)] if (kind := hints.format or _file_format(path)) else []
    if len(found) > 1:
        names = listing(os.path.relpath(own.path, path) for own in found)
        choice = ", or its name to --split" if all(split_of(own.path.name) for own in found) else ""
        raise InputError(f"{path}: holds several label files ({names}). Pass one of them to --data{choice}.")
    if not found:
        return None
    if found[0].split and found[0].format not in ("voc", "hub") and found[0].path.suffix.lower() not in YAML:
        raise no_splits(path)
    return replace(found[0], format=hints.format or found[0].format)


def find_predictions(path: Path, stated: str | None) -> Found | None:
    """A folder is one of text files, or one that ultralytics or mmdet wrote."""
    if not path.is_dir():
        if stated is None and path.name.lower().endswith((".geojson", *_JSON)) and _file_format(path) == "geojson":
            return Found("geojson", path)
        name, by_suffix = path.name.lower(), ((_JSON, "coco"), (_TABLES, "csv"), ((".parquet",), "parquet"))
        kind = stated or next((kind for suffixes, kind in by_suffix if name.endswith(suffixes)), None)
        kind = kind or (_text_kind(path, scored=True) if name.endswith(".txt") else None)
        return Found(kind, path) if kind else None
    files = [
        file for file in _Folder.at(path, Hints(), 0).files if file.name.endswith(("predictions.json", ".bbox.json"))
    ]
    if files and stated not in _TEXT_FORMATS:
        if len(files) > 1:
            raise InputError(f"{path}: holds several files of results ({listing(f.name for f in files)}). Pass one.")
        return Found(stated or "coco", files[0])
    folder = path / "labels" if (path / "labels").is_dir() else path
    kind = stated or _text_kind(folder, scored=True)
    return Found(kind, folder) if kind else None


@dataclass(frozen=True)
class _Folder:
    path: Path
    files: list[Path]
    """Those that could stand for a whole set."""
    folders: list[Path]
    hints: Hints
    depth: int
    """How many more levels are searched."""

    @classmethod
    def at(cls, path: Path, hints: Hints, depth: int) -> "_Folder":
        _, folders, names = next(os.walk(path), (None, [], []))
        of_a_set = (*_JSON, *YAML, *_TABLES, *NAME_LISTS, ".geojson")
        files = [
            name
            for name in names
            if (name.lower().endswith(of_a_set) or re.search(r"annotations.*\.xml$", name, re.IGNORECASE))
            and not name.startswith(".")
        ]
        return cls(
            path, [path / name for name in sorted(files)], [path / name for name in sorted(folders)], hints, depth
        )

    def labels(self) -> list[Found]:
        """What the likeliest kind of place holds. A stated format also takes files that only look like another."""
        stated = self.hints.format
        alike = _TEXT_FORMATS if stated in _TEXT_FORMATS else ("coco",) if stated == "linz" else ()
        for found in self._by_likelihood():
            exact = [own for own in found if stated in (None, own.format)]
            if fitting := exact or [own for own in found if own.format in alike and own.path.suffix not in YAML]:
                return fitting
        return []

    def _by_likelihood(self) -> Iterator[list[Found]]:
        jsons = [file for file in self.files if file.name.lower().endswith(_JSON)]
        yield self._of_files([file for file in jsons if file.name.lower().startswith(_USUAL_NAMES)])
        yield self._of_files([file for name in USUAL_YAMLS for file in self.files if file.name.lower() == name][:1])

        usual = [sub for sub in self.folders if _LABEL_FOLDER.fullmatch(sub.name)]
        others = [sub for sub in self.folders if sub not in usual and not _NOT_OF_LABELS.fullmatch(sub.name)]
        documents = self._of_files([file for file in self.files if _holds_labels(file)])
        if len(documents) > 1:
            yield documents + self._below(usual + others, None)
        elif documents:
            yield documents + ([] if documents[0].format == "yolo" else self._below(usual, None))

        named = [sub for sub in usual + others if split_of(sub.name) or sub.name == self.hints.split]
        if splits := {sub.name: found for sub in named if (found := self._below([sub], None))}:
            name, notes = chosen_split(self.path, list(splits), self.hints)
            yield [replace(own, notes=(*notes, *own.notes)) for own in splits[name]]
        yield self._below(usual, self.hints.split)
        yield self._per_image(deep=False)

        found = self._below(others, self.hints.split)
        is_one_set = _LABEL_FOLDER.fullmatch(self.path.absolute().name) or any(f.name in NAME_LISTS for f in self.files)
        if is_one_set and len(found) > 1 and len({own.format for own in found}) == 1 and found[0].path.is_dir():
            yield self._per_image(deep=True)  # a subfolder for each flight, say
        yield found
        if self.depth == _DEPTH and len(jsons) == 1 and not jsons[0].name.startswith(_OF_DATASETS):
            yield self._of_files(jsons)  # the reader will say what is wrong with it

    def _below(self, folders: list[Path], split: str | None) -> list[Found]:
        hints, searched = replace(self.hints, split=split), folders[:_MOST_SUBFOLDERS] if self.depth else []
        return [own for sub in searched for own in _Folder.at(sub, hints, self.depth - 1).labels()]

    def _of_files(self, files: list[Path]) -> list[Found]:
        """COCO's own layout has a file for each split in `annotations`. Elsewhere the choice is the user's."""
        found = [Found(kind, file, self.hints.split) for file in files if (kind := _file_format(file))]
        splits = {own.path.name: own for own in found if split_of(own.path.name) and own.format != "yolo"}
        is_usual = len(found) > 1 and self.path.absolute().name.lower() == "annotations"
        if splits and len(splits) == len(found) and (self.hints.split or is_usual):
            name, notes = chosen_split(self.path, list(splits), self.hints)
            return [replace(splits[name], split=None, notes=tuple(notes))]
        return found

    def _per_image(self, deep: bool) -> list[Found]:
        """Tools that convert VOC to YOLO leave both side by side, and VOC's files say more."""
        from harness.data.formats.text_lines import files_in

        xml = itertools.islice(files_in(self.path, ".xml", deep), _XML_PROBES)
        is_voc = self.hints.format in (None, "voc") and any(
            _starts_with(self.path / name, b"annotation") for name in xml
        )
        kind = "voc" if is_voc else _text_kind(self.path, scored=False, deep=deep)
        is_stated = (
            self.hints.format in _TEXT_FORMATS and self.depth == _DEPTH and any(files_in(self.path, ".txt", deep))
        )
        kind = kind or (self.hints.format if is_stated else None)
        return [Found(kind, self.path, self.hints.split)] if kind else []


def _file_format(path: Path) -> str | None:
    name = path.name.lower()
    if name.endswith(".geojson") or (name.endswith(_JSON) and b'"FeatureCollection"' in head(path)):
        return "geojson"
    if name.endswith(".xml"):
        return "cvat" if _starts_with(path, b"annotations") else "voc"
    if name.endswith(".txt"):
        return _text_kind(path, scored=False)
    by_suffix = (_JSON, "coco"), (YAML, "yolo"), (_TABLES, "csv"), ((".parquet",), "hub")
    return next((kind for suffixes, kind in by_suffix if name.endswith(suffixes)), None)


def _text_kind(path: Path, scored: bool, deep: bool = True) -> str | None:
    from harness.data.formats.text_kinds import text_kind  # brings the readers of text, which COCO files do not need

    return text_kind(path, scored, deep)


def _starts_with(xml_file: Path, tag: bytes) -> bool:
    return bool(re.search(rb"<%b[\s>]" % tag, head(xml_file).replace(b"\0", b"")))


def _holds_labels(file: Path) -> bool:
    """Whether a file with an unusual name has the labels of a whole set, unlike predictions and settings."""
    kind = None if file.name.lower() in NAME_LISTS else _file_format(file)
    if kind == "csv":
        from harness.data.formats.table_columns import holds_labels

        return holds_labels(file)
    if kind == "coco":
        try:
            content = b"" if is_list(file) else json_bytes(file)
        except InputError:
            return False
        return b'"annotations"' in content and b'"images"' in content and not re.search(rb'"score"\s*:', content)
    if kind == "geojson":
        return not re.search(rb'"score"\s*:|"harness errors"', head(file))
    return names_classes(file) if kind == "yolo" else kind == "cvat"
