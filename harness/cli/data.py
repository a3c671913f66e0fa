"""`harness data`, and its commands for the benchmarks that exist already."""

import argparse
import shlex
from functools import partial
from pathlib import Path

from harness.cli import data_generate, data_import, data_review, data_tag
from harness.cli.options import BENCHMARK_FORMS, Commands, Pairs, add_command
from harness.errors import InputError

_TRAIN = "train"


def add_to(commands: Commands) -> None:
    summary = "make, inspect and share benchmarks"
    parent = commands.add_parser("data", help=summary, description=f"{summary.capitalize()}.")
    actions = parent.add_subparsers(title="commands", metavar="COMMAND", required=True)

    add = add_command(actions, "list", list_benchmarks, "show the benchmarks and which images are here").add_argument
    add("--json", action="store_true", help="print one JSON document")

    add = _with_name(add_command(actions, "build", build, "render a benchmark's images")).add_argument
    add(
        "--split",
        dest="splits",
        action="append",
        metavar="SPLIT",
        help="such as val; repeatable (default: all)",
    )
    add("--seed", type=int, metavar="N", help="make a fresh set of the same design, with its own labels")
    add("--out", type=Path, metavar="DIR", help="write a whole benchmark here, for --benchmark DIR")
    add("--workers", type=int, metavar="N", help="default: one for each core")
    add("--ray", metavar="ADDRESS", help="render on this Ray cluster: auto or HOST:PORT")

    add = _with_name(add_command(actions, "export", export, "write a split as a COCO or YOLO data set")).add_argument
    add("--out", required=True, type=Path, metavar="DIR", help="a new or empty folder")
    add("--format", dest="kind", type=str.casefold, choices=("coco", "yolo"), help="default coco")
    add(
        "--split",
        dest="splits",
        action="append",
        metavar="SPLIT",
        help="train, val, test, guns (of payload) or mini (default); repeatable",
    )
    add("--images", type=int, metavar="N", help="the size of train (default 1000)")
    add("--mix", action=Pairs, metavar="FACTOR=VALUES", help="of train, as in scene=urban:3,forest; repeatable")
    add("--seed", type=int, metavar="N", help="of train (default 0)")
    add("--workers", type=int, metavar="N", help="for rendering (default: one for each core)")
    add("--ray", metavar="ADDRESS", help="render on this Ray cluster: auto or HOST:PORT")

    add = _with_name(add_command(actions, "preview", preview, "draw a sheet of labelled images")).add_argument
    add("--out", required=True, type=Path, metavar="FILE", help="a .jpg or .png file")
    add("--split", help="default mini, or test where there is none")
    add("--size", type=int, metavar="PIXELS", help="of each picture (default 128)")

    add = _with_name(add_command(actions, "push", push, "publish a benchmark on the Hugging Face Hub")).add_argument
    add("--repo", required=True, metavar="ORG/NAME", help="the data set repository; it is created if need be")
    add("--private", action="store_true", help="create it as a private one")

    add = _with_name(add_command(actions, "pull", pull, "download a published benchmark into the cache")).add_argument
    add("--split", dest="splits", action="append", metavar="SPLIT", help="repeatable (default: all)")

    for module in (data_import, data_tag, data_generate, data_review):
        module.add_to(actions)


def list_benchmarks(json: bool = False) -> None:
    from harness.data.catalogue import shipped_benchmarks
    from harness.report.catalogue import print_catalogue

    print_catalogue(shipped_benchmarks(), json)


def build(
    name: str,
    splits: list[str] | None = None,
    seed: int | None = None,
    out: Path | None = None,
    workers: int | None = None,
    ray: str | None = None,
) -> None:
    from harness.data.catalogue import find_benchmark
    from harness.data.progress import Progress
    from harness.runs.cluster.plan import cluster_at
    from harness.synthesis.build import build_like
    from harness.synthesis.supply import ready_split

    benchmark = find_benchmark(name)
    splits = splits or list(benchmark.manifest.splits)
    if _TRAIN in splits:
        raise InputError(
            "train has no fixed size. Render it with: harness data export --split train --images N --out DIR"
        )
    with cluster_at(ray, workers) as cluster:
        if seed is None and out is None:
            for split in splits:
                data = ready_split(benchmark, split, Progress(), cluster or workers)
                print(f"{data.name}: {len(data.images):,} images in {data.image_root}")
        else:
            built = build_like(benchmark, seed, out, splits, Progress(), cluster or workers)
            folder = shlex.quote(str(built.folder))
            command = f"harness eval --model SPEC --benchmark {folder} --split {splits[-1]}"
            print(f"Built {built.title}. Use it with: {command}")


def export(
    name: str,
    out: Path,
    kind: str = "coco",
    splits: list[str] | None = None,
    images: int | None = None,
    mix: dict[str, str] | None = None,
    seed: int | None = None,
    workers: int | None = None,
    ray: str | None = None,
) -> None:
    from harness.data.catalogue import find_benchmark
    from harness.data.export import claim_folder, export_splits
    from harness.data.progress import Progress
    from harness.runs.cluster.plan import cluster_at
    from harness.synthesis.build import origin_of
    from harness.synthesis.supply import supply_images
    from harness.synthesis.train import parse_mix, train_split

    benchmark = find_benchmark(name)
    splits = splits or [benchmark.default_split]
    if _TRAIN not in splits and (images, mix, seed) != (None, None, None):
        raise InputError("--images, --mix and --seed shape the train split. Add --split train.")
    claim_folder(out)
    # All labels first, so that a misspelt split is refused before any rendering.
    ready = {split: benchmark.split(split) for split in splits if split != _TRAIN}
    with cluster_at(ray, workers) as cluster:
        if _TRAIN in splits:
            blueprint, _ = origin_of(benchmark)
            ready[_TRAIN] = train_split(
                blueprint, 1000 if images is None else images, seed or 0, cluster or workers, parse_mix(mix or {})
            )
        for split in ready.keys() - {_TRAIN}:
            supply_images(benchmark, ready[split], Progress(), cluster or workers)
    for line in export_splits({split: ready[split] for split in splits}, kind, out):
        print(line)


def preview(name: str, out: Path, split: str | None = None, size: int = 128) -> None:
    from harness.data.catalogue import find_benchmark
    from harness.data.progress import Progress
    from harness.report.contact_sheet import contact_sheet
    from harness.synthesis.supply import supply_images

    if out.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise InputError(f"{out}: --out must end in .jpg or .png.")
    benchmark = find_benchmark(name)
    supply = partial(supply_images, benchmark, progress=Progress())
    sheet = contact_sheet(benchmark.split(split or benchmark.default_split), size, supply)
    out.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(out, quality=82, subsampling=0)
    print(f"{out}: labels are yellow, and ignored ones pink.")


def push(name: str, repo: str, private: bool = False) -> None:
    from harness.data.catalogue import find_benchmark
    from harness.data.hub.upload import push_benchmark
    from harness.data.progress import Progress
    from harness.synthesis.supply import ready_split

    benchmark, progress = find_benchmark(name), Progress()
    pinned = push_benchmark(benchmark, repo, private, lambda split: ready_split(benchmark, split, progress), progress)
    print(f"Pushed {pinned.title} as hf://{repo}@{pinned.manifest.version}, and pinned its commit in {pinned.folder}.")


def pull(name: str, splits: list[str] | None = None) -> None:
    from harness.data.catalogue import find_benchmark
    from harness.data.progress import Progress
    from harness.synthesis.supply import ready_split

    benchmark = find_benchmark(name)
    if benchmark.manifest.hub is None:
        raise InputError(
            f"{benchmark.title} names no Hub copy. Render it with `harness data build`, or pull hf://ORG/NAME@REV."
        )
    for split in splits or benchmark.manifest.splits:
        data = ready_split(benchmark, split, Progress())
        print(f"{data.name}: {len(data.images):,} images in {data.image_root}")


def _with_name(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("name", nargs="?", default="aerial", metavar="NAME", help=f"{BENCHMARK_FORMS} (default aerial)")
    return parser
