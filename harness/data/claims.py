"""What a model says about the drones of a frame, in its own words."""

from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from harness.data.crops import Window
from harness.data.records import Floats

Track = Literal["end-to-end", "given-crop"]
TRACKS: tuple[Track, ...] = get_args(Track)
DEFAULT_THRESHOLD = 0.25
MOST_CAPTION_CHARACTERS = 10_000
HEAT_SIDE = 32


@dataclass(frozen=True)
class Heat:
    """A heatmap in small, kept to be looked at. Scores come from a claim's points."""

    window: Window
    levels: NDArray[np.uint8]
    """Of shape (`HEAT_SIDE`, `HEAT_SIDE`), stretched over the window."""


@dataclass(frozen=True)
class Claim:
    caption: str
    box: tuple[float, float, float, float] | None = None
    """Of the drone. Without one, the caption speaks for the whole frame."""
    score: float = 1.0
    points: Floats | None = None
    """Rows of x and y in the frame: where the evidence peaks. None if the model offers no pointing."""
    heat: Heat | None = field(default=None, repr=False)


FrameClaims = list[tuple[Claim, ...]]
"""The claims of each image of a data set."""


def least_score(threshold: float) -> float:
    """Runs store scores in 32 bits, where 0.7 is a little less than 0.7. It must still reach that threshold."""
    with np.errstate(over="ignore"):
        return min(threshold, float(np.float32(threshold)))
