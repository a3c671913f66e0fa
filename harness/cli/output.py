"""Keeps standard output for results."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import printable

if TYPE_CHECKING:
    from harness.api.entries import AnyResult

CHECK_FAILED = 1
"""The exit status of a command that ran well, and found what it checks to be wrong."""
_STDOUT, _STDERR = 1, 2


@contextmanager
def chatter_to_stderr() -> Iterator[None]:
    """Whatever a model prints, from Python or from C, must not get into the JSON."""
    sys.stdout.flush()
    saved = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, _STDOUT)
        os.close(saved)


def show(result: "AnyResult", json: bool) -> None:
    if json:
        print(result.to_json())
        for note in result.notes:
            print(f"Note: {printable(note)}", file=sys.stderr)
    elif result.task == "payload":
        from harness.report.payload_terminal import print_payload_result

        print_payload_result(result)
    else:
        from harness.report.terminal import print_result

        print_result(result)


def show_report(path: str | Path, json: bool) -> None:
    print(f"Report: {printable(str(path))}", file=sys.stderr if json else sys.stdout)
