"""Reading files with clear errors, and writing them so that a killed process never leaves half of one."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.errors import InputError

MOST_FILE_BYTES = 4 << 30
_MOST_SCRATCH_LETTERS = 48


def expanded(path: str | Path) -> Path:
    """With a leading `~` as the home folder. `Path.expanduser` raises on a name such as `~old.json`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_FILE_BYTES:
            raise InputError(f"{path}: is over the limit of {MOST_FILE_BYTES >> 30} GiB. Split the data set.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error


def read_text(path: Path) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8 text. Save the file as UTF-8.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` when the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Containers that share a cache can have the same process id, and a long name leaves no room for more.
    scratch = path.with_name(f".{path.name[:_MOST_SCRATCH_LETTERS]}.{os.urandom(6).hex()}.tmp")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        # A failed write names no file, and a failed open names the scratch one.
        if error.errno and error.filename in (None, str(scratch)):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def files_sha256(paths: Iterable[Path]) -> str:
    """For one file, what `sha256sum` prints."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
