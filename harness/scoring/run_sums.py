"""Sums many runs of a table's rows, which is most of the work of resampling.

Weights are small, so short runs add up in 8 bits, which puts the most resamples in a vector instruction. A longer run
is cut into pieces whose sums form a new table of wider numbers, and so on until every run is whole.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from harness.data.records import Ints

Counts = NDArray[np.unsignedinteger]

_LONGEST_PIECE = 32
_ROWS_AT_ONCE = 8192  # keeps the gathered rows in the processor's cache


@dataclass(frozen=True)
class _Pass:
    gathers: list[Ints]
    """Rows of the table, of shape (length, pieces). Together they list the pieces from short to long."""
    pieces: int
    kind: np.dtype[np.unsignedinteger]
    whole_runs: Ints
    whole_pieces: Ints
    """The runs that are a single piece in this pass, and those pieces."""


@dataclass(frozen=True)
class RunSums:
    """Planned once, and then used on each block of resamples."""

    runs: int
    passes: list[_Pass]

    @classmethod
    def plan(cls, rows: Ints, starts: Ints, lengths: Ints, largest: int) -> Self:
        """Run `i` is `rows[starts[i]:][:lengths[i]]`, in a table whose numbers are at most `largest`."""
        count, runs, passes = len(lengths), np.arange(len(lengths)), []
        while len(runs):
            kind = np.min_scalar_type(4 * largest)
            longest = min(np.iinfo(kind).max // largest, _LONGEST_PIECE)
            pieces = np.maximum(1, -(-lengths // longest))
            first = np.cumsum(pieces) - pieces
            run = np.repeat(np.arange(len(runs)), pieces)
            skipped = (np.arange(len(run)) - first[run]) * longest
            gathers, place = _by_length(rows, starts[run] + skipped, np.minimum(lengths[run] - skipped, longest))
            whole = pieces == 1
            passes.append(_Pass(gathers, len(run), kind, runs[whole], place[first[whole]]))
            runs, rows, starts, lengths, largest = runs[~whole], place, first[~whole], pieces[~whole], largest * longest
        return cls(count, passes)

    def of(self, table: Counts) -> Counts:
        """A row of sums for each run."""
        sums = np.empty((self.runs, table.shape[1]), self.passes[-1].kind if self.passes else table.dtype)
        for one in self.passes:
            pieces, done = np.empty((one.pieces, table.shape[1]), one.kind), 0
            for rows in one.gathers:
                np.add.reduce(table.take(rows, axis=0), 0, one.kind, out=pieces[done : (done := done + rows.shape[1])])
            sums[one.whole_runs] = pieces.take(one.whole_pieces, axis=0)
            table = pieces
        return sums


def _by_length(rows: Ints, starts: Ints, lengths: Ints) -> tuple[list[Ints], Ints]:
    """Batches of equally long pieces, and each piece's place among them."""
    order = np.argsort(lengths.astype(np.uint8), kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    gathers = []
    for length, alike in enumerate(np.split(starts[order], np.cumsum(np.bincount(lengths))[:-1])):
        steps, batch = np.arange(length)[:, None], _ROWS_AT_ONCE // max(1, length)
        gathers += [rows[steps + alike[at : at + batch]] for at in range(0, len(alike), batch)]
    return gathers, place
