"""How boxes give away that they were copied.

Right boxes say little, as all good models share them. What a copy cannot shed by jitter, new scores or a new order is
the original's mistakes; and a copy of the labels has none, or none that follow difficulty.
"""

import math
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from harness.board.likeness import advantage, disagreement
from harness.data.geometry import centres
from harness.data.records import Flags, Floats
from harness.scoring.entry import Entry
from harness.scoring.matching import UNMATCHED, find_overlaps, match
from harness.scoring.precision import ranked_ap
from harness.scoring.protocols import rank

_SAME_PX, _NEAR_PX = 0.11, 6.0
_LEAST_BOXES = 30
_MOST_ALARMS, _MOST_LABELS = 4000, 8000
_PROBES = ((12, 0.5), (100, 0.78))
"""Sample sizes, and the shares that a copy reaches in them all but very rarely."""
_IMAGE_STRIDE = 100.0
"""Sets images further apart than `_NEAR_PX` along a third axis."""

_EXACT_SHARE, _FLAWLESS_AP, _STRONG_AP, _BLIND_ADVANTAGE = 0.5, 0.9995, 0.95, 0.6
_SUPERB_AP = 0.99
_SAME_SHARE, _SHARED_ALARMS, _SHARED_MISSES = 0.8, 0.9, 0.02
_CHANCE = 0.45
"""One and a half standard deviations of a single alarm's being shared, so that a few prove less than many."""


@dataclass(frozen=True)
class Matched:
    offsets: Floats
    """From each label's centre to that of the box that found it. Not a number if none did."""
    found_at: Floats
    is_hard: Flags
    alarms: Floats
    """Image, x and y of the other boxes, best first."""
    ap50: float
    images: int

    @classmethod
    def of(cls, entry: Entry) -> Self:
        ranked = rank(entry.data, entry.detections)
        labels, boxes = ranked.labels, ranked.detections
        taken = match(ranked, find_overlaps(labels, boxes))
        hit, middle = taken != UNMATCHED, centres(boxes.boxes)
        offsets, found_at = np.full((len(labels), 2), np.nan), np.full(len(labels), -np.inf)
        offsets[taken[hit]], found_at[taken[hit]] = middle[hit] - centres(labels.boxes)[taken[hit]], boxes.scores[hit]
        if occlusion := labels.attributes.get("occlusion"):
            is_hard = np.array(occlusion.values)[occlusion.codes] == "heavy"
        else:
            is_hard = labels.area <= np.quantile(labels.area, 0.2)
        counts = ~labels.ignored
        scored = ~hit | counts[taken]
        ap50 = ranked_ap(hit[scored], ranked.level[scored], int(counts.sum()))
        alarms = np.column_stack([boxes.image, middle])[~hit]
        return cls(offsets[counts], found_at[counts], is_hard[counts], alarms, ap50, len(entry.data.images))

    @property
    def is_superb(self) -> bool:
        return self.ap50 >= _SUPERB_AP

    def like_labels(self, may_be_flawless: bool) -> str | None:
        error = np.nan_to_num(np.abs(self.offsets).max(axis=1), nan=np.inf)
        found = np.isfinite(error)
        if found.sum() >= _LEAST_BOXES and (exact := np.mean(error[found] <= _SAME_PX)) >= _EXACT_SHARE:
            return f"{exact:.0%} of the labels that it finds are hit to a tenth of a pixel"
        if self.ap50 >= _FLAWLESS_AP and not may_be_flawless:
            return "it finds the labels with next to no miss or false alarm"
        leads = [advantage(merit, self.is_hard) or 1.0 for merit in (self.found_at, -error)]
        if self.ap50 >= _STRONG_AP and max(leads) < _BLIND_ADVANTAGE:
            return "it finds the hardest labels as surely and as exactly as the easy ones"
        return None


class BoxPrint(msgspec.Struct, frozen=True):
    offsets: bytes
    alarms: bytes
    images: int
    """`alarms` has all those of so many images, from the first."""

    @classmethod
    def of(cls, matched: Matched) -> Self:
        by_image = np.sort(matched.alarms[:, 0])
        images = int(by_image[_MOST_ALARMS]) if len(by_image) > _MOST_ALARMS else matched.images
        alarms = matched.alarms[matched.alarms[:, 0] < images] * [_IMAGE_STRIDE, 1, 1]
        return cls(matched.offsets[:_MOST_LABELS].astype("<f4").tobytes(), alarms.astype("<f4").tobytes(), images)

    def likeness(self, other: Self) -> str | None:
        ours, theirs = (np.frombuffer(one.offsets, "<f4").reshape(-1, 2) for one in (self, other))
        we_found, they_found = ~np.isnan(ours[:, 0]), ~np.isnan(theirs[:, 0])
        close = np.abs(ours - theirs) <= _SAME_PX
        both = np.count_nonzero(we_found & they_found)
        if both >= _LEAST_BOXES and (same := np.count_nonzero(close[:, 0] & close[:, 1]) / both) >= _SAME_SHARE:
            return f"{same:.0%} of the right boxes are the same to a tenth of a pixel"
        if np.count_nonzero(we_found != they_found) <= _SHARED_MISSES * len(ours):  # spares most pairs the rest
            apart = disagreement(we_found.astype(np.int64), they_found.astype(np.int64), np.zeros(len(ours), np.int64))
            if apart is not None and apart <= _SHARED_MISSES:
                return "they miss the very same labels"
        shared, count = self.shared_alarms(other)
        if count and shared >= _SHARED_ALARMS + _CHANCE / math.sqrt(count):
            return f"{shared:.0%} of the false alarms are the same"
        return None

    def shared_alarms(self, other: Self) -> tuple[float, int]:
        """The share, and of how many. Only the best count, as related models have each other's in their tails."""
        ours, theirs = (one._alarms(min(self.images, other.images)) for one in (self, other))
        if (count := min(len(ours), len(theirs))) < _LEAST_BOXES:
            return 0.0, 0
        ours, theirs = ours[:count], theirs[:count]
        # Most pairs of entries end here, before any tree is built.
        if any(_probed(ours[:: max(1, count // probes)], theirs) < least for probes, least in _PROBES):
            return 0.0, 0
        return min(_share_near(ours, theirs), _share_near(theirs, ours)), count

    def _alarms(self, images: int) -> NDArray[np.float32]:
        alarms = np.frombuffer(self.alarms, "<f4").reshape(-1, 3)
        return alarms.compress(alarms[:, 0] < images * _IMAGE_STRIDE, axis=0)


def _probed(points: NDArray[np.float32], others: NDArray[np.float32]) -> float:
    """`_share_near`, for so few points that a tree would not pay."""
    point, other = np.divmod(np.flatnonzero(points[:, :1] == others[:, 0].copy()), len(others))
    near = np.logical_and.reduce([np.abs(points[point, axis] - others[other, axis]) <= _NEAR_PX for axis in (1, 2)])
    return np.count_nonzero(np.bincount(point[near])) / len(points)


def _share_near(points: NDArray[np.float32], others: NDArray[np.float32]) -> float:
    distances, _ = KDTree(others).query(points, p=np.inf, distance_upper_bound=_NEAR_PX)
    return float(np.isfinite(distances).mean())
