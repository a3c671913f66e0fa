"""One process on the cluster, as the driver sees it."""

import os
import pickle
import platform
import threading
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import ray
from ray import cloudpickle

from harness.data.machine import limit_cores
from harness.errors import InputError
from harness.runs.cluster import software
from harness.runs.cluster.plan import Seat

P = ParamSpec("P")
T = TypeVar("T")
_POLL_SECONDS = 0.2


class Lost(Exception):
    """The worker or its node has died."""


class Worker:
    def __init__(self, seat: Seat) -> None:
        self.seat, self.name, self.is_placed = seat, "a worker", False
        self._stopped = threading.Event()
        self._actor: Any = ray.remote(num_cpus=seat.cpus, num_gpus=seat.gpus, scheduling_strategy="SPREAD")(
            _host_class()
        ).remote()

    def start(self) -> None:
        """Waits for as long as the cluster has no room."""
        self.name = f"worker {self._result(self._actor.name.remote())}"
        self.is_placed = True
        self.require(["numpy"])  # arrays travel as pickles
        self.call(limit_cores, self.seat.cores)

    def require(self, libraries: Sequence[str]) -> None:
        """The same harness as the driver's, and the same versions of these."""
        self.call(_require, libraries, software.installed(libraries))

    def call(self, function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
        failure, reply = self._result(self._actor.call.remote(cloudpickle.dumps((function, arguments, keywords))))
        if failure is not None:
            raise self.fault(failure)
        result: T = pickle.loads(reply)
        return result

    def fault(self, message: str) -> InputError:
        return InputError(f"On {self.name}: {message}")

    def stop(self) -> None:
        self._stopped.set()
        ray.kill(self._actor)

    def _result(self, pending: Any) -> Any:
        while not ray.wait([pending], timeout=_POLL_SECONDS)[0]:
            if self._stopped.is_set():
                raise Lost("it was stopped")
        try:
            return ray.get(pending)
        except ray.exceptions.RayTaskError:
            raise
        except ray.exceptions.RayError as error:
            raise Lost(_cause(error)) from error


def _require(libraries: Sequence[str], wanted: dict[str, str]) -> None:
    software.refuse_differences(software.installed(libraries), wanted, "this machine")


def _cause(error: Exception) -> str:
    if isinstance(error, ray.exceptions.OutOfMemoryError) or "running low on memory" in str(error):
        return "its node ran out of memory"
    return "its node died" if "its node" in str(error) else "it crashed or was killed"


def _host_class() -> type:
    """Defined in a function so that it travels whole, and can tell of a node that lacks the harness."""

    class Host:
        def name(self) -> str:
            return f"{os.getpid()} of {platform.node()} ({ray.util.get_node_ip_address()})"

        def call(self, message: bytes) -> tuple[str | None, bytes]:
            """Messages are returned, not raised, since Ray keeps a copy of what is raised."""
            try:
                function, arguments, keywords = pickle.loads(message)
                from harness.errors import InputError
            except (ImportError, AttributeError) as error:
                return f"{error}. Install this release of aerial-harness in the Python that runs Ray there.", b""
            try:
                return None, pickle.dumps(function(*arguments, **keywords))
            except (InputError, OSError) as error:
                return str(error), b""

    return Host
