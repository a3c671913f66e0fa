"""Starting or joining Ray without letting it talk to anyone else."""

import logging
import os
import secrets
import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from unittest import mock

import ray
from ray._private import node, ray_constants, services, utils, worker
from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

from harness.errors import InputError

CONNECT_SECONDS = 5
_OBJECT_STORE_BYTES = 1 << 30
_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this keeps Ray on loopback on any system, and from routing to 8.8.8.8 to learn its address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",  # a local worker sees the GPUs that the driver sees
}
_OTHER_PORTS = {8265: "dashboard", 10001: "client server"}
_HOW_TO_JOIN = "Run this on the head node, or first join with: ray start --address=HOST:PORT --num-cpus=0 --num-gpus=0"

Nodes = list[dict[str, float]]


@contextmanager
def reticent() -> Iterator[None]:
    """What Ray has no option for. If a release renames one of these, this fails before anything starts."""
    with (
        _environment(_SETTINGS),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Under `uv run` it would upload the working folder, labels and all.
        mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # This server asks the cloud metadata addresses even with the dashboard and usage statistics off.
        mock.patch.object(node.Node, "start_api_server"),
        # The cluster stores and logs the command line, where a --model-arg may hold a key.
        mock.patch.object(utils, "get_entrypoint_name", return_value="harness"),
        # It prints a page about each dead worker on standard output.
        mock.patch.object(worker, "listen_error_messages"),
    ):
        yield


@contextmanager
def private_instance() -> Iterator[Nodes]:
    """On loopback, behind a token that no other user of this machine has, and with no logs left behind."""
    if ray.is_initialized():
        raise InputError("Several devices need a Ray of their own. Call ray.shutdown() first, or pass ray='auto'.")
    short = "/tmp" if os.name == "posix" else None  # a socket's path may have about 100 characters
    with (
        tempfile.TemporaryDirectory(prefix="ray-", dir=short, ignore_cleanup_errors=True) as folder,
        one_off_token(),
        _session(
            "local",
            num_cpus=0,
            num_gpus=0,
            resources={"TPU": 0},  # or it would ask the metadata address about them
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            _node_ip_address="127.0.0.1",
            _temp_dir=folder,
        ) as nodes,
    ):
        yield nodes


@contextmanager
def joined(address: str) -> Iterator[Nodes]:
    if ray.is_initialized():
        if address not in ("auto", ray.get_runtime_context().gcs_address):
            raise InputError("This process is connected to another Ray. Pass ray='auto', or call ray.shutdown() first.")
        yield _nodes()
        return
    if address != "auto":
        _refuse_unreachable(address)
    if not services.find_node_ids():  # Ray would wait a minute for one
        raise InputError(f"--ray {address}: no Ray node runs on this machine. {_HOW_TO_JOIN}")
    with _session(address) as nodes:
        yield nodes


def _refuse_unreachable(address: str) -> None:
    """Ray itself would try for minutes."""
    host, _, port = address.rpartition(":")
    if not host or set(host) & set("/@") or not port.isdecimal() or not 0 < int(port) < 1 << 16:
        # The address is not repeated, as it may hold a password.
        raise InputError(f"--ray takes auto or the head node's HOST:PORT, as in head:6379, and no URL. {_HOW_TO_JOIN}")
    if service := _OTHER_PORTS.get(int(port)):
        raise InputError(f"--ray {address}: is the port of Ray's {service}. Give the head's own, usually 6379.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"--ray {address}: cannot be reached ({error}). Give the address that `ray start --head` printed."
        ) from error


@contextmanager
def _session(address: str, **options: Any) -> Iterator[Nodes]:
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        try:
            with reticent(), _environment({"RAY_gcs_server_port_wait_time_s": "1"} if address != "local" else {}):
                # What workers print stays in Ray's logs, and so out of --json.
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            reason = " ".join(str(error).split()).rstrip(".")
            if address == "local":
                raise InputError(f"Ray cannot start on this machine ({reason}). Use one --device.") from error
            raise InputError(
                f"--ray {address}: cannot be joined ({reason}). Check that this is the head node's own port, usually "
                "6379, that this machine is one of its nodes, and that both have the same Ray, Python and token."
            ) from error
        # Ray's own handler prints a native stack and kills the node under the driver, which then aborts.
        _on_terminate(_exit if on_terminate == signal.SIG_DFL else on_terminate)
        yield _nodes()
    finally:
        ray.shutdown()
        _on_terminate(on_terminate)


def _on_terminate(handler: Any) -> None:
    if handler is not None and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)


def _exit(number: int, _frame: object) -> None:
    """Unlike the signal's default, this saves finished work and stops the workers."""
    raise SystemExit(128 + number)


def _nodes() -> Nodes:
    return [entry["Resources"] for entry in ray.nodes() if entry["Alive"]]


@contextmanager
def one_off_token() -> Iterator[None]:
    def reread() -> None:
        Config.initialize("")  # first, or a thread that is still ending would look for a token and abort
        AuthenticationTokenLoader.instance().reset_cache()

    try:
        with _environment({"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}):
            reread()
            yield
    finally:
        reread()


@contextmanager
def _environment(settings: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            with suppress(KeyError):
                del os.environ[name]
        os.environ.update(before)
