"""A data set repository, through the Hub's own client, which chooses between Xet and Git LFS."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, constants, get_token
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import disable_progress_bars, validate_repo_id  # type: ignore[attr-defined]

from harness.data.benchmark import MANIFEST_FILE, Benchmark, Manifest
from harness.data.files import files_sha256
from harness.data.hub import layout
from harness.data.hub.failures import LOG_IN, NoRevisionError, explained
from harness.errors import InputError

COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
MAIN = "main"
_KIND = "dataset"


@dataclass(frozen=True)
class Snapshot:
    """The repository at one commit."""

    commit: str
    private: bool
    sizes: dict[str, int]


class Repository:
    def __init__(self, name: str, writing: bool = False) -> None:
        if not _is_repository_name(name):
            raise InputError(f"{name!r} is not a repository's name. Write ORG/NAME, in letters, digits, -, _ and dots.")
        if writing and not get_token():
            raise InputError(f"hf://{name}: a push needs a Hub token, and none is set. {LOG_IN}, with write access.")
        self.name = name
        self.address = f"hf://{name}"
        self._api = HfApi(token=writing or None)

    def snapshot(self, revision: str) -> Snapshot:
        place = f"{self.address}@{revision}"
        with explained(place):
            info = self._api.dataset_info(
                self.name, revision=revision, files_metadata=True, timeout=constants.HF_HUB_ETAG_TIMEOUT
            )
        if not info.sha or not COMMIT.fullmatch(info.sha):
            raise InputError(f"{place}: the answer names no commit. Check that HF_ENDPOINT is a Hub.")
        return Snapshot(info.sha, bool(info.private), {file.rfilename: file.size or 0 for file in info.siblings or ()})

    def find(self, revision: str) -> Snapshot | None:
        try:
            return self.snapshot(revision)
        except NoRevisionError:
            return None

    def place(self, snapshot: Snapshot, path: str) -> str:
        return f"{self.address}@{snapshot.commit[:12]}/{path}"

    def fetch(self, snapshot: Snapshot, path: str, scratch: Path, most_bytes: int, sha256: str | None = None) -> Path:
        """Download a file to `scratch / path`. The client's own cache is left out of it, so no second copy stays."""
        place, file = self.place(snapshot, path), scratch / path
        if path not in snapshot.sizes:
            raise InputError(f"{place}: no such file. Name a repository and revision that `harness data push` wrote.")
        layout.check_size(place, snapshot.sizes[path], most_bytes)
        with explained(place), disable_progress_bars():
            self._api.hf_hub_download(
                self.name, path, repo_type=_KIND, revision=snapshot.commit, local_dir=scratch, cache_dir=scratch
            )
        layout.check_size(place, file.stat().st_size, most_bytes)
        if sha256 and files_sha256([file]) != sha256:
            raise InputError(
                f"{place}: is corrupt, as it does not have the checksum in {MANIFEST_FILE}, and was discarded. "
                "Run the command again. If it fails again, the publisher must push the benchmark again."
            )
        return file

    def manifest(self, snapshot: Snapshot, scratch: Path) -> Manifest:
        file = self.fetch(snapshot, MANIFEST_FILE, scratch, layout.MOST_MANIFEST_BYTES)
        try:
            return Benchmark.open(scratch).manifest
        except InputError as error:
            raise InputError(str(error).replace(str(file), self.place(snapshot, MANIFEST_FILE))) from error

    def claim(self, private: bool) -> None:
        """Create the repository if need be, and make sure that the token may write to it."""
        with explained(self.address):
            self._api.create_repo(self.name, repo_type=_KIND, private=private or None, exist_ok=True)
            self._api.auth_check(self.name, repo_type=_KIND, write=True)

    def commit(self, parent: Snapshot, files: Mapping[str, Path | bytes], removed: Iterable[str], message: str) -> str:
        """The new commit, or `parent` if nothing differs. The Hub refuses it if `parent` is no longer the latest."""
        with explained(self.address):
            added = [CommitOperationAdd(path, content) for path, content in files.items()]
            return self._api.create_commit(
                self.name,
                [*added, *map(CommitOperationDelete, removed)],
                commit_message=message,
                repo_type=_KIND,
                parent_commit=parent.commit,
            ).oid

    def tag(self, tag: str, commit: str, move: bool) -> None:
        with explained(f"{self.address}@{tag}"):
            if move:
                self._api.delete_tag(self.name, tag=tag, repo_type=_KIND)
            self._api.create_tag(self.name, tag=tag, revision=commit, repo_type=_KIND)


def _is_repository_name(name: str) -> bool:
    try:
        validate_repo_id(name)
    except HFValidationError:
        return False
    return "/" in name
