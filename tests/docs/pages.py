"""The manual's pages, and the examples in them."""

import shlex
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

from markdown_it import MarkdownIt

PROJECT = Path(__file__).parents[2]
PATTERNS = ("README.md", "CONTRIBUTING.md", "docs/*.md", "datasets_cards/*.md")
PAGES = {path.relative_to(PROJECT).as_posix(): path for pattern in PATTERNS for path in sorted(PROJECT.glob(pattern))}
PLACEHOLDERS = {"AUTHOR__MODEL": "ada__model", "SEED": "7"}


@dataclass(frozen=True)
class Example:
    """A block of Python, or one command of a block of shell."""

    place: str
    text: str
    words: tuple[str, ...] = ()
    """Of a command."""


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(PAGES[page].read_text(encoding="utf-8"))


def blocks(page, *languages):
    return [token for token in tokens(page) if token.type == "fence" and (not languages or token.info in languages)]


def inline(page, kind):
    return [child for token in tokens(page) for child in token.children or () if child.type == kind]


def examples(page):
    for block in blocks(page, "sh", "python"):
        place = f"{page}:{block.map[0] + 1}"
        if block.info == "python":
            yield Example(place, block.content)
        else:
            yield from (Example(place, " ".join(words), words) for words in _commands(block.content))


def _commands(script):
    for placeholder, value in PLACEHOLDERS.items():
        script = script.replace(placeholder, value)
    for line in script.replace("\\\n", " ").splitlines():
        for joins, words in groupby(shlex.split(line, comments=True), "&&".__eq__):
            if not joins:
                yield tuple(words)
