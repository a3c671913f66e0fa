"""The peer: hotcoco's paired comparison of AP50, overall only. Prints the seconds that a resample takes."""

import sys
import time

from hotcoco import COCO, COCOeval, compare


def evaluated(truth, predictions):
    evaluation = COCOeval(truth, truth.load_res(predictions), "bbox")
    settings = evaluation.params
    settings.iou_thrs, settings.max_dets = [0.5], [10_000]
    settings.area_rng, settings.area_rng_lbl = [[0, 1e10]], ["all"]
    evaluation.evaluate()
    return evaluation


def main(labels, a, b, resamples):
    truth = COCO(labels)
    pair = evaluated(truth, a), evaluated(truth, b)
    seconds = []
    for count in sorted({0, resamples}):
        started = time.process_time()
        compare(*pair, n_bootstrap=count)
        seconds.append(time.process_time() - started)
    print((seconds[-1] - seconds[0]) / max(resamples, 1))


if __name__ == "__main__":
    main(*sys.argv[1:4], int(sys.argv[4]))
