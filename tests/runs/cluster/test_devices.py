import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import harness
from harness.errors import InputError
from harness.runs.folder import RunFolder
from tests.gemini_server import KEY, image_in, reply, server  # noqa: F401
from tests.runs.support import one_car_each, record
from tests.scoring.payload.frames import frame, write_frames

pytestmark = pytest.mark.heavy
MODELS = Path(__file__).with_name("models.py")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_two_devices_listen_on_loopback_stop_at_a_signal_and_resume(stop):
    import psutil

    one_car_each(12)
    Path("broken").touch()
    command = [sys.executable, "-m", "harness", "eval", "--model", f"python:{MODELS}:fails_at", "--data", "data"]
    command += ["--model-arg", "row=6", "--model-arg", "how=hang", "--batch-size", "2", "--device", "cpu,cpu"]
    command += ["--out", "run", "--json", "--no-report"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, process_group=0) as first:
        while not Path("hangs-on-driver").exists():
            assert first.poll() is None, first.stderr.read()
            time.sleep(0.05)
        family = psutil.Process(first.pid).children(recursive=True)
        pids = {first.pid, *(process.pid for process in family)}
        sockets = [one for one in psutil.net_connections() if one.pid in pids]
        (os.killpg if stop == signal.SIGINT else os.kill)(first.pid, stop)  # a terminal signals the whole group
        out, err = first.communicate()
    assert (first.returncode, out) == (128 + stop, "")
    assert "Traceback" not in err and "SIGTERM" not in err
    hosts = {end.ip for one in sockets for end in (one.laddr, one.raddr) if end}
    assert hosts and hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert all(left.status() == psutil.STATUS_ZOMBIE for left in psutil.wait_procs(family, 5)[1])
    assert "0.png" in RunFolder(Path("run")).answers(["vehicle"])

    Path("broken").unlink()
    second = subprocess.run([*command, "--device", "cpu"], capture_output=True, text=True)
    assert json.loads(second.stdout)["overall"]["ap50"] == 1
    assert "already has" in second.stderr
    assert record()["settings"]["device"] == "cpu"


def test_a_frame_without_a_reply_stops_no_other_shard(server):  # noqa: F811
    data = write_frames([frame("box")] * 6, pictures=True)
    blocked = 200, {"promptFeedback": {"blockReason": "SAFETY"}}
    server.answer = lambda body: blocked if image_in(body)[0, 0, 0] < 2 else reply({"text": "a payload"})
    with pytest.raises(InputError, match="no reply for 2 images"):
        harness.evaluate("gemini:gemini-test", data=data, out="run", device="cpu,cpu", batch_size=1)
    assert len(server.calls) == 6
    assert not any(KEY.encode() in file.read_bytes() for file in Path("run").rglob("*.*"))


def test_a_function_is_refused_since_workers_could_not_check_it():
    one_car_each()
    with pytest.raises(InputError, match=r"python:FILE\.py:NAME"):
        harness.evaluate(lambda image: [], data="data", device="cpu,cpu")


def test_the_dashboards_port_is_told_from_the_heads(cli):
    one_car_each()
    assert "Ray's dashboard" in cli("eval", "--model", "reference", "--data", "data", "--ray", "127.0.0.1:8265")[2]


def test_an_address_where_nothing_listens_is_refused(cli):
    one_car_each()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        status, out, err = cli("eval", "--model", "reference", "--data", "data", "--ray", address)
    assert (status, out) == (2, "")
    assert f"--ray {address}: cannot be reached" in err


@pytest.mark.parametrize("address", ["head", "ray://me:hunter2@127.0.0.1:10001", "127.0.0.1:99999", ":6379"])
def test_a_malformed_address_is_refused_and_not_repeated(cli, address):
    one_car_each()
    status, _, err = cli("eval", "--model", "reference", "--data", "data", "--ray", address)
    assert status == 2
    assert "HOST:PORT" in err
    assert "hunter2" not in err
