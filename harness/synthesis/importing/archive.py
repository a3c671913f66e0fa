"""Unpacks a zip file that anyone may have made: nothing leaves the folder, and nothing grows without limit."""

import posixpath
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from harness.data.machine import cache_folder
from harness.data.progress import Progress
from harness.errors import InputError

MOST_ENTRIES = 1_000_000
MOST_BYTES = 256 << 30
MOST_GROWTH = 100
"""Times the zip's own size. Images hardly shrink, and labels to about a tenth."""
ALWAYS_ALLOWED_BYTES = 256 << 20

_LONGEST_LINK = 4096
_BY_HAND = "If you trust it, unpack it yourself and import the folder."


def is_zip(path: Path) -> bool:
    return path.is_file() and (path.suffix.lower() == ".zip" or (not path.suffix and zipfile.is_zipfile(path)))


@contextmanager
def unpacked(path: Path, progress: Progress) -> Iterator[Path]:
    """Yields a temporary folder. Errors raised meanwhile name the files in it as parts of the zip."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    # In the cache, since the system's temporary folder may be held in memory.
    with TemporaryDirectory(prefix=".import-", dir=cache_folder()) as scratch:
        folder = Path(scratch).resolve() / path.stem
        folder.mkdir()
        _unpack(path, folder, progress)
        try:
            yield folder
        except InputError as error:
            raise InputError(str(error).replace(str(folder), str(path))) from error


def wrapped(folder: Path) -> Path:
    """The folder within, where there is nothing else, as when a folder was zipped rather than its content."""
    entries = [entry for entry in folder.iterdir() if not _is_litter(entry.name) and not entry.name.startswith(".")]
    return wrapped(entries[0]) if len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink() else folder


def _unpack(path: Path, folder: Path, progress: Progress) -> None:
    place = str(path)
    try:
        with zipfile.ZipFile(path) as archive:
            entries = _entries(path, archive)
            files = {name: _followed(path, archive, name, entries) for name in entries}
            _check_size(path, sum(entry.file_size for entry in files.values()), folder)
            with progress.task("Unpacking", len(files)) as advance:
                for name, entry in files.items():
                    place = f"{path}, at {name}"
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    # `zipfile` stops at the size that the entry declares, so the check above holds.
                    with archive.open(entry) as packed, (folder / name).open("xb") as file:
                        shutil.copyfileobj(packed, file)
                    advance(1)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise InputError(f"{place}: is damaged or not a zip file ({error}). Download or pack it again.") from error
    except OSError as error:
        raise InputError(f"{place}: cannot be unpacked ({error.strerror}). {_BY_HAND}") from error


def _entries(path: Path, archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Files and links, by their checked paths."""
    if len(archive.infolist()) > MOST_ENTRIES:
        raise InputError(f"{path}: has more than the limit of {MOST_ENTRIES:,} entries. {_BY_HAND}")
    entries: dict[str, zipfile.ZipInfo] = {}
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")
        parts = name.split("/")
        if name.startswith("/") or ".." in parts or any(PureWindowsPath(part).drive for part in parts):
            raise InputError(f"{path}: the entry {entry.filename!r} would leave the folder. Pack it again without it.")
        if name.endswith("/") or any(map(_is_litter, parts)):
            continue
        if entry.flag_bits & 1:
            raise InputError(f"{path}: is encrypted. {_BY_HAND}")
        # `zipfile` expands a block of the other methods whole, whatever size the entry declares.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path}, at {name}: is not compressed by deflate. {_BY_HAND}")
        if entries.setdefault(posixpath.normpath(name), entry) is not entry:
            raise InputError(f"{path}: has two entries named {name!r}. Pack it again with one.")
    return entries


def _followed(
    path: Path, archive: zipfile.ZipFile, name: str, entries: Mapping[str, zipfile.ZipInfo]
) -> zipfile.ZipInfo:
    """No link is ever made: one to a file of the zip becomes a copy."""
    if not _is_link(entries[name]):
        return entries[name]
    with archive.open(entries[name]) as link:
        target = link.read(_LONGEST_LINK).decode(errors="replace")
    found = entries.get(posixpath.normpath(posixpath.join(posixpath.dirname(name), target)))
    if found is None or _is_link(found):
        raise InputError(f"{path}: {name!r} links to {target!r}, which is not a file in the zip. Pack the file itself.")
    return found


def _check_size(path: Path, size: int, folder: Path) -> None:
    if size > min(MOST_BYTES, max(ALWAYS_ALLOWED_BYTES, MOST_GROWTH * path.stat().st_size)):
        raise InputError(
            f"{path}: would unpack to {size >> 20:,} MiB. The limits are {MOST_GROWTH} times its size and "
            f"{MOST_BYTES >> 30} GiB. {_BY_HAND}"
        )
    if size > shutil.disk_usage(folder).free:
        raise InputError(f"{path}: needs {size >> 20:,} MiB in {cache_folder()}. Make room, or set HARNESS_CACHE.")


def _is_link(entry: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(entry.external_attr >> 16)


def _is_litter(name: str) -> bool:
    return name in ("__MACOSX", ".DS_Store") or name.startswith("._")
