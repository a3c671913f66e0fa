"""Whether a worker would compute what its driver would."""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.errors import InputError, listing
from harness.runs.record import library_versions


def installed(libraries: Sequence[str]) -> dict[str, str]:
    versions = library_versions(libraries)
    return versions | {"aerial-harness": f"{versions['aerial-harness']} (code {_code_sha256()[:12]})"}


def refuse_differences(here: Mapping[str, object], wanted: Mapping[str, object], whose: str) -> None:
    if differing := [name for name in {**wanted, **here} if here.get(name) != wanted.get(name)]:
        pairs = (f"its {name} is {here.get(name, 'absent')}, not {wanted.get(name, 'absent')}" for name in differing)
        raise InputError(f"differs from {whose}: {listing(pairs, 4)}. Install the same on every node.")


@functools.cache
def _code_sha256() -> str:
    """Two checkouts of one version can differ."""
    package = Path(__file__).parents[2]
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        digest.update(f"{name}\n{(package / name).read_text('utf-8')}".encode())
    return digest.hexdigest()
