"""The command as a process of its own, for what cannot be done to the one that runs the tests."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "stored"
_START = """
import signal, sys
{setup}
from harness.cli import main
sys.exit(main())
"""


def start(*arguments, setup="", **environment):
    """`setup` is Python that runs first."""
    return subprocess.Popen(
        [sys.executable, "-c", _START.format(setup=setup), *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    )


def finish(process):
    """Its status and standard error. Reading that to its end also waits for any worker that was left behind."""
    errors = process.communicate(timeout=240)[1]
    assert "Traceback" not in errors
    return process.returncode, errors


def run(*arguments, **options):
    return finish(start(*arguments, **options))
