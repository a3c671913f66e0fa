import numpy as np
import pytest
from PIL import Image

from harness.training.clutter import add_clutter

pytestmark = pytest.mark.heavy


def test_clutter_falls_everywhere_but_on_labels():
    image, random = Image.new("RGB", (128, 128)), np.random.default_rng(0)
    for _ in range(200):
        add_clutter(image, np.array([[20.0, 40.0, 60.0, 56.0]]), random)
    painted = np.asarray(image).any(2)
    assert not painted[40:56, 20:60].any()
    assert painted.mean() > 0.5
