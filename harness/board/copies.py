"""Flags near-copies of the labels or of another entry. A flag is a reason to reproduce an entry, not a verdict.

Each submission is read once, into a `Signature` of under 200 kB, and only signatures are compared.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Literal

import msgspec

from harness.board.contents import owner_of
from harness.board.likeness_boxes import BoxPrint, Matched
from harness.board.likeness_payloads import Answered, AnswerPrint
from harness.board.submission import Submission
from harness.data.drones import MEANINGS, class_meanings
from harness.data.payloads import DRONE
from harness.scoring.entry import Entry

_MOST_FLAGS = 3


class Signature(msgspec.Struct, frozen=True):
    key: str
    """`Submission.key`."""
    board: str
    """Only entries of one benchmark and track are compared."""
    submitted: datetime
    owner: str
    weights: str | None
    """Their hash, as the card states it."""
    images: int
    like_labels: str | None
    boxes: dict[str, BoxPrint]
    answers: dict[str, AnswerPrint]
    """Both are by split. A study has neither, as it is not ranked."""


class Flag(msgspec.Struct, frozen=True):
    kind: Literal["labels", "entry", "repeat"]
    """A repeat is like another entry and says why: it names the same weights."""
    reason: str
    """A sentence."""
    original: str | None = None
    """The key of the entry that was there first."""


def signature(submission: Submission) -> Signature:
    run, boxes, answers, reasons = submission.run, {}, {}, []
    is_superb = False
    for split in () if submission.is_study else submission.splits:
        entry = submission.entry(split)
        evidence: list[Matched | Answered] = []
        if run.task == "payload":
            evidence.append(answered := Answered.of(entry))
            answers[split] = AnswerPrint.of(answered)
        if entry.claims is None:  # pipelines may share a detector, and are told apart by their answers
            evidence.append(matched := Matched.of(_own_boxes(entry)))
            boxes[split] = BoxPrint.of(matched)
        found = (one.like_labels(may_be_flawless=is_superb) for one in evidence)
        reasons += [f"Like the labels: on {split}, {reason}." for reason in found if reason]
        if split == run.split:  # a model that seldom errs on the whole may have no error on a small part of it
            is_superb = any(one.is_superb for one in evidence)
    return Signature(
        key=submission.key,
        board=f"{run.benchmark} {run.track}",
        submitted=run.submitted,
        owner=owner_of(submission.slug),
        weights=submission.card.weights_sha256,
        images=submission.benchmark.manifest.splits[run.split].images,
        like_labels=next(iter(reasons), None),
        boxes=boxes,
        answers=answers,
    )


def find_flags(signatures: Iterable[Signature]) -> dict[str, list[Flag]]:
    """By key, for every signature."""
    every = list(signatures)
    return {one.key: flags_of(one, every) for one in every}


def flags_of(own: Signature, others: Iterable[Signature], is_newest: bool = False) -> list[Flag]:
    """Of two entries that are alike the later is the copy, or both if neither is later."""
    flags = [Flag("labels", own.like_labels)] if own.like_labels else []
    for other in sorted(others, key=lambda one: (one.submitted, one.key)):
        is_rival = other.key != own.key and other.board == own.board
        if is_rival and (is_newest or other.submitted <= own.submitted) and (flag := _flag(own, other)):
            flags.append(flag)
            if len(flags) >= _MOST_FLAGS:
                break
    return flags


def is_repeat(flags: Iterable[Flag]) -> bool:
    """Whether the entry only ran a model again that is on the board already."""
    kinds = {flag.kind for flag in flags}
    return "repeat" in kinds and "labels" not in kinds


def _flag(own: Signature, earlier: Signature) -> Flag | None:
    same_weights = own.weights is not None and own.weights == earlier.weights
    # A model that has entered a small split may go on to the whole, which cannot have been copied from the part.
    if own.images > earlier.images and (same_weights or own.owner == earlier.owner):
        return None
    if (reason := _likeness(own, earlier)) is None:
        return None
    if same_weights:
        return Flag("repeat", f"A repeat of {earlier.key}: it names the same weights, and {reason}.", earlier.key)
    return Flag("entry", f"Like {earlier.key}: {reason}.", earlier.key)


def _likeness(one: Signature, other: Signature) -> str | None:
    for split, boxes in one.boxes.items():
        if split in other.boxes and (reason := boxes.likeness(other.boxes[split])):
            return f"on {split}, {reason}"
    for split, answers in one.answers.items():
        if split in other.answers and (reason := answers.likeness(other.answers[split])):
            return f"on {split}, {reason}"
    return None


def _own_boxes(entry: Entry) -> Entry:
    """On the given-crop track, the drones' boxes are the labels' by right."""
    if entry.track != "given-crop":
        return entry
    is_drone = class_meanings(entry.data)[entry.detections.category] == MEANINGS.index(DRONE)
    return replace(entry, detections=entry.detections.take(~is_drone))
