import numpy as np
import pytest
from PIL import Image

from harness.training.decoys import CELL_PX, decoy_chances
from tests.models.support import picture


def test_a_lone_spot_draws_the_tiles_unless_it_is_labelled():
    spot, label = (200, 108, 10, 6), (40, 44, 12, 6)
    chances = decoy_chances(Image.fromarray(picture(320, 200, [spot, label], (0, 0, 0))), np.array([label], float))
    assert chances[108 // CELL_PX, 200 // CELL_PX] > 0.9
    assert chances.sum() == pytest.approx(1)


@pytest.mark.parametrize(("size", "cells"), [((1, 1), (1, 1)), ((70, 33), (2, 3))])
def test_a_blank_image_of_any_size_has_even_chances(size, cells):
    chances = decoy_chances(Image.new("RGB", size), np.zeros((0, 4)))
    assert chances == pytest.approx(np.full(cells, 1 / np.prod(cells)))
