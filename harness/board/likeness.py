"""Two statistics by which copies differ from honest work."""

import numpy as np

from harness.data.records import Flags, Floats, Ints

_LEAST_CASES = 30


def disagreement(ours: Ints, theirs: Ints, strata: Ints) -> float | None:
    """How often two answers differ, as a share of how often they would if they were independent within each stratum.

    None where there is too little to tell by, as with constant or nearly faultless answers.
    """
    shape = (strata.max(initial=0) + 1, max(ours.max(initial=0), theirs.max(initial=0)) + 1)
    first, second = (
        np.bincount(strata * shape[1] + answers, minlength=shape[0] * shape[1]).reshape(shape)
        for answers in (ours, theirs)
    )
    expected = len(strata) - ((first * second).sum(axis=1) / np.maximum(first.sum(axis=1), 1)).sum()
    return float(np.sum(ours != theirs) / expected) if expected >= _LEAST_CASES else None


def advantage(merit: Floats, is_hard: Flags) -> float | None:
    """The chance that an easy case has more merit than a hard one, ties counting half. None if either kind is rare."""
    hard, easy = np.sort(merit[is_hard]), merit[~is_hard]
    if min(len(hard), len(easy)) < _LEAST_CASES:
        return None
    return float(np.mean(np.searchsorted(hard, easy, "left") + np.searchsorted(hard, easy, "right")) / (2 * len(hard)))
