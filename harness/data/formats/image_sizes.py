"""The sizes of images whose labels leave them out."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness.data.formats.coco import listed_images
from harness.data.formats.hints import Hints
from harness.data.names import FileIndex
from harness.data.records import Images, Ints
from harness.errors import InputError, counted, listing


def filled_sizes(
    source: Path, root: Path, files: Sequence[str], sizes: Ints, hints: Hints, needed: bool
) -> tuple[Ints, list[str]]:
    """The sizes, with any notes. Only if they are `needed` are image files opened, and a missing size refused."""
    sizes, notes = sizes.copy(), []
    if needed and len(missing := _missing(sizes)):
        _read(sizes, {row: path for row in missing.tolist() if os.path.isfile(path := f"{root}/{files[row]}")})  # noqa: PTH113
    if isinstance(hints.image_size, tuple):
        sizes[_missing(sizes)] = hints.image_size
    elif len(_missing(sizes)) and (lender := hints.image_size or (hints.predictions if needed else None)):
        unlisted = _borrow(sizes, files, _images_of(lender, is_stated=lender == hints.image_size))
        if lender == hints.predictions and 0 < len(unlisted) < len(files) / 2 and len(unlisted) == len(_missing(sizes)):
            sizes[unlisted] = np.median(np.delete(sizes, unlisted, axis=0), axis=0)
            notes.append(
                f"Image sizes are those in {lender.name}. It lacks {counted(len(unlisted), 'image')}, whose labels are "
                "missed at any size, so they get the median one. For exact scores by object size, see --image-size."
            )
    if needed and len(missing := _missing(sizes)):
        raise InputError(
            f"{source}: boxes are fractions of the image, but the size of {counted(len(missing), 'image')} is not "
            f"known ({listing((files[row] for row in missing), 3)}). Pass --images DIR, or --image-size with "
            "WIDTHxHEIGHT or with other labels that have the sizes."
        )
    return sizes, notes


def _missing(sizes: Ints) -> Ints:
    return np.flatnonzero(~sizes.all(axis=1))


def _read(sizes: Ints, paths: dict[int, str]) -> None:
    from harness.data.images import image_size  # brings Pillow

    for row, path in paths.items():
        sizes[row] = image_size(Path(path))


def _borrow(sizes: Ints, files: Sequence[str], lent: Images | None) -> list[int]:
    """Fills `sizes` in, and returns the rows that the lender does not list."""
    index, unlisted = FileIndex(lent.files if lent else []), []
    for row in _missing(sizes).tolist():
        if not (found := index.find(files[row])):
            unlisted.append(row)
        elif lent and len(found) == 1:
            sizes[row] = lent.sizes[found[0]]
    return unlisted


def _images_of(lender: Path, is_stated: bool) -> Images | None:
    from harness.data.load import load_dataset  # which imports every reader, and so this module

    return listed_images(lender) or (
        load_dataset(lender, hints=Hints(predictions=lender)).images if is_stated else None
    )
