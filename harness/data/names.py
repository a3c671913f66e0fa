"""Finding an image by the name that someone else gave it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

IMAGE_SUFFIXES = ("jpg", "jpeg", "png", "tif", "tiff", "bmp", "webp", "jp2")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")
"""Label Studio puts this before the name of each upload."""


def _path(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().replace("\\", "/").removeprefix("./").casefold()


def _base(name: str) -> str:
    return _path(name).rpartition("/")[2]


def _folders(name: str) -> tuple[str, ...]:
    """The innermost first."""
    return tuple(_path(name).split("/")[-2::-1])


def _stem(name: str) -> str:
    stem, _, suffix = _base(name).rpartition(".")
    return stem if stem and suffix in IMAGE_SUFFIXES else _base(name)


def _number(name: str) -> str:
    stem = _stem(name)
    return stem.lstrip("0") or "0" if stem.isdecimal() else stem


def _as_uploaded(name: str) -> str:
    return _UPLOAD_PREFIX.sub("", _stem(name))


class FileIndex:
    """Looks names up as written, then without regard to letter case, folders, suffix and leading zeros."""

    def __init__(self, files: Sequence[str]) -> None:
        self._files = files
        self._tables: dict[Callable[[str], str], dict[str, list[int]]] = {}
        self._namesakes: dict[tuple[Callable[[str], str], int], _Namesakes] = {}

    def find(self, name: str | int) -> list[int]:
        """The rows that the name could mean. A number has lost its leading zeros, so it can mean any padding."""
        if isinstance(name, int):
            return self._table(_number).get(str(name), [])
        if name in self._exact:
            return [self._exact[name]]
        for simplify in (_path, _base, _stem, _number):
            if rows := self._table(simplify).get(simplify(name)):
                return self._in_agreeing_folder(name, rows, simplify)
        # Only one side loses its prefix, as two dates look like two prefixes.
        return self._table(_as_uploaded).get(_stem(name)) or self._table(_stem).get(_as_uploaded(name), [])

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {file: row for row, file in enumerate(self._files)}

    def _table(self, simplify: Callable[[str], str]) -> dict[str, list[int]]:
        if simplify not in self._tables:
            table = self._tables[simplify] = defaultdict(list)
            for row, file in enumerate(self._files):
                table[simplify(file)].append(row)
        return self._tables[simplify]

    def _in_agreeing_folder(self, name: str, rows: list[int], simplify: Callable[[str], str]) -> list[int]:
        """`D:/set/north/1.jpg` can mean `north/1.jpg` or `1.jpg`, but never `south/1.jpg`."""
        if not (folders := _folders(name)):
            return rows
        namesakes = self._namesakes.get((simplify, rows[0])) or _Namesakes(self._files, rows)
        if len(rows) > 1:
            self._namesakes[simplify, rows[0]] = namesakes
        return namesakes.agreeing_with(folders)


class _Namesakes:
    """Files of one name by their folders, as each of a thousand videos may have a frame `0001.jpg`."""

    def __init__(self, files: Sequence[str], rows: list[int]) -> None:
        self._ending_in: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self._exactly_in: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for row in rows:
            self._exactly_in[folders := _folders(files[row])].append(row)
            for depth in range(1, len(folders) + 1):
                self._ending_in[folders[:depth]].append(row)

    def agreeing_with(self, folders: tuple[str, ...]) -> list[int]:
        shallower = (row for depth in range(len(folders)) for row in self._exactly_in.get(folders[:depth], ()))
        return sorted([*self._ending_in.get(folders, ()), *shallower])
