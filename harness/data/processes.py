"""Work on several cores, in processes that leave Ctrl-C to the one that started them."""

import signal
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any, TypeVar

import joblib

T = TypeVar("T")


@contextmanager
def in_processes(
    function: Callable[..., T], jobs: Iterable[tuple[Any, ...]], workers: int, ordered: bool = True
) -> Iterator[Iterator[T]]:
    """Yields the results. Leaving the block early ends the workers."""
    pool = joblib.Parallel(workers, return_as="generator" if ordered else "generator_unordered")
    results = None
    try:
        with _interrupts_blocked(workers > 1):
            results = pool(joblib.delayed(function)(*job) for job in jobs)
        yield results
    finally:
        if results is not None:
            with warnings.catch_warnings(action="ignore"):  # joblib would count the cancelled jobs
                results.close()


@contextmanager
def _interrupts_blocked(wanted: bool) -> Iterator[None]:
    """Workers inherit this. Ctrl-C reaches them too, and one that is starting would print a traceback."""
    if not (wanted and hasattr(signal, "pthread_sigmask")):
        yield
        return
    resource_tracker.ensure_running()  # its first start would unblock the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
