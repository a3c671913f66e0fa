"""What `harness data list` prints."""

import json
from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from harness.data.benchmark import Benchmark, missing_files


def print_catalogue(benchmarks: Sequence[Benchmark], as_json: bool) -> None:
    rows = [_row(benchmark, split) for benchmark in benchmarks for split in benchmark.manifest.splits]
    if as_json:
        print(json.dumps({"splits": rows}, indent=2))
        return
    numbers = (Column(name, justify="right") for name in ("images", "labels", "on disk"))
    table = Table("benchmark", "status", "split", *numbers, "the rest is", box=None, pad_edge=False)
    for row in rows:
        counts = (f"{row[name]:,}" for name in ("images", "labels", "images_on_disk"))
        rest = (
            "" if row["images_on_disk"] == row["images"] else f"{'pulled' if row['hub'] else 'rendered'} on first use"
        )
        table.add_row(f"{row['name']}@{row['version']}", row["status"], row["split"], *counts, rest)
    console = Console(highlight=False, markup=False)
    console.print(table)
    console.print("train comes in any size: harness data export --split train --images N --out DIR", style="dim")


def _row(benchmark: Benchmark, split: str) -> dict[str, Any]:
    manifest, data = benchmark.manifest, benchmark.split(split)
    return {
        "name": manifest.name,
        "version": manifest.version,
        "status": manifest.status,
        "split": split,
        "images": len(data.images),
        "labels": manifest.splits[split].labels,
        "images_on_disk": len(data.images) - len(missing_files(data, data.image_root)),
        "image_folder": str(data.image_root),
        "hub": manifest.hub and manifest.hub.repo,
    }
