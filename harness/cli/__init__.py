"""The `harness` command. Each subcommand's module parses, calls and prints; it imports the rest only when it runs."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from harness.cli import compare, data, evaluate, finetune, leaderboard, score, study, submit, train, validate
from harness.errors import InputError, printable
from harness.version import __version__

BAD_INPUT = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="harness",
        description="Find where an aerial vision model fails, with honest intervals.",
        epilog="To see it work: harness eval --model reference",
    )
    parser.add_argument("--version", action="version", version=f"harness {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (evaluate, score, compare, study, submit, validate, leaderboard, data, train, finetune):
        module.add_to(commands)
    arguments = vars(parser.parse_args(argv))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # a pipe on Windows would refuse the bars
    try:
        arguments.pop("run")(**arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Stopped. Finished work is kept, and the same command resumes.", file=sys.stderr)
        return INTERRUPTED
    return 0
