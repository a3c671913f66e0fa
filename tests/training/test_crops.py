from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from harness.errors import InputError
from harness.training import crops as crops_module
from harness.training.crops import PADDING, Crops
from harness.training.recipe import Recipe

pytestmark = pytest.mark.heavy
RECIPE = Recipe(crop=64, batch=32)


@pytest.fixture
def unaltered_colours(monkeypatch):
    monkeypatch.setattr(crops_module, "rephotograph", lambda image, random: np.asarray(image))


def pixels_of(batch):
    return np.stack([crop.pixels for crop in batch])


def test_a_batch_depends_only_on_seed_and_step(shapes):
    used = Crops(shapes, RECIPE)
    first = pixels_of(used.batch(0))
    assert np.array_equal(pixels_of(used.batch(7)), pixels_of(Crops(shapes, RECIPE).batch(7)))
    assert not np.array_equal(first, pixels_of(used.batch(7)))
    assert not np.array_equal(first, pixels_of(Crops(shapes, Recipe(crop=64, batch=32, seed=1)).batch(0)))


@pytest.mark.usefixtures("unaltered_colours")
def test_labels_follow_their_objects_through_every_warp(shapes):
    checked = {True: 0, False: 0}
    for crop in Crops(shapes, Recipe(crop=96, batch=64, clutter_share=0)).batch(0):
        whole = (crop.corners > 1).all(1) & (crop.corners < 95).all(1)
        for corners in crop.corners[whole]:
            x1, y1, x2, y2 = corners.round().astype(int)
            ys, xs = np.nonzero(crop.pixels[y1 - 1 : y2 + 1, x1 - 1 : x2 + 1, 0] > 150)
            centre = np.array([xs.mean() + x1, ys.mean() + y1]) - 0.5
            assert centre == pytest.approx((corners[:2] + corners[2:]) / 2, abs=1)
            if crop.exact_sides:
                assert [np.ptp(xs) + 1, np.ptp(ys) + 1] == pytest.approx(corners[2:] - corners[:2], abs=2)
            checked[crop.exact_sides] += 1
    assert min(checked.values()) > 20


@pytest.mark.usefixtures("unaltered_colours")
def test_images_with_an_up_stay_upright(make_shapes):
    data = make_shapes(1, images=1)
    Image.linear_gradient("L").convert("RGB").save(data.image_path(0))
    for crop in Crops(data, Recipe(crop=64, overhead=False, clutter_share=0)).batch(0):
        assert crop.exact_sides
        assert crop.pixels[20, 32, 0] < crop.pixels[44, 32, 0]


@pytest.mark.usefixtures("unaltered_colours")
def test_an_image_smaller_than_the_crop_is_padded(shapes):
    for crop in Crops(shapes, Recipe(crop=320, batch=4, clutter_share=0)).batch(0):
        assert tuple(crop.pixels[0, 0]) == PADDING
        assert len(crop.corners) == 4


def test_slivers_at_the_edge_and_crowds_are_ignored(shapes):
    crowded = replace(shapes, labels=replace(shapes.labels, ignored=shapes.labels.category == 0))
    batch = Crops(crowded, RECIPE).batch(0)
    category, ignored, corners = (
        np.concatenate([getattr(crop, name) for crop in batch]) for name in ("category", "ignored", "corners")
    )
    corners = corners.clip(0, RECIPE.crop)
    slivers = (corners[:, 2:] - corners[:, :2]).min(1) < 5
    assert ignored[category == 0].all()
    assert ignored[slivers & (category == 1)].all() and (slivers & (category == 1)).any()
    assert not ignored.all()


def test_the_crop_grows_to_fit_large_objects(shapes):
    large = replace(shapes, labels=replace(shapes.labels, boxes=shapes.labels.boxes * 4))
    assert (Crops(shapes, RECIPE).side, Crops(large, RECIPE).side) == (64, 224)


def test_a_full_cache_drops_images_without_changing_the_crops(shapes, monkeypatch):
    expected = pixels_of(Crops(shapes, RECIPE).batch(0))
    monkeypatch.setattr(crops_module, "CACHE_BYTES", 200_000)
    crops = Crops(shapes, RECIPE)
    assert np.array_equal(pixels_of(crops.batch(0)), expected)
    assert crops._image.cache_info().currsize <= 3


def test_a_set_without_labels_is_refused(shapes):
    with pytest.raises(InputError, match="no labels to learn from"):
        Crops(replace(shapes, labels=replace(shapes.labels, ignored=~shapes.labels.ignored)), RECIPE)


def test_a_broken_image_is_found_before_training(make_shapes):
    data = make_shapes(2)
    data.image_path(5).write_text("not an image")
    with pytest.raises(InputError, match=r"5\.png"):
        Crops(data, RECIPE)
