"""Builds a whole benchmark from a seed, and renders the images of one that has only its labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from harness.data.benchmark import FORMAT_VERSION, MANIFEST_FILE, Benchmark, Generator, Manifest, Split, labels_file
from harness.data.files import files_sha256, write_whole
from harness.data.formats import coco
from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError, counted
from harness.synthesis.aerial.design import GENERATOR, GENERATOR_VERSION, Shoot, Shot, balanced_shoots
from harness.synthesis.aerial.labelling import RULES, TAXONOMY, coco_labels
from harness.synthesis.aerial.studio import TileNote, render_missing

SPLITS = ("mini", "val", "test")
_BOX_TOLERANCE_PX = 0.25


def tiles_of(split: str, seed: int) -> list[tuple[Shoot, Shot]]:
    if split not in SPLITS:
        raise InputError(f"--split {split}: the {GENERATOR} generator builds {', '.join(SPLITS)}.")
    shoots = balanced_shoots("test" if split == "mini" else split, seed)
    return [(shoot, shot) for shoot in shoots for shot in shoot.shots if shot.in_mini or split != "mini"]


def build_like(
    original: Benchmark,
    seed: int | None,
    out: Path | None,
    splits: Sequence[str],
    progress: Progress,
    workers: int | None,
) -> Benchmark:
    """A whole benchmark of the original's design: a fresh one from another seed, or else a checked copy."""
    generator = _usable_generator(original)
    fresh = seed is not None and seed != generator.seed
    seed = generator.seed if seed is None else seed
    version = f"{original.manifest.version.partition('+')[0]}+seed{seed}" if fresh else original.manifest.version
    out = out or Path(f"{GENERATOR}-{version}")
    if out.resolve() == original.folder.resolve():
        raise InputError(f"{out}: is the benchmark that is being copied. Choose another --out.")
    built = build_benchmark(out, version, seed, splits, progress, workers)
    for split in [] if fresh else set(splits) & set(original.manifest.splits):
        _render_checked(original, split, original.split(split), out, progress, workers)
    return built


def build_benchmark(
    folder: Path, version: str, seed: int, splits: Sequence[str], progress: Progress, workers: int | None = None
) -> Benchmark:
    """Render `splits` into `folder`. Splits that an earlier build with this seed left there are kept."""
    generator = Generator(GENERATOR, GENERATOR_VERSION, seed)
    built = _earlier_splits(folder, generator)
    for split, tiles in {split: tiles_of(split, seed) for split in splits}.items():
        notes = render_missing(tiles, folder, progress, workers)
        path = labels_file(folder, split)
        coco.write_labels(path, coco_labels(tiles, notes))
        labels = sum(not vehicle.ignored for _, shot in tiles for vehicle in notes[shot.file].vehicles)
        built[split] = Split(len(tiles), labels, files_sha256([path]))
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            name=GENERATOR,
            version=version,
            task="detection",
            status="draft",
            rules=RULES,
            taxonomy=TAXONOMY,
            generator=generator,
            splits={name: built[name] for name in SPLITS if name in built},
        )
        Benchmark(folder, manifest).save()
    return Benchmark.open(folder)


def render_images(benchmark: Benchmark, split: str, data: Dataset, progress: Progress, workers: int | None) -> None:
    """Render the images of `data` into the benchmark's cache, and check that they show what its labels say."""
    _render_checked(benchmark, split, data, benchmark.cache, progress, workers)


def _render_checked(
    benchmark: Benchmark, split: str, data: Dataset, folder: Path, progress: Progress, workers: int | None
) -> None:
    wanted = set(data.images.files)
    tiles = [tile for tile in tiles_of(split, _usable_generator(benchmark).seed) if tile[1].file in wanted]
    if drifted := drifted_files(data, render_missing(tiles, folder, progress, workers)):
        raise InputError(
            f"{folder}: {counted(len(drifted), 'rendered tile')}, such as {drifted[0]}, differ from the labels of "
            f"{benchmark.title}. Reinstall the harness, delete that folder and try again."
        )


def _usable_generator(benchmark: Benchmark) -> Generator:
    generator = benchmark.manifest.generator
    if generator is None or (generator.name, generator.version) != (GENERATOR, GENERATOR_VERSION):
        raise InputError(
            f"{benchmark.folder}: this release cannot render its images. "
            "Copy its images folder whole, or name its Hub copy as hf://ORG/NAME@REV."
        )
    return generator


def drifted_files(data: Dataset, notes: Mapping[str, TileNote]) -> list[str]:
    """Images with a counted label that the renderer did not draw, or a counted vehicle without a label."""
    labels = data.labels
    order = np.argsort(labels.image, kind="stable")
    rows_of = np.split(order, np.searchsorted(labels.image[order], np.arange(1, len(data.images))))
    drifted = []
    for file, rows in zip(data.images.files, rows_of, strict=True):
        drawn = notes[file].vehicles if file in notes else ()
        boxes = np.array([vehicle.xywh for vehicle in drawn]).reshape(-1, 1, 4)
        same = (np.abs(boxes - labels.boxes[rows]) <= _BOX_TOLERANCE_PX).all(axis=2)
        labelled = same.any(axis=1) | np.array([vehicle.ignored for vehicle in drawn], bool)
        if file not in notes or not labelled.all() or not (same.any(axis=0) | labels.ignored[rows]).all():
            drifted.append(file)
    return drifted


def _earlier_splits(folder: Path, generator: Generator) -> dict[str, Split]:
    """Also claims the folder, since two seeds can give one file name to different tiles."""
    claim, mine = folder / "rendered" / "generator.json", msgspec.json.encode(generator)
    earlier = Benchmark.open(folder).manifest if (folder / MANIFEST_FILE).exists() else None
    if earlier and (earlier.generator != generator or earlier.hub):
        raise InputError(f"{folder}: already holds {earlier.name}@{earlier.version}. Choose another --out.")
    if claim.exists() and claim.read_bytes() != mine:
        raise InputError(f"{folder}: holds an unfinished build from another seed or release. Choose another --out.")
    write_whole(claim, mine)
    return dict(earlier.splits) if earlier else {}
