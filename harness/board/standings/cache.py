"""Rescores many submissions on all cores, and keeps the results until a file, a label or the code changes."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import msgspec

from harness.board.standings.scores import Rescored, rescore
from harness.board.submission import Submission
from harness.data.files import files_sha256, write_whole
from harness.data.machine import cache_folder, usable_cores
from harness.data.processes import in_processes
from harness.data.progress import Progress
from harness.errors import InputError
from harness.runs.record import sha256_of

_SCORING_PACKAGES = ("api", "board", "data", "report", "runs", "scoring", "study")
_LEAST_JOBS_A_WORKER = 3
"""Starting a process costs about as much as rescoring a submission."""


class _Stored(msgspec.Struct):
    key: str
    content: bytes
    checksum: int


def rescored(submissions: Sequence[Submission], workers: int | None, progress: Progress) -> list[Rescored | InputError]:
    """For each submission its scores, or what is wrong with it."""
    found: list[Rescored | InputError | None] = [_read(one) for one in submissions]
    missing = [at for at, one in enumerate(found) if one is None]
    if missing:
        workers = max(1, min(workers or usable_cores(), len(missing) // _LEAST_JOBS_A_WORKER))
        jobs = [(submissions[at],) for at in missing]
        with in_processes(_attempt, jobs, workers) as made, progress.task("Rescoring", len(missing)) as advance:
            for at, outcome in zip(missing, made, strict=True):
                found[at] = outcome
                if isinstance(outcome, Rescored):
                    _write(submissions[at], outcome)
                advance(1)
    return [one for one in found if one is not None]


def _attempt(submission: Submission) -> Rescored | InputError:
    try:
        return rescore(replace(submission))  # a copy, which lets go of the predictions afterwards
    except InputError as error:
        return error


def _path(submission: Submission) -> Path:
    """Newer code overwrites the file, so the cache does not grow with every release."""
    return cache_folder() / "standings" / f"{sha256_of([submission.key, submission.digest])}.msgpack"


def _key(submission: Submission) -> str:
    """`splits` holds the labels' checksums. Freezing or publishing a benchmark changes no score."""
    manifest = submission.benchmark.manifest
    return sha256_of([submission.digest, manifest.splits, manifest.rules, manifest.taxonomy, _code_digest()])


def _read(submission: Submission) -> Rescored | None:
    try:
        stored = msgspec.msgpack.decode(_path(submission).read_bytes(), type=_Stored)
        is_current = stored.key == _key(submission) and stored.checksum == zlib.crc32(stored.content)
        return msgspec.msgpack.decode(stored.content, type=Rescored) if is_current else None
    except (OSError, msgspec.DecodeError):
        return None


def _write(submission: Submission, scores: Rescored) -> None:
    content = msgspec.msgpack.encode(scores)
    stored = _Stored(_key(submission), content, zlib.crc32(content))
    with suppress(OSError):  # a full or read-only cache costs only time
        write_whole(_path(submission), msgspec.msgpack.encode(stored))


@cache
def _code_digest() -> str:
    package = Path(__file__).parents[2]
    sources = (path for name in _SCORING_PACKAGES for path in (package / name).rglob("*"))
    scorer = [path for path in sources if path.suffix in (".py", ".html") and path.parent != package / "board/site"]
    return sha256_of([files_sha256(sorted(scorer)), version("numpy")])
