import io
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from PIL import Image

from harness.data.payloads import KINDS
from harness.synthesis.render.drones.frames import render_moment
from harness.synthesis.render.drones.loads import aircraft_of
from harness.synthesis.render.drones.models.payloads import shapes_of
from harness.synthesis.render.drones.staging import stage
from harness.synthesis.render.drones.taxonomy import (
    CAMERAS,
    FRAME_HEIGHT,
    FRAME_WIDTH,
    LEAST_PAYLOAD_PIXELS,
    PLATFORMS,
    SPECIES,
    WIDTH_BINS,
    Flight,
    Moment,
)


def moment_of(seed, platform="hexacopter", kind="box", width_bin="64-128", weather="clear", blur="none"):
    return Moment(Flight(seed, "farmland", weather, platform, kind, True), seed * 3, width_bin, blur)


def pixels_of(jpeg):
    return np.asarray(Image.open(io.BytesIO(jpeg)), np.int16)


def edges(box):
    x, y, width, height = box
    return np.array([x, y, x + width, y + height])


def crop_of(drone):
    return edges(drone) + np.array([-0.25, -0.25, 0.25, 1.0]) * max(drone[2:])


def inside(inner, outer):
    return (inner[:2] >= outer[:2] - 0.01).all() and (inner[2:] <= outer[2:] + 0.01).all()


@pytest.fixture(scope="module")
def labelled():
    """Every platform with every kind in every bin."""
    moments = [
        replace(moment_of(seed, platform, kind, width_bin), index=index * 5)
        for seed, (platform, kind) in enumerate(product(PLATFORMS, KINDS))
        for index, width_bin in enumerate(WIDTH_BINS)
    ]
    return [(moment, stage(moment).labels) for moment in moments]


def test_the_drone_is_as_wide_as_asked_and_its_payload_shows(labelled):
    for moment, labels in labelled:
        narrowest, too_wide = WIDTH_BINS[moment.width_bin]
        assert narrowest <= labels.drone[2] < too_wide
        assert LEAST_PAYLOAD_PIXELS <= labels.payload_pixels <= labels.payload[2] * labels.payload[3] + 0.1
        assert labels.shape in shapes_of(moment.flight.kind, True)


def test_everything_is_in_the_frame_and_only_the_payload_is_in_the_crop(labelled):
    frame = np.array([0, 0, FRAME_WIDTH, FRAME_HEIGHT])
    for _, labels in labelled:
        crop = crop_of(labels.drone)
        assert inside(edges(labels.drone), frame)
        assert inside(edges(labels.payload), frame)
        assert inside(edges(labels.payload), crop)
        for _, box in labels.birds:
            bird = edges(box)
            assert inside(bird, frame)
            assert 5 <= box[2] <= 90
            assert (bird[:2] > crop[2:]).any() or (bird[2:] < crop[:2]).any()


def test_frames_are_varied(labelled):
    every = [labels for _, labels in labelled]
    assert {labels.camera for labels in every} == set(range(CAMERAS))
    assert {labels.mount for labels in every} == {"hang", "swing", "flush"}
    assert {species for labels in every for species, _ in labels.birds} == set(SPECIES)
    assert 0.4 < np.mean([bool(labels.birds) for labels in every]) < 0.6
    assert len({(labels.drone[0] * 3 // FRAME_WIDTH, labels.drone[1] * 3 // FRAME_HEIGHT) for labels in every}) == 9
    assert any(crop_of(labels.drone)[0] < 0 for labels in every)


@pytest.mark.parametrize("drop", [0.0, 0.1, 0.25])
def test_pointing_below_the_drone_is_not_enough(labelled, drop):
    hits = []
    for _, labels in labelled:
        x, y, width, height = labels.drone
        point = (x + width / 2, y + height + drop * max(width, height))
        hits.append(inside(np.array(point * 2), edges(labels.payload)))
    assert np.mean(hits) < 0.42


@pytest.mark.parametrize(
    ("width_bin", "weather", "blur"),
    [("5-16", "fog", "strong"), ("16-32", "snow", "light"), ("64-128", "rain", "none"), ("128-256", "clear", "strong")],
)
def test_twins_differ_only_near_the_payload(width_bin, weather, blur):
    moment = moment_of(7, width_bin=width_bin, weather=weather, blur=blur)
    labels, loaded, unloaded = render_moment(moment)
    assert labels == stage(moment).labels
    change = np.abs(pixels_of(loaded) - pixels_of(unloaded)).max(axis=-1)
    assert change.shape == (FRAME_HEIGHT, FRAME_WIDTH)
    left, top, right, bottom = np.round(edges(labels.payload)).astype(int)
    assert change[top:bottom, left:right].max() > 20
    reach = 28  # the smear, and one JPEG block
    change[max(top - reach, 0) : bottom + reach, max(left - reach, 0) : right + reach] = 0
    assert not change.any()


def test_a_moment_is_the_same_each_time():
    moment = replace(moment_of(11), index=10**12)
    first = render_moment(moment)
    aircraft_of.cache_clear()
    assert render_moment(moment) == first
    assert stage(replace(moment, index=1)).labels != first.labels


def test_a_watch_without_a_drone_gives_one_frame():
    moment = moment_of(2, None, None, None)
    labels, loaded, unloaded = render_moment(moment)
    assert (loaded, labels.drone, labels.payload, labels.payload_pixels) == (None, None, None, 0)
    assert labels == stage(moment).labels
    assert pixels_of(unloaded).shape == (FRAME_HEIGHT, FRAME_WIDTH, 3)


def test_a_drone_needs_a_width_bin():
    with pytest.raises(ValueError, match="width bin"):
        stage(moment_of(1, width_bin=None))


@pytest.mark.parametrize("kind", KINDS)
def test_a_quarter_of_the_shapes_are_kept_for_test(kind):
    def used(test_shapes):
        return Counter(aircraft_of(seed, "tricopter", kind, test_shapes).load.shape for seed in range(60))

    seen, every = used(False), used(True)
    assert (len(seen), len(every)) == (6, 8)
    assert 0.1 < sum(count for shape, count in every.items() if shape not in seen) / 60 < 0.4
