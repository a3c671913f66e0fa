"""Times start-up, and each command that has no peer, with its Python call: `python -m tests.speed.commands`."""

import shutil
import tempfile
from pathlib import Path

from tests.speed.timing import HARNESS, fresh_seed, header, medians, python, row, timed

CARD = "--author A --github a --licence MIT --training-data None --trained-on-renders yes --trained-on-guns no"


def work(seed):
    """Each command writes to `out` if it writes at all."""
    return {
        "eval --model reference --out out": "harness.evaluate('reference', out='out')",
        "eval --model reference --benchmark payload --out out": (
            "harness.evaluate('reference', benchmark='payload', out='out')"
        ),
        "score run": "harness.score('run')",
        "score run --report out/report.html": "harness.score('run', report='out/report.html')",
        "compare run run": "harness.compare('run', 'run')",
        "study plan own-run --pool pool --weakest 1 --images 8 --out out": (
            "from harness.study import plan_study; plan_study('own-run', pool='pool', weakest=1, images=8, out='out')"
        ),
        "data import pool --out out": "harness.import_benchmark('pool', out='out')",
        "data list": None,
        "data preview --out out/sheet.jpg": None,
        "data export --format yolo --out out": None,
        f"data export --split train --images 100 --seed {seed} --out out": None,
        f"submit run {CARD} --submissions out": None,
        "validate --submissions submissions": None,
        "leaderboard build --submissions submissions --out out": None,
    }


def anew(folder, *command):
    timings = []
    for _ in range(3):
        shutil.rmtree(folder / "out", ignore_errors=True)
        timings.append(timed(folder, *command))
    return sorted(timings)[1]


def main():
    seed = fresh_seed()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours, numpy = medians(folder, [(*HARNESS, "--help"), ("-c", "import numpy")], 21)
        header("`harness --help`", "`import numpy`", "Ratio")
        row(f"{ours.seconds:.3f} s", f"{numpy.seconds:.3f} s", f"{ours.seconds / numpy.seconds:.2f}")
        print()
        for preparation in (
            "eval --model reference --out run",
            f"data export --split train --images 200 --seed {seed + 1} --out pool",
            f"data export --split train --images 100 --seed {seed + 2} --out own",
            "eval --model reference --data own --out own-run",
            f"submit run {CARD} --submissions submissions",
        ):
            timed(folder, *HARNESS, *preparation.split())
        header("`harness …`", "Command", "From Python")
        for command, call in work(seed).items():
            from_python = f"{anew(folder, *python(call)).seconds:.2f} s" if call else ""
            row(f"`{command.replace(f' {CARD}', '')}`", anew(folder, *HARNESS, *command.split()), from_python)


if __name__ == "__main__":
    main()
