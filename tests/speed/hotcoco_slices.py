"""The peer: hotcoco's AP50 on every slice, then again for each resample.

Prints the overall AP50, and the seconds that a resample takes.
Its slices are sets of images, so a resample loses its repeats, and the time is a lower bound for a true bootstrap.
"""

import random
import sys
import time

from hotcoco import COCO, COCOeval

from tests.speed.peer_slices import is_crossed, slices_of


def main(labels, predictions, resamples):
    truth = COCO(labels)
    evaluation = COCOeval(truth, truth.load_res(predictions), "bbox")
    settings = evaluation.params
    settings.iou_thrs, settings.max_dets = [0.5], [100_000]
    settings.area_rng, settings.area_rng_lbl = [[0, 1e10]], ["all"]
    evaluation.evaluate()
    images = list(truth.imgs.values())
    crossed = is_crossed(images)
    overall = evaluation.slice_by(slices_of(images, crossed))["_overall"]["AP50"]
    started = time.perf_counter()
    for seed in range(resamples):
        evaluation.slice_by(slices_of(random.Random(seed).choices(images, k=len(images)), crossed))
    print(overall, (time.perf_counter() - started) / max(resamples, 1))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
