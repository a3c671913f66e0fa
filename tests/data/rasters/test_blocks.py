"""Scores on rasters: area, groups, and the edges of blocks."""

import math
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.errors import InputError
from tests.data.rasters.support import EAST, utm_grid, write_coco, write_raster, write_results, write_scene
from tests.models.support import picture
from tests.runs.support import evaluate, find_red

pytestmark = pytest.mark.heavy

CAR = (20, 30, 40, 16)


def blank(path, width, height, **options):
    write_raster(path, np.zeros((height, width, 1), np.uint8), sparse_ok=True, **options)


@pytest.mark.parametrize("protocol", ["box", "centre", "coco"])
def test_blocks_change_no_match_and_no_cap_bites(protocol):
    """The same boxes, on a raster and on one plain image. A third of the cars lie on an edge between blocks."""
    random = np.random.default_rng(0)
    middles = random.uniform(0, (4400, 800), (3000, 2))
    middles[:500, 0], middles[500:1000, 1] = random.integers(1, 11, 500) * 400, 400
    cars = np.hstack([middles - (20, 8), np.tile((40, 16), (3000, 1))])
    boxes = np.vstack([cars, cars[::3]]) + random.normal(0, 2, (4000, 4))
    write_results("found.json", boxes, random.random(4000))
    blank("ortho.tif", 4400, 800)
    write_coco("raster.json", {"ortho.tif": cars})
    write_coco("plain.json", {"absent.png": cars})
    cut = harness.score("found.json", data="raster.json", protocol=protocol, resamples=100).overall
    whole = harness.score("found.json", data="plain.json", protocol=protocol.replace("coco", "box")).overall
    assert (cut.ap50, cut.recall, cut.false_alarms) == pytest.approx((whole.ap50, whole.recall, whole.false_alarms))
    assert (cut.images, cut.groups, whole.interval) == (1, 22, None)
    assert 0.5 < cut.interval[0] < cut.ap50 < cut.interval[1] < 1


def test_intervals_cover_although_misses_come_in_patches():
    """Recall varies over 25 m patches, as shade or a car park would make it, around a true 0.7."""
    blank("ortho.tif", 3200, 3200)
    spots = np.stack(np.meshgrid(*[np.arange(30, 3200, 100)] * 2), axis=2).reshape(-1, 2)
    cars = np.hstack([spots, np.tile((40, 16), (len(spots), 1))])
    write_coco("labels.json", {"ortho.tif": cars})
    random, covered = np.random.default_rng(0), 0
    for _ in range(200):
        found = cars[(random.random((17, 17)) < 0.7)[*((spots + random.integers(0, 200, 2)) // 200).T]]
        write_results("found.json", found, np.ones(len(found)))
        low, high = harness.score("found.json", data="labels.json", resamples=200).overall.recall_interval
        covered += low < 0.7 < high
    assert covered >= 176  # a patch that straddles two blocks makes them alike, so it is a little under 95%


DEGREE = 0.125 / 111_412


@pytest.mark.parametrize(
    ("crs", "grid", "metres"),
    [
        ("EPSG:32633", utm_grid(), (0.125, 0.125)),
        ("EPSG:3857", (0.25, 0, 1_669_792, 0, -0.25, 8_399_738), (0.1253, 0.1251)),
        ("EPSG:4326", (DEGREE, 0, 15, 0, -DEGREE, 60), (0.0626, 0.125)),
        ("EPSG:2263", (0.5, 0, 1_000_000, 0, -0.5, 200_000), (0.1524, 0.1524)),
    ],
    ids=["UTM", "Web Mercator at 60°", "degrees at 60°", "US feet"],
)
def test_area_and_resolution_are_in_ground_metres(crs, grid, metres):
    write_scene(picture(800, 400, [CAR, (300, 200, 40, 16)]), [CAR], crs=crs, grid=grid)
    seen = []
    overall = evaluate(lambda image: seen.append(image.shape) or find_red(image), resolution=0.25).overall
    assert overall.km2 == pytest.approx(800 * 400 * math.prod(metres) / 1e6, rel=2e-3)
    assert (overall.ap50, overall.false_alarms_per_km2) == (0.5, pytest.approx(1 / overall.km2))
    assert seen[0][1::-1] == pytest.approx((800 * metres[0] / 0.25, 400 * metres[1] / 0.25), abs=1.5)


@pytest.mark.parametrize("metres", [0.03, 0.5])
@pytest.mark.parametrize(("off_by", "ap50"), [(1.7, 1), (1.85, 0)])
def test_the_centre_protocols_square_is_the_same_on_the_ground(metres, off_by, ap50):
    blank("ortho.tif", 400, 400, grid=utm_grid(metres))
    write_coco("labels.json", {"ortho.tif": [CAR]})
    write_results("found.json", [(CAR[0] + off_by / metres, *CAR[1:])], [1])
    assert harness.score("found.json", data="labels.json", protocol="centre", box_format="xywh").overall.ap50 == ap50


@pytest.mark.parametrize("marked_by", ["nodata", "alpha", "mask"])
def test_nodata_is_not_shown_not_area_and_holds_no_misses(marked_by):
    import rasterio

    pixels, imaged = picture(1600, 400, [CAR]), np.zeros((400, 1600), np.uint8)
    imaged[:, :500] = 255
    pixels[imaged == 0] = 0
    pixels = np.dstack([pixels, imaged]) if marked_by == "alpha" else pixels
    write_scene(pixels, [CAR, (600, 30, 40, 16)], nodata=0 if marked_by == "nodata" else None)
    if marked_by == "mask":
        with rasterio.open("data/ortho.tif", "r+") as raster:
            raster.write_mask(imaged)
    seen = []
    result = evaluate(
        lambda image: seen.append(image) or [*find_red(image), [300, 300, 340, 316, 1]], tile=400, overlap=0
    )
    overall = result.overall
    assert (len(seen), overall.labels, overall.false_alarms, overall.groups) == (2, 1, 1, 2)
    assert overall.km2 == pytest.approx(500 * 400 / 64e6, rel=2e-3)
    assert "Ignored, for lying on nodata: 1 label." in result.notes


def test_a_black_speck_on_a_car_hides_nothing():
    pixels = picture(96, 64, [CAR])
    pixels[36:40, 38:42] = 0
    write_scene(pixels, [CAR], nodata=0)
    seen = []
    assert evaluate(lambda image: seen.append(image) or find_red(image)).overall.ap50 == 1
    np.testing.assert_array_equal(seen, [pixels])


def test_slices_of_rasters_have_their_own_area(cli):
    for name, width in ("a.tif", 400), ("b.tif", 1600):
        blank(name, width, 400)
    write_coco("labels.json", {"a.tif": [CAR], "b.tif": [CAR]})
    write_results("found.json", [CAR, (900, 99, 40, 16)], [0.5, 0.9], image=2)
    Path("sheet.csv").write_text("file_name,site\na.tif,north\nb.tif,south\n")
    result = harness.score("found.json", data="labels.json", attributes="sheet.csv", report="report.html")
    north, south = result.slice(site="north"), result.slice(site="south")
    assert (north.false_alarms_per_km2, south.images, south.groups) == (0, 1, 4)
    assert south.false_alarms_per_km2 == pytest.approx(100, rel=2e-3)
    assert "False alarms a km²" in Path("report.html").read_text()
    assert "79.9 false alarms a km²" in cli("score", "found.json", "--data", "labels.json")[1]

    Path("sheet.csv").write_text("file_name,group\na.tif,monday\nb.tif,tuesday\n")
    assert harness.score("found.json", data="labels.json", attributes="sheet.csv").overall.groups == 2


def test_chips_of_one_patch_of_ground_are_one_group():
    for row in range(24):
        blank(f"{row}.tif", 64, 64, grid=utm_grid(east=EAST + 1000 * (row // 4) + row % 4 / 100))
    write_coco("labels.json", {f"{row}.tif": [CAR] for row in range(24)})
    write_results("found.json", [CAR], [1])
    overall = harness.score("found.json", data="labels.json").overall
    assert (overall.images, overall.groups) == (24, 6)


def test_a_size_that_is_not_the_rasters_and_a_raster_without_imagery_are_refused():
    blank("ortho.tif", 400, 300, nodata=0)
    write_coco("labels.json", {"ortho.tif": [CAR]})
    with pytest.raises(InputError, match=r"ortho\.tif: is 400×300, but the labels say 300×400"):
        evaluate(find_red, data="labels.json", image_size="300x400")
    with pytest.raises(InputError, match=r"ortho\.tif: is all nodata"):
        evaluate(find_red, data="labels.json")
