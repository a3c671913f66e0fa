"""The maintainers' records. Only these grant "reproduced by a maintainer", and only these lift a flag."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from harness.board.card import Name, Text
from harness.board.submission import Submission
from harness.data.benchmark import Sha256
from harness.data.files import write_whole
from harness.data.formats.toml_file import decode_toml_file
from harness.errors import InputError

FORMAT_VERSION = 1


class Verification(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    format_version: Annotated[int, Meta(ge=FORMAT_VERSION, le=FORMAT_VERSION)]
    digest: Sha256
    """Of the submission's files, so that the record lapses when any of them changes."""
    maintainer: Name
    date: date
    method: Literal["rerun", "fresh-seed"]
    """The model was run again on the benchmark's images, or on images of a seed that nobody had seen."""
    note: Text | None = None


def records_folder(root: Path) -> Path:
    """The records of `submissions/` lie in `leaderboard/verified/` beside it."""
    return root.resolve().parent / "leaderboard" / "verified"


def find_verification(submission: Submission, records: Path) -> Verification | None:
    """The record of exactly these files, if there is one."""
    path = records / f"{submission.key}.toml"
    if not path.is_file():
        return None
    try:
        record: Verification = decode_toml_file(path, Verification)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: {error}. docs/publishing.md describes the file.") from error
    return record if record.digest == submission.digest else None


def save_verification(submission: Submission, records: Path, record: Verification) -> Path:
    path = records / f"{submission.key}.toml"
    write_whole(path, msgspec.toml.encode(record))
    return path
