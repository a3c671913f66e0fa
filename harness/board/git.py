"""The few things that the board asks of git."""

import shutil
import subprocess

from harness.errors import InputError


def git(*arguments: str) -> bytes:
    done = subprocess.run(["git", "--literal-pathspecs", *arguments], capture_output=True, check=False)
    if done.returncode:
        raise InputError(
            f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()[:300]} "
            "Run this in a clone that has both --base and --head."
        )
    return done.stdout


def git_setting(name: str) -> str | None:
    return git("config", "--default", "", "--get", name).decode().strip() or None if shutil.which("git") else None
