"""Writes labelled images as a benchmark's folder: whole, or not at all."""

import filecmp
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

import msgspec

from harness.data.benchmark import FORMAT_VERSION, MANIFEST_FILE, Benchmark, Manifest, Split, Status, Word, labels_file
from harness.data.catalogue import shipped_by_title
from harness.data.files import files_sha256, write_whole
from harness.data.formats import coco
from harness.data.machine import usable_cores
from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError

_STAGE = ".unfinished"
_MOVING = ".moving"
_LONGEST_STEM_BYTES = 180
_QUIET = Progress(quiet=True)


def write_split(folder: Path, split: str, content: bytes, images: int, labels: int) -> Split:
    """Store a split's COCO document, and return its entry for the manifest."""
    path = labels_file(folder, split)
    coco.write_labels(path, content)
    return Split(images, labels, files_sha256([path]))


def write_benchmark(
    data: Dataset,
    folder: Path,
    *,
    name: str,
    version: str,
    status: Status,
    taxonomy: Mapping[str, Sequence[str]] | None = None,
    files: Mapping[str, bytes] | None = None,
    content: Callable[[int], bytes] | None = None,
    progress: Progress = _QUIET,
) -> Benchmark:
    """Make `data` the `test` split of a benchmark, scored by `data.rules`, with its images renamed by `flat_names`.

    `files` are stored beside the manifest, such as the card. `content` gives the file of the image in a row, if it is
    not to be copied. `folder` must be new or empty, or hold a draft of this name, which is replaced. Writing a frozen
    version again changes nothing, and is refused unless it comes out the same.
    """
    earlier = check_destination(folder, name, version)
    if not len(data.images):
        raise InputError(f"{data.name}: has no images, so no benchmark can be made of it.")
    flat = replace(data, images=replace(data.images, files=flat_names(data.images.files)))
    sliced = data.images.attributes | {key: data.labels.attributes[key] for key in data.rules.objects}
    with _staging(folder) as stage:
        _write_images(data, [stage / "images" / file for file in flat.images.files], content, progress)
        for file, text in (files or {}).items():
            write_whole(stage / file, text)
        labels = int((~data.labels.ignored).sum())
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            name=name,
            version=version,
            task=data.task,
            status=status,
            rules=data.rules,
            taxonomy={key: one.values for key, one in sliced.items()}
            | {key: tuple(values) for key, values in (taxonomy or {}).items()},
            splits={"test": write_split(stage, "test", coco.labels_json(flat), len(data.images), labels)},
        )
        Benchmark(stage, manifest).save()
        if earlier is None or earlier.status == "draft":
            _publish(stage, folder)
        elif msgspec.structs.replace(earlier, hub=None) != manifest or not _has_same_images(stage, folder):
            raise InputError(
                f"{folder}: holds {name}@{earlier.version}, which is frozen and differs from this. "
                "Choose another version and folder."
            )
    return Benchmark.open(folder)


def check_destination(folder: Path, name: str, version: str) -> Manifest | None:
    """Refuse what `write_benchmark` would, before any long work. Returns the manifest that is already there."""
    for what, word in (("name", name), ("version", version)):
        try:
            msgspec.convert(word, Word)
        except msgspec.ValidationError as error:
            raise InputError(f"The {what} {word!r} cannot be part of a path. Use letters, digits and _.+-") from error
    if f"{name}@{version}" in shipped_by_title():
        raise InputError(f"{name}@{version} comes with the harness, and runs would confuse them. Choose another name.")
    if (folder / MANIFEST_FILE).is_file():
        earlier = Benchmark.open(folder).manifest
        if earlier.name != name or earlier.generator:
            raise InputError(f"{folder}: already holds {earlier.name}@{earlier.version}. Choose another folder.")
        return earlier
    if folder.exists() and (not folder.is_dir() or set(folder.iterdir()) - {folder / _STAGE, *_moved_out(folder)}):
        raise InputError(f"{folder}: is not an empty folder. Choose another, or empty it.")
    return None


def flat_names(files: Sequence[str]) -> list[str]:
    """Names for one folder that differ even where letter case does not count. A plain name is kept if it can be."""
    names = [""] * len(files)
    taken: set[str] = set()
    for row in sorted(range(len(files)), key=lambda row: "/" in files[row]):
        parts = [part for part in files[row].split("/") if part.strip(".")]
        path = PurePosixPath(re.sub(r'[\\:*?"<>|\x00-\x1f]', "_", "_".join(parts)).lstrip(".") or "image")
        stem = path.stem.encode(errors="replace")[-_LONGEST_STEM_BYTES:].decode(errors="ignore").lstrip(".")
        name, number = stem + path.suffix, 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem}-{number}{path.suffix}"
        taken.add(name.casefold())
        names[row] = name
    return names


def _write_images(
    data: Dataset, targets: Sequence[Path], content: Callable[[int], bytes] | None, progress: Progress
) -> None:
    def write(row: int) -> None:
        if content:
            targets[row].write_bytes(content(row))
        elif data.image_path(row).is_file():
            shutil.copyfile(data.image_path(row), targets[row])
        else:
            raise InputError(f"{data.image_path(row)}: no such file. Put it there, or take it out of the labels.")

    targets[0].parent.mkdir()
    with ThreadPoolExecutor(usable_cores()) as pool, progress.task("Writing images", len(targets)) as advance:
        try:
            for _ in pool.map(write, range(len(targets))):
                advance(1)
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """Inside the folder, which may be a mount point or the working directory, and so cannot be swapped."""
    stage, is_new = folder / _STAGE, not folder.exists()
    try:
        _clear(folder)
        stage.mkdir(parents=True)
        yield stage
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}). Make room, or choose another.") from error
    finally:
        with suppress(OSError):
            _clear(folder)
            if is_new:
                folder.rmdir()


def _clear(folder: Path) -> None:
    """Remove what an attempt left behind."""
    for entry in _moved_out(folder):
        entry.replace(folder / _STAGE / entry.name)
    shutil.rmtree(folder / _STAGE, ignore_errors=True)


def _moved_out(folder: Path) -> list[Path]:
    """What an attempt had put in place when it was stopped, short of making the folder a benchmark."""
    listed = folder / _STAGE / _MOVING
    names = listed.read_text().splitlines() if listed.exists() and not (folder / MANIFEST_FILE).exists() else []
    return [entry for entry in folder.glob("*") if entry.name in names]


def _publish(stage: Path, folder: Path) -> None:
    """The manifest goes last, as it is what makes the folder a benchmark."""
    replaced = stage / _STAGE
    entries = sorted(stage.iterdir(), key=lambda entry: entry.name == MANIFEST_FILE)
    (stage / _MOVING).write_text("\n".join(entry.name for entry in entries))
    replaced.mkdir()
    for entry in entries:
        if entry.is_dir() and (folder / entry.name).exists():
            (folder / entry.name).rename(replaced / entry.name)
        entry.replace(folder / entry.name)


def _has_same_images(stage: Path, folder: Path) -> bool:
    """The manifest vouches for the labels, and the card may be edited after freezing."""
    names = [file.name for file in (stage / "images").iterdir()]
    return len(filecmp.cmpfiles(stage / "images", folder / "images", names, shallow=False)[0]) == len(names)
