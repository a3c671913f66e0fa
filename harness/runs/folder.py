"""The run folder: `run.json`, the labels as they were, the predictions, and their report."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from harness.data.files import write_whole
from harness.data.formats import coco
from harness.data.formats.json_file import read_json
from harness.data.records import Dataset
from harness.errors import InputError
from harness.runs.answer import Answer
from harness.runs.record import FORMAT_VERSION, RunRecord
from harness.runs.table import read_answers, write_answers

_PART_DIGITS = 8
_DAMAGED_RECORD = "If it cannot be restored, make the run again with `harness eval --overwrite`."


class _Versioned(msgspec.Struct):
    format_version: int


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def record_file(self) -> Path:
        return self.path / "run.json"

    @property
    def labels_file(self) -> Path:
        return self.path / "labels.json.gz"

    @property
    def predictions_file(self) -> Path:
        return self.path / "predictions.parquet"

    @property
    def report_file(self) -> Path:
        return self.path / "report.html"

    @property
    def _pieces_file(self) -> Path:
        """The answers for pieces of large rasters, before stitching. Only a repeated command reads them."""
        return self.path / "pieces.parquet"

    @property
    def _parts(self) -> Path:
        return self.path / "unfinished"

    def record(self) -> RunRecord:
        if not self.record_file.is_file():
            raise InputError(f"{self.path}: has no run.json. Pass a folder that `harness eval` wrote, or a file.")
        try:
            stated: _Versioned = read_json(self.record_file, _Versioned, "")
            if (version := stated.format_version) <= FORMAT_VERSION:
                return read_json(self.record_file, RunRecord, "")
        except InputError as error:
            raise InputError(f"{str(error).strip()} {_DAMAGED_RECORD}") from error
        raise InputError(f"{self.record_file}: has format version {version}. Upgrade the harness to open it.")

    def save_record(self, record: RunRecord) -> None:
        """This comes before any change to labels or predictions, so the report of the old ones goes here."""
        self.report_file.unlink(missing_ok=True)
        write_whole(self.record_file, msgspec.json.format(msgspec.json.encode(record), indent=2) + b"\n")

    def drop_report_unless_of(self, record: RunRecord) -> None:
        """A report is written after the folder is unlocked, when another evaluation may have taken it over."""
        if not self.record_file.is_file() or self.record() != record:
            self.report_file.unlink(missing_ok=True)

    def dataset(self, record: RunRecord) -> Dataset:
        try:
            data = coco.read_labels(self.labels_file, record.data.rules, verbatim=True)
        except InputError as error:
            raise InputError(f"{error} Repeating the run's `harness eval` command writes it again.") from error
        return replace(
            data,
            name=record.data.name,
            notes=record.data.notes,
            task=record.task,
            benchmark=record.data.benchmark,
            split=record.data.split,
        )

    def answers(self, classes: Sequence[str], pieces: bool = False) -> dict[str, Answer]:
        """Every image answered so far, by file name."""
        files = [*self.path.glob(self._pieces_file.name)] * pieces + self.answer_files()
        return {answer.file: answer for file in files for answer in read_answers(file, classes)}

    def answer_files(self) -> list[Path]:
        """Oldest first, so that a later answer for an image replaces an earlier one."""
        return [*self.path.glob(self.predictions_file.name), *self._part_files()]

    def _part_files(self) -> list[Path]:
        return sorted(self._parts.glob(f"{'[0-9]' * _PART_DIGITS}.parquet"))

    def add_part(self, answers: Sequence[Answer], classes: Sequence[str]) -> None:
        if answers:
            number = max((int(part.stem) + 1 for part in self._part_files()), default=0)
            write_answers(self._parts / f"{number:0{_PART_DIGITS}d}.parquet", answers, classes)

    def finish(self, answers: Sequence[Answer], classes: Sequence[str], pieces: Sequence[Answer] = ()) -> None:
        if pieces:
            write_answers(self._pieces_file, pieces, classes)
        write_answers(self.predictions_file, answers, classes)
        shutil.rmtree(self._parts, ignore_errors=True)

    def holds_files_of_a_run(self) -> bool:
        files = self.labels_file, self.predictions_file, self.report_file, self._pieces_file, self._parts
        return any(path.exists() for path in files)

    def clear(self) -> None:
        shutil.rmtree(self._parts, ignore_errors=True)
        for file in (self.report_file, self.predictions_file, self._pieces_file, self.labels_file, self.record_file):
            file.unlink(missing_ok=True)
