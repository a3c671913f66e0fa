import numpy as np
import pytest

from harness.data.geometry import iou
from harness.models.detector import Found
from harness.models.suppression import suppress


@pytest.mark.parametrize(("count", "most"), [(0, None), (1, None), (700, None), (700, 40)])
def test_it_equals_plain_greedy_suppression(count, most):
    random = np.random.default_rng(count)
    boxes = np.hstack([random.uniform(0, 80, (count, 2)), random.uniform(15, 30, (count, 2))])
    found = Found(boxes, random.random(count), random.integers(0, 2, count))
    kept = []
    for row in np.argsort(-found.scores):
        if not ((iou(boxes[kept], boxes[row]) > 0.5) & (found.classes[kept] == found.classes[row])).any():
            kept.append(row)
    assert suppress(found, 0.5, most).scores.tolist() == found.scores[kept][:most].tolist()
