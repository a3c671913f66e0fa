"""The `harness` command. Each subcommand's module parses, calls and prints; it imports the rest only when it runs."""

import errno
import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from harness.cli.interrupts import interruptible
from harness.errors import InputError, printable, resuming
from harness.version import __version__

BAD_INPUT = 2
INTERRUPTED = 130
_RESUMING = ("eval", "train", "finetune", "study run", "data build", "data pull", "data tag", "data generate")
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv` it is the whole process, and takes over Ctrl-C."""
    words = sys.argv[1:] if argv is None else argv
    resumes = any(" ".join(words[:length]) in _RESUMING for length in (1, 2))
    kept = f" Finished work is kept, and {resuming('--overwrite' in words)}." if resumes else ""
    try:
        with interruptible() if argv is None else nullcontext():
            arguments = _parsed(words)
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # a pipe on Windows would refuse the bars
            arguments.pop("run")(**arguments)
            sys.stdout.flush()
        return 0
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        print(f"Stopped.{kept}", file=sys.stderr)
        return INTERRUPTED
    except InputError as error:
        problem = str(error)
    except OSError as error:
        problem = _of_system(error, kept)
    except MemoryError:
        problem = f"Out of memory. Lower --resamples or --batch-size, or use less data.{kept}"
    except UnicodeEncodeError as error:
        text = error.object[max(0, error.start - 60) : error.end + 60]
        problem = f"{text!a} cannot be written as {error.encoding.upper()}. Correct that text, or rename that file."
    problem = re.sub(r"(\S{400})\S+", r"\1…", problem)  # a whole file can be quoted as one name
    print(f"error: {printable(problem)}", file=sys.stderr)
    return BAD_INPUT


def _parsed(words: Sequence[str]) -> dict[str, Any]:
    # Imported here, so that Ctrl-C is handled meanwhile.
    import argparse

    from harness.cli import compare, data, evaluate, finetune, leaderboard, score, study, submit, train, validate

    parser = argparse.ArgumentParser(
        prog="harness",
        description="Find where an aerial vision model fails, with honest intervals.",
        epilog="To see it work: harness eval --model reference",
    )
    parser.add_argument("--version", action="version", version=f"harness {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (evaluate, score, compare, study, submit, validate, leaderboard, data, train, finetune):
        module.add_to(commands)
    if not words:
        parser.exit(BAD_INPUT, parser.format_help())
    return vars(parser.parse_args(words))


def _of_system(error: OSError, kept: str) -> str:
    from harness.data.machine import cache_folder

    if not error.errno or error.errno < 0:
        return str(error)
    file = error.filename2 or error.filename  # of a copy or a move, the target
    remedy = f" Make room, or write elsewhere.{kept}" if error.errno in _OUT_OF_ROOM else ""
    if str(file).startswith((str(cache_folder()), str(cache_folder().absolute()))):
        remedy += " HARNESS_CACHE names another folder for the cache."
    return f"{f'{file}: ' if file else ''}{os.strerror(error.errno)}.{remedy}"
