"""The folder of a built site. It lists the files that the build made, and the build touches no others."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec

from harness.data.files import read_bytes, write_whole
from harness.errors import InputError, listing

LISTING_FILE = ".harness-site.json"


def listed_files(out: Path) -> set[str]:
    path = out / LISTING_FILE
    if not path.exists():
        return set()
    try:
        return msgspec.json.decode(read_bytes(path), type=set[str])
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: is damaged ({error}). Build into a new folder.") from error


def write_site(out: Path, files: Mapping[str, bytes]) -> None:
    before = listed_files(out)
    if escaping := sorted(name for name in before | files.keys() if not is_inside(out, name)):
        raise InputError(f"{out}: {listing(escaping, 3)} would lie outside it or behind a link. Build in a new folder.")
    if foreign := sorted(name for name in files.keys() - before if (out / name).exists()):
        raise InputError(f"{out}: has {listing(foreign, 3)}, which no build made. Pass an --out that is new or empty.")
    _list(out, before | files.keys())  # first, so that the next build knows its own files if this one is killed
    for name, content in files.items():
        if not (name in before and (out / name).is_file() and (out / name).read_bytes() == content):
            write_whole(out / name, content)
    for name in before - files.keys():
        (out / name).unlink(missing_ok=True)
        for folder in PurePosixPath(name).parents[:-1]:
            with suppress(OSError):  # it holds other files
                (out / folder).rmdir()
    _list(out, files)


def is_inside(out: Path, name: str) -> bool:
    """Whether the name leads straight to a place in the folder, through no link and no `..`."""
    home = out.resolve()
    return "\0" not in name and (place := (home / name).resolve()) == home / name and home in place.parents


def _list(out: Path, names: Iterable[str]) -> None:
    write_whole(out / LISTING_FILE, msgspec.json.encode(sorted(names)))
