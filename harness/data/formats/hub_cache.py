"""A split of a data set, by way of `datasets`, as a folder in the cache: image files and a Parquet of all else."""

import hashlib
import io
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock
from PIL import Image

from harness.data.files import replacing, write_whole
from harness.data.formats.csv_file import heading, names_an_image
from harness.data.formats.hints import Hints
from harness.data.formats.splits import chosen_split
from harness.data.hub.failures import UnreachableError, explained
from harness.data.hub.repository import COMMIT, MAIN, Repository
from harness.data.machine import cache_folder
from harness.data.progress import Progress
from harness.errors import InputError, listing, needs_extra

HUB = "hf://datasets/"
MOST_IMAGES = 1_000_000
FILE_COLUMN = "__file__"
_SAVED = ("state.json", "dataset_dict.json")
_NAME_COLUMNS = ("filename", "imagefilename", "imagename", "imagepath")
_UNSAFE = re.compile(r'[<>:"|?*\x00-\x1f]|(^|/)(\.|/|$)|[^/]{200}')


class About(msgspec.Struct):
    split: str
    features: dict[str, Any]
    """As `datasets` describes the columns, with the names of a `ClassLabel`."""
    image_root: str | None
    """Of a local folder whose images are files already."""
    notes: list[str]


@dataclass(frozen=True)
class Source:
    title: str
    path: str
    """What `datasets` is given."""
    commit: str | None = None
    file: Path | None = None
    notes: tuple[str, ...] = ()


def cached_split(address: str, hints: Hints) -> tuple[Path, About]:
    """The folder of `rows.parquet` and `images`. It is written once for each commit, or state of the local files."""
    source = _on_the_hub(address) if address.startswith(HUB) else _local(Path(address).resolve())
    state = source.commit or _state(source.file or Path(source.path))
    folder = cache_folder() / "datasets" / _digest([source.path, str(source.file), state, hints.split, hints.to_train])
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not (folder / "about.json").is_file():
            with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
                about = _write(source, hints, folder, Path(scratch))
            write_whole(folder / "about.json", msgspec.json.encode(about))
    about = msgspec.json.decode((folder / "about.json").read_bytes(), type=About)
    about.notes += source.notes
    return folder, about


def _on_the_hub(address: str) -> Source:
    """Pinned to a commit, so that the cache is never stale and no file changes midway."""
    name, _, revision = address.removeprefix(HUB).strip("/").partition("@")
    repository = Repository(name)
    if COMMIT.fullmatch(revision):
        return Source(address, name, revision)
    last_seen = cache_folder() / "datasets" / f"{_digest([name, revision or MAIN])}.commit"
    try:
        commit = repository.snapshot(revision or MAIN).commit
    except UnreachableError:
        if not last_seen.is_file():
            raise
        commit = last_seen.read_text()
        return Source(address, name, commit, notes=(f"The Hub gave no answer, so {name} is as of {commit[:12]}.",))
    write_whole(last_seen, commit.encode())
    return Source(address, name, commit)


def _local(path: Path) -> Source:
    return Source(str(path), str(path)) if path.is_dir() else Source(str(path), "parquet", file=path)


def _state(path: Path) -> list[tuple[str, int, int]]:
    files = [file for file in sorted(path.rglob("*")) if file.is_file()] if path.is_dir() else [path]
    inside_cache = cache_folder().resolve()
    return [
        (str(file), (status := file.stat()).st_size, status.st_mtime_ns)
        for file in files
        if not file.is_relative_to(inside_cache) or path.is_relative_to(inside_cache)
    ]


def _digest(identity: object) -> str:
    return hashlib.sha256(repr(identity).encode(errors="replace")).hexdigest()[:16]


def _write(source: Source, hints: Hints, folder: Path, scratch: Path) -> About:
    with needs_extra("datasets"):
        import datasets

    with _quietly(datasets), _explained(source):
        is_saved = not source.commit and any(Path(source.path, name).is_file() for name in _SAVED)
        rows, split, notes = _saved(datasets, source, hints) if is_saved else _built(datasets, source, hints, scratch)
    pictures = [name for name, feature in rows.features.items() if isinstance(feature, datasets.Image)]
    if not pictures:
        raise InputError(
            f"{source.title}: none of its columns ({listing(rows.features)}) is an Image. Pass a data set that has "
            "an image and its objects in each row."
        )
    if not 0 < len(rows) <= MOST_IMAGES:
        raise InputError(f"{source.title}: {split} has {len(rows):,} images. Pass a split of 1 to {MOST_IMAGES:,}.")
    table, image = rows.data.table, "image" if "image" in pictures else pictures[0]
    root, names = _image_files(source, table, image, folder / "images", scratch)
    with replacing(folder / "rows.parquet") as file:
        pq.write_table(table.drop_columns(pictures).append_column(FILE_COLUMN, pa.array(names)), file)
    return About(split, rows.features.to_dict(), root, notes)


def _built(datasets: Any, source: Source, hints: Hints, scratch: Path) -> tuple[Any, str, list[str]]:
    config, _, asked = (hints.split or "").rpartition("/")
    builder = datasets.load_dataset_builder(
        source.path,
        config or None,
        data_files={"test": str(source.file)} if source.file else None,
        revision=source.commit,
        cache_dir=str(scratch),
    )
    files = builder.config.data_files
    split, notes = _chosen_split(source, list(map(str, files)), replace(hints, split=asked))
    builder.config.data_files = type(files)({split: files[split]})  # the other splits are not downloaded
    if source.commit:
        Progress().say(f"Fetching {split} of {source.title}")
    builder.download_and_prepare(verification_mode="no_checks")
    return builder.as_dataset(split), split, notes


def _saved(datasets: Any, source: Source, hints: Hints) -> tuple[Any, str, list[str]]:
    """A folder that `save_to_disk` wrote."""
    saved = datasets.load_from_disk(source.path)
    splits = saved if isinstance(saved, dict) else {str(saved.split or "test"): saved}
    split, notes = _chosen_split(source, list(splits), hints)
    return splits[split], split, notes


def _chosen_split(source: Source, splits: list[str], hints: Hints) -> tuple[str, list[str]]:
    """`datasets` gives a name to the only split, too, which then says nothing."""
    return (splits[0], []) if len(splits) == 1 and not hints.split else chosen_split(source.title, splits, hints)


def _image_files(source: Source, table: Any, image: str, folder: Path, scratch: Path) -> tuple[str | None, list[str]]:
    """Writes the images as they are encoded, unless they are files of a local folder. Returns that, and their names."""
    paths = [path or "" for path in pc.struct_field(table[image], "path").to_pylist()]
    contents = pc.struct_field(table[image], "bytes")
    home = _home(source)
    if not source.commit and contents.null_count == len(table) and all(_is_inside(path, [home]) for path in paths):
        root = Path(os.path.commonpath([(home / path).parent for path in paths]))
        return str(root), [(home / path).relative_to(root).as_posix() for path in paths]

    named = [table[name].to_pylist() for name in table.column_names if heading(name) in _NAME_COLUMNS]
    names = _safe_names([*named, paths, [path.replace("\\", "/").rpartition("/")[2] for path in paths]], len(table))
    with Progress().task("Writing images", len(table)) as advance:
        for row, (cell, path) in enumerate(zip(contents, paths, strict=True)):
            place = f"{source.title}, row {row}"
            if not cell.is_valid and not _is_inside(path, [home, scratch]):
                raise InputError(f"{place}: its image {path!r} is not in the data set. Put the image's bytes there.")
            try:
                content = cell.as_py() if cell.is_valid else (home / path).read_bytes()
                with Image.open(io.BytesIO(content)) as opened:
                    suffix = str(opened.format).lower().replace("jpeg", "jpg")
                names[row] += "" if names_an_image(names[row]) else f".{suffix}"
                write_whole(folder / names[row], content)
            except (OSError, Image.DecompressionBombError) as error:
                raise InputError(f"{place}: its image cannot be stored ({error}). Replace or remove it.") from error
            advance(1)
    return None, names


def _home(source: Source) -> Path:
    """Where the data set's own files are."""
    if not source.commit:
        return source.file.parent if source.file else Path(source.path)
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE).absolute() / f"datasets--{source.path.replace('/', '--')}"


def _is_inside(path: str, folders: list[Path]) -> bool:
    """A row must not make us read any other file or address."""
    file = Path(os.path.normpath(folders[0] / path))
    return bool(path) and "://" not in path and any(file.is_relative_to(folder.absolute()) for folder in folders)


def _safe_names(candidates: list[list[Any]], count: int) -> list[str]:
    """The first list whose names are distinct and stay inside a folder, or else the rows' numbers."""
    for written in candidates:
        names = [str(name or "").replace("\\", "/").removeprefix("./") for name in written]
        stems = {name.casefold().rpartition(".")[0] if names_an_image(name) else name.casefold() for name in names}
        if len(stems) == count and not any(map(_UNSAFE.search, names)):
            return names
    return [f"{row:06d}" for row in range(count)]


@contextmanager
def _quietly(datasets: Any) -> Iterator[None]:
    """Its own bars would fill a log. A terminal keeps them, as a download can be long."""
    were_off = datasets.are_progress_bars_disabled()
    if not os.isatty(2):
        datasets.disable_progress_bars()
    try:
        yield
    finally:
        if not were_off:
            datasets.enable_progress_bars()


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each of its builders fails in its own way
        cause = error.__cause__ if type(error).__name__ == "DatasetGenerationError" and error.__cause__ else error
        if "scripts are no longer supported" in str(cause):
            raise InputError(
                f"{source.title}: is loaded by a script, and no data set's code is run. "
                "If the Hub has converted it, add @refs/convert/parquet."
            ) from None
        if configs := re.search(r"(?:available configs|Available): (\[.*?\])", str(cause)):
            raise InputError(f"{source.title}: has the subsets {configs[1]}. Pass --split SUBSET/SPLIT.") from None
        with explained(source.title):
            raise ValueError(f"cannot be loaded ({cause})") if not isinstance(cause, OSError) else cause from None
