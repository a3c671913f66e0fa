"""The data set as workers get it."""

from dataclasses import replace

import numpy as np

from harness.data.classes import payload_class
from harness.data.payloads import DRONE
from harness.data.records import Dataset, Labels


def without_labels(data: Dataset, keep_drones: bool) -> Dataset:
    """No attributes and no labels, but for the drones' boxes on the track that gives them to the model."""
    drone_classes = [row for row, name in enumerate(data.classes) if keep_drones and payload_class(name) == DRONE]
    given = data.labels.take(np.isin(data.labels.category, drone_classes))
    # Mapping a model's classes asks which ones have any label at all, so each of those keeps an empty box.
    others = np.setdiff1d(data.labels.category, given.category)
    count = len(given) + len(others)
    labels = Labels(
        np.concatenate([given.image, np.zeros_like(others)]),
        np.concatenate([given.category, others]),
        np.vstack([given.boxes, np.zeros((len(others), 4))]),
        np.zeros(count, bool),
        np.zeros(count),
    )
    return replace(data, images=replace(data.images, groups=None, attributes={}), labels=labels, notes=())
