"""`harness verify`: sets a maintainer's own run against a submission, and records that they agree."""

import math
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from harness.board.provenance import hash_of_weights
from harness.board.splits import split_labels
from harness.board.submission import Submission
from harness.board.validation import Headline, headline
from harness.board.verification import FORMAT_VERSION, Verification, records_folder, save_verification
from harness.errors import InputError
from harness.report.text import percent
from harness.runs.stored import StoredRun
from harness.scoring.detection import Scoring

MOST_RERUN_GAP = 0.005
"""Another device or library version moves a score by less."""


def verify(folder: Path, run_folder: Path, maintainer: str) -> tuple[str, Path | None]:
    """What was found, and the record's file if the run bears the submission out."""
    submission, run = Submission.open(folder), StoredRun.open(run_folder)
    _refuse_another_setting(submission, run)
    stated, split = submission.run, submission.run.split
    is_rerun = run.record.data.benchmark == stated.benchmark
    data = split_labels(stated.benchmark, split) if is_rerun else run.data
    submitted = headline(submission.entry(split), Scoring())
    found = headline(run.entry(data, {}, stated.track, stated.threshold), Scoring())
    # Two seeds share no images, so their errors add.
    allowed = max(MOST_RERUN_GAP, 0 if is_rerun else math.hypot(_margin(submitted, 0), _margin(found, 1)))
    direction = "either way" if is_rerun else "less"
    note = (
        f"{found.metric} on {split}: {percent(submitted.value)} as submitted, and {percent(found.value)} "
        f"on {run.record.data.benchmark}. Up to {100 * allowed:.1f} points {direction} would pass."
    )
    shortfall = (submitted.value or 0) - (found.value or 0)
    # On the same images, a better score comes from another model.
    if (abs(shortfall) if is_rerun else shortfall) > allowed:
        return note, None
    fields = {
        "format_version": FORMAT_VERSION,
        "digest": submission.digest,
        "maintainer": maintainer,
        "date": datetime.now(UTC).date(),
        "method": "rerun" if is_rerun else "fresh-seed",
        "note": note,
    }
    try:
        record = msgspec.convert(fields, Verification)
    except msgspec.ValidationError as error:
        raise InputError(f"--maintainer: {error}. Give your name.") from error
    return note, save_verification(submission, records_folder(folder.resolve().parents[2]), record)


def _refuse_another_setting(submission: Submission, run: StoredRun) -> None:
    stated, seen = submission.run, run.record.data
    if submission.is_study:
        raise InputError(f"{submission.folder}: is a study, which no single run reproduces.")
    if (
        str(seen.benchmark).partition("+")[0] != stated.benchmark
        or (seen.split, seen.rules) != (stated.split, submission.benchmark.manifest.rules)
        or seen.images != submission.benchmark.manifest.splits[stated.split].images
    ):
        raise InputError(
            f"{run.path}: is not a whole run on {stated.benchmark} {stated.split}, or on a fresh seed of it. "
            f"Run: {submission.command}"
        )
    if len({submission.card.weights_sha256, hash_of_weights(run.record.model)} - {None}) > 1:
        raise InputError(f"{run.path}: ran other weights than the card's `weights_sha256`. Get those, and run again.")


def _margin(score: Headline, end: int) -> float:
    return abs(score.interval[end] - (score.value or 0)) if score.interval else 0.0
