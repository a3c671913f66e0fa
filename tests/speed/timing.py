"""Times whole processes. Needs Linux or macOS."""

import compileall
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import harness

ROUNDS = 5
HARNESS = ("-m", "harness")
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}

# pip compiles the peers when it installs them, but not an editable install.
compileall.compile_dir(Path(harness.__file__).parent, quiet=1)


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def timed(folder, *arguments):
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"failed: {arguments}")
    return Timing(time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output)


def medians(folder, commands, rounds=ROUNDS):
    """The commands take turns, so that a slow minute of the machine slows them all."""
    timings = [[timed(folder, *command) for command in commands] for _ in range(rounds)]
    return [sorted(column)[rounds // 2] for column in zip(*timings, strict=True)]


def python(code):
    return "-c", f"import harness; {code}"


def elsewhere(function, *arguments):
    """Prepares inputs in another process, because a child's peak memory starts from its parent's."""
    process = multiprocessing.Process(target=function, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit(f"failed: {function.__name__}")


def fresh_seed():
    """So that nothing is tuned to one input. Set SEED to repeat a run."""
    seed = int(os.environ.get("SEED") or time.time())
    print(f"SEED={seed}\n")
    return seed


def header(*columns):
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
