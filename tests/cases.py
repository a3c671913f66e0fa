"""Small COCO documents for tests, and pycocotools' opinion of them."""

import contextlib
import copy
import io
import json
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import harness


def image(number, **fields):
    return {"id": number, "file_name": f"tile{number}.jpg", "width": 1000, "height": 800} | fields


def label(box, image_id=1, category_id=1, **fields):
    return {"image_id": image_id, "category_id": category_id, "bbox": list(box)} | fields


def prediction(box, score=0.9, image_id=1, category_id=1):
    return label(box, image_id, category_id, score=score)


def document(labels, images=None, categories=None):
    defaults = [
        {"id": row + 1, "iscrowd": 0, "area": one["bbox"][2] * one["bbox"][3]} for row, one in enumerate(labels)
    ]
    return {
        "info": {},
        "images": images or [image(1)],
        "annotations": [default | one for default, one in zip(defaults, labels, strict=True)],
        "categories": [{"id": key, "name": name} for key, name in (categories or {1: "vehicle"}).items()],
    }


def grid(count, size=(40, 20)):
    """Boxes that are far enough apart for every protocol."""
    return [[20 + 60 * (index % 15), 20 + 60 * (index // 15), *size] for index in range(count)]


def save(name, content):
    Path(name).write_text(json.dumps(content))
    return Path(name)


def scored(labels, predictions, **options):
    return harness.score(save("dt.json", predictions), data=save("gt.json", labels), **{"resamples": 0} | options)


def random_case(seed, ties=False, per_image=12):
    """Crowded images with several classes, ignored labels, duplicates, empty images and two attributes."""
    rng = np.random.default_rng(seed)
    ids = rng.permutation(np.arange(1, 60))[: rng.integers(4, 14)].tolist()
    images = [image(key, scene=f"s{rng.integers(3)}", light=f"l{rng.integers(2)}") for key in ids]
    classes = int(rng.integers(1, 4))

    def snap(box):
        return (np.round(np.array(box) / 4) * 4 if ties else np.array(box)).tolist()

    labels, predictions = [], []
    for key in ids:
        mine = [
            label(
                snap([*rng.uniform(0, 150, 2), *rng.uniform(8, 130, 2)]),
                key,
                int(rng.integers(classes)) + 1,
                iscrowd=int(rng.random() < 0.15),
            )
            for _ in range(rng.integers(key == ids[0], 8))
        ]
        labels += mine
        for _ in range(rng.integers(key == ids[0], per_image)):
            box, category = [*rng.uniform(0, 150, 2), *rng.uniform(8, 130, 2)], int(rng.integers(classes)) + 1
            if mine and rng.random() < 0.75:
                near = mine[rng.integers(len(mine))]
                box, category = np.abs(near["bbox"] + rng.normal(0, 5, 4)), near["category_id"]
            score = rng.integers(1, 6) / 5 if ties else rng.random()
            predictions.append(prediction(snap(box), float(score), key, category))
    labels[0]["iscrowd"] = 0
    predictions.append(prediction(labels[0]["bbox"], 0.6, labels[0]["image_id"], labels[0]["category_id"]))
    categories = {key + 1: f"kind{key}" for key in range(classes)}
    return document(labels, images, categories), [predictions[row] for row in rng.permutation(len(predictions))]


class Oracle:
    def __init__(self, labels, predictions):
        with contextlib.redirect_stdout(io.StringIO()):
            self.truth = COCO()
            self.truth.dataset = copy.deepcopy(labels)
            self.truth.createIndex()
            self.found = self.truth.loadRes(copy.deepcopy(predictions))

    def twelve_numbers(self):
        with contextlib.redirect_stdout(io.StringIO()):
            evaluation = self._evaluated()
            evaluation.summarize()
        return [None if value == -1 else value for value in evaluation.stats]

    def ap50(self, where):
        ids = [one["id"] for one in self.truth.dataset["images"] if where.items() <= one.items()]
        with contextlib.redirect_stdout(io.StringIO()):
            evaluation = self._evaluated(imgIds=ids, iouThrs=np.array([0.5]), areaRng=[[0, 1e10]], maxDets=[100])
        precision = evaluation.eval["precision"]
        return precision[precision > -1].mean() if (precision > -1).any() else None

    def _evaluated(self, **settings):
        evaluation = COCOeval(self.truth, self.found, "bbox")
        vars(evaluation.params).update(settings)
        evaluation.evaluate()
        evaluation.accumulate()
        return evaluation
