import numpy as np
import pytest

from harness.errors import InputError
from harness.models.detector import Found
from harness.runs.tiling import Grid, default_overlap
from tests.models.support import picture, red_onnx, write_data
from tests.runs.support import boxes_in, evaluate, find_red, record


def seen_through(grid, boxes, random, jitter=0.0, least_px=1):
    """What a model sees in each window: the part of each box that is in view, with its edges a little off."""
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    for left, top, right, bottom in grid.windows:
        parts = np.clip(corners, [left, top] * 2, [right, bottom] * 2) - [left, top] * 2
        parts = parts[(parts[:, 2:] - parts[:, :2] >= least_px).all(axis=1)]
        parts = parts + random.uniform(-jitter, jitter, parts.shape)
        yield Found.from_corners(parts, random.uniform(0.3, 1, len(parts)), np.zeros(len(parts)))


def scattered(random, size, shortest, longest, tries=150):
    """Boxes that do not touch."""
    boxes = np.zeros((0, 4))
    for _ in range(tries):
        sides = random.integers(shortest, np.minimum(longest, size) + 1)
        corner = random.integers(0, size - sides + 1)
        if ((corner > boxes[:, :2] + boxes[:, 2:]) | (corner + sides < boxes[:, :2])).any(axis=1).all():
            boxes = np.vstack([boxes, [*corner, *sides]])
    return boxes


def assert_each_once(found, boxes, px):
    close = np.abs(found.boxes[:, None] - boxes).max(axis=2) <= px
    assert close.sum(axis=0).tolist() == [1] * len(boxes)
    assert len(found) == len(boxes)


def test_windows_are_whole_tiles_that_cover_the_image_and_overlap_enough():
    random = np.random.default_rng(0)
    for _ in range(500):
        length, tile = random.integers(1, 3000), random.integers(32, 700)
        overlap = random.integers(0, tile * 3 // 4 + 1)
        starts, ends = np.transpose(Grid.over((length, 1), (tile, tile), overlap).columns)
        assert (starts[0], ends[-1]) == (0, length)
        assert (ends - starts == min(tile, length)).all()
        assert (ends[:-1] - starts[1:] >= overlap).all()


def test_two_close_cars_and_one_on_a_seam_are_three_wherever_the_grid_starts():
    grid, random = Grid.over((700, 700), (256, 256), default_overlap((256, 256))), np.random.default_rng(0)
    cars = np.array([[0, 0, 40, 16], [0, 20, 40, 16], [60, 10, 16, 40]], float)
    for shift in range(0, 620, 3):
        moved = cars + np.array([shift, shift * 7 % 640, 0, 0])
        assert_each_once(grid.merge(list(seen_through(grid, moved, random))), moved, 0)


@pytest.mark.parametrize(
    ("longest", "jitter", "least_px"), [(44, 0, 1), (44, 1, 8), (300, 0, 1)], ids=["cars", "noisy", "over a tile long"]
)
def test_every_object_comes_back_once_and_whole(longest, jitter, least_px):
    for seed in range(60):
        random = np.random.default_rng(seed)
        size, tile = random.integers(60, 700, 2), random.integers(128, 300, 2)
        grid = Grid.over(size, tile, random.integers(48, 96))
        boxes = scattered(random, size, 14, longest)
        assert_each_once(grid.merge(list(seen_through(grid, boxes, random, jitter, least_px))), boxes, 2 * jitter)


def test_only_neighbouring_windows_are_compared():
    for overlap in (0, 20, 75):
        grid = Grid.over((500, 330), (100, 100), overlap)
        windows = np.array(grid.windows)
        shared = np.minimum(windows[:, None, 2:], windows[:, 2:]) - np.maximum(windows[:, None, :2], windows[:, :2])
        touching = np.argwhere(np.triu((shared > 0).all(axis=2), 1))
        assert [[one, other] for one, other, _ in grid._overlaps()] == touching.tolist()


def test_boxes_of_different_classes_or_from_one_window_are_not_merged():
    grid = Grid.over((200, 128), (128, 128), 56)
    left = Found.from_corners([[90, 9, 110, 19], [10, 9, 30, 19], [11, 9, 31, 19]], [0.9, 0.8, 0.7], [0, 0, 0])
    right = Found.from_corners([[18, 9, 38, 19]], [0.6], [1])
    assert grid.merge([left, right]).scores.tolist() == [0.9, 0.8, 0.7, 0.6]


@pytest.mark.parametrize("shift", [0, 33, 71, 100])
def test_cars_on_a_seam_from_pixels_to_score(shift):
    cars = [(shift, 60, 40, 16), (shift, 80, 40, 16), (shift + 108, 120, 40, 16)]
    write_data("data", [picture(300, 200, cars)], [cars])
    assert evaluate(find_red, tile=128).overall.ap50 == 1
    assert boxes_in() == cars


@pytest.mark.parametrize(
    ("options", "tile"),
    [
        ({"protocol": "centre"}, [64, 64]),
        ({"protocol": "centre", "tile": "off"}, None),
        ({"protocol": "box"}, None),
        ({"tile": "on"}, [64, 64]),
    ],
)
def test_tiling_is_the_default_under_centre_alone(options, tile):
    cars = [(11, 9, 15, 7), (201, 151, 15, 7)]
    write_data("data", [picture(256, 192, cars)], [cars])
    evaluate(red_onnx("red.onnx"), **options)
    assert record()["settings"]["tile"] == tile
    assert (boxes_in() == cars) == bool(tile)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tile": "on"}, "Pass --tile PIXELS"),
        ({"tile": "big"}, "--tile must be auto, on, off or a number"),
        ({"tile": 8}, "--tile must be at least 32"),
        ({"tile": 64, "overlap": 60}, "--overlap must be at most 48"),
        ({"batch_size": 0}, "--batch-size must be at least 1"),
        ({"limit": 0}, "--limit must be at least 1"),
    ],
)
def test_bad_options(options, message):
    write_data("data", [picture(8, 8)])
    with pytest.raises(InputError, match=message):
        evaluate(find_red, **options)
