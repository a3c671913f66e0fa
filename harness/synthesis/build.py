"""Builds a whole benchmark from a seed, and renders the images of one that has only its labels."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from harness.data.benchmark import FORMAT_VERSION, MANIFEST_FILE, Benchmark, Generator, Manifest, Split
from harness.data.benchmark_writer import write_split
from harness.data.files import write_whole
from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError, counted
from harness.runs.cluster.plan import Workers
from harness.synthesis.aerial import AERIAL
from harness.synthesis.blueprint import AnyBlueprint
from harness.synthesis.labelling import coco_labels, drifted_files
from harness.synthesis.payload import PAYLOAD
from harness.synthesis.studio import render_missing

_BLUEPRINTS: tuple[AnyBlueprint, ...] = (AERIAL, PAYLOAD)


def origin_of(benchmark: Benchmark) -> tuple[AnyBlueprint, int]:
    """The blueprint and the seed that the benchmark was made from."""
    generator = benchmark.manifest.generator
    for blueprint in _BLUEPRINTS:
        if generator and generator == blueprint.generator(generator.seed):
            return blueprint, generator.seed
    raise InputError(
        f"{benchmark.folder}: this release cannot render its images. "
        "Copy its images folder whole, or name its Hub copy as hf://ORG/NAME@REV."
    )


def build_like(
    original: Benchmark,
    seed: int | None,
    out: Path | None,
    splits: Sequence[str],
    progress: Progress,
    workers: Workers,
) -> Benchmark:
    """A whole benchmark of the original's design: a fresh one from another seed, or else a checked copy."""
    blueprint, own_seed = origin_of(original)
    seed = own_seed if seed is None else seed
    fresh = seed != own_seed
    version = f"{original.manifest.version.partition('+')[0]}+seed{seed}" if fresh else original.manifest.version
    out = out or Path(f"{blueprint.name}-{version}")
    if out.resolve() == original.folder.resolve():
        raise InputError(f"{out}: is the benchmark that is being copied. Choose another --out.")
    built = build_benchmark(blueprint, out, version, seed, splits, progress, workers)
    for split in [] if fresh else set(splits) & set(original.manifest.splits):
        _render_checked(original, original.split(split), out, progress, workers)
    return built


def build_benchmark(
    blueprint: AnyBlueprint,
    folder: Path,
    version: str,
    seed: int,
    splits: Sequence[str],
    progress: Progress,
    workers: Workers = None,
) -> Benchmark:
    """Render `splits` into `folder`. Splits that an earlier build with this seed left there are kept."""
    planned = {split: blueprint.shots_of(split, seed) for split in splits}
    built = _earlier_splits(folder, blueprint.generator(seed))
    for split, shots in planned.items():
        notes = render_missing(blueprint, shots, folder, progress, workers)
        labels = sum(not one["iscrowd"] for _, shot in shots for one in blueprint.annotations(shot, notes[shot.file]))
        built[split] = write_split(folder, split, coco_labels(blueprint, shots, notes), len(shots), labels)
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            name=blueprint.name,
            version=version,
            task=blueprint.task,
            status="draft",
            rules=blueprint.rules,
            taxonomy=blueprint.taxonomy,
            generator=blueprint.generator(seed),
            splits={name: built[name] for name in blueprint.splits if name in built},
        )
        Benchmark(folder, manifest).save()
    return Benchmark.open(folder)


def render_images(benchmark: Benchmark, data: Dataset, progress: Progress, workers: Workers) -> None:
    """Render the images of `data` into the benchmark's cache, and check that they show what its labels say."""
    _render_checked(benchmark, data, benchmark.cache, progress, workers)


def _render_checked(benchmark: Benchmark, data: Dataset, folder: Path, progress: Progress, workers: Workers) -> None:
    assert data.split is not None
    (blueprint, seed), wanted = origin_of(benchmark), set(data.images.files)
    shots = [(shoot, shot) for shoot, shot in blueprint.shots_of(data.split, seed) if shot.file in wanted]
    notes = render_missing(blueprint, shots, folder, progress, workers)
    if drifted := drifted_files(data, {shot.file: blueprint.annotations(shot, notes[shot.file]) for _, shot in shots}):
        raise InputError(
            f"{folder}: {counted(len(drifted), f'rendered {blueprint.noun}')}, such as {drifted[0]}, differ from the "
            f"labels of {benchmark.title}. Reinstall the harness, delete that folder and try again."
        )


def _earlier_splits(folder: Path, generator: Generator) -> dict[str, Split]:
    """Also claims the folder, since two seeds can give one file name to different images."""
    claim, mine = folder / "rendered" / "generator.json", msgspec.json.encode(generator)
    earlier = Benchmark.open(folder).manifest if (folder / MANIFEST_FILE).exists() else None
    if earlier and (earlier.generator != generator or earlier.hub):
        raise InputError(f"{folder}: already holds {earlier.name}@{earlier.version}. Choose another --out.")
    if claim.exists() and claim.read_bytes() != mine:
        raise InputError(f"{folder}: holds an unfinished build from another seed or release. Choose another --out.")
    write_whole(claim, mine)
    return dict(earlier.splits) if earlier else {}
