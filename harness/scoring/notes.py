"""Things about the predictions or the slices that change how a score should be read."""

from collections.abc import Iterator

import numpy as np

from harness.data.records import Dataset, Detections
from harness.errors import counted
from harness.scoring.protocols import Ranked
from harness.scoring.result import Slice
from harness.scoring.slices import MOST_CELLS, crossing

_SUSPICIOUS_FLOOR = 0.05
_USUAL_CAPS = (100, 200, 300, 500, 1000, 1500, 2000, 3000)


def scoring_notes(data: Dataset, detections: Detections, ranked: Ranked, overall: Slice) -> Iterator[str]:
    if len(dropped := ranked.over_cap):
        yield (
            f"The {data.rules.protocol} protocol's cap of {ranked.cap} predictions dropped boxes scored "
            f"{dropped.scores.max():.2g} or less from {counted(len(np.unique(dropped.image)), 'image')}."
        )
    if len(data.images.attributes) > 1 and data.rules.crossing is None and not crossing(data):
        yield f"The attributes are not crossed, because that would make more than {MOST_CELLS} cells."
    if not len(detections):
        yield "There are no predictions."
    elif overall.ap50 is not None and overall.ap50 < 1:
        yield from _cut_short(data, detections)


def _cut_short(data: Dataset, detections: Detections) -> Iterator[str]:
    lowest = detections.scores.min()
    if _SUSPICIOUS_FLOOR <= lowest < detections.scores.max():
        yield (
            f"No prediction scores below {lowest:.5g}. A confidence cut lowers AP: "
            "if there was one, predict again and keep scores down to 0.001."
        )
    predicted = np.bincount(detections.image, minlength=len(data.images))
    most = int(predicted.max())
    labels = np.bincount(data.labels.image, minlength=len(data.images))
    crowded = (predicted == most) & (labels > most / 2)
    outnumbered = (predicted == most) & (labels > most)
    if (most in _USUAL_CAPS and crowded.any()) or (most >= 10 and outnumbered.sum() > 1):
        yield (
            f"Predictions stop at exactly {most} on {counted(int(crowded.sum()), 'crowded image')}, "
            "which looks like the model's own cap. Raise it, or the objects beyond it count as misses."
        )
