"""Validates a pull request from git's objects. Its files are never checked out, and none of its code runs."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePosixPath

import msgspec

from harness.board.card import CARD_FILE
from harness.board.contents import MOST_BYTES, MOST_FILES, MOST_TEXT_BYTES, owner_of
from harness.board.git import git
from harness.board.provenance import RUN_FILE, Provenance
from harness.board.submission import SUBMISSIONS
from harness.board.validation import Finding, Validation, Validator
from harness.errors import InputError, counted, listing
from harness.scoring.detection import Scoring

_RECORDS = PurePosixPath("leaderboard/verified")
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_OWN_FILES = (f"{SUBMISSIONS}/README.md", f"{SUBMISSIONS}/.gitattributes")
_FOLDER = re.compile(rf"{SUBMISSIONS}/[a-z0-9][a-z0-9.-]*/[a-z0-9][a-z0-9.-]*/[a-z0-9][\w.-]*(?=/)", re.ASCII)
_PLAIN_NAME = re.compile(r"\w[\w.+-]{0,99}\Z", re.ASCII)
_PLAIN_MODES = ("100644", "100755")


def validate_pull_request(
    base: str, head: str, actor: str | None, association: str | None, scoring: Scoring
) -> Validation:
    """`actor` is the GitHub login of whoever opened it. A maintainer may change anything, but must leave it valid."""
    is_maintainer = association in _MAINTAINERS
    base, head = (_text("rev-parse", "--verify", "--end-of-options", f"{one}^{{commit}}") for one in (base, head))
    paths = _names("diff", "--name-only", "--no-renames", "--no-relative", "-z", f"{base}...{head}", "--")
    folders = sorted({found[0] for path in paths if (found := _FOLDER.match(path))})
    outside = [path for path in paths if not _FOLDER.match(path)]
    problems = [
        f"{path}: is not in a folder {SUBMISSIONS}/BENCHMARK/VERSION/AUTHOR__MODEL of lower-case names."
        for path in outside
        if path.casefold().partition("/")[0] == str(SUBMISSIONS) and path not in _OWN_FILES
    ]
    if not is_maintainer:
        problems += _scope_problems(folders, outside)
        problems += [problem for folder in folders if actor for problem in _owner_problems(folder, base, actor)]
    validator = Validator(Path(_text("rev-parse", "--show-toplevel")) / SUBMISSIONS, scoring)
    findings = []
    for folder in folders if is_maintainer else folders[:1]:
        is_newest = not is_maintainer and _brings_predictions(folder, paths, base, head)
        findings.append(finding := _check(folder, head, validator, is_newest))
        if actor and not is_maintainer and owner_of(folder) != actor.lower():
            finding.notes.append(
                f"It is filed under {owner_of(folder)}, so {actor} will not be able to change it later."
            )
    return Validation.of(problems, findings)


def _scope_problems(folders: list[str], outside: list[str]) -> Iterator[str]:
    if len(folders) > 1:
        yield f"It changes {len(folders)} submissions ({listing(folders, 3)}). Open a pull request for each."
    if folders and outside:
        yield f"It changes {counted(len(outside), 'file')} outside its submission ({listing(outside, 3)}). Undo that."
    for path in outside:
        if (plain := PurePosixPath(path.casefold())).is_relative_to(_RECORDS) or _RECORDS.is_relative_to(plain):
            yield f"{path}: only a maintainer may change the verification records."


def _owner_problems(folder: str, base: str, actor: str) -> Iterator[str]:
    owner = owner_of(folder)
    entries = _names("ls-tree", "-r", "--full-tree", "--name-only", "-z", base, "--", str(SUBMISSIONS))
    owners = {owner_of(found[0]) for path in entries if (found := _FOLDER.match(path))}
    if owner != actor.lower() and owner in owners:
        yield f"{folder}: belongs to {owner}, not to {actor}. Submit under your own name, with --github."


def _brings_predictions(folder: str, paths: list[str], base: str, head: str) -> bool:
    """Or gives old ones another date. Either way, the date that it states proves nothing."""
    changed = {path.removeprefix(f"{folder}/") for path in paths if path.startswith(f"{folder}/")}
    if changed - {CARD_FILE, RUN_FILE}:
        return True
    return RUN_FILE in changed and _date(folder, base) != _date(folder, head)


def _date(folder: str, commit: str) -> datetime | None:
    file = f"{commit}:{folder}/{RUN_FILE}"
    with suppress(InputError, ValueError, RecursionError):  # validation says what is wrong with it
        if int(_text("cat-file", "-s", file)) <= MOST_TEXT_BYTES:
            return msgspec.json.decode(git("cat-file", "blob", file), type=Provenance).submitted
    return None


def _check(folder: str, head: str, validator: Validator, is_newest: bool) -> Finding:
    rows = _names("ls-tree", "--full-tree", "--long", "-z", head, "--", f"{folder}/")
    if not rows:
        return Finding(folder=folder, notes=["It is withdrawn."])
    refused, room = {}, MOST_BYTES + MOST_FILES * MOST_TEXT_BYTES
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, folder)
        copy.mkdir(parents=True)
        for row in rows[: MOST_FILES + 1]:
            facts, _, path = row.partition("\t")
            (mode, _, blob, size), name = facts.split(), path.removeprefix(f"{folder}/")
            if mode not in _PLAIN_MODES or not _PLAIN_NAME.match(name):
                refused[path] = "is a link, a folder or oddly named. A submission has plain files only."
            elif int(size) > room:
                refused[path] = f"has {int(size):,} bytes. The limit is {MOST_BYTES >> 20} MiB of predictions."
            else:
                room -= int(size)
                (copy / name).write_bytes(git("cat-file", "blob", blob))
        finding = validator.check(copy, Path(folder), is_newest)
    others = [one for one in finding.problems if one.removesuffix(": is missing.") not in refused]
    finding.problems = [*(f"{path}: {why}" for path, why in refused.items()), *others]
    return finding


def _text(*arguments: str) -> str:
    return git(*arguments).decode(errors="replace").strip()


def _names(*arguments: str) -> list[str]:
    return git(*arguments).decode(errors="replace").split("\0")[:-1]
