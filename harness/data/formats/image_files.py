"""Finds the images that labels speak of, and their sizes."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from harness.data.formats.hints import Hints
from harness.data.names import IMAGE_SUFFIXES, FileIndex
from harness.data.records import Ints
from harness.errors import InputError, counted, listing

SIZE_OPTIONS = "Pass --images DIR, or --image-size with WIDTHxHEIGHT or with other labels that have the sizes."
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
    split = source.name.partition(".")[0].rpartition("_")[2]
    yield here, False
    yield from ((folder, True) for folder in _subfolders(here, _IMAGE_FOLDERS))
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


def filled_sizes(source: Path, root: Path, files: Sequence[str], sizes: Ints, hints: Hints, needed: bool) -> Ints:
    """Sizes for the images that have none. Image files are opened only if the sizes are `needed`."""
    sizes = sizes.copy()
    if needed and len(missing := _missing(sizes)):
        from harness.data.images import image_size  # brings Pillow

        for row in missing.tolist():
            if os.path.isfile(path := root / files[row]):  # noqa: PTH113
                sizes[row] = image_size(path)
    if isinstance(hints.image_size, tuple):
        sizes[_missing(sizes)] = hints.image_size
    elif len(missing := _missing(sizes)) and (lent := _lent_sizes(hints, needed)):
        index = FileIndex(lent[0])
        for row in missing.tolist():
            if len(found := index.find(files[row])) == 1:
                sizes[row] = lent[1][found[0]]
    if needed and len(missing := _missing(sizes)):
        raise InputError(
            f"{source}: boxes are fractions of the image, but the size of {counted(len(missing), 'image')} is not "
            f"known ({listing((files[row] for row in missing), 3)}). {SIZE_OPTIONS}"
        )
    return sizes


def _missing(sizes: Ints) -> Ints:
    return np.flatnonzero(~sizes.all(axis=1))


def _lent_sizes(hints: Hints, needed: bool) -> tuple[Sequence[str], Ints] | None:
    from harness.data.formats.coco import listed_images
    from harness.data.load import load_dataset  # which imports every reader, and so this module

    lender = hints.image_size if isinstance(hints.image_size, Path) else hints.predictions if needed else None
    images = listed_images(lender) if lender else None
    if images is None and isinstance(hints.image_size, Path):
        images = load_dataset(hints.image_size).images
    return None if images is None else (images.files, images.sizes)
