"""`harness validate`: every problem of a submission at once, and its scores and flags if it has none."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from harness.api.entries import score_entry
from harness.board.card import CARD_FILE
from harness.board.contents import PREDICTIONS_FILE, Contents
from harness.board.copies import Flag, Signature, flags_of, signature
from harness.board.provenance import RUN_FILE
from harness.board.splits import split_labels
from harness.board.submission import Submission, default_root, find_cards, find_submissions, limits_for, misplaced
from harness.board.verification import find_verification, records_folder
from harness.data.catalogue import shipped_by_title
from harness.errors import InputError
from harness.runs.packed import Problems, read_packed
from harness.scoring.detection import Scoring
from harness.scoring.entry import Entry
from harness.scoring.payload.result import PayloadResult
from harness.scoring.statistics import Interval
from harness.study.reporting import PACKED_SUFFIX


class Headline(msgspec.Struct):
    split: str
    metric: str
    value: float | None
    interval: Interval | None


class Finding(msgspec.Struct, kw_only=True):
    folder: str
    name: str | None = None
    digest: str | None = None
    problems: list[str] = []
    scores: list[Headline] = []
    flags: list[Flag] = []
    """A flagged entry is valid, but is not ranked unless it is `reproduced`."""
    reproduced: bool = False
    notes: list[str] = []


class Validation(msgspec.Struct):
    valid: bool
    problems: list[str]
    """Those of a pull request, or of the folder of submissions, as a whole."""
    submissions: list[Finding]

    @classmethod
    def of(cls, problems: list[str], findings: list[Finding]) -> "Validation":
        return cls(not problems and not any(one.problems for one in findings), problems, findings)


@dataclass
class Validator:
    root: Path
    """The entries that a submission could be a copy of."""
    scoring: Scoring = field(default_factory=Scoring)
    _signatures: dict[Path, Signature | None] = field(default_factory=dict)

    def check(self, folder: Path, shown_as: Path | None = None, is_newest: bool = False) -> Finding:
        """`is_newest` says that the predictions have only now arrived, whatever date they state."""
        contents, shown = Contents.read(folder), str(shown_as or folder)
        finding = Finding(folder=shown, name=contents.card.name if contents.card else None)
        problems = [*contents.problems, *_row_problems(contents)]
        if not problems:
            try:
                problems += self._measure(Submission.open(folder), finding, is_newest)
            except InputError as error:
                problems.append(str(error))
        finding.problems = [problem.replace(str(folder), shown) for problem in problems]
        return finding

    def _measure(self, submission: Submission, finding: Finding, is_newest: bool) -> Iterator[str]:
        finding.digest = submission.digest
        finding.reproduced = find_verification(submission, records_folder(self.root)) is not None
        if submission.is_study:
            contrast = submission.study().measure(self.scoring).contrasts[0]
            metric = f"AP50 of {contrast.arm} − {contrast.against}"
            finding.scores = [Headline(submission.run.split, metric, contrast.overall.delta, contrast.overall.interval)]
            return
        finding.scores = [headline(submission.entry(split), self.scoring) for split in submission.splits]
        if not submission.card.auditable:
            finding.notes.append("Not auditable: the card lacks `weights` or `weights_sha256`.")
        own, others = signature(submission), self._others(submission)
        finding.flags = flags_of(own, others, is_newest)
        for other in others:
            if other.submitted > own.submitted and any(flag.original == other.key for flag in finding.flags):
                yield (
                    f"{submission.folder}: is like {other.key}, and claims to be older. "
                    "Delete the folder, and run `harness submit` again."
                )

    def _others(self, submission: Submission) -> list[Signature]:
        board = Path(submission.key).parts[:2]
        folders = [
            one for one in find_submissions(self.root) if one.parts[-3:-1] == board and one.name != submission.slug
        ]
        for folder in folders:
            if folder not in self._signatures:
                self._signatures[folder] = None
                with suppress(InputError):  # another entry's faults are not this one's
                    self._signatures[folder] = signature(Submission.open(folder))
        return [found for folder in folders if (found := self._signatures[folder])]


def validate_folders(folders: list[Path], root: Path | None, scoring: Scoring) -> Validation:
    """Without folders, all under the root. Without a root, each is compared with the entries around it.

    A folder that holds submissions stands for them.
    """
    for path in [*folders, *([root] if root else [])]:
        if not (path.exists() or path.is_symlink()):
            raise InputError(f"{path}: no such folder. Check the path.")
    if not folders and not (root := root or default_root()).is_dir():
        raise InputError(f"There is no {root} folder here. Run this in a clone, or name a submission's folder.")
    named = [one for path in folders for one in _meant_by(path)]
    validators: dict[Path, Validator] = {}
    findings = []
    for folder in named or find_submissions(root or default_root()):
        around = root or (folder / "../../..").resolve()
        findings.append(validators.setdefault(around, Validator(around, scoring)).check(folder))
    return Validation.of([] if named else misplaced(root or default_root()), findings)


def _meant_by(path: Path) -> list[Path]:
    if any((path / name).exists() for name in (CARD_FILE, RUN_FILE)):
        return [path]
    return find_cards(path) or [path]


def headline(entry: Entry, scoring: Scoring) -> Headline:
    result, split = score_entry(entry, scoring), str(entry.data.split)
    if isinstance(result, PayloadResult):
        return Headline(split, "presence F1", result.overall.presence_f1, result.overall.intervals["presence_f1"])
    return Headline(split, "AP50", result.overall.ap50, result.overall.interval)


def _row_problems(contents: Contents) -> Iterator[str]:
    """The predictions are read even if the card or a checksum is wrong, so that one round shows everything."""
    if (run := contents.run) is None:
        return
    data, limits = split_labels(run.benchmark, run.split), limits_for(shipped_by_title()[run.benchmark])
    for name in contents.checksums:
        if name.endswith(PACKED_SUFFIX) if run.origin == "study" else name == PREDICTIONS_FILE:
            try:
                read_packed(contents.folder / name, data, limits)
            except Problems as error:
                yield from error.problems
