"""A two-node Ray cluster on loopback."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest


class Node:
    def __init__(self, folder, name, parameters):
        self.cache, self.first_on_path = folder / name / "cache", folder / name / "python"
        self.first_on_path.mkdir(parents=True)
        search = [str(self.first_on_path), str(Path(__file__).parents[3])]
        settings = {"NODE": name, "HARNESS_CACHE": str(self.cache), "PYTHONPATH": os.pathsep.join(search)}
        self._process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("node.py"), json.dumps(parameters)],
            env=os.environ | settings,
            cwd=folder / name,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self._process.stdout.readline().strip()
        assert self.address.startswith("127.0.0.1:")

    def processes(self):
        import psutil

        return psutil.Process(self._process.pid).children(recursive=True) if self._process.poll() is None else []

    def kill(self):
        import psutil

        for process in [*self.processes(), self._process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)
        self._process.wait()


@pytest.fixture(scope="module")
def nodes():
    from harness.runs.cluster.session import one_off_token

    with tempfile.TemporaryDirectory(dir="/tmp") as folder, one_off_token(), contextlib.ExitStack() as stack:
        logs = Path(folder, "r")
        watchful = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}  # soon notices a dead node
        head = Node(Path(folder), "head", {"temp_dir": str(logs), "_system_config": watchful})
        stack.callback(head.kill)
        other = Node(Path(folder), "other", {"gcs_address": head.address})
        stack.callback(other.kill)
        yield SimpleNamespace(address=head.address, logs=logs, head=head, other=other)


@pytest.fixture
def unshared(tmp_path):
    """A folder whose path leads nowhere in any other process, as if the workers were on other machines."""
    import fcntl

    (tmp_path / "unshared").mkdir()
    opened = os.open(tmp_path / "unshared", os.O_RDONLY)
    descriptor = fcntl.fcntl(opened, fcntl.F_DUPFD_CLOEXEC, 900)
    yield Path(f"/proc/self/fd/{descriptor}")
    os.close(descriptor)
    os.close(opened)
