"""Seeded COCO files of several sizes and shapes, for timing."""

import json
from dataclasses import dataclass

import numpy as np
from PIL import Image

import harness


@dataclass(frozen=True)
class Workload:
    images: int
    labels_each: float = 6
    predictions_each: int = 100
    classes: int = 1
    scenes: int = 9
    box_decimals: int = 2
    score_decimals: int = 5

    @property
    def has_few_ties(self):
        """The peers order equal scores by image, and the harness takes them together."""
        return self.score_decimals >= 5

    def write(self, folder, seed):
        rng = np.random.default_rng(seed)
        reach = 150 * max(4, self.labels_each**0.5)

        def anywhere(count):
            return np.hstack([rng.uniform(0, reach, (count, 2)), rng.uniform(15, 60, (count, 2))])

        owner = np.repeat(np.arange(self.images), rng.poisson(self.labels_each, self.images))
        boxes, kinds = anywhere(len(owner)), rng.integers(self.classes, size=len(owner))
        near = np.tile(np.arange(len(owner)), 3)
        error = rng.exponential(4, len(near))
        stray = self.images * self.predictions_each - len(near)
        found = np.vstack([np.abs(boxes[near] + rng.normal(size=(len(near), 4)) * error[:, None]), anywhere(stray)])
        logits = np.concatenate([2 - error / 2, np.full(stray, -3)]) + rng.normal(size=len(found))
        predictions = _rows(
            image_id=np.concatenate([owner[near], np.arange(stray) % self.images]),
            category_id=np.concatenate([kinds[near], rng.integers(self.classes, size=stray)]),
            bbox=found.round(self.box_decimals),
            score=(1 / (1 + np.exp(-logits))).round(self.score_decimals) if self.score_decimals else logits**0,
        )
        counts = {"scene": self.scenes, "season": 4, "weather": 4}
        values = {name: rng.integers(count, size=self.images).astype(str) for name, count in counts.items()}
        numbers, area = np.arange(self.images), boxes[:, 2] * boxes[:, 3]
        labels = {
            "images": _rows(id=numbers, file_name=np.char.add(numbers.astype(str), ".png"), **values),
            "annotations": _rows(
                id=np.arange(len(owner)) + 1, image_id=owner, category_id=kinds, bbox=boxes.round(2), area=area.round()
            ),
            "categories": [{"id": kind, "name": f"kind{kind}"} for kind in range(self.classes)],
        }
        (folder / "labels.json").write_text(json.dumps(labels))
        (folder / "predictions.json").write_text(json.dumps(sorted(predictions, key=lambda row: row["image_id"])))


WORKLOADS = {
    "tiny": Workload(200),
    "usual": Workload(6480),
    "ten times": Workload(64_800),
    "80 classes": Workload(6480, classes=80),
    "5,000 in an image": Workload(20, labels_each=5000, predictions_each=20_000),
    "all scores tied": Workload(6480, score_decimals=0),
    "500 values": Workload(6480, scenes=500),
    "full-length floats": Workload(6480, box_decimals=15, score_decimals=17),
}


def write_run(folder):
    """Stores the predictions as a run, by way of one-pixel images whose colour is their number."""
    labels = json.loads((folder / "labels.json").read_text())
    answers = [[] for _ in labels["images"]]
    for row in json.loads((folder / "predictions.json").read_text()):
        x, y, width, height = row["bbox"]
        answers[row["image_id"]].append((x, y, x + width, y + height, row["score"], f"kind{row['category_id']}"))
    for image in labels["images"]:
        Image.frombytes("RGB", (1, 1), image["id"].to_bytes(3)).save(folder / image["file_name"])

    def replay(pixels):
        return answers[int.from_bytes(pixels.tobytes())]

    options = {"out": folder / "run", "resamples": 0, "report": False, "quiet": True}
    harness.evaluate(replay, data=folder / "labels.json", **options)


def _rows(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*(c.tolist() for c in columns.values()), strict=True)]
