"""The peer: hotcoco's AP50 on every slice, then again for each resample. Prints the seconds that a resample takes.

Its slices are sets of images, so a resample loses its repeats, and the time is a lower bound for a true bootstrap.
"""

import itertools
import random
import sys
import time

from hotcoco import COCO, COCOeval


def slices_of(images):
    slices = {}
    for image in images:
        values = [f"{name}={image[name]}" for name in ("scene", "season", "weather")]
        for name in itertools.chain(values, [",".join(values)]):
            slices.setdefault(name, []).append(image["id"])
    return slices


def main(labels, predictions, resamples):
    truth = COCO(labels)
    evaluation = COCOeval(truth, truth.load_res(predictions), "bbox")
    settings = evaluation.params
    settings.iou_thrs, settings.max_dets = [0.5], [10_000]
    settings.area_rng, settings.area_rng_lbl = [[0, 1e10]], ["all"]
    evaluation.evaluate()
    images = list(truth.imgs.values())
    evaluation.slice_by(slices_of(images))
    started = time.perf_counter()
    for seed in range(resamples):
        evaluation.slice_by(slices_of(random.Random(seed).choices(images, k=len(images))))
    print((time.perf_counter() - started) / max(resamples, 1))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
