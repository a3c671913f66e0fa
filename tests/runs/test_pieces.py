"""Runs on rasters that are too large for one piece."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.data.rasters.records import LARGE_PX
from harness.errors import InputError
from harness.runs.tiling import Grid
from tests.data.rasters.support import (
    UTM,
    polygon,
    utm_grid,
    write_coco,
    write_features,
    write_raster,
    write_results,
    write_scene,
)
from tests.models.support import picture
from tests.runs.support import boxes_in, evaluate, find_red, predictions, record

heavy = pytest.mark.heavy
SIZE = 8800, 260
CARS = [(x, 10 + x % 11 * 20, 40, 16) for x in range(3, 8750, 47)]
"""So close that some lie on every seam."""


def test_pieces_cost_no_more_windows_than_the_raster_would():
    random = np.random.default_rng(0)
    for _ in range(200):
        length, tile = random.integers(1, 30_000), random.integers(200, 5000)
        grid = Grid.over((length, 1), (tile, tile), tile // 5)
        pieces = grid.grouped(LARGE_PX).columns
        assert (pieces[0][0], pieces[-1][1]) == (0, length)
        assert sum(len(Grid.over((end - start, 1), (tile, tile), tile // 5)) for start, end in pieces) <= len(grid)
        assert max(end - start for start, end in pieces) <= max(tile, LARGE_PX + 1)


@heavy
@pytest.mark.parametrize("layout", [{"tiled": True}, {"compress": "deflate"}], ids=["tiled", "striped"])
def test_every_car_is_found_once_in_the_rasters_own_pixels(layout):
    write_scene(picture(*SIZE, CARS), CARS, **layout)
    result = evaluate(find_red, resamples=100)
    assert boxes_in() == CARS
    assert {row["image"] for row in predictions()} == {"ortho.tif"}
    assert (result.overall.ap50, result.overall.false_alarms, result.overall.groups) == (1, 0, 22)
    with pytest.raises(InputError, match="too large to show a model whole"):
        evaluate(find_red, tile="off", resolution=0.02, overwrite=True)


@heavy
def test_a_stopped_run_resumes_within_the_raster(capfd):
    write_scene(picture(*SIZE, CARS), CARS)
    calls, stop_at = [], [9]

    def model(image):
        calls.append(1)
        if len(calls) in stop_at:
            raise KeyboardInterrupt
        return find_red(image)

    with pytest.raises(KeyboardInterrupt):
        evaluate(model, batch_size=1)
    with pytest.raises(InputError, match="is unfinished"):
        harness.score("run")
    for pieces, most_windows in (2, 7), (3, 4):  # one piece is repeated, to see that the model is the same
        calls.clear(), stop_at.clear()
        evaluate(model, quiet=False)
        assert f"already has {pieces} of 3 pieces" in capfd.readouterr().err
        assert len(calls) <= most_windows
        assert boxes_in() == CARS

    write_scene(picture(*SIZE, CARS[:5]), CARS)
    evaluate(model, overwrite=True)
    assert boxes_in() == CARS[:5]


@heavy
def test_a_run_is_scored_and_compared_without_its_raster():
    write_scene(picture(*SIZE, CARS[10:]), CARS)
    first = evaluate(find_red, resamples=100)
    assert len(re.findall("data:image/jpeg", Path("run/report.html").read_text())) == 10
    write_features("found.geojson", [polygon(car, {"score": 1}) for car in CARS])
    write_results("found.json", CARS, np.ones(len(CARS)), image="ortho.tif")
    Path("found.json").write_text(Path("found.json").read_text().replace('"category_id": 1', '"category_id": 0'))
    shutil.rmtree("data")
    assert harness.score("run", resamples=100, report="again.html").overall == first.overall
    assert "1 image not found" in Path("again.html").read_text()
    for better in ("found.geojson", "found.json"):
        comparison = harness.compare("run", better, resamples=100)
        assert comparison.overall.delta == pytest.approx(1 - first.overall.ap50)
        assert (len(comparison.gained), comparison.overall.images, comparison.overall.groups) == (10, 1, 22)
        assert {one.image for one in comparison.gained} == {"ortho.tif"}


@heavy
@pytest.mark.parametrize("labels", ["coco", "yolo", "dota"])
def test_labels_in_the_pixels_of_a_large_deep_tiff(labels):
    write_raster("data/images/big.tif", picture(*SIZE, CARS).astype(np.uint16) * 16, crs=None)
    corners = [(x, y, x + 40, y, x + 40, y + 16, x, y + 16) for x, y, _, _ in CARS]
    if labels == "coco":
        write_coco("data/labels.json", {"big.tif": CARS})
    elif labels == "yolo":
        Path("data/labels").mkdir()
        Path("data/classes.txt").write_text("car\n")
        rows = np.array(CARS, float) + np.array([20, 8, 0, 0])
        np.savetxt("data/labels/big.txt", rows / np.tile(SIZE, 2), "0 %.8f %.8f %.8f %.8f")
    else:
        Path("data/labelTxt").mkdir()
        np.savetxt("data/labelTxt/big.txt", corners, "%d " * 8 + "car 0")
    overall = evaluate(find_red, report=False).overall
    assert (overall.ap50, overall.labels, overall.groups, overall.km2) == (1, len(CARS), 22, None)


@heavy
def test_a_mosaic_scores_as_its_tiles_do():
    from tests.speed.rasters import write_mosaic

    write_mosaic(".", 4300, "mini")
    raster, tiles = (
        evaluate("reference", data=labels, protocol="centre", out=f"run of {labels}", report=False).overall
        for labels in ("labels.geojson", "tiles.json")
    )
    assert raster.labels == tiles.labels > 500
    assert raster.ap50 == pytest.approx(tiles.ap50, abs=0.005)


@heavy
def test_memory_does_not_grow_with_the_raster():
    """Its pixels would take 1.2 GB."""
    import rasterio

    place = {"crs": UTM, "transform": rasterio.Affine(*utm_grid())}
    with rasterio.open("big.tif", "w", "GTiff", 20_000, 20_000, 3, dtype="uint8", sparse_ok=True, **place):
        write_coco("labels.json", {"big.tif": CARS})
    Path("blind.py").write_text("def detect(image): return []")
    command = [sys.executable, "-m", "harness", "eval", "--model", "python:blind.py:detect", "--data", "labels.json"]
    # A child's peak starts from its parent's, so a small process stands between.
    measure = (
        f"import resource, subprocess; subprocess.run({command}, check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    output = subprocess.run([sys.executable, "-c", measure], capture_output=True, text=True, check=True).stdout
    assert "6.26 km² · 36 groups" in output
    assert int(output.split()[-1]) / (1e6 if sys.platform == "darwin" else 1e3) < 700


@heavy
def test_the_references_cap_is_more_than_a_window_of_car_park_holds():
    write_scene(picture(600, 96), [CARS[0]])
    evaluate("reference", report=False)
    width, height = record()["settings"]["tile"]
    square_metres_a_car = 14
    assert width * height * 0.125**2 / square_metres_a_car < record()["model"]["cap"]
