"""The peer: ultrafast-pycocotools' matches, then a weighted bootstrap of every slice in plain NumPy.

Prints the overall AP50, and the seconds that a resample takes.
"""

import sys
import time

import numpy as np
from ultrafast_pycocotools import COCO, COCOeval

from tests.speed.peer_slices import is_crossed, slices_of

GRID = np.linspace(0, 1, 101)


def curves_of(chosen, found, labelled):
    """For each class with labels: its detections' images in score order, the rows of its hits, its labels' images."""
    found, labelled = (
        {name: column[chosen[rows["image_id"]]] for name, column in rows.items()} for rows in (found, labelled)
    )
    return [
        (found["image_id"][mine], np.flatnonzero(found["gt_id"][mine] >= 0), labelled["image_id"][theirs])
        for kind in np.unique(labelled["category_id"])
        for mine, theirs in [(found["category_id"] == kind, labelled["category_id"] == kind)]
    ]


def mean_ap(curves, times):
    scores = []
    for image, hits, label_image in curves:
        if labels := times[label_image].sum():
            each = times[image]
            true = each[hits].cumsum()
            precision = np.append(true / each.cumsum()[hits].clip(1), 0)
            scores.append(np.maximum.accumulate(precision[::-1])[::-1][np.searchsorted(true / labels, GRID)].mean())
    return sum(scores) / max(1, len(scores))


def main(labels, predictions, resamples):
    truth = COCO(labels)
    evaluation = COCOeval(truth, truth.loadRes(predictions), "bbox")
    settings = evaluation.params
    settings.iouThrs, settings.maxDets = np.array([0.5]), [100_000]
    settings.areaRng, settings.areaRngLbl = [[0, 1e10]], ["all"]
    evaluation.evaluate()
    found, labelled = evaluation.per_instance()
    order = np.argsort(-found["score"], kind="stable")
    found = {name: found[name][order] for name in ("image_id", "category_id", "gt_id")}
    labelled = {name: labelled[name] for name in ("image_id", "category_id")}

    images = list(truth.imgs.values())
    everything = np.arange(len(images))
    members = everything, *slices_of(images, is_crossed(images)).values()
    slices = [curves_of(np.isin(everything, ids), found, labelled) for ids in members]
    overall, *_ = [mean_ap(curves, np.ones(len(images), np.int64)) for curves in slices]
    started, rng = time.perf_counter(), np.random.default_rng(0)
    for _ in range(resamples):
        times = np.bincount(rng.integers(len(images), size=len(images)), minlength=len(images))
        for curves in slices:
            mean_ap(curves, times)
    print(overall, (time.perf_counter() - started) / max(resamples, 1))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
