"""From the Hub to the cache. Nothing is kept until it has been checked, and no remote name becomes a path unchecked."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from msgspec.structs import replace

from harness.data.benchmark import MANIFEST_FILE, Benchmark, HubCopy, Shard, missing_files
from harness.data.files import files_sha256, read_text, write_whole
from harness.data.hub import layout
from harness.data.hub.failures import UnreachableError
from harness.data.hub.labels import check_labels, check_split_count
from harness.data.hub.repository import COMMIT, MAIN, Repository, Snapshot
from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError


def open_from_hub(address: str) -> Benchmark:
    """The benchmark at `ORG/NAME@REV`, without its images. If the Hub is out of reach, REV means what it last did."""
    name, at, revision = address.partition("@")
    repository = Repository(name)
    if at and (not revision.strip(".") or not revision.isprintable()):
        raise InputError(f"hf://{address}: names no revision. After the @, name a version, a branch or a commit.")
    revision = revision or MAIN
    home = layout.hub_cache() / repository.name
    if cached := _cached(home, revision):
        return cached
    # Hashed, since a revision may hold slashes and dots.
    last_answer = home / "refs" / hashlib.sha256(revision.encode()).hexdigest()
    try:
        snapshot = repository.snapshot(revision)
    except UnreachableError:
        if not last_answer.is_file() or not (cached := _cached(home, read_text(last_answer))):
            raise
        Progress().say(f"The Hub is out of reach, so hf://{address} is the cached commit {cached.folder.name[:12]}.")
        return cached
    benchmark = _cached(home, snapshot.commit) or _download_labels(repository, snapshot, home / snapshot.commit)
    write_whole(last_answer, snapshot.commit.encode())
    return benchmark


def download_images(benchmark: Benchmark, data: Dataset, progress: Progress) -> None:
    """Unpack the shards that hold images which `data` lacks. The shards themselves are not kept."""
    from harness.data.hub.shards import read_images  # brings pyarrow, which scoring by the labels does not need

    hub, split = benchmark.manifest.hub, data.split
    assert split is not None
    if hub is None or not any(shard.split == split for shard in hub.shards):
        raise InputError(f"{benchmark.title}: its Hub copy has no images of {split}. Its publisher must push again.")
    repository = Repository(hub.repo)
    with _scratch(benchmark.cache) as scratch:
        missing = set(missing_files(data, data.image_root))
        needed = {
            shard: files for shard, files in _contents(benchmark, hub, split).items() if missing.intersection(files)
        }
        if not needed:
            return
        # A clone of the repository has no commit in its manifest. The checksums still pin the content.
        snapshot = repository.snapshot(hub.commit or benchmark.manifest.version)
        with progress.task("Downloading images", sum(map(len, needed.values()))) as advance:
            for shard, files in needed.items():
                path = f"{layout.SHARD_FOLDER}/{shard.file}"
                packed = repository.fetch(snapshot, path, scratch, layout.MOST_SHARD_BYTES, shard.sha256)
                unpacked = scratch / "images"
                unpacked.mkdir(exist_ok=True)
                for file, content in read_images(packed, files, repository.place(snapshot, path)):
                    (unpacked / file).write_bytes(content)
                packed.unlink()
                # Only now, so that a shard that fails part way leaves no image behind.
                data.image_root.mkdir(parents=True, exist_ok=True)
                for file in files:
                    shutil.move(unpacked / file, data.image_root / file)
                advance(len(files))


def _contents(benchmark: Benchmark, hub: HubCopy, split: str) -> dict[Shard, list[str]]:
    files = benchmark.split(split).images.files
    shards = [shard for shard in hub.shards if shard.split == split]
    if len({shard.file for shard in shards}) < len(shards):
        raise InputError(f"{benchmark.title}: lists a shard of {split} twice. Its publisher must push again.")
    parts = zip(shards, layout.shard_rows(len(files), len(shards)), strict=True)
    return {shard: [files[row] for row in rows] for shard, rows in parts}


def _cached(home: Path, commit: str) -> Benchmark | None:
    """None also for a damaged copy, which is then fetched again."""
    if not COMMIT.fullmatch(commit):
        return None
    try:
        benchmark = Benchmark.open(home / commit)
        splits = benchmark.manifest.splits.items()
        whole = all(files_sha256([benchmark.labels_file(name)]) == split.labels_sha256 for name, split in splits)
    except (InputError, OSError):
        return None
    return benchmark if whole else None


def _download_labels(repository: Repository, snapshot: Snapshot, folder: Path) -> Benchmark:
    with _scratch(layout.hub_cache()) as scratch:
        manifest = repository.manifest(snapshot, scratch)
        check_split_count(repository.place(snapshot, MANIFEST_FILE), len(manifest.splits))
        for name, split in manifest.splits.items():
            path = layout.labels_path(name)
            file = repository.fetch(snapshot, path, scratch, layout.MOST_LABEL_BYTES, split.labels_sha256)
            try:
                check_labels(Benchmark(scratch, manifest), name)
            except InputError as error:
                raise InputError(str(error).replace(str(file), repository.place(snapshot, path))) from error
        hub = HubCopy(repository.name, snapshot.commit, manifest.hub.shards if manifest.hub else ())
        benchmark = Benchmark(folder, replace(manifest, hub=hub))
        for name in manifest.splits:
            write_whole(benchmark.labels_file(name), (scratch / layout.labels_path(name)).read_bytes())
        benchmark.save()
    return benchmark


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """An empty folder, for one process at a time. Its name is fixed so that what a killed one left is cleared."""
    folder = parent / ".download"
    parent.mkdir(parents=True, exist_ok=True)
    with FileLock(parent / ".download.lock"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
