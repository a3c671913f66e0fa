"""What is scored: one model's predictions, joined to one data set's labels."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from harness.data.claims import FrameClaims, Track
from harness.data.records import Dataset, Detections, Ints


@dataclass(frozen=True)
class Entry:
    model: str
    data: Dataset
    detections: Detections
    notes: tuple[str, ...] = ()
    run: Path | None = None
    claims: FrameClaims | None = None
    """A captioner's words. A detector has none: on the payload task they are derived from its boxes."""
    track: Track = "end-to-end"
    threshold: float | None = None
    """On the payload task, the score from which boxes count."""
    seconds: dict[str, float] = field(default_factory=dict)

    def on_images(self, rows: Ints, data: Dataset) -> Self:
        """Cut down to these rows of its images, in their order. `data` has just those."""
        position = np.full(len(self.data.images), -1)
        position[rows] = np.arange(len(rows))
        detections = replace(self.detections, image=position[self.detections.image])
        return replace(
            self,
            data=data,
            detections=detections.take(detections.image >= 0) if len(rows) < len(position) else detections,
            claims=None if self.claims is None else [self.claims[row] for row in rows.tolist()],
        )
