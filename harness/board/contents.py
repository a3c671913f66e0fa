"""Reads a submission's folder and notes all that is wrong with its names, sizes, card and checksums."""

import re
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from harness.board.card import CARD_FILE, Card, card_problems
from harness.board.fields import field_problems
from harness.board.provenance import RUN_FILE, Provenance, hash_of_weights
from harness.board.splits import ranked_splits
from harness.data.catalogue import shipped_by_title
from harness.data.files import files_sha256
from harness.data.formats.toml_file import decode_toml
from harness.errors import listing
from harness.runs.record import sha256_of
from harness.study.arms import ARMS_FILE, Arms, ScoredOn
from harness.study.reporting import PACKED_SUFFIX

PREDICTIONS_FILE = "predictions.parquet"
MOST_BOXES_AN_IMAGE = 300
"""Where the protocol has no cap of its own."""
MOST_FILES = 64
MOST_TEXT_BYTES = 64 << 10
MOST_BYTES = 16 << 20
MOST_SLUG_LETTERS = 100
_YEARS = range(2000, 3000)
_PART = r"[a-z0-9]+(?:[.-][a-z0-9]+)*"
_SLUG = re.compile(rf"{_PART}__{_PART}\Z")
_ARM_FILE = re.compile(rf"[A-Za-z0-9][\w.+-]{{0,80}}{re.escape(PACKED_SUFFIX)}\Z", re.ASCII)

T = TypeVar("T", bound=msgspec.Struct)


def owner_of(folder: str) -> str:
    """AUTHOR, from a folder's name or a path in git."""
    return folder.rpartition("/")[2].partition("__")[0]


@dataclass
class Contents:
    folder: Path
    problems: list[str] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)
    """Of the files that are safe to read."""
    card: Card | None = None
    run: Provenance | None = None
    """None unless it names a benchmark and split that are known."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        contents = cls(folder)
        place = folder.absolute()
        if any(path.is_symlink() for path in (place, *place.parents[:2])) or not folder.is_dir():
            contents._note("", "is not a folder, or lies behind a link. Pass a folder that `harness submit` wrote.")
            return contents
        if len(place.name) > MOST_SLUG_LETTERS or not _SLUG.match(place.name):
            contents._note("", "must be named AUTHOR__MODEL, in lower-case letters, digits, dots and hyphens.")
        names = contents._list()
        contents.card = contents._document(CARD_FILE, Card, decode_toml, card_problems)
        run = contents._document(RUN_FILE, Provenance, msgspec.json.decode)
        if run and run.submitted.year not in _YEARS:
            contents._note(RUN_FILE, "`submitted` is not a likely date. Write it with `harness submit`.")
        if run and contents._is_on_a_board(run):
            contents.run = run
        contents._check_files(names, run)
        card = contents.card
        if card and run and (ran := hash_of_weights(run.model)) and card.weights_sha256 not in (None, ran):
            contents._note(CARD_FILE, "`weights_sha256` is not the hash of the weights that were run. Remove it.")
        return contents

    @property
    def digest(self) -> str:
        return sha256_of(self.checksums)

    def _note(self, name: str, problem: str) -> None:
        self.problems.append(f"{self.folder / name}: {problem}")

    def _list(self) -> set[str]:
        paths = sorted(islice(self.folder.iterdir(), MOST_FILES + 1))
        if len(paths) > MOST_FILES:
            self._note("", f"has more than {MOST_FILES} files.")
        room = MOST_BYTES
        for path in paths:
            found = path.lstat()
            most = room if path.suffix == ".parquet" else MOST_TEXT_BYTES
            if not stat.S_ISREG(found.st_mode):
                self._note(path.name, "is a link or a folder. A submission has plain files only.")
            elif found.st_size > most:
                limit = f"{MOST_BYTES >> 20} MiB of predictions and {MOST_TEXT_BYTES >> 10} KiB for another file"
                self._note(path.name, f"has {found.st_size:,} bytes. The limits are {limit}.")
            else:
                room -= found.st_size * (path.suffix == ".parquet")
                self.checksums[path.name] = files_sha256([path])
        return {path.name for path in paths}

    def _document(
        self,
        name: str,
        kind: type[T],
        decode: Callable[[str], Any],
        check: Callable[[dict[str, Any]], Iterable[str]] | None = None,
    ) -> T | None:
        if name not in self.checksums:
            return None
        try:
            document = decode((self.folder / name).read_text("utf-8-sig"))
            if not isinstance(document, dict):
                raise ValueError("it is not a table of fields")
        except UnicodeDecodeError:
            self._note(name, "is not UTF-8 text. Save it as UTF-8.")
            return None
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            self._note(name, f"cannot be read: {str(error)[:200]}.")
            return None
        problems = list(check(document) if check else field_problems(document, kind))
        for problem in problems:
            self._note(name, problem)
        return None if problems else msgspec.convert(document, kind)

    def _is_on_a_board(self, run: Provenance) -> bool:
        known = shipped_by_title()
        if (benchmark := known.get(run.benchmark)) is None:
            self._note(RUN_FILE, f"is for {run.benchmark[:40]!r}, which has no leaderboard. Use {listing(known)}.")
            return False
        manifest = benchmark.manifest
        if self.folder.resolve().parts[-3:-1] != (manifest.name, manifest.version):
            self._note("", f"is for {run.benchmark}. Move it into {manifest.name}/{manifest.version}.")
        if run.split not in (splits := ranked_splits(benchmark)):
            self._note(RUN_FILE, f"is for the split {run.split[:40]!r}. Submit a run on {listing(splits)}.")
            return False
        if run.labels_sha256 != manifest.splits[run.split].labels_sha256:
            self._note(RUN_FILE, f"`labels_sha256` is not that of {run.benchmark} {run.split}. Run and submit again.")
        if run.task != manifest.task or (run.track is None) != (manifest.task == "detection"):
            self._note(RUN_FILE, f"`task` or `track` does not fit the {manifest.task} task of {run.benchmark}.")
        return True

    def _check_files(self, names: set[str], run: Provenance | None) -> None:
        is_study = run.origin == "study" if run else ARMS_FILE in names
        wanted = {ARMS_FILE, *self._arm_files(names, run)} if is_study else {PREDICTIONS_FILE}
        for name in sorted((wanted | {CARD_FILE, RUN_FILE}) ^ names):
            self._note(name, "does not belong in a submission. Remove it." if name in names else "is missing.")
        for name in sorted(wanted & self.checksums.keys()):
            if run and run.files.get(name) != self.checksums[name]:
                self._note(name, f"does not have the checksum in {RUN_FILE}. Write it with `harness submit`.")

    def _arm_files(self, names: set[str], run: Provenance | None) -> Iterator[str]:
        if (arms := self._document(ARMS_FILE, Arms, decode_toml)) is None:
            yield from filter(_ARM_FILE.match, names)
            return
        if run and arms.test != ScoredOn(benchmark=run.benchmark, split=run.split):
            self._note(ARMS_FILE, f"[test] must name the benchmark and split of {RUN_FILE}, and nothing else.")
        for one in arms.runs:
            if _ARM_FILE.match(one.predictions):
                yield one.predictions
            else:
                self._note(ARMS_FILE, f"{one.predictions[:80]!r} is not a {PACKED_SUFFIX} file in this folder.")
