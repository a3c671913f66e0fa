"""Input past a limit is refused for that reason, by a process that has 1 GiB and 20 CPU seconds."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from tests.hardening.processes import STORED, run

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
"""
ENTRY = "submission-1/payload/v1/harness__smolvlm-frames"
LONG_KEY = "a" + ".a" * 30_000 + " = 1"
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{at + 1}: &a{at + 1} [{f'*a{at}, ' * 9}]\n" for at in range(12))


def sparse(size):
    def write(path):
        with path.open("wb") as file:
            file.truncate(size)

    return write


def text(content):
    return lambda path: path.write_text(content)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b" " * (1 << 24)) * 257)


def large_image(path):
    Image.new("1", (14_000, 14_000)).save(path)
    labels = {"images": [{"id": 1, "file_name": path.name}], "categories": [{"id": 1, "name": "car"}]}
    boxes = [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]}]
    Path("labels.json").write_text(json.dumps(labels | {"annotations": boxes}))


@pytest.mark.parametrize(
    ("file", "write", "command", "words"),
    [
        ("a.json", sparse((4 << 30) + 1), "score run-1 --data a.json", "limit of 4 GiB"),
        ("a.json", sparse(2 << 30), "score run-1 --data a.json", "Out of memory"),
        ("a.json.gz", gzip_bomb, "score run-1 --data a.json.gz", "unpacks to more than"),
        ("a.json", text('{"info":' + "[" * 10**6), "score run-1 --data a.json", "nested"),
        ("data.yaml", text(f"{ALIASES}names: [car]\nval: *a12"), "score run-1 --data data.yaml", "aliases"),
        ("a.png", large_image, "eval --model reference --data labels.json", "Save it as a TIFF"),
        ("benchmark-1/benchmark.toml", text(LONG_KEY), "data export benchmark-1 --out out", "32 parts"),
        ("study-1/arms.toml", sparse(2 << 30), "study report study-1", "limit of 1 MiB"),
    ],
    ids=["size", "memory", "gzip", "nesting", "aliases", "pixels", "key", "toml"],
)
def test_input_past_a_limit_is_refused(file, write, command, words):
    shutil.copytree(STORED, Path.cwd(), dirs_exist_ok=True)
    write(Path(file))
    status, errors = run(*command.split(), setup=CAPPED)
    assert status == 2 and words in errors


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (LONG_KEY, "32 parts"),
        ("a" + """ . "b\\"" . 'c'""" * 20 + " = 1", "32 parts"),
        ("a = " + "[" * 5000, "nested"),
        ("a = " + "9" * 5000, "digits"),
        ('a = "\\u0000"', "null character"),
    ],
    ids=["key", "quoted key", "nesting", "digits", "null"],
)
def test_every_reader_of_toml_has_its_limits(cli, line, words):
    shutil.copytree(STORED, Path.cwd(), dirs_exist_ok=True)
    for file, command in (
        (f"{ENTRY}/submission.toml", f"validate {ENTRY}"),
        ("benchmark-1/benchmark.toml", "data export benchmark-1 --out out"),
        ("study-1/arms.toml", "study report study-1"),
        ("a.toml", "study run a.toml"),
        ("a.toml", "data generate a.toml"),
        ("a.toml", "eval --model droneground:a.toml --benchmark payload"),
    ):
        Path(file).write_text(line)
        status, output, errors = cli(*command.split())
        assert status and words in output + errors
