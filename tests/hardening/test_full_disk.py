"""A limit on the size of files stands in for a full disk: both make a write fail part of the way through."""

import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.hardening.processes import STORED
from tests.synthesis.generative.configs import toy_config

CARD = "--name A --author B --github c --licence MIT --training-data None --trained-on-renders no --trained-on-guns no"
BASELINE = "eval --model baseline:point-below --benchmark payload --track given-crop --no-report --resamples 0"


@pytest.fixture(autouse=True)
def samples(isolated):
    shutil.copytree(STORED, Path.cwd(), dirs_exist_ok=True)


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def fails_and_then_finishes(cli, command, size, place, cause="File too large"):
    with room_for(size):
        status, _, errors = cli(*command.split())
    assert status == 2 and cause in errors and place in errors.partition("error: ")[2]
    assert not [*Path().rglob(".*.tmp"), *Path().rglob(".submit-*")]
    assert cli(*command.split())[0] == 0


@pytest.mark.parametrize(
    ("command", "size", "place"),
    [
        ("eval --model reference --benchmark benchmark-1 --no-report --out out", 1000, "out/run.json"),
        ("eval --model reference --benchmark benchmark-1 --no-report --out out", 2500, ".parquet: "),
        ("score run-1 --report out.html", 2500, "out.html"),
        ("study report study-1 --resamples 0 --pack out", 2500, ".parquet: "),
        ("data export benchmark-1 --out out", 2500, "out/images"),
        ("data import run-1/labels.json.gz --images benchmark-1/images --out out", 2500, "out"),
        ("leaderboard build --submissions submission-1 --out out", 2500, "out/"),
    ],
)
def test_a_command_names_the_place_and_finishes_once_there_is_room(cli, command, size, place):
    fails_and_then_finishes(cli, command, size, place)


def test_a_submission_is_written_whole_or_not_at_all(cli):
    assert cli(*BASELINE.split(), "--out", "run")[0] == 0
    fails_and_then_finishes(cli, f"submit run {CARD}", 1000, "predictions.parquet")


def test_generation_goes_on_from_a_journal_that_was_cut_off(cli):
    fails_and_then_finishes(cli, f"data generate {toy_config(images=12, edits=0)}", 60_000, "journal.sqlite", "disk")
