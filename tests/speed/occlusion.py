"""Times occlusion beside one pass for each patch: `python -m tests.speed.occlusion ADAPTER [CROPS] [MODEL]`."""

import sys
import time

import numpy as np
import torch

from harness.data.catalogue import find_benchmark
from harness.data.drones import Drones
from harness.data.images import read_image
from harness.models import vlm_model
from harness.models.detector import Request
from harness.models.occlusion import Occlusion, peaks
from harness.scoring.captions import parse_caption
from tests.models.vlms import SMOLVLM

SKIPPED = 100
"""The first crops served to choose the search's settings."""


class Counted:
    """Hands the model its images `batch` at a time, each batch with its own processor call and forward pass."""

    def __init__(self, model, batch):
        self.model, self.batch, self.passes = model, batch, 0

    def confidence(self, images, caption, word):
        self.passes += len(images)
        batches = (images[start : start + self.batch] for start in range(0, len(images), self.batch))
        return np.concatenate([self.model.confidence(batch, caption, word) for batch in batches])


def claimed_payloads(model):
    """Crops of loaded drones of val, in a fixed random order, whose caption has a payload word."""
    data = find_benchmark("payload").split("val")
    drones = Drones.of(data)
    for row in np.random.default_rng(0).permutation(np.flatnonzero(drones.loaded))[SKIPPED:]:
        crop, window = model.cropping.crop(read_image(data.image_path(drones.image[row])), drones.boxes[row])
        [caption] = model.caption([crop])
        if word := parse_caption(caption).word:
            yield crop, caption, word, drones.payload_boxes[drones.carrier == row][0] - [*window[:2], 0, 0]


def main(adapter, count="40", name=SMOLVLM):
    torch.set_num_threads(1)
    model = vlm_model.load(Request(name, {"adapter": adapter}, "cpu"))
    ways = {
        "One pass a patch": (Occlusion(exhaustive=True), Counted(model, 1)),
        "Ours": (Occlusion(), Counted(model, 8)),
    }
    seconds, hits, same = np.zeros(2), np.zeros(2), 0
    for done, (crop, caption, word, box) in enumerate(claimed_payloads(model), 1):
        found = []
        for way, (occlusion, counted) in enumerate(ways.values()):
            started = time.process_time()
            found.append(points := peaks(occlusion.heatmap(counted, crop, caption, word)))
            seconds[way] += time.process_time() - started
            hits[way] += ((points >= box[:2]) & (points <= box[:2] + box[2:])).all(1).sum() / max(len(points), 1)
        same += np.array_equal(*found)
        print(f"{done} crops: {same} alike, {hits} hits, {seconds.round(1)} s", file=sys.stderr)
        if done == int(count):
            break
    print("| Way | CPU s a crop | Passes a crop | Peaks on the payload |\n|---|---|---|---|")
    for (way, (_, counted)), spent, hit in zip(ways.items(), seconds, hits, strict=True):
        print(f"| {way} | {spent / done:.2f} | {counted.passes / done:.1f} | {hit:g} of {done} |")
    print(f"\n{seconds[0] / seconds[1]:.2f}× faster, with the peak on the same pixel in {same} of {done} crops.")


if __name__ == "__main__":
    main(*sys.argv[1:])
