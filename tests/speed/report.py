"""Times the report of simulated detectors on aerial's `test`: `python -m tests.speed.report [BENCHMARK [OUT]]`.

The split's images are rendered first if they are not there yet.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from harness.api.entries import score_entry
from harness.api.reporting import write_report
from harness.data.catalogue import find_benchmark
from harness.data.progress import Progress
from harness.data.records import Detections
from harness.scoring.detection import Scoring
from harness.scoring.entry import Entry
from harness.synthesis.supply import supply_images

MODELS = {"good": (5.0, 100), "poor": (1.0, 100), "blind": (None, 100), "silent": (None, 0)}
"""How far hits score above false alarms, and the predictions an image."""


def simulated(data, skill, each, rng):
    """Scenes differ in difficulty. Boxes on nothing fill each image up to the cap."""
    labels, scene = data.labels, data.images.attributes["scene"]
    seen = np.flatnonzero(rng.random(len(labels)) < (0 if skill is None else 0.97))
    stray = np.repeat(np.arange(len(data.images)), each)
    near = labels.boxes[seen] + rng.normal(0, 2.5, (len(seen), 4)) * [1, 1, 0, 0]
    anywhere = np.hstack([rng.random((len(stray), 2)) * (data.images.sizes[stray] - 30), np.full((len(stray), 2), 30)])
    ease = rng.normal(0, 0.5, len(scene.values))[scene.codes[labels.image[seen]]]
    logits = np.concatenate([(skill or 0) + ease, np.zeros(len(stray))]) + rng.normal(-3, 1, len(seen) + len(stray))
    image = np.concatenate([labels.image[seen], stray])
    return Detections(image, 0 * image, np.vstack([near, anywhere]), 1 / (1 + np.exp(-logits)))


def main(name="aerial", out=None):
    benchmark = find_benchmark(name)
    data = benchmark.split("test")
    supply_images(benchmark, data, progress=Progress())
    print("| Simulated model | AP50 | Predictions | Seconds | CPU seconds | Size |\n|---|---|---|---|---|---|")
    for model, (skill, each) in MODELS.items():
        entry = Entry(model, data, simulated(data, skill, each, np.random.default_rng(1)))
        result = score_entry(entry, Scoring())
        with tempfile.TemporaryDirectory() as folder:
            path, wall, cpu = Path(out or folder, f"{model}.html"), time.perf_counter(), time.process_time()
            write_report(entry, result, path)
            print(
                f"| {model} | {100 * result.overall.ap50:.1f} | {len(entry.detections):,} "
                f"| {time.perf_counter() - wall:.1f} | {time.process_time() - cpu:.1f} "
                f"| {path.stat().st_size / 1e6:.1f} MB |"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
