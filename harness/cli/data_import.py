"""`harness data import`."""

import shlex
from pathlib import Path
from typing import Any

from harness.cli.options import Commands, add_command, add_label_options, protocol_name
from harness.errors import counted, listing, printable


def add_to(actions: Commands) -> None:
    parser = add_command(actions, "import", run, "make a benchmark of a labelled set, or of the aerial paper's zip")
    add = parser.add_argument
    add("source", metavar="SOURCE", help="whatever eval takes as --data, a zip of that, or the paper's zip or folder")
    add("--out", required=True, type=Path, metavar="FOLDER", help="a new or empty folder")
    add("--name", help="of the benchmark (default: that of the folder)")
    add("--version", help="of the benchmark (default v1)")
    add("--credit", metavar="TEXT", help="who made the images and labels, and on what terms; for the card")
    add("--labels", metavar="PATH", help="the label file within a zip or folder that has several")
    add("--split", help="the source's split that becomes test")
    add("--attributes", metavar="CSV", help="groups and columns to slice by, as in eval")
    add("--task", type=str.casefold, help="detection or payload (default: as the labels suggest)")
    add("--protocol", type=protocol_name, metavar="NAME", help="box, centre or coco (default: as eval would choose)")
    add("--metres-per-px", type=float, metavar="M", help="the images' resolution, for centre")
    add_label_options(parser)


def run(**options: Any) -> None:
    from harness.api.importing import import_benchmark

    benchmark = import_benchmark(**options)
    test, folder = benchmark.manifest.splits["test"], benchmark.folder
    # A bare `aerial` would name the shipped benchmark.
    spec = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    print(f"Imported {benchmark.title}: {counted(test.images, 'image')}, {counted(test.labels, 'label')}.")
    if kept := sorted(file.name for file in folder.glob("source/*")):
        print(printable(f"Kept in source/, and linked from the card: {listing(kept)}."))
    print(printable(f"Use it with: harness eval --model SPEC --benchmark {spec}"))
