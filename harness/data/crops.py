"""The part of a frame that a captioner is shown of one drone."""

import math
from dataclasses import dataclass

from harness.data.records import Floats, Pixels

ALPHA, BETA = 0.2, 0.75
_LEAST_SIZE = 12

Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in whole pixels of the frame."""


@dataclass(frozen=True)
class Cropping:
    """Margins are shares of the box's longer side: a drone seen edge-on has next to no height to multiply."""

    alpha: float = ALPHA
    """Added left, right and above."""
    beta: float = BETA
    """Added below, where payloads hang."""

    def window(self, box: Floats, frame_width: int, frame_height: int) -> Window:
        """Clipped to the frame, and never empty."""
        x, y, width, height = box.tolist()
        size = max(width, height, _LEAST_SIZE)
        left = min(max(math.floor(x - self.alpha * size), 0), frame_width - 1)
        top = min(max(math.floor(y - self.alpha * size), 0), frame_height - 1)
        right = max(min(math.ceil(x + width + self.alpha * size), frame_width), left + 1)
        bottom = max(min(math.ceil(y + height + self.beta * size), frame_height), top + 1)
        return left, top, right, bottom

    def crop(self, frame: Pixels, box: Floats) -> tuple[Pixels, Window]:
        left, top, right, bottom = window = self.window(box, frame.shape[1], frame.shape[0])
        return frame[top:bottom, left:right], window
