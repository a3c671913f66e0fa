"""Counts a drone detector's hits and false alarms on real frames: `python -m tests.training.real_drones [MODEL]`.

It reads `real-drones` in HARNESS_TEST_DATA. Those labels are loose, so a box is judged by where its centre falls.
No drone there is labelled as carrying anything.
"""

import os
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from harness.data.claims import DEFAULT_THRESHOLD
from harness.data.classes import payload_class
from harness.data.drones import NO_CARRIER, carriers
from harness.data.geometry import centres
from harness.data.images import read_image
from harness.data.load import load_dataset
from harness.data.payloads import DRONE, KINDS
from harness.models.detector import Request
from harness.models.spec import REFERENCE, Spec


def holds(boxes, points):
    """Whether each box, by row, holds each point."""
    return ((points >= boxes[:, None, :2]) & (points <= boxes[:, None, :2] + boxes[:, None, 2:])).all(2)


def count(detector, data, threshold):
    """Tallies by labelled class, and by the class that a frame shows for what lies outside every label."""
    meanings = np.array([payload_class(name) for name in detector.info.classes])
    tallies = {name: Counter() for name in data.classes}
    for row in range(len(data.images)):
        [found] = detector.detect([read_image(data.image_path(row))], range(len(meanings)))
        found = found.take(found.scores >= threshold)
        drones, payloads = (found.boxes[np.isin(meanings[found.classes], names)] for names in ([DRONE], KINDS))
        carried_by = carriers(np.zeros(len(drones), int), drones, np.zeros(len(payloads), int), payloads)
        loaded = np.isin(range(len(drones)), carried_by[carried_by != NO_CARRIER])
        labels = data.labels.take(data.labels.image == row)
        inside = holds(labels.boxes, centres(drones))
        for category, within in zip(labels.category, inside, strict=True):
            tallies[data.classes[category]].update(
                {"labels": 1, "called a drone": int(within.any()), "called loaded": int(loaded[within].any())}
            )
        stray = int((~inside.any(0)).sum())
        tallies[data.classes[labels.category[0]]].update(
            {"frames": 1, "drone boxes on background": stray, "frames with one": int(stray > 0)}
        )
    return tallies


def main(model=REFERENCE):
    if not os.environ.get("HARNESS_TEST_DATA"):
        raise SystemExit("Set HARNESS_TEST_DATA to the folder that holds real-drones.")
    data = load_dataset(Path(os.environ["HARNESS_TEST_DATA"]) / "real-drones")
    detector = Spec.parse(model, for_drones=True).load(Request("", batch_size=1))
    threshold = DEFAULT_THRESHOLD if detector.info.threshold is None else detector.info.threshold
    print(f"{model} on {len(data.images)} frames, at a threshold of {threshold:g}")
    for name, tally in count(detector, data, threshold).items():
        print(f"{name}: {', '.join(f'{what} {number}' for what, number in tally.items())}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
