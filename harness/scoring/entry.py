"""What is scored: one model's predictions, joined to one data set's labels."""

from dataclasses import dataclass, field
from pathlib import Path

from harness.data.claims import FrameClaims, Track
from harness.data.records import Dataset, Detections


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
