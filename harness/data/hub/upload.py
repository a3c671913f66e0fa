"""Publishes a benchmark as one commit, tags its version, and pins the commit in the local manifest."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import msgspec
from msgspec.structs import replace

from harness.data.benchmark import MANIFEST_FILE, Benchmark, HubCopy, Manifest, missing_files
from harness.data.hub import layout
from harness.data.hub.card import card_files
from harness.data.hub.labels import check_labels, check_split_count
from harness.data.hub.repository import COMMIT, MAIN, Repository, Snapshot
from harness.data.hub.shards import write_shards
from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError, counted, listing


@dataclass(frozen=True)
class _Target:
    """What the repository holds before the push."""

    head: Snapshot
    tagged: str | None
    """The commit that has the version's tag."""
    frozen: Manifest | None
    """The manifest there, if it forbids change."""


def push_benchmark(
    benchmark: Benchmark, repo: str, private: bool, ready: Callable[[str], Dataset], progress: Progress
) -> Benchmark:
    """`ready` gives a split with its images in place. It can take long, so all that can be checked comes first."""
    manifest = benchmark.manifest
    repository = Repository(repo, writing=True)
    _check_benchmark(benchmark)
    files = card_files(benchmark)
    repository.claim(private)
    _inspect(repository, manifest, private)

    splits = {split: ready(split) for split in manifest.splits}
    sources = _sources(benchmark, splits)
    layout.hub_cache().mkdir(parents=True, exist_ok=True)
    # In the cache, since the system's temporary folder may be held in memory.
    with TemporaryDirectory(prefix=".push-", dir=layout.hub_cache()) as scratch:
        shards = write_shards(splits, sources, Path(scratch), progress)
        target = _inspect(repository, manifest, private)  # again, as others may have pushed meanwhile
        if target.tagged and target.frozen:
            if target.frozen.hub is None or target.frozen.hub.shards != shards:
                raise _frozen_error(repository, manifest, "other image shards")
            commit = target.tagged
        else:
            files |= {f"{layout.SHARD_FOLDER}/{shard.file}": Path(scratch, shard.file) for shard in shards}
            files |= {layout.labels_path(split): benchmark.labels_file(split) for split in splits}
            files[MANIFEST_FILE] = msgspec.toml.encode(replace(manifest, hub=HubCopy(repo, shards=shards)))
            stale = [path for path in target.head.sizes if layout.belongs_to_a_split(path) and path not in files]
            progress.say(f"Uploading {counted(len(shards), 'shard')} to {repository.address}")
            commit = repository.commit(target.head, files, stale, f"Publish {benchmark.title}")
    if commit != target.tagged:
        repository.tag(manifest.version, commit, move=target.tagged is not None)

    pinned = Benchmark(benchmark.folder, replace(manifest, hub=HubCopy(repo, commit, shards)))
    pinned.save()
    if any(data.image_root.parent != benchmark.folder for data in splits.values()):
        _link_images(sources, pinned.cache / "images")
    return pinned


def _check_benchmark(benchmark: Benchmark) -> None:
    manifest, path = benchmark.manifest, benchmark.folder / MANIFEST_FILE
    if benchmark.folder.resolve().is_relative_to(layout.hub_cache().resolve()):
        raise InputError(f"{benchmark.folder}: is the cache of a Hub copy. Copy it elsewhere, and push that folder.")
    version = manifest.version
    if ".." in version or version.endswith((".", ".lock")) or version in (MAIN, "HEAD") or COMMIT.fullmatch(version):
        raise InputError(f"{path}: the version {version!r} cannot be a Git tag. Give it one like v1.")
    check_split_count(path, len(manifest.splits))
    for split in manifest.splits:
        if not re.fullmatch(r"\w+", split) or split == "all":
            raise InputError(f"{path}: `datasets` cannot load a split named {split!r}. Rename it.")
        check_labels(benchmark, split)
    try:
        # The manifest is replaced, not written into, so it is the folder that must allow it.
        TemporaryFile(dir=benchmark.folder).close()
    except OSError as error:
        raise InputError(
            f"{path}: cannot be rewritten to pin the commit ({error.strerror}). Push from a copy that you can write to."
        ) from error


def _inspect(repository: Repository, manifest: Manifest, private: bool) -> _Target:
    """Refuse a repository in which the push would expose or overwrite what it should not."""
    head, tagged = repository.snapshot(MAIN), repository.find(manifest.version)
    if private and not head.private:
        raise InputError(
            f"{repository.address}: exists and is public. Make it private in its settings, or leave out --private."
        )
    latest = _manifest_at(repository, head)
    if latest and latest.name != manifest.name:
        raise InputError(f"{repository.address}: holds the benchmark {latest.name}. Choose another --repo.")
    if not latest and any(path.startswith((f"{layout.SHARD_FOLDER}/", "labels/")) for path in head.sizes):
        raise InputError(f"{repository.address}: holds a data set that is not a benchmark. Choose another --repo.")
    published = tagged and (latest if tagged.commit == head.commit else _manifest_at(repository, tagged))
    frozen = published if published and published.status == "frozen" else None
    if frozen:
        fields = [name for name in Manifest.__struct_fields__ if getattr(frozen, name) != getattr(manifest, name)]
        if changed := [name for name in fields if name != "hub"]:
            raise _frozen_error(repository, manifest, f"other {listing(changed)}")
    return _Target(head, tagged.commit if tagged else None, frozen)


def _manifest_at(repository: Repository, snapshot: Snapshot) -> Manifest | None:
    if MANIFEST_FILE not in snapshot.sizes:
        return None
    with TemporaryDirectory() as scratch:
        return repository.manifest(snapshot, Path(scratch))


def _frozen_error(repository: Repository, manifest: Manifest, difference: str) -> InputError:
    return InputError(
        f"{repository.address}@{manifest.version}: is frozen, and has {difference}. Push yours as a new version."
    )


def _sources(benchmark: Benchmark, splits: Mapping[str, Dataset]) -> dict[str, Path]:
    """One file for each name. Splits overlap, and a shipped image can differ slightly from its new rendering."""
    sources: dict[str, Path] = {}
    for data in sorted(splits.values(), key=lambda data: data.image_root.parent == benchmark.folder):
        if missing := missing_files(data, data.image_root):
            raise InputError(f"{data.image_root}: lacks {listing(missing, 3)}. Build the benchmark again.")
        sources |= {file: data.image_root / file for file in data.images.files}
    return sources


def _link_images(sources: Mapping[str, Path], folder: Path) -> None:
    """Pinning gives the benchmark a new cache folder. What cannot be linked into it is downloaded when needed."""
    for file, source in sources.items():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / file).hardlink_to(source)
