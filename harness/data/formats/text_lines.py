"""The lines of many small text files as one table, which NumPy parses in a single call."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from harness.data.files import MOST_FILE_BYTES, read_text
from harness.data.formats.sniffing import head
from harness.data.records import Flags, Floats, Ints
from harness.errors import InputError

MOST_FILES = 2_000_000
_NOT_OF_AN_IMAGE = re.compile(
    r"\..*|.*\.aux\.xml|(readme.*|licen[cs]e|requirements|notes|(predefined_)?classes|labels|label_?map)\.txt",
    re.IGNORECASE,
)
_SPLIT_LIST = re.compile(r"(train|val|valid|test|trainval)\.txt", re.IGNORECASE)
_STARTS_WITH_BOXES = re.compile(rb"imagesource:|gsd:|\S+([ \t,;]+[-.\d]+){4}")
_COMMENT = re.compile(r"(?<!\S)#(?!N/A|[A-Z/0]+[!?]).*")
"""But not a spreadsheet's error, such as #DIV/0!, which would take its row with it."""
_SPACED_CELLS = re.compile(r"[^,\s][^\S\n]+[^,\s]|;")
_SEPARATORS = str.maketrans(',;"', "   ")
_EMPTY_CELL = re.compile(r"(^|[,;])[^\S\n]*[,;][^\S\n]*[^,;\s]", re.MULTILINE)


def files_in(folder: Path, suffix: str, deep: bool = True) -> Iterator[str]:
    """The files that each stand for an image, relative to the folder and sorted within each subfolder."""
    count = 0
    for here, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if deep and not name.startswith((".", "__MACOSX")))
        prefix = (Path(here).relative_to(folder).as_posix() + "/").removeprefix("./")
        own = sorted(name for name in names if name.lower().endswith(suffix) and _is_of_an_image(here, name))
        if (count := count + len(own)) > MOST_FILES:
            raise InputError(f"{folder}: holds over the limit of {MOST_FILES:,} {suffix} files. Split the data set.")
        yield from (prefix + name for name in own)


def _is_of_an_image(folder: str, name: str) -> bool:
    """`test.txt` may list the images of a split, or hold the boxes of `test.jpg`."""
    if _SPLIT_LIST.fullmatch(name):
        return bool(_STARTS_WITH_BOXES.match(head(Path(folder, name))))
    return not _NOT_OF_AN_IMAGE.fullmatch(name)


def image_files(source: Path, suffix: str) -> dict[str, Path]:
    """A folder's files, or the one file, each by its image's name without a suffix."""
    if not source.is_dir():
        return {source.stem: source}
    if not (files := {name[: -len(suffix)]: source / name for name in files_in(source, suffix)}):
        raise InputError(f"{source}: holds no {suffix} file. Check the path and --format.")
    return files


def rows_of(path: Path) -> list[str]:
    """Each line of a file, with spaces between its cells and points in its numbers. A comment is an empty line."""
    text = read_text(path)
    if "#" in text:
        text = _COMMENT.sub("", text)
    if "," in text or ";" in text or '"' in text:
        if "." not in text and _SPACED_CELLS.search(text):
            text = re.sub(r"(?<=\d),(?=\d)", ".", text)
        if gap := _EMPTY_CELL.search(text):  # dropping it would move the cells after it
            line = text.count("\n", 0, gap.end()) + 1
            raise InputError(f"{path}, line {line}: has an empty cell. Fill it in, or remove the row.")
        text = text.translate(_SEPARATORS)
    return [line.strip() for line in text.split("\n")]


@dataclass(frozen=True)
class Lines:
    """The lines that are not empty."""

    paths: Sequence[Path]
    texts: list[str]
    file: Ints
    line: Ints
    remedy: str
    """Says what a row of the format is."""

    @classmethod
    def read(cls, paths: Sequence[Path], remedy: str) -> Self:
        texts: list[str] = []
        counts, size = np.zeros(len(paths), np.int64), 0
        for at, path in enumerate(paths):
            texts += (rows := rows_of(path))
            counts[at] = len(rows)
            if (size := size + sum(map(len, rows))) > MOST_FILE_BYTES:
                raise InputError(f"{path.parent}: holds over the limit of {MOST_FILE_BYTES >> 30} GiB. Split it.")
        file = np.repeat(np.arange(len(paths)), counts)
        line = np.arange(len(texts)) - (np.cumsum(counts) - counts)[file] + 1
        return cls(paths, texts, file, line, remedy).take(np.fromiter(map(bool, texts), bool, len(texts)))

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Ints | Flags) -> Self:
        texts = np.array(self.texts, object)[rows].tolist()
        return replace(self, texts=texts, file=self.file[rows], line=self.line[rows])

    def place(self, row: int) -> str:
        return f"{self.paths[self.file[row]]}, line {self.line[row]}"

    def per_row(self, of_each_file: Sequence[str]) -> list[str]:
        names: list[str] = np.array(of_each_file, object)[self.file].tolist()
        return names

    def widths(self) -> Ints:
        return np.array([len(text.split()) for text in self.texts], np.int64)

    def refuse(self, bad: Flags, problem: str) -> None:
        if bad.any():
            row = int(np.argmax(bad))
            cells = len(self.texts[row].split())
            raise InputError(f"{self.place(row)}: {problem.format(cells=cells)}. {self.remedy}")

    def numbers(self, columns: range) -> Floats:
        """These cells of every row, which must have them. Negative columns count from the end."""
        try:
            return _parsed(self.texts, columns)
        except ValueError:
            low, high = 0, len(self)
            while high - low > 1:  # NumPy alone knows what it takes for a number
                middle = (low + high) // 2
                try:
                    _parsed(self.texts[low:middle], columns)
                    low = middle
                except ValueError:
                    high = middle
            raise InputError(f"{self.place(low)}: has more than numbers. {self.remedy}") from None

    def whole(self, column: Floats, what: str) -> list[int]:
        self.refuse(~(np.abs(column) < 2**31) | (column != np.rint(column)), f"its {what} is not a whole number")
        numbers: list[int] = column.astype(np.int64).tolist()
        return numbers


def _parsed(texts: list[str], columns: range) -> Floats:
    if not texts:
        return np.empty((0, len(columns)))
    return np.loadtxt(texts, np.float64, comments=None, usecols=columns, ndmin=2)
