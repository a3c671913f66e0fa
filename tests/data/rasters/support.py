"""GeoTIFFs and GeoJSON for tests. rasterio is imported late, as the light suite is collected without it."""

import json
import warnings
from pathlib import Path

import numpy as np

UTM = "EPSG:32633"
EAST, NORTH = 500_000, 6_650_000
"""At 60° north, where a degree of longitude is half as long as one of latitude."""


def utm_grid(metres=0.125, east=EAST):
    return metres, 0, east, 0, -metres, NORTH


def write_raster(path, pixels, crs=UTM, grid=None, **options):
    """`pixels` are of shape (height, width, bands). Without a `crs` the file is not georeferenced."""
    import rasterio

    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    height, width, count = pixels.shape
    place = {"crs": crs, "transform": rasterio.Affine(*(grid or utm_grid()))} if crs else {}
    profile = {"driver": "GTiff", "width": width, "height": height, "count": count, "dtype": pixels.dtype}
    with (
        warnings.catch_warnings(action="ignore"),
        rasterio.open(path, "w", **profile | place | options) as raster,
    ):
        raster.write(np.moveaxis(pixels, 2, 0))
    return path


def on_map(points, grid=None, crs=UTM, target="EPSG:4326"):
    """From rows of x and y in pixels."""
    from rasterio.warp import transform

    matrix = np.reshape(grid or utm_grid(), (2, 3))
    return np.column_stack(transform(crs, target, *(np.array(points) @ matrix[:, :2].T + matrix[:, 2]).T)).tolist()


def polygon(box, properties=None, **where):
    x, y, width, height = box
    ring = on_map([(x, y), (x, y + height), (x + width, y + height), (x + width, y), (x, y)], **where)
    return feature("Polygon", [ring], properties)


def feature(kind, coordinates, properties=None):
    properties = {"class": "car"} if properties is None else properties
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


def write_features(path, features, crs=None):
    named = {"crs": {"type": "name", "properties": {"name": crs}}} if crs else {}
    Path(path).write_text(json.dumps({"type": "FeatureCollection", **named, "features": features}))
    return Path(path)


def write_coco(path, boxes_by_file):
    images = [{"id": row, "file_name": file} for row, file in enumerate(boxes_by_file, 1)]
    annotations = [
        {"image_id": row, "category_id": 1, "bbox": list(map(float, box))}
        for row, boxes in enumerate(boxes_by_file.values(), 1)
        for box in boxes
    ]
    document = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "car"}]}
    Path(path).write_text(json.dumps(document))


def write_results(path, boxes, scores, image=1):
    rows = zip(np.asarray(boxes, float).tolist(), np.asarray(scores, float).tolist(), strict=True)
    Path(path).write_text(json.dumps([{"image_id": image, "category_id": 1, "bbox": b, "score": s} for b, s in rows]))


def write_scene(pixels, cars, **options):
    """The folder `data`, with `ortho.tif` and its cars in `labels.geojson`."""
    write_raster("data/ortho.tif", pixels, **options)
    where = {name: options[name] for name in ("grid", "crs") if name in options}
    write_features("data/labels.geojson", [polygon(car, **where) for car in cars])


def watching(seen):
    """A model that finds nothing, and keeps what it is shown."""
    return lambda image: seen.append(image.copy()) or []
