from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from harness.errors import InputError
from harness.training import crops
from harness.training.mosaics import Mosaics
from harness.training.recipe import RECIPES, checked

pytestmark = pytest.mark.heavy
UNALTERED = structs.replace(RECIPES["payload"], crop=192, batch=40, clutter_share=0, altered_share=0)


def pixels_of(batch):
    return np.stack([crop.pixels for crop in batch])


def test_boxes_follow_their_objects_into_every_tile(flights):
    widths = []
    for crop in Mosaics(flights, UNALTERED).batch(0):
        white, covered = crop.pixels.min(2) > 140, np.zeros((192, 192), bool)
        for corners, ignored in zip(crop.corners[crop.category == 0], crop.ignored[crop.category == 0], strict=True):
            x1, y1, x2, y2 = (corners.round() + np.array([-2, -3, 2, 3])).clip(0, 192).astype(int)
            covered[y1:y2, x1:x2] = True
            uncut = (corners[:2] // 48 == corners[2:] // 48).all()
            if uncut and not ignored:
                ys, xs = np.nonzero(white[y1:y2, x1:x2])
                painted = [xs.min() + x1, ys.min() + y1, xs.max() + x1 + 1, ys.max() + y1 + 1]
                widths.append((corners[2] - corners[0], np.abs(painted - corners).max()))
        assert (white & ~covered).sum() <= 0.01 * white.sum()
    assert len(widths) > 100
    assert np.quantile(np.array(widths)[:, 1], 0.95) < 1.3


def test_small_objects_share_a_crop_and_large_ones_keep_their_size(flights):
    batch = Mosaics(flights, UNALTERED).batch(0)
    drones = [np.diff(crop.corners[(crop.category == 0) & ~crop.ignored, ::2]).ravel() for crop in batch]
    assert max(map(len, drones)) >= 8
    assert {8, 100} <= set(np.concatenate(drones).tolist())


def test_some_tiles_keep_their_very_pixels(make_flights):
    batch = Mosaics(make_flights(0, widths=(8,)), UNALTERED).batch(0)
    exact = [
        crop.pixels[int(y1) : int(y2), int(x1) : int(x2)]
        for crop in batch
        for x1, y1, x2, y2 in crop.corners[(crop.category == 0) & ~crop.ignored]
        if (x2 - x1, y2 - y1) == (8, 3) and x1 % 48 < 40 and y1 % 48 < 45
    ]
    assert len(exact) > 30
    assert all((patch == 255).all() for patch in exact)


def test_the_window_slides_over_every_frame_and_a_step_needs_no_other(flights, monkeypatch):
    monkeypatch.setattr(crops, "CACHE_BYTES", 8 * 4 * 224 * 160)
    read, real = set(), crops.read_image
    recipe = structs.replace(UNALTERED, batch=8)
    mosaics = Mosaics(flights, recipe)
    monkeypatch.setattr(crops, "read_image", lambda path: read.add(path) or real(path))
    mosaics.batch(0)
    assert len(read) <= 6
    last = [mosaics.batch(step) for step in range(1, 9)][-1]
    assert len(read) == len(flights.images)
    assert np.array_equal(pixels_of(last), pixels_of(Mosaics(flights, recipe).batch(8)))


def test_a_window_without_labels_gives_background(flights, monkeypatch):
    monkeypatch.setattr(crops, "CACHE_BYTES", 1)
    lone = replace(flights, labels=flights.labels.take(np.array([0])))
    mosaics = Mosaics(lone, structs.replace(UNALTERED, batch=2))
    assert min(sum(len(crop.corners) for crop in mosaics.batch(step)) for step in range(3)) == 0


def test_a_mosaic_of_overhead_images_is_refused():
    with pytest.raises(InputError, match="overhead=False"):
        checked(structs.replace(UNALTERED, overhead=True))
