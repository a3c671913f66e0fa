from pathlib import Path

import pytest
import tomli_w

import harness
from harness.study import report_study
from tests.data.rasters.support import polygon, utm_grid, write_features, write_scene
from tests.models.support import picture


@pytest.mark.heavy
def test_a_raster_is_scored_on_its_own_ground_and_in_blocks_as_score_does():
    grid, cars = utm_grid(0.05), [(x, 20, 80, 36) for x in range(100, 3000, 300)]
    write_scene(picture(3200, 80), cars, grid=grid)
    for name, found in ("base", cars[:5]), ("targeted", cars):
        write_features(f"{name}.geojson", [polygon((x + 25, *rest), {"score": 1}, grid=grid) for x, *rest in found])
    test = {"data": "data/labels.geojson", "protocol": "centre"}
    runs = [{"arm": "base"}, {"arm": "targeted", "seed": 0, "images": 10, "steps": 10}]
    runs = [run | {"predictions": f"{run['arm']}.geojson"} for run in runs]
    arms = {"format_version": 1, "name": "ortho", "targets": [], "test": test, "run": runs}
    Path("arms.toml").write_text(tomli_w.dumps(arms))
    base, study = harness.score("base.geojson", **test).overall, report_study("arms.toml", resamples=100)
    assert study.groups == base.groups == 3
    assert study.contrast("targeted", "base").overall.delta == pytest.approx(1 - base.ap50)
