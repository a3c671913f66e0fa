"""Stand-in models whose evidence is known."""

import itertools

import numpy as np
import pytest

from harness.errors import InputError
from harness.models.occlusion import Occlusion, background, peaks
from tests.models.support import picture

CAPTION, WORD = "a drone carrying a box", (19, 22)
both_searches = pytest.mark.parametrize("exhaustive", [False, True])


class Looker:
    """Its confidence is `rule` of the share of red in each of its boxes."""

    def __init__(self, *boxes, rule=np.prod):
        self.boxes, self.rule, self.passes, self.phrases = boxes, rule, 0, set()

    def confidence(self, images, caption, word):
        self.passes += len(images)
        self.phrases.add(caption[slice(*word)])
        reds = [[(image[y : y + h, x : x + w, 0] > 200).mean() for x, y, w, h in self.boxes] for image in images]
        return np.array([self.rule(shares) for shares in reds], float)


def inside(points, box):
    return ((points >= box[:2]) & (points <= np.add(box[:2], box[2:]))).all(axis=1)


@both_searches
@pytest.mark.parametrize(("grid", "patch"), [(5, 1), (8, 3)])
def test_the_peak_is_on_the_one_patch_that_the_model_looks_at(grid, patch, exhaustive):
    for row, column in itertools.product(range(grid), repeat=2):
        box = (11 * column, 7 * row, 11, 7)
        crop = picture(11 * grid, 7 * grid, [box])
        decoy = (11 * ((column + grid // 2) % grid), 7 * ((row + grid // 2) % grid))
        crop[decoy[1] :, decoy[0] :][:7, :11] = 255
        heat = Occlusion(grid, patch, exhaustive).heatmap(Looker(box), crop, CAPTION, WORD)
        assert (heat.shape, heat.max()) == (crop.shape[:2], 1)
        assert heat.min() >= 0
        assert set(inside(peaks(heat), box)) == {True}


@both_searches
@pytest.mark.parametrize("box", [(26, 34, 8, 12), (14, 14, 12, 12), (33, 17, 5, 6), (3, 48, 15, 9)])
def test_evidence_across_patches_gets_the_peak(box, exhaustive):
    found = peaks(Occlusion(exhaustive=exhaustive).heatmap(Looker(box), picture(60, 60, [box]), CAPTION, WORD))
    assert len(found)
    assert inside(found, box).all()


@both_searches
def test_two_equal_patches_tie(exhaustive):
    boxes = (9, 9, 9, 9), (36, 36, 9, 9)
    heat = Occlusion(6, 1, exhaustive).heatmap(Looker(*boxes, rule=np.mean), picture(54, 54, boxes), CAPTION, WORD)
    assert peaks(heat).tolist() == [[13.5, 13.5], [40.5, 40.5]]


@both_searches
@pytest.mark.parametrize("rule", [lambda _: 0.8, lambda _: 0.0, lambda red: 1 - red[0] / 2])
def test_the_map_is_flat_if_no_patch_lowers_the_confidence(rule, exhaustive):
    box = (20, 20, 10, 10)
    heat = Occlusion(exhaustive=exhaustive).heatmap(Looker(box, rule=rule), picture(60, 48, [box]), CAPTION, WORD)
    assert heat.shape == (48, 60)
    assert not heat.any()
    assert peaks(heat).shape == (0, 2)


def test_faint_evidence_is_found_among_bolder_things():
    box = (68, 70, 4, 4)
    crop = picture(80, 80, [box])
    crop[4:76:6, :40] = crop[:40, 4:76:6] = (0, 255, 255)
    assert set(inside(peaks(Occlusion().heatmap(Looker(box), crop, CAPTION, WORD)), box)) == {True}


def test_the_search_takes_under_two_thirds_of_the_passes():
    box = (23, 33, 10, 10)
    quick, full = Looker(box), Looker(box)
    Occlusion().heatmap(quick, picture(60, 60, [box]), CAPTION, WORD)
    Occlusion(exhaustive=True).heatmap(full, picture(60, 60, [box]), CAPTION, WORD)
    assert 1.5 * quick.passes < full.passes == 37


@pytest.mark.parametrize("size", [(1, 1), (3, 40), (40, 2)])
def test_a_crop_may_be_smaller_than_the_grid(size):
    box = (0, 0, 1, 1)
    assert Occlusion().heatmap(Looker(box), picture(*size, [box]), CAPTION, WORD).shape == size[::-1]


@pytest.mark.parametrize(("words", "phrase"), [(0, "box"), (2, "carrying a box"), (9, CAPTION)])
def test_the_words_before_the_payload_count_with_it(words, phrase):
    model = Looker((0, 0, 4, 4))
    Occlusion(lead_words=words).heatmap(model, picture(24, 24, model.boxes), CAPTION, WORD)
    assert model.phrases == {phrase}


def test_the_fill_keeps_the_horizon_and_loses_the_payload():
    scene = picture(96, 96, [(0, 0, 96, 60)], (120, 160, 230))
    crop = scene.copy()
    crop[12:36, 30:54] = 0
    assert np.array_equal(background(crop)[:48], scene[:48])
    assert np.array_equal(background(crop)[66:], scene[66:])


@pytest.mark.parametrize("settings", [{"grid": 1}, {"grid": 33}, {"grid": 3}, {"patch_cells": 0}, {"lead_words": -1}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError, match="Give"):
        Occlusion(**settings)
