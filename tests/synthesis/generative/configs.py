"""Configs for the pipeline's tests."""

import json
from pathlib import Path

import msgspec

from harness.synthesis.generative.taxonomy import STARTER

FILE = "set.toml"
TOYS = Path(__file__).with_name("toys.py")


def write(document, changes, file=FILE):
    """A change to None removes the key."""
    Path(file).write_bytes(
        msgspec.toml.encode({key: one for key, one in (document | changes).items() if one is not None})
    )
    return file


def gemini_config(file=FILE, calls=(), **changes):
    starter = msgspec.toml.decode(STARTER.read_bytes())
    pacing = {"budget": 10_000, "concurrency": 4, "delay": 0.001} | dict(calls)
    return write(starter | {"name": "set", "images": 16, "edits": 8, "size": None, "calls": pacing}, changes, file)


def toy(name, paid=False, **args):
    return {"model": f"python:{TOYS}:{name}", "paid": paid, "args": args}


def toy_config(file=FILE, **changes):
    document = {
        "name": "set",
        "images": 24,
        "edits": 8,
        "taxonomy": {"water": ["calm", "choppy", "icy"], "time of day": {"noon": ["midday"], "dusk": []}},
        "objects": {"classes": ["boat"], "count": [0, 3]},
        "generator": toy("make"),
        "editor": toy("edit"),
        "reader": toy("read"),
        "annotators": [toy("find") | {"name": "finder"}],
    }
    return write(document, changes, file)


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}
