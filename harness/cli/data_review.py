"""`harness data review`."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from harness.cli.options import Commands, add_command
from harness.errors import printable

DEFAULT_PORT = 8001
_WHEN_THEY_COUNT = {
    "draft": "The labels take them in when you run `harness data generate` again, with or without --freeze.",
    "frozen": "This version is frozen, so they count only once you generate a new `version`.",
}


def add_to(actions: Commands) -> None:
    add = add_command(actions, "review", review, "approve or reject proposed boxes on a local page").add_argument
    add("folder", type=Path, metavar="FOLDER", help="in which `harness data generate` proposed boxes")
    add("--port", type=int, metavar="N", help=f"default {DEFAULT_PORT}; 0 picks a free one")
    add("--rates", action="store_true", help="print the approval rates, and serve nothing")
    add("--json", action="store_true", help="print them as one JSON document, and serve nothing")


def review(folder: Path, port: int = DEFAULT_PORT, rates: bool = False, json: bool = False) -> None:
    import msgspec

    from harness.data.benchmark import MANIFEST_FILE, Benchmark
    from harness.synthesis.review.proposals import Review
    from harness.synthesis.review.rates import approval_rates
    from harness.synthesis.review.server import serving

    if not (rates or json):
        with serving(folder, port) as address, suppress(KeyboardInterrupt):
            print(f"Review at {address} until Ctrl+C. Every decision is saved at once.", flush=True)
            if (folder / MANIFEST_FILE).exists():
                print(_WHEN_THEY_COUNT[Benchmark.open(folder).manifest.status], flush=True)
            while True:
                time.sleep(3600)
        print(file=sys.stderr)
    found = approval_rates(Review.open(folder))
    if json:
        print(msgspec.json.encode(found).decode())
        return
    rows = found.rows()
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        print(printable(name).ljust(first), *map(str.rjust, cells, widths), sep="  ")
    print(found.summary())
