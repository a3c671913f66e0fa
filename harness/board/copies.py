"""Flags near-copies of the labels or of another entry. A flag is a reason to reproduce an entry, not a verdict.

Each submission is read once, into a `Signature` of a few hundred kilobytes at most, which can be cached by its digest.
"""

from collections.abc import Iterable
from datetime import datetime
from itertools import combinations
from typing import Literal

import msgspec

from harness.board.likeness_boxes import BoxPrint, boxes_like_labels
from harness.board.likeness_payloads import AnswerPrint, answers_like_labels
from harness.board.submission import Submission


class Signature(msgspec.Struct, frozen=True):
    key: str
    """`Submission.key`."""
    board: str
    """Only entries of one benchmark and track are compared."""
    submitted: datetime
    like_labels: str | None
    prints: dict[str, BoxPrint | AnswerPrint]
    """By split. A study has none, as it is not ranked."""


class Flag(msgspec.Struct, frozen=True):
    kind: Literal["labels", "entry"]
    reason: str
    """A sentence."""
    original: str | None = None
    """The key of the entry that was there first."""


def signature(submission: Submission) -> Signature:
    run = submission.run
    entries = [] if submission.is_study else [submission.entry(split) for split in submission.splits]
    prints: dict[str, BoxPrint | AnswerPrint] = {}
    reasons = []
    for entry in entries:
        is_payload = run.task == "payload"
        prints[str(entry.data.split)] = AnswerPrint.of(entry) if is_payload else BoxPrint.of(entry)
        if reason := answers_like_labels(entry) if is_payload else boxes_like_labels(entry):
            reasons.append(f"On {entry.data.split}, {reason}.")
    return Signature(submission.key, f"{run.benchmark} {run.track}", run.submitted, next(iter(reasons), None), prints)


def find_flags(signatures: Iterable[Signature]) -> dict[str, list[Flag]]:
    """By key, for every signature. Of two entries that are alike the later is flagged, or both if neither is later."""
    ordered = sorted(signatures, key=lambda one: (one.submitted, one.key))
    flags = {one.key: [Flag("labels", one.like_labels)] if one.like_labels else [] for one in ordered}
    for earlier, later in combinations(ordered, 2):
        if reason := likeness(earlier, later):
            flags[later.key].append(Flag("entry", f"Like {earlier.key}: {reason}.", earlier.key))
            if earlier.submitted == later.submitted:
                flags[earlier.key].append(Flag("entry", f"Like {later.key}: {reason}.", later.key))
    return flags


def likeness(one: Signature, other: Signature) -> str | None:
    """What makes two entries near-copies, if anything does."""
    for split, ours in one.prints.items() if one.board == other.board else []:
        if (theirs := other.prints.get(split)) and (reason := ours.likeness(theirs)):  # type: ignore[arg-type]
            return f"on {split}, {reason}"
    return None
