"""Telling the user what a long job is doing, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness.errors import printable


@dataclass(frozen=True)
class Progress:
    quiet: bool = False

    def say(self, message: str) -> None:
        if not self.quiet:
            from rich.console import Console

            Console(stderr=True).print(
                printable(message), style="dim", markup=False, highlight=False, emoji=False, soft_wrap=True
            )

    @contextmanager
    def task(self, title: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
        """A progress bar. Yields the function that advances it."""
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        columns = title, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
        live = console.is_terminal or console.is_jupyter
        with progress.Progress(*columns, console=console, transient=True, disable=self.quiet or not live) as bar:
            task = bar.add_task(title, total=total, completed=done)

            def advance(steps: int) -> None:
                nonlocal done
                done += steps
                bar.advance(task, steps)
                if not live and total >= 50 and done * 5 // total > (done - steps) * 5 // total:
                    self.say(f"{title}: {done:,} of {total:,}")

            yield advance
