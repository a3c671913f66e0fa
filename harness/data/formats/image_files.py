"""Finds the images that labels speak of."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from harness.data.formats.hints import Hints
from harness.data.formats.splits import split_of
from harness.data.names import IMAGE_SUFFIXES, FileIndex
from harness.errors import InputError, counted, listing

_IMAGE_FOLDERS = ("images", "jpegimages", "img", "imgs", "data", "obj_train_data")
_ELSEWHERE = re.compile(r"/|\.\./|\w+:")
_PROBES = 20


def is_image(name: str) -> bool:
    return name.rpartition(".")[2].lower() in IMAGE_SUFFIXES and not name.startswith(".")


def images_in(folder: Path, deep: bool = True) -> list[str]:
    """Sorted paths, relative to the folder."""
    found = []
    for here, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if deep and not name.startswith((".", "__MACOSX"))]
        prefix = Path(here).relative_to(folder).as_posix() + "/"
        found += [prefix.removeprefix("./") + name for name in names if is_image(name)]
    return sorted(found)


def locate(source: Path, names: Sequence[str], hints: Hints) -> tuple[Path, list[str]]:
    """The images' folder, and each name as it is there. Labels may leave out the suffix or hold another machine's path.

    A name whose image is not found stays as it is, since scoring does not need the images.
    """
    places = list(image_folders(source, hints))
    for place, _ in places:
        if any(os.path.isfile(place / name) for name in names[:_PROBES]):  # noqa: PTH113 (pathlib raises on odd names)
            return place, list(names)
    best, most = (places[0][0], list(names)), 0
    for place, deep in places:
        if not (files := images_in(place, deep)):
            continue
        index = FileIndex(files)
        found = [index.find(name) or index.find(_as_copied(name)) for name in names]
        renamed = [files[rows[0]] if len(rows) == 1 else name for name, rows in zip(names, found, strict=True)]
        if (count := sum(len(rows) == 1 for rows in found)) > most and len(set(renamed)) == len(names):
            best, most = (place, renamed), count
        if most == len(names):
            break
    if hints.images and not most and not any(os.path.isfile(best[0] / name) for name in names):  # noqa: PTH113
        raise InputError(
            f"--images {hints.images}: has none of the labelled images ({listing(names, 3)}), or has each "
            "in several folders. Pass the folder that holds them."
        )
    return best


def left_out(imageless: Sequence[str]) -> str:
    return f"Labels are left out for {counted(len(imageless), 'missing image')}: {listing(imageless, 3)}. See --images."


def _as_copied(name: str) -> str:
    """The folders in another machine's path or in an address say nothing about those here."""
    return unquote(name).rpartition("/")[2] if _ELSEWHERE.match(name) else unquote(name)


def image_folders(source: Path, hints: Hints) -> Iterator[tuple[Path, bool]]:
    """The usual places for the images of a label file or folder, each with whether to search below it."""
    if hints.images:
        yield (hints.images.absolute(), True) if hints.images.is_dir() else (hints.images.absolute().parent, False)
        return
    source = Path(os.path.abspath(source))  # noqa: PTH100 (resolving would leave a linked folder's neighbours)
    here = source if source.is_dir() else source.parent
    words = source.name.partition(".")[0].split("_")
    split = next(filter(split_of, reversed(words)), words[-1])
    yield here, source.is_dir()
    usual = _subfolders(here, _IMAGE_FOLDERS)
    of_split = [below for folder in (*usual, here) for below in _subfolders(folder, [split])]
    yield from ((folder, True) for folder in (*of_split, *usual))
    for labels in here, here.parent:
        if source.is_dir() or re.search("label|annot", labels.name, re.IGNORECASE):  # then also beside it
            inner = split if labels == here else here.name
            for folder in _subfolders(labels.parent, _IMAGE_FOLDERS):
                yield from ((below, True) for below in _subfolders(folder, [inner]))
                yield folder, True
            yield from ((folder, True) for folder in _subfolders(labels.parent, [inner]) if folder != here)
            yield labels.parent, False
            if not re.search("label|annot", here.parent.name, re.IGNORECASE):
                return


def _subfolders(folder: Path, names: Sequence[str]) -> list[Path]:
    spellings = dict.fromkeys(form for name in names if name for form in (name, name.capitalize(), name.upper()))
    found = [folder / name for name in (*spellings, *["JPEGImages"] * ("jpegimages" in names))]
    return [path for path in found if os.path.isdir(path)]  # noqa: PTH112
