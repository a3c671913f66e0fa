"""Finds the benchmark that a `--benchmark` value names."""

import re
from pathlib import Path

from harness.data.benchmark import MANIFEST_FILE, Benchmark
from harness.data.files import expanded
from harness.errors import InputError, listing

HUB_PREFIX = "hf://"

_PACKAGE = Path(__file__).parents[1]


def shipped(folder: str) -> Path:
    """One of the project's top-level data folders. A wheel holds them inside the package."""
    return _PACKAGE / folder if (_PACKAGE / folder).is_dir() else _PACKAGE.parent / folder


def shipped_benchmarks() -> list[Benchmark]:
    """By name, and the newest version last."""
    found = [Benchmark.open(file.parent) for file in shipped("benchmarks").glob(f"*/*/{MANIFEST_FILE}")]
    return sorted(found, key=lambda one: (one.manifest.name, [*map(int, re.findall(r"\d+", one.manifest.version))]))


def shipped_by_title() -> dict[str, Benchmark]:
    return {benchmark.title: benchmark for benchmark in shipped_benchmarks()}


def find_benchmark(spec: str) -> Benchmark:
    """`NAME`, `NAME@VERSION`, a folder, or `hf://ORG/NAME@REV`. To name a folder called `aerial`, write `./aerial`."""
    if spec.startswith(HUB_PREFIX):
        from harness.data.hub.download import open_from_hub

        return open_from_hub(spec.removeprefix(HUB_PREFIX))
    name, _, version = spec.casefold().partition("@")
    known = shipped_benchmarks()
    for benchmark in reversed(known):
        if benchmark.manifest.name == name and (not version or benchmark.manifest.version in (version, f"v{version}")):
            return benchmark
    path = expanded(spec)
    if path.exists():
        return Benchmark.open(path.parent if path.name == MANIFEST_FILE else path)
    raise InputError(
        f"{spec}: no such benchmark or folder. Name {listing(one.title for one in known)}, "
        f"a folder that `harness data build` wrote, or {HUB_PREFIX}ORG/NAME@REV."
    )
