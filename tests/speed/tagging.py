"""How often `tag` is right on 72 tiles of `mini`: python -m tests.speed.tagging FOLDER SPEC [KEY=VALUE…]

Every scene has 8 tiles, and every season and weather 18. A repeated call reuses the replies in FOLDER.
"""

import shutil
import sys
import time
from pathlib import Path

from scipy.stats import binomtest

from harness.api.tagging import tag
from harness.data.catalogue import find_benchmark
from harness.synthesis.generative.taxonomy import DEFAULT


def copy_tiles(folder):
    """The first tile of every other cell, with its known attributes."""
    data = find_benchmark("aerial").split("mini")
    columns = [data.images.attributes[name].to_list() for name in DEFAULT.names]
    firsts = {}
    for row, cell in enumerate(zip(*columns, strict=True)):
        if sum(DEFAULT.values(name).index(value) for name, value in zip(DEFAULT.names, cell, strict=True)) % 2 == 0:
            firsts.setdefault(cell, data.image_path(row))
    folder.mkdir(parents=True, exist_ok=True)
    for path in firsts.values():
        shutil.copy(path, folder)
    return {path.name: dict(zip(DEFAULT.names, cell, strict=True)) for cell, path in firsts.items()}


def main(folder, model, *options):
    known = copy_tiles(Path(folder) / "images")
    args = dict(option.split("=") for option in options)
    tags = tag(Path(folder) / "images", model=model, out=Path(folder) / "attributes.csv", model_args=args)
    for name in DEFAULT.names:
        right = sum(row.values[name] == known[row.file][name] for row in tags.rows)
        low, high = binomtest(right, len(known)).proportion_ci(method="wilson")
        chance = 1 / len(DEFAULT.values(name))
        print(f"{name}: {right} of {len(known)}, {right / len(known):.0%} ({low:.0%}–{high:.0%}); chance {chance:.0%}")
        print(f"  {tags.counts[name]}")
    doubts = [doubt for row in tags.rows for doubt in row.doubts]
    print({doubt: doubts.count(doubt) for doubt in sorted(set(doubts))})
    print(f"{time.process_time():.0f} CPU s for {tags.calls} new replies, loading included")


if __name__ == "__main__":
    main(*sys.argv[1:])
