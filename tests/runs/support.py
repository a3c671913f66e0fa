"""A stand-in model that sees red patches, and ways to look into a run folder."""

import json
from pathlib import Path

import pyarrow.parquet as pq
from scipy import ndimage

import harness
from tests.models.support import picture, write_data


def find_red(image):
    """A box for each red patch, or for the part of it that is in view."""
    patches, _ = ndimage.label(image[..., 0] > 200)
    return [[x.start, y.start, x.stop, y.stop, 0.9] for y, x in ndimage.find_objects(patches)]


def one_car_each(count=6):
    """Image `row` has its car at x = `row`."""
    boxes = [[(row, 10, 20, 10)] for row in range(count)]
    return write_data("data", [picture(64, 48, cars) for cars in boxes], boxes)


def evaluate(model, **options):
    return harness.evaluate(model, **{"data": "data", "out": "run", "resamples": 0, "quiet": True} | options)


def predictions(run="run"):
    return pq.read_table(Path(run, "predictions.parquet")).to_pylist()


def boxes_in(run="run"):
    return sorted((row["x"], row["y"], row["width"], row["height"]) for row in predictions(run) if row["class"])


def record(run="run"):
    return json.loads(Path(run, "run.json").read_text())
