"""Evaluates `reference` on one GeoTIFF, and on the same ground as tiles: `python -m tests.speed.rasters [SIDE]`.

The GeoTIFF is a mosaic of tiles of aerial's `test`, 20,000 px a side by default. Missing tiles are rendered first.
It exits with status 1 if the raster takes 1.5 GB, or if the two AP50s are more than half a point apart.
"""

import json
import resource
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.data.catalogue import find_benchmark
from harness.data.formats.coco import labels_json
from harness.data.images import read_image
from harness.data.progress import Progress
from harness.data.records import Images
from harness.synthesis.supply import supply_images
from tests.data.rasters.support import UTM, feature, on_map, utm_grid, write_features
from tests.speed.timing import HARNESS, elsewhere, header, row, timed

TILE = 384
MOST_MEGABYTES, MOST_POINTS = 1500, 0.5


def write_mosaic(folder, side, split="test"):
    """`ortho.tif` with `labels.geojson`, and `tiles.json` for the same tiles. What no tile fills is nodata."""
    import rasterio

    benchmark, across = find_benchmark("aerial"), side // TILE
    whole = benchmark.split(split)
    data = whole.take(np.random.default_rng(0).permutation(len(whole.images))[: across**2])
    supply_images(benchmark, data, progress=Progress())
    paths = [str(data.image_path(at)) for at in range(across**2)]
    tiles = replace(data, images=Images(data.images.ids, paths, data.images.sizes))
    Path(folder, "tiles.json").write_bytes(labels_json(tiles))

    layout = {"tiled": True, "compress": "deflate", "zlevel": 1, "nodata": 0, "bigtiff": "if_safer"}
    place = {"crs": UTM, "transform": rasterio.Affine(*utm_grid())}
    with rasterio.open(Path(folder, "ortho.tif"), "w", "GTiff", side, side, 3, dtype="uint8", **place | layout) as out:
        for down in range(across):
            strip = np.hstack([read_image(Path(path)) for path in paths[down * across : (down + 1) * across]])
            out.write(np.moveaxis(strip, 2, 0), window=((down * TILE, (down + 1) * TILE), (0, across * TILE)))

    labels = data.labels
    corner = labels.boxes[:, :2] + TILE * np.column_stack(np.divmod(labels.image, across)[::-1])
    rings = corner[:, None] + labels.boxes[:, None, 2:] * np.array([(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)])
    rings = np.reshape(on_map(rings.reshape(-1, 2)), rings.shape).tolist()
    properties = [{"class": data.classes[0], "iscrowd": ignored} for ignored in labels.ignored.tolist()]
    write_features(
        Path(folder, "labels.geojson"),
        [feature("Polygon", [ring], own) for ring, own in zip(rings, properties, strict=True)],
    )


def evaluated(folder, labels):
    """The timing of the whole command, report included, and its overall scores."""
    options = "--model", "reference", "--protocol", "centre", "--out", f"run-{Path(labels).stem}", "--json"
    timing = timed(folder, *HARNESS, "eval", "--data", labels, *options)
    return timing, json.loads(timing.output)["overall"]


def main(side=20_000):
    results = []
    with tempfile.TemporaryDirectory() as folder:
        elsewhere(write_mosaic, folder, int(side))
        header("Data", "Labels", "Groups", "AP50", "95% interval", "False alarms", "CPU s", "Peak MB")
        for name, labels in (f"One GeoTIFF of {int(side):,} px", "labels.geojson"), ("Its tiles", "tiles.json"):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            timing, overall = evaluated(folder, labels)
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            interval = "–".join(f"{100 * end:.2f}" for end in overall["interval"] or ())
            counts = f"{overall['labels']:,}", f"{overall['groups']:,}"
            scores = f"{100 * overall['ap50']:.2f}", interval, overall["false_alarms"]
            row(name, *counts, *scores, f"{seconds:.0f}", f"{timing.megabytes:,.0f}")
            results.append((timing.megabytes, 100 * overall["ap50"]))
    (megabytes, of_raster), (_, of_tiles) = results
    return int(megabytes >= MOST_MEGABYTES or abs(of_raster - of_tiles) > MOST_POINTS)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
