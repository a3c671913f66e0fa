"""Odd paths, a C locale, no network and a shared cache."""

import os
import shutil
from pathlib import Path

from harness.models.spec import REFERENCE_WEIGHTS
from tests.hardening.processes import STORED, finish, run, start

ODD = "-é [a] b*{x}%s"
TELLS_OF_SOCKETS = """
import os
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo", "socket.sendto") and os._exit(99))
"""


def test_commands_take_spaces_accents_brackets_and_a_leading_dash(cli, monkeypatch):
    Path(ODD).mkdir()
    monkeypatch.chdir(ODD)
    for sample in ("benchmark", "study", "submission"):
        shutil.copytree(STORED / f"{sample}-1", f"{ODD}{sample}")
    shutil.copy(REFERENCE_WEIGHTS, f"{ODD}.onnx")
    for command in (
        "eval --model=@.onnx --benchmark=@benchmark --out=@ --no-report",
        "score --report=@.html -- @",
        "compare -- @ @",
        "data export --format=yolo --out=@yolo -- @benchmark",
        "data import --out=@again --name=again -- @yolo",
        "study report --pack=@packed -- @study",
        "validate -- @submission",
    ):
        status, _, errors = cli(*(word.replace("@", ODD) for word in command.split()))
        assert status == 0, errors


def test_an_evaluation_needs_no_locale_and_tries_no_connection():
    command = "eval", "--model", "reference", "--limit", 2, f"--out={ODD}"
    assert run(*command, setup=TELLS_OF_SOCKETS, LC_ALL="C")[0] == 0
    assert Path(ODD, "report.html").is_file()


def test_an_argument_that_is_not_utf_8_is_named(cli):
    Path("model.py").write_text("def detect(image, place):\n    return []\n")
    argument = os.fsdecode(b"place=caf\xe9")
    status, _, errors = cli("eval", "--model", "python:model.py:detect", "--model-arg", argument, "--limit", 1)
    assert status == 2 and r"'caf\udce9' cannot be written as UTF-8" in errors


def test_two_runs_render_the_same_images_into_one_cache():
    command = "eval", "--model", "reference", "--split", "val", "--limit", 2, "--workers", 1, "--no-report"
    both = [start(*command, "--out", out) for out in "ab"]
    assert [finish(one)[0] for one in both] == [0, 0]
    assert Path("a/predictions.parquet").read_bytes() == Path("b/predictions.parquet").read_bytes()
    assert not [*Path("cache").rglob(".*")]


def test_a_tilde_that_names_no_user_is_part_of_the_name(cli):
    shutil.copytree(STORED / "benchmark-1", "~no such user")
    shutil.copy(REFERENCE_WEIGHTS, "~old model.onnx")
    assert cli("eval", "--model", "~old model.onnx", "--benchmark", "~no such user", "--no-report")[0] == 0


def test_a_site_is_built_though_the_cache_cannot_be_written(cli):
    Path("cache").write_text("a file in the folder's place")
    assert cli("leaderboard", "build", "--submissions", STORED / "submission-1", "--out", "site")[0] == 0
