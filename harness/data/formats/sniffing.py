"""Looks at how a file starts."""

import codecs
from pathlib import Path


def head(path: Path) -> bytes:
    """Empty for a file that cannot be read, which its reader will report."""
    try:
        with path.open("rb") as file:
            return file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()
    except OSError:
        return b""


def is_list(json_file: Path) -> bool:
    return head(json_file).startswith(b"[")
