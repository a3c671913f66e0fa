"""When a box lies on nodata."""

import numpy as np

from harness.data.records import Floats, Ints

_SPOTS = np.array([(0.5, 0.5), (0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)])


def probes(boxes: Floats, size: tuple[int, int]) -> tuple[Ints, Ints]:
    """The x and y of five pixels in each box. All must be nodata: where that is 0, so are specks of a black car."""
    points = (boxes[:, None, :2] + boxes[:, None, 2:] * _SPOTS).clip(0, np.subtract(size, 1)).astype(np.int64)
    return points[..., 0], points[..., 1]
