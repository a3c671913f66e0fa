import os
import signal
from pathlib import Path

import pytest

from harness.cli import main

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # some tests import onnxruntime before the adapter does
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass it on to commands as ignored
TEST_DATA = Path(os.environ["HARNESS_TEST_DATA"]).resolve() if os.environ.get("HARNESS_TEST_DATA") else None


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def test_data():
    if TEST_DATA is None:
        pytest.skip("HARNESS_TEST_DATA does not name the folder of public test data")
    return TEST_DATA


@pytest.fixture
def cli(capfd):
    """Runs the command line in this process, and returns its exit status, standard output and standard error."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run
