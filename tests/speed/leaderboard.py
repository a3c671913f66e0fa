"""Times whole builds of the site: `python -m tests.speed.leaderboard [SUBMISSIONS]`. Needs Linux or macOS."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.board.simulated_entries import write_detector


def add(root, number):
    """100,000 to 250,000 boxes. All are close together and in one division, which is the most work to rank."""
    rng = np.random.default_rng(number)
    skill, alarms = rng.uniform(3, 4.5), int(rng.integers(11, 33))
    write_detector(root, f"lab__model-{number}", number, skill, split="test", alarms_an_image=alarms)


def timed_build(folder):
    def processor_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.perf_counter(), processor_seconds()
    command = [sys.executable, "-m", "harness", "leaderboard", "build", "--submissions", "submissions", "--out", "site"]
    environment = os.environ | {"HARNESS_CACHE": str(folder / "cache")}
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    return f"{time.perf_counter() - started:.1f} | {processor_seconds() - used:.1f}"


def main(count=100):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for number in range(count):
            add(folder / "submissions", number)
        print("| Build | Seconds | CPU seconds |\n|---|---|---|")
        print(f"| {count} submissions, cold | {timed_build(folder)} |", flush=True)
        add(folder / "submissions", count)
        print(f"| After one more | {timed_build(folder)} |")
        sizes = [sum(path.stat().st_size for path in (folder / name).rglob("*")) / 1e6 for name in ("site", "cache")]
    print("The site has {:.0f} MB and the cache {:.0f} MB.".format(*sizes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
