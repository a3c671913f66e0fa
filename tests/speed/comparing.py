"""Times whole `compare` processes beside hotcoco, in CPU seconds: `python -m tests.speed.comparing [WORKLOAD…]`."""

import json
import multiprocessing
import random
import resource
import sys
import tempfile
from pathlib import Path

from tests.speed.scoring import timed
from tests.speed.workloads import WORKLOADS

PEER_RESAMPLES = 20
COMPARE = ("-m", "harness", "compare", "predictions.json", "rival.json", "--data", "labels.json", "--json")
PEER = (str(Path(__file__).with_name("hotcoco_compare.py")), "labels.json", "predictions.json", "rival.json")


def write(workload, folder):
    """The rival drops a twentieth of the boxes and scores the rest a little otherwise."""
    workload.write(folder, 1)
    rng, rows = random.Random(0), json.loads((folder / "predictions.json").read_text())
    for row in rows:
        row["score"] = round(row["score"] * rng.uniform(0.8, 1), workload.score_decimals)
    (folder / "rival.json").write_text(json.dumps([row for row in rows if rng.random() > 0.05]))


def cpu_seconds(folder, *arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    timed(folder, *arguments)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(names):
    print("| Workload | No intervals | hotcoco | 1,000 resamples | hotcoco, extrapolated |\n|---|---|---|---|---|")
    for name in names or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            with multiprocessing.Pool(1) as pool:
                pool.apply(write, (WORKLOADS[name], Path(folder)))
            commands = (*COMPARE, "--resamples", "0"), (*PEER, "0"), COMPARE
            plain, peer, full = (cpu_seconds(folder, *command) for command in commands)
            loop = peer + 1000 * float(timed(folder, *PEER, str(PEER_RESAMPLES)).output.split()[-1])
        print(f"| {name} | {plain:.1f} s | {peer:.1f} s | {full:.1f} s | {loop:,.1f} s |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
