"""Flags near-copies of the labels or of another entry. A flag is a reason to reproduce an entry, not a verdict.

Each submission is read once, into a `Signature` of under 200 kB, and only signatures are compared.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Literal

import msgspec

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
    like_labels: str | None
    boxes: dict[str, BoxPrint]
    answers: dict[str, AnswerPrint]
    """Both are by split. A study has neither, as it is not ranked."""


class Flag(msgspec.Struct, frozen=True):
    kind: Literal["labels", "entry"]
    reason: str
    """A sentence."""
    original: str | None = None
    """The key of the entry that was there first."""


def signature(submission: Submission) -> Signature:
    run, boxes, answers, reasons = submission.run, {}, {}, []
    for split in () if submission.is_study else submission.splits:
        entry = submission.entry(split)
        evidence: list[Matched | Answered] = []
        if run.task == "payload":
            evidence.append(answered := Answered.of(entry))
            answers[split] = AnswerPrint.of(answered)
        if entry.claims is None:  # pipelines may share a detector, and are told apart by their answers
            evidence.append(matched := Matched.of(_own_boxes(entry)))
            boxes[split] = BoxPrint.of(matched)
        reasons += [f"Like the labels: on {split}, {reason}." for one in evidence if (reason := one.like_labels())]
    board = f"{run.benchmark} {run.track}"
    return Signature(submission.key, board, run.submitted, next(iter(reasons), None), boxes, answers)


def find_flags(signatures: Iterable[Signature]) -> dict[str, list[Flag]]:
    """By key, for every signature."""
    every = list(signatures)
    return {one.key: flags_of(one, every) for one in every}


def flags_of(own: Signature, others: Iterable[Signature], is_newest: bool = False) -> list[Flag]:
    """Of two entries that are alike the later is the copy, or both if neither is later."""
    flags = [Flag("labels", own.like_labels)] if own.like_labels else []
    for other in sorted(others, key=lambda one: (one.submitted, one.key)):
        is_rival = other.key != own.key and other.board == own.board
        if is_rival and (is_newest or other.submitted <= own.submitted) and (reason := _likeness(own, other)):
            flags.append(Flag("entry", f"Like {other.key}: {reason}.", other.key))
            if len(flags) >= _MOST_FLAGS:
                break
    return flags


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
