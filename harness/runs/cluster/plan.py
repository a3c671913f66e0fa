"""What `--device`, `--ray` and `--workers` ask for. Ray is loaded only once there is work for it."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.data.machine import usable_cores
from harness.data.progress import Progress
from harness.errors import InputError, needs_extra

if TYPE_CHECKING:
    from harness.runs.cluster.crew import Crew
    from harness.runs.cluster.worker import Worker

MOST_WORKERS = 1024
_CORES_FOR_A_MODEL = 4


@dataclass(frozen=True)
class Seat:
    """A place for one worker."""

    device: str
    cores: int
    """How many threads it runs."""
    cpus: int = 0
    gpus: int = 0
    """These two are reserved from Ray."""


class Cluster:
    """The Ray cluster at `address`, or without one a private instance on this machine."""

    def __init__(self, address: str | None, workers: int | None = None) -> None:
        self.address, self._workers = address, workers
        self._stack = ExitStack()
        self._nodes: list[dict[str, float]] | None = None
        self._crews: list[Crew] = []

    def close(self) -> None:
        self._stack.close()

    def crew(self, seats: list[Seat], prepare: Callable[["Worker"], None], progress: Progress) -> "Crew":
        """Earlier crews give up their workers, which may hold all the cores, and hire again when they have work."""
        self._connected()
        from harness.runs.cluster.crew import Crew

        for earlier in self._crews:
            earlier.dismiss()
        self._crews.append(crew := Crew(seats, prepare, progress))
        self._stack.callback(crew.dismiss)
        return crew

    def render_seats(self) -> list[Seat]:
        return self._cpu_seats("cpu", 1)

    def model_seats(self, device: str) -> list[Seat]:
        if self.address is None:
            devices = devices_in(device)
            return [Seat(one, max(1, usable_cores() // len(devices))) for one in devices]
        if device not in ("auto", "cpu", "cuda"):
            raise InputError(
                f"--device {device}: with --ray, Ray chooses the GPUs. Pass cuda, cpu or no --device, "
                "and set their number with --workers."
            )
        gpus = int(sum(node.get("GPU", 0) for node in self._connected()))
        if device == "cpu" or (device == "auto" and not gpus):
            return self._cpu_seats(device, _CORES_FOR_A_MODEL)
        if not gpus and not self._workers:
            raise InputError(
                f"--device cuda: the cluster at {self.address} has no GPU. Pass --device cpu, or, if it adds nodes "
                "on demand, ask for GPUs with --workers N."
            )
        return [Seat(device, _CORES_FOR_A_MODEL, gpus=1)] * (self._workers or min(gpus, MOST_WORKERS))

    def _cpu_seats(self, device: str, most_cores: int) -> list[Seat]:
        sizes = [int(node["CPU"]) for node in self._connected() if node.get("CPU", 0) >= 1]
        if not sizes and not self._workers:
            raise InputError(
                f"--ray {self.address}: the cluster has no CPU to work on. Add a node, or, if it adds them on demand, "
                "ask for some with --workers N."
            )
        cores = max(1, min(most_cores, *sizes, sum(sizes) // (self._workers or 1)))
        count = self._workers or min(sum(size // cores for size in sizes), MOST_WORKERS)
        return [Seat(device, cores, cpus=cores)] * count

    def _connected(self) -> list[dict[str, float]]:
        """The resources of each node."""
        if self._nodes is None:
            with needs_extra("ray"):
                from harness.runs.cluster import session

            ray = session.private_instance() if self.address is None else session.joined(self.address)
            self._nodes = self._stack.enter_context(ray)
        return self._nodes


Workers = int | Cluster | None
"""Who renders: so many local processes, a cluster, or by default a process for each core."""


@contextmanager
def cluster_at(address: str | None, workers: int | None) -> Iterator[Cluster | None]:
    """The cluster that `--ray` names, if it was given."""
    refuse_bad_count(workers)
    with nullcontext() if address is None else closing(Cluster(address, workers)) as cluster:
        yield cluster


def refuse_bad_count(workers: int | None) -> None:
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"--workers must be at least 1 and at most {MOST_WORKERS:,}, not {workers}.")


def devices_in(device: str) -> list[str]:
    """A list such as `cuda:0,cuda:1`. As for a single device, a bare number is a GPU."""
    devices = [f"cuda:{one}" if one.isdecimal() else one for one in map(str.strip, device.split(","))]
    if not all(re.fullmatch(r"cpu|[a-z]+:\d+", one) for one in devices) or len(devices) > MOST_WORKERS:
        raise InputError(f"--device {device}: name each worker's device, as in cuda:0,cuda:1 or cpu,cpu.")
    if len({one.partition(":")[0] for one in devices}) > 1:
        raise InputError(f"--device {device}: kinds of device give different predictions. Name only one kind.")
    return devices
