"""Hands shards to workers, replaces those that die, and has their shards done again."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from harness.data.progress import Progress
from harness.errors import InputError
from harness.runs.cluster.plan import Seat
from harness.runs.cluster.worker import Lost, Worker

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_DEATHS = 3
"""Of workers at one item, or for each worker in a row while starting."""
ROOM_SECONDS = 600
"""How long a cluster may have room for no worker at all. Adding a cloud node takes minutes."""
_NOTICE_SECONDS = 10


class Crew:
    """Each worker has one shard at a time, which bounds the memory in flight and shows which shard killed it."""

    def __init__(self, seats: Sequence[Seat], prepare: Callable[[Worker], None], progress: Progress) -> None:
        self._seats, self._prepare, self._progress = seats, prepare, progress
        self._reset()

    def _reset(self) -> None:
        self._threads = ThreadPoolExecutor(len(self._seats))
        self._vacant = deque(self._seats)
        self._hired: list[Worker] = []
        self._starting: dict[Future[None], Worker] = {}
        self._idle: deque[Worker] = deque()
        self._failed_starts = 0

    def dismiss(self) -> None:
        for worker in self._hired:
            worker.stop()
        self._threads.shutdown()
        self._reset()

    def hire_one(self) -> None:
        list(self.results([[None]], lambda worker, shard: None, str))

    def results(
        self,
        shards: Iterable[list[Item]],
        work: Callable[[Worker, list[Item]], Result],
        name: Callable[[Item], str],
        is_last: Callable[[Result], bool] = lambda result: False,
    ) -> Iterator[Result]:
        """In any order. After an error, or a result that `is_last`, only the shards under way are finished."""
        todo = deque((shard, 0) for shard in shards)
        running: dict[Future[Result], tuple[Worker, list[Item], int]] = {}
        error: InputError | None = None
        is_ending = False
        waiting = _Waiting(self._seats[0], self._progress)
        while running or (todo and not is_ending):
            while todo and self._idle and not is_ending:
                worker, (shard, deaths) = self._idle.popleft(), todo.popleft()
                running[self._threads.submit(work, worker, shard)] = worker, shard, deaths
            while self._vacant and len(self._starting) < len(todo) and not is_ending:
                self._hire()
            waiting.note(any(worker.is_placed for worker in self._hired))
            awaited: list[Future[Any]] = [*running, *self._starting]
            for future in wait(awaited, 1, FIRST_COMPLETED).done:
                try:
                    if future in self._starting:
                        self._admit(future)
                        continue
                    worker, shard, deaths = running.pop(future)
                    if isinstance(lost := future.exception(), Lost):
                        self._replace(worker, lost)
                        todo.extendleft(_retries(shard, deaths + 1, name, f"The last was {worker.name}: {lost}."))
                        continue
                    self._idle.append(worker)
                    result = future.result()
                except InputError as failure:
                    error, is_ending = error or failure, True
                else:
                    is_ending = is_ending or is_last(result)
                    yield result
        if error:
            raise error

    def _hire(self) -> None:
        def start() -> None:
            worker.start()
            self._prepare(worker)

        self._hired.append(worker := Worker(self._vacant.popleft()))
        self._starting[self._threads.submit(start)] = worker

    def _admit(self, start: Future[None]) -> None:
        worker = self._starting.pop(start)
        if isinstance(lost := start.exception(), Lost):
            self._replace(worker, lost)
            self._failed_starts += 1
            if self._failed_starts >= MOST_DEATHS * (len(self._hired) + 1):
                raise InputError(
                    f"{self._failed_starts} workers in a row died while starting. The last was {worker.name}: {lost}. "
                    "If memory is short, use fewer workers."
                )
        else:
            start.result()
            self._failed_starts = 0
            self._idle.append(worker)

    def _replace(self, worker: Worker, lost: Lost) -> None:
        self._progress.say(f"Lost {worker.name}: {lost}. Its work goes to another.")
        worker.stop()
        self._hired.remove(worker)
        self._vacant.append(worker.seat)


def _retries(shard: list[Item], deaths: int, name: Callable[[Item], str], cause: str) -> list[tuple[list[Item], int]]:
    """The last try is item by item, to find the one at fault. In reverse, for the front of the queue."""
    if deaths >= MOST_DEATHS:
        raise InputError(
            f"{name(shard[0])}: {deaths} workers died on it. {cause} "
            "Run it on one device to see why; if memory is short, use fewer workers."
        )
    return [(shard, deaths)] if deaths < MOST_DEATHS - 1 else [([item], deaths) for item in reversed(shard)]


class _Waiting:
    """Says so when the cluster has room for no worker, and gives up in the end."""

    def __init__(self, seat: Seat, progress: Progress) -> None:
        self._need = "a GPU" if seat.gpus else f"{seat.cpus} CPU"
        self._progress, self._since, self._has_said = progress, time.monotonic(), False

    def note(self, has_a_worker: bool) -> None:
        if has_a_worker:
            self._since, self._has_said = time.monotonic(), False
        elif (waited := time.monotonic() - self._since) > ROOM_SECONDS:
            raise InputError(f"For {ROOM_SECONDS} s no node has had {self._need} free. See `ray status`.")
        elif waited > _NOTICE_SECONDS and not self._has_said:
            self._progress.say(f"Waiting for a worker to start on a node with {self._need} free.")
            self._has_said = True
