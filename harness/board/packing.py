"""Makes an entry small: the protocol's cap, whole steps, and a cut of the lowest scores where no score minds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.api.entries import score_entry
from harness.board.provenance import Packing
from harness.board.submission import limits_for, narrowed
from harness.data.catalogue import shipped_by_title
from harness.data.records import Dataset, Detections, Floats
from harness.errors import InputError
from harness.runs.packed import read_packed, write_packed
from harness.scoring.detection import Scoring
from harness.scoring.entry import Entry
from harness.scoring.payload.result import METRICS, PayloadResult
from harness.scoring.protocols import coordinate_keys, place_within, shaped
from harness.study.reporting import MOST_SHIFT

SMALL_ENOUGH = 60_000
"""Boxes. So many take about 450 kB, and nothing is cut below that."""
_GROWTH = 1.15
_MOST_ROUNDING_SHIFT = 0.01


def pack_entry(path: Path, entry: Entry, splits: Sequence[str], may_cut: bool) -> Packing:
    """`splits` are those on which it will be shown."""
    limits = limits_for(shipped_by_title()[str(entry.data.benchmark)])
    write_packed(path, entry.data, _capped(entry.data, entry.detections, limits.boxes_an_image), entry.claims)
    packed = read_packed(path, entry.data, limits)
    rounded = replace(entry, detections=packed.detections, claims=packed.claims)
    (exact, depth), (scores, _) = _scores(entry, splits), _scores(rounded, splits)
    if (lost := _shift(exact[depth == 0], scores[depth == 0])) > _MOST_ROUNDING_SHIFT:
        raise InputError(
            f"{entry.model}: keeping {limits.boxes_an_image} boxes an image, to 0.1 px and with scores to five "
            f"decimals, moves an overall score by {100 * lost:.1f} points. Spread the scores between 0 and 1."
        )
    single, cut, thinned, kept = depth <= 1, None, scores, packed.detections
    for least in _cuts(kept.scores) if may_cut else []:
        fewer = packed.detections.take(packed.detections.scores >= least)
        tried, _ = _scores(replace(rounded, detections=fewer), splits)
        if _shift(scores[single], tried[single]) <= MOST_SHIFT:
            cut, thinned, kept = least, tried, fewer
            write_packed(path, entry.data, kept, packed.claims)
            break
    return Packing(
        boxes_before=len(entry.detections),
        boxes=len(kept),
        least_score=cut,
        cut_shift=_shift(scores[single], thinned[single]),
        rounding_shift=_shift(exact[single], scores[single]),
        cell_shift=_shift(scores[~single], thinned[~single]),
    )


def _capped(data: Dataset, detections: Detections, cap: int) -> Detections:
    """Ties are broken as the protocol breaks them."""
    order = np.lexsort(
        (detections.category, *coordinate_keys(shaped(detections.boxes, data.rules)), -detections.scores)
    )
    return detections.take(order[place_within(detections.image[order]) < cap])


def _cuts(scores: Floats) -> Iterator[float]:
    """Thresholds that keep more and more boxes. They come from the scores alone, and so tell nothing of the labels."""
    best_first, count, last = np.sort(scores)[::-1], SMALL_ENOUGH, np.inf
    while count * _GROWTH < len(scores):
        if best_first[-1] < (least := float(best_first[count])) < last:
            yield (last := least)
        count = round(count * _GROWTH)


def _scores(entry: Entry, splits: Sequence[str]) -> tuple[Floats, Floats]:
    """Every score that a board shows, and the number of attributes in its slice."""
    rows: list[tuple[float | None, int]] = []
    for split in splits:
        result = score_entry(narrowed(entry, split), Scoring(0))
        if isinstance(result, PayloadResult):
            rows += [
                (getattr(one, name), len(one.where)) for one in (result.overall, *result.slices) for name in METRICS
            ]
        else:
            rows += [(one.score, len(one.where)) for one in (result.overall, *result.slices)]
    scores, depth = np.array(rows, np.float64).T
    return np.nan_to_num(scores), depth


def _shift(before: Floats, after: Floats) -> float:
    return min(1.0, round(float(np.abs(after - before).max(initial=0)), 7))
