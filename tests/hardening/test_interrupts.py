import os
import signal
from pathlib import Path

import pytest

from tests.hardening.processes import STORED, finish, run, start

RESUMES = "Stopped. Finished work is kept, and the same command resumes if you leave out --overwrite.\n"
ON_IMPORT = """
class Finaliser:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def plainly():
    signal.raise_signal(signal.SIGINT)

def as_another_error():
    try:
        plainly()
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None

def in_a_finaliser():
    Finaliser()
    while True:
        pass

sys.addaudithook(lambda event, details: event == "import" and details[0] == {module!r} and {how}())
"""
AS_WORKERS_START = """
import os, joblib
call = joblib.Parallel.__call__
def started(*arguments):
    results = call(*arguments)
    os.killpg(0, signal.SIGINT)
    return results
joblib.Parallel.__call__ = started
"""
WAITS_ON_THE_THIRD = """
import os, sys, time
seen = []
def detect(image):
    seen.append(image)
    if len(seen) == 3 and "WAIT" in os.environ:
        print("waiting", file=sys.stderr, flush=True)
        time.sleep(200)
    return [[1, 1, 30, 30, 0.5]]
"""


@pytest.mark.parametrize(
    ("module", "how"),
    [("argparse", "plainly"), ("numpy", "plainly"), ("numpy", "as_another_error"), ("numpy", "in_a_finaliser")],
)
def test_ctrl_c_during_an_import_stops_a_command_that_claims_no_resuming(module, how):
    assert run("score", STORED / "run-1", setup=ON_IMPORT.format(module=module, how=how)) == (130, "Stopped.\n")


def test_ctrl_c_while_workers_start_leaves_none_behind():
    options = "--submissions", STORED.parents[1] / "submissions", "--out", "site", "--workers", 2
    assert run("leaderboard", "build", *options, setup=AS_WORKERS_START) == (130, "Stopped.\n")
    assert not Path("site").exists()


def test_a_run_keeps_a_second_out_and_resumes_after_ctrl_c(cli):
    Path("model.py").write_text(WAITS_ON_THE_THIRD)
    command = ["eval", "--model", "python:model.py:detect", "--limit", 4, "--batch-size", 1, "--out", "run"]
    first = start(*command, "--quiet", "--overwrite", WAIT="1")
    assert first.stderr.readline() == "waiting\n"
    status, _, errors = cli(*command, "--overwrite")
    os.killpg(first.pid, signal.SIGINT)  # as a terminal does
    assert finish(first) == (130, RESUMES)
    assert status == 2 and "another evaluation is writing here" in errors
    status, _, errors = cli(*command, "--no-report")
    assert status == 0 and "already has" in errors
