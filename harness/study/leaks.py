"""Finds training images that are also test images: copies, edited copies, and members of one group."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from harness.data.images import decode_image, image_bytes
from harness.data.names import FileIndex
from harness.data.records import Dataset
from harness.errors import InputError, counted, listing
from harness.runs.decoding import image_digest

LEAST_CORRELATION = 0.9
_SIDE = 24
_LEAST_DETAIL = 0.25
"""In grey levels. A flatter image would be matched by its rounding errors, so only its exact copies count."""
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Fingerprints:
    data: Dataset
    digests: list[str | None]
    """None for an image that is not on this machine."""
    details: NDArray[np.float32]
    """Each image's thumbnail less its broad shading, at unit length. Resizing, JPEG and tone hardly change it."""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        digests: list[str | None] = [None] * len(data.images)
        details = np.zeros((len(data.images), _SIDE, _SIDE), np.float32)
        for row in range(len(data.images)):
            if (path := data.image_path(row)).is_file():
                content = image_bytes(path)
                digests[row] = image_digest(content)
                try:
                    details[row] = _detail(content)
                except Exception:
                    decode_image(content, path)  # says what is wrong with the file
                    raise
        return cls(data, digests, details)

    def notes(self) -> list[str]:
        absent = self.digests.count(None)
        where = f"{counted(absent, 'image')} of {self.data.name} are not in {self.data.image_root}"
        return [f"{where}, so they were checked for overlap by name and group only."] if absent else []


def refuse_overlap(learnt: Fingerprints, held_out: Sequence[Fingerprints]) -> None:
    for other in held_out:
        if reasons := shared_images(learnt, other):
            raise InputError(
                f"{learnt.data.name}: shares {counted(len(reasons), 'image')} with {other.data.name}, on which models "
                f"are scored: {listing(reasons, 3)}. Take them out of {learnt.data.name}."
            )


def shared_images(ours: Fingerprints, theirs: Fingerprints) -> list[str]:
    """For each of our images that is also theirs, its name and the evidence."""
    reasons: dict[int, str] = {}
    for row, reason in (*copies(ours, theirs), *_group_mates(ours.data, theirs.data)):
        reasons.setdefault(row, f"{ours.data.images.files[row]} {reason}")
    return list(reasons.values())


def copies(ours: Fingerprints, theirs: Fingerprints) -> Iterator[tuple[int, str]]:
    """Rows of `ours` that show an image of `theirs`, with the evidence. A row may come more than once."""
    files, index = theirs.data.images.files, FileIndex(theirs.data.images.files)
    by_digest = {digest: file for digest, file in zip(theirs.digests, files, strict=True) if digest}
    for row, (file, digest) in enumerate(zip(ours.data.images.files, ours.digests, strict=True)):
        if digest in by_digest:
            yield row, f"is a copy of {by_digest[digest]}"
        # Cameras reuse names, so a name counts only where the pixels cannot be compared.
        for twin in index.find(file):
            if digest is None or theirs.digests[twin] is None:
                yield row, f"has the name of {files[twin]}, and one of the two cannot be found to compare"

    reference = theirs.details.reshape(len(files), -1).T
    for start in range(0, len(ours.details), _ROWS_AT_ONCE):
        block = ours.details[start : start + _ROWS_AT_ONCE]
        for turned in (np.rot90(side, turns, (1, 2)) for side in (block, block[:, ::-1]) for turns in range(4)):
            correlation = turned.reshape(len(block), -1) @ reference
            for row in np.flatnonzero(correlation.max(1) >= LEAST_CORRELATION).tolist():
                yield start + row, f"looks like {files[correlation[row].argmax()]}"


def _group_mates(ours: Dataset, theirs: Dataset) -> Iterator[tuple[int, str]]:
    if ours.images.groups and theirs.images.groups:
        held_out = set(theirs.images.groups.values)
        for row, (file, group) in enumerate(zip(ours.images.files, ours.images.groups.to_list(), strict=True)):
            if group in held_out and group != f"image {file}":  # the stand-in for a missing group
                yield row, f"is of the same group, {group!r}"


def _detail(content: bytes) -> NDArray[np.float32]:
    image = Image.open(io.BytesIO(content))
    image.draft("L", (4 * _SIDE, 4 * _SIDE))  # a JPEG then decodes several times faster
    small = np.asarray(ImageOps.grayscale(image).convert("F").resize((_SIDE + 2, _SIDE + 2), Image.Resampling.BILINEAR))
    around = (small[:-2, 1:-1] + small[2:, 1:-1] + small[1:-1, :-2] + small[1:-1, 2:]) / 4
    detail: NDArray[np.float32] = small[1:-1, 1:-1] - around
    length = float(np.linalg.norm(detail))
    return detail / length if length >= _LEAST_DETAIL * _SIDE else np.zeros_like(detail)
