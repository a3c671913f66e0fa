"""Gets the files that a model's spec and options name to workers that do not have them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from harness.data.files import files_sha256
from harness.data.machine import cache_folder
from harness.errors import InputError
from harness.runs.record import sha256_of

if TYPE_CHECKING:
    from harness.runs.cluster.worker import Worker

MOST_FILES = 2000
_CHUNK_BYTES = 32 << 20


@dataclass(frozen=True)
class Parcel:
    """A worker that lacks any of the files gets them all, under a root of their own that mirrors the driver's."""

    cwd: Path
    files: dict[Path, str]
    """The SHA-256 of each, by absolute path."""

    @classmethod
    def of(cls, paths: Iterable[Path]) -> Self:
        files: list[Path] = []
        for path in paths:
            for file in _files_in(Path(os.path.abspath(path))):  # noqa: PTH100 (links keep the names that were given)
                files.append(file)
                if len(files) > MOST_FILES:
                    raise InputError(
                        f"{path}: has over {MOST_FILES:,} files to send. Name a folder with only the model."
                    )
        return cls(Path.cwd(), {file: files_sha256([file]) for file in sorted(set(files))})

    def deliver(self, worker: "Worker") -> Path | None:
        """The worker's mirror, or None if it has the files where the driver has them."""
        root, missing = worker.call(_take_stock, self)
        for file in missing:
            assert root is not None
            with file.open("rb") as source:
                while chunk := source.read(_CHUNK_BYTES):
                    worker.call(_append, mirrored(root, file), source.tell() - len(chunk), chunk)
            worker.call(_seal, mirrored(root, file), self.files[file])
        return root


def mirrored(root: Path | None, path: Path) -> Path:
    return path if root is None else root / path.relative_to(path.anchor)


def _files_in(path: Path) -> Iterator[Path]:
    """Without hidden ones, such as `.env` and `.git`."""
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        yield from filter(Path.is_file, (Path(folder, name) for name in names if not name.startswith(".")))


def _take_stock(parcel: Parcel) -> tuple[Path | None, list[Path]]:
    if all(_holds(file, sha256) for file, sha256 in parcel.files.items()) and parcel.cwd.is_dir():
        return None, []
    root = cache_folder().absolute() / "sent" / sha256_of({str(file): sha for file, sha in parcel.files.items()})[:16]
    root.mkdir(0o700, parents=True, exist_ok=True)
    mirrored(root, parcel.cwd).mkdir(parents=True, exist_ok=True)
    return root, [file for file, sha256 in parcel.files.items() if not _holds(mirrored(root, file), sha256)]


def _holds(file: Path, sha256: str) -> bool:
    return os.access(file, os.R_OK) and file.is_file() and files_sha256([file]) == sha256


def _unfinished(file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    return file.with_name(f".{file.name}.{os.getpid()}.part")


def _append(file: Path, offset: int, chunk: bytes) -> None:
    with _unfinished(file).open("ab" if offset else "wb") as part:
        part.write(chunk)


def _seal(file: Path, sha256: str) -> None:
    (part := _unfinished(file)).touch()
    if not _holds(part, sha256):
        part.unlink()
        raise InputError(f"{file.name} changed while it was being sent. Run the command again.")
    part.replace(file)
