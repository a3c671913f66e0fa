"""Times whole scoring processes beside hotcoco: `python -m tests.speed.scoring [WORKLOAD…]`. Needs Linux or macOS."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.speed.workloads import WORKLOADS

ROUNDS = 3
PEER_RESAMPLES = 5
SCORE = ("-m", "harness", "score", "predictions.json", "--data", "labels.json", "--json")
API = ("-c", "import harness; harness.score('predictions.json', data='labels.json')")
PEER = (str(Path(__file__).with_name("hotcoco_slices.py")), "labels.json", "predictions.json")


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def timed(folder, *arguments):
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"failed: {arguments}")
    return Timing(time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output)


def main(names):
    print("| Workload | No intervals | hotcoco | 1,000 resamples | From Python | hotcoco, extrapolated | Gain |")
    print("|---|---|---|---|---|---|---|")
    for name in names or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            # In another process, because a child's peak memory starts from its parent's.
            with multiprocessing.Pool(1) as pool:
                pool.apply(WORKLOADS[name].write, (Path(folder), 1))
            commands = (*SCORE, "--resamples", "0"), (*PEER, "0"), SCORE, API
            rounds = [[timed(folder, *command) for command in commands] for _ in range(ROUNDS)]
            plain, peer, full, api = (sorted(column)[ROUNDS // 2] for column in zip(*rounds, strict=True))
            loop = peer.seconds + 1000 * float(timed(folder, *PEER, str(PEER_RESAMPLES)).output.split()[-1])
        print(
            f"| {name} | {plain} | {peer} | {full} | {api.seconds:.2f} s | {loop:,.0f} s | {loop / full.seconds:.0f}× |"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
