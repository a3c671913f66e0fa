"""The boxes that annotators proposed for a folder's images, and what a person decided about them.

`review/proposals.json` is replaced whenever the annotators have run. `review/decisions.jsonl` only grows. Each of its
lines holds the box that was looked at, so a decision outlives the proposal that it was made on.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

import msgspec
import numpy as np

from harness.data.files import read_bytes, write_whole
from harness.data.formats.json_file import read_json
from harness.data.geometry import iou
from harness.data.predictions import LARGEST_COORDINATE
from harness.errors import InputError

FORMAT_VERSION = 1
PROPOSALS_FILE = "review/proposals.json"
DECISIONS_FILE = "review/decisions.jsonl"

State = Literal["approved", "rejected", "added", "model-labelled"]
ImageState = Literal["reviewed", "partly-reviewed", "model-labelled"]
_Place = Annotated[float, msgspec.Meta(ge=-LARGEST_COORDINATE, le=LARGEST_COORDINATE)]
_Length = Annotated[float, msgspec.Meta(ge=0, le=LARGEST_COORDINATE)]
Box = tuple[_Place, _Place, _Length, _Length]
"""x, y, width and height, in pixels of the upright image."""

# A box may have been rejected for its bad fit, so a newcomer must be closer to share that fate.
_SAME_BOX_IOU = {"approved": 0.5, "added": 0.5, "rejected": 0.7}
_AGAIN = "Run `harness data generate` again to rewrite it."


class Picture(msgspec.Struct, frozen=True):
    file: str
    """Relative to the folder. Decisions go by this name, so other pixels need another."""
    width: Annotated[int, msgspec.Meta(gt=0)]
    height: Annotated[int, msgspec.Meta(gt=0)]


class Proposal(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    image: str
    category: str
    box: Box
    annotators: tuple[str, ...] = ()
    state: State = "model-labelled"

    @classmethod
    def of(cls, image: str, category: str, box: Iterable[float], annotators: Iterable[str] = ()) -> Self:
        """The id follows from the image, the class and the box."""
        x, y, width, height = (round(float(value), 2) for value in box)
        key = hashlib.sha256(msgspec.json.encode([image, category, x, y, width, height])).hexdigest()[:16]
        return cls(key, image, category, (x, y, width, height), tuple(dict.fromkeys(annotators)))


class Proposals(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    classes: Sequence[str]
    annotators: Sequence[str]
    images: Sequence[Picture]
    """All of them, also those without a box."""
    boxes: Sequence[Proposal]

    def save(self, folder: Path) -> None:
        write_whole(folder / PROPOSALS_FILE, msgspec.json.encode(self))

    @classmethod
    def open(cls, folder: Path) -> "Proposals":
        path = folder / PROPOSALS_FILE
        if not path.is_file():
            raise InputError(f"{folder}: has no {PROPOSALS_FILE}. Name a folder in which `harness data generate` ran.")
        head: _Versioned = read_json(path, _Versioned, _AGAIN)
        if head.format_version != FORMAT_VERSION:
            raise InputError(f"{path}: has format version {head.format_version}. Upgrade the harness.")
        proposals: Proposals = read_json(path, cls, _AGAIN)
        files = {image.file for image in proposals.images}
        for file in files:
            if PurePosixPath(file).is_absolute() or ".." in PurePosixPath(file).parts:
                raise InputError(f"{path}: the image {file!r} lies outside the folder. {_AGAIN}")
        for row, box in enumerate(proposals.boxes):
            if box.image not in files or box.category not in proposals.classes:
                raise InputError(f"{path}, at boxes[{row}]: its image or class is not listed. {_AGAIN}")
        return proposals


class _Versioned(msgspec.Struct):
    format_version: int


class BoxDecision(msgspec.Struct, frozen=True, tag="box"):
    """The state `model-labelled` takes an earlier decision back, and so removes an added box."""

    box: Proposal

    @property
    def image(self) -> str:
        return self.box.image


class ImageDecision(msgspec.Struct, frozen=True, tag="image"):
    """Whether the image has been searched for missed objects."""

    image: str
    searched: bool


Decision = BoxDecision | ImageDecision


def record(folder: Path, decisions: Sequence[Decision]) -> None:
    """They are on the disk when this returns."""
    with (folder / DECISIONS_FILE).open("a+b") as log:
        if size := log.seek(0, os.SEEK_END):
            log.seek(size - 1)
            if log.read(1) != b"\n":
                log.seek(0)
                log.truncate(log.read().rfind(b"\n") + 1)
        log.write(msgspec.json.Encoder().encode_lines(decisions))
        log.flush()
        os.fsync(log.fileno())


def _recorded(folder: Path) -> Iterable[Decision]:
    path, decoder = folder / DECISIONS_FILE, msgspec.json.Decoder(Decision)
    # What follows the last line break was cut off while it was written, and never confirmed.
    for number, line in enumerate(read_bytes(path).split(b"\n")[:-1] if path.exists() else [], 1):
        try:
            if line.strip():
                yield decoder.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path}, line {number}: {error}. Fix or delete that line.") from error


@dataclass
class Review:
    """A folder's proposals with the decisions so far."""

    proposals: Proposals
    boxes: dict[str, list[Proposal]]
    """Of every image, each with its state. A box that was decided on stays as it was seen."""
    searched: set[str] = field(default_factory=set)
    dropped: set[str] = field(default_factory=set)
    """Images with decisions that are no longer up for review."""

    @classmethod
    def open(cls, folder: Path) -> Self:
        proposals = Proposals.open(folder)
        proposed: dict[str, dict[str, Proposal]] = {image.file: {} for image in proposals.images}
        for box in proposals.boxes:
            proposed[box.image][box.id] = box
        latest: dict[str, dict[str, Proposal]] = defaultdict(dict)
        searched: dict[str, bool] = {}
        for decision in _recorded(folder):
            if isinstance(decision, ImageDecision):
                searched[decision.image] = decision.searched
            elif decision.box.category in proposals.classes:
                latest[decision.box.image][decision.box.id] = decision.box
        boxes = {
            file: _joined(own, [box for box in latest[file].values() if box.state != "model-labelled"])
            for file, own in proposed.items()
        }
        return cls(proposals, boxes, {file for file in boxes if searched.get(file)}, {*latest, *searched} - set(boxes))

    def apply(self, decision: Decision) -> None:
        """Take in a decision that has just been recorded."""
        if isinstance(decision, ImageDecision):
            (self.searched.add if decision.searched else self.searched.discard)(decision.image)
            return
        new, boxes = decision.box, {box.id: box for box in self.boxes[decision.image]}
        if new.state == "model-labelled" and boxes.get(new.id, new).state == "added":
            del boxes[new.id]
        elif new.state != "model-labelled" or new.id in boxes:
            boxes[new.id] = new
        self.boxes[decision.image] = list(boxes.values())

    def labels(self, image: str) -> list[Proposal]:
        """The image's boxes that were not rejected."""
        return [box for box in self.boxes[image] if box.state != "rejected"]

    def image_state(self, image: str) -> ImageState:
        """`reviewed` once every box is decided and the image has been searched for missed ones."""
        looked = [image in self.searched, *(box.state != "model-labelled" for box in self.boxes[image])]
        return "reviewed" if all(looked) else "partly-reviewed" if any(looked) else "model-labelled"


def _joined(proposed: dict[str, Proposal], decided: list[Proposal]) -> list[Proposal]:
    """A further annotator moves an averaged box and so changes its id. It is then known by its overlap."""
    heirs = {box.id: box for box in decided if box.id in proposed}
    fresh = [box for box in proposed.values() if box.id not in heirs]
    orphans = {row: box for row, box in enumerate(decided) if box.id not in heirs}
    if fresh and orphans:
        overlaps = iou(np.array([box.box for box in decided], float)[:, None], np.array([b.box for b in fresh], float))
        pairs = np.argwhere(overlaps >= min(_SAME_BOX_IOU.values())).tolist()
        for row, column in sorted(pairs, key=lambda pair: -overlaps[pair[0], pair[1]]):
            old, new = decided[row], fresh[column]
            alike = old.category == new.category and overlaps[row, column] >= _SAME_BOX_IOU[old.state]
            if alike and row in orphans and new.id not in heirs:
                heirs[new.id] = orphans.pop(row)
    return [
        msgspec.structs.replace(heirs[key], annotators=box.annotators) if key in heirs else box
        for key, box in proposed.items()
    ] + list(orphans.values())
