import json
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.data.formats.hints import Hints
from harness.data.load import load_dataset
from harness.errors import InputError
from tests.data.rasters.support import (
    EAST,
    NORTH,
    UTM,
    feature,
    on_map,
    polygon,
    utm_grid,
    write_features,
    write_raster,
    write_scene,
)
from tests.models.support import picture
from tests.runs.support import evaluate, find_red

pytestmark = pytest.mark.heavy

CARS = [(20, 30, 40, 16), (200, 100, 16, 40)]


def loaded(features, crs=None, **hints):
    write_raster("data/ortho.tif", picture(320, 200, CARS))
    return load_dataset(write_features("data/labels.geojson", features, crs), hints=Hints.of(**hints))


@pytest.mark.parametrize(
    ("target", "name"),
    [
        ("EPSG:4326", None),
        ("EPSG:4326", "urn:ogc:def:crs:OGC:1.3:CRS84"),
        ("EPSG:4326", "EPSG:4326"),
        ("EPSG:4326", "urn:ogc:def:crs:EPSG::4326"),
        ("EPSG:3857", "http://www.opengis.net/def/crs/EPSG/0/3857"),
        ("EPSG:3035", "epsg:3035"),
        (UTM, "urn:ogc:def:crs:EPSG:6.6:32633"),
        (UTM, None),
    ],
)
def test_any_crs_gives_the_same_pixels(target, name):
    data = loaded([polygon(car, target=target) for car in CARS], name)
    np.testing.assert_allclose(data.labels.boxes, CARS, atol=0.01)
    assert (data.classes, list(data.images.files), data.rules.protocol) == (("car",), ["ortho.tif"], "box")
    assert any("the raster's is assumed" in note for note in data.notes) == (target == UTM and name is None)


def test_every_geometry_and_what_is_left_out():
    first, second = (polygon(box)["geometry"] for box in [(10, 10, 10, 10), (25, 10, 10, 20)])
    high = [[*point, 55.0] for point in first["coordinates"][0]]
    data = loaded(
        [
            feature("Polygon", [high]),
            feature("MultiPolygon", [first["coordinates"], second["coordinates"]]),
            feature("LineString", on_map([(50, 50), (80, 70)])),
            feature("Point", []) | {"geometry": {"type": "GeometryCollection", "geometries": [first, second]}},
            polygon((290, 10, 40, 16)),
            polygon((310, 10, 40, 16)),
            feature("Point", [-165.0, -60.0]),
            feature("Point", []) | {"geometry": None},
        ]
    )
    expected = [(10, 10, 10, 10), (10, 10, 25, 20), (50, 50, 30, 20), (10, 10, 25, 20), (290, 10, 30, 16)]
    np.testing.assert_allclose(data.labels.boxes, [*expected, (310, 10, 10, 16)], atol=0.01)
    assert data.labels.ignored.tolist() == [False] * 5 + [True]
    assert "1 feature outside the rasters" in data.notes[0]
    assert "1 feature without a geometry" in data.notes[1]


def test_points_are_scored_by_their_centres():
    data = loaded([feature("MultiPoint", on_map([(40, 38), (208, 120)]), {"id": 7})])
    assert "every feature is a car" in data.notes[0]
    result = evaluate(find_red)
    assert (result.protocol, result.overall.ap50, result.overall.labels) == ("centre", 1, 2)


def test_the_class_property_is_found_or_named():
    features = [polygon(CARS[0], {"Type": "van", "kind": 1}), polygon(CARS[1], {"Type": "bus", "kind": 0.0})]
    assert loaded(features).classes == ("bus", "van")
    data = loaded(features, class_property="Kind", classes="small,large")
    assert [data.classes[row] for row in data.labels.category] == ["large", "small"]
    with pytest.raises(InputError, match="no feature has the property 'klass', only type, kind"):
        loaded(features, class_property="klass")
    with pytest.raises(InputError, match=r"at features\[2\]: has no class"):
        loaded([*features, polygon(CARS[0], {})])


def test_several_rasters_of_other_resolutions_and_turns():
    turned = 0.1 * 0.8, 0.1 * 0.6, EAST + 500, 0.1 * 0.6, -0.1 * 0.8, NORTH
    grids = {"a.tif": utm_grid(), "b.tif": utm_grid(0.25, EAST + 100), "c.tif": turned}
    for name, grid in grids.items():
        write_raster(f"data/images/{name}", picture(320, 200, CARS), grid=grid)
    write_raster("data/images/empty.tif", picture(320, 200), grid=utm_grid(east=EAST + 900))
    features = [polygon(car, grid=grid) for grid in grids.values() for car in CARS]
    write_features("data/labels.geojson", features)
    result = evaluate(find_red)
    assert (result.overall.ap50, result.overall.images, result.overall.labels) == (1, 4, 6)
    assert any("1 raster without features (empty.tif)" in note for note in result.notes)
    assert list(load_dataset(write_features("data/b.geojson", features)).images.files) == ["b.tif"]


@pytest.mark.parametrize(
    ("features", "crs", "message"),
    [
        ([feature("Point", [59.98, 15.0])], None, "no feature lies on a raster.*longitude comes first"),
        ([feature("Point", [1e12, 1e12])], UTM, "no feature lies on a raster"),
        ([feature("Point", [15, 60])], "EPSG:0", "the CRS 'EPSG:0' is not a known code"),
        ([feature("Circle", [15, 60])], None, r"features\[0\]: 'Circle' is not a GeoJSON geometry"),
        ([feature("Polygon", [15, 60])], None, r"features\[0\]: the coordinates are not those of a Polygon"),
        ([feature("Point", [[15, 60], [15, 60]])], None, "are not those of a Point"),
        ([feature("Point", [15, None])], None, "must be finite"),
        ([], None, "has no boxes"),
    ],
)
def test_bad_features(features, crs, message):
    with pytest.raises(InputError, match=message):
        loaded(features, crs)


def test_features_need_a_georeferenced_raster():
    labels = write_features("labels.geojson", [polygon(CARS[0])])
    with pytest.raises(InputError, match=r"no GeoTIFF lies beside it.*--images"):
        load_dataset(labels)
    write_raster("plain.tif", picture(320, 200), crs=None)
    with pytest.raises(InputError, match=r"plain\.tif: is not georeferenced"):
        load_dataset(labels)


def test_predictions_as_geojson():
    write_scene(picture(320, 200), CARS)
    boxes = {CARS[0]: 0.9, (100, 100, 40, 16): "0.8", CARS[1]: 0.7}
    features = [polygon(box, {"confidence": score}, target="EPSG:3857") for box, score in boxes.items()]
    write_features("found.geojson", features, "EPSG:3857")
    assert harness.score("found.geojson", data="data").overall.ap50 == pytest.approx((51 + 50 * 2 / 3) / 101)

    with pytest.raises(InputError, match="--assume-score"):
        harness.score("data/labels.geojson", data="data")
    assert harness.score("data/labels.geojson", data="data", assume_score=1).overall.ap50 == 1
    features[1]["properties"]["confidence"] = "high"
    with pytest.raises(InputError, match=r"features\[1\]: the score 'high' must be a number"):
        harness.score(write_features("found.json", features, "EPSG:3857"), data="data")
    with pytest.raises(InputError, match="no georeferenced raster"):
        harness.score("found.geojson", benchmark="aerial")


@pytest.mark.parametrize("protocol", ["box", "centre"])
def test_errors_are_exported_where_they_lie(cli, protocol):
    alarm, miss, grid = (100, 150, 40, 16), CARS[1], utm_grid(0.25)
    write_scene(picture(320, 200, [CARS[0], alarm]), CARS, grid=grid)
    evaluate(find_red, protocol=protocol, errors="data/errors.geojson")
    exported = Path("data/errors.geojson").read_text()
    features = json.loads(exported)["features"]
    assert [one["properties"] for one in features] == [
        {"error": "miss", "reason": "Undetected", "score": None, "class": "car", "raster": "ortho.tif"},
        {"error": "false alarm", "reason": "On background", "score": 0.9, "class": "car", "raster": "ortho.tif"},
    ]
    for one, (x, y, width, height) in zip(features, (miss, alarm), strict=True):
        ring = np.array(one["geometry"]["coordinates"][0])
        np.testing.assert_allclose(ring[:4].mean(axis=0), on_map([(x + width / 2, y + height / 2)], grid)[0], 0, 1e-8)
        assert np.linalg.det(np.diff(ring[:3], axis=0)) > 0

    assert cli("score", "run", "--data", "data", "--errors", "data/errors.geojson")[0] == 0
    assert Path("data/errors.geojson").read_text() == exported
    for name, message in ("data/labels.geojson", "is not an earlier export"), ("errors.csv", "ends in .geojson"):
        status, _, error = cli("score", "run", "--errors", name)
        assert status == 2
        assert message in error
