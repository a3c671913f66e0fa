"""Simulated detectors whose true AP50 is known, to check intervals and verdicts against."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.data.records import Attribute, Dataset, Detections, Images, Labels
from harness.scoring.detection import Scoring, score_detections


@dataclass(frozen=True)
class Detector:
    """Hits score `skill` above false alarms. Layouts differ in difficulty, and near-duplicates share most noise."""

    miss_rate: float = 0.02
    alarms: float = 2.0
    layout_spread: float = 0.7
    vehicles: float = 5.0

    def simulate(self, rng, skills, groups, copies=1):
        """`groups` layouts of `copies` images for each of `skills`, which stand for scenes."""
        layouts = len(skills) * groups
        scene = np.repeat(np.arange(len(skills)), groups)
        skill = np.asarray(skills)[scene] + rng.normal(0, self.layout_spread, layouts)
        holder = np.repeat(np.arange(layouts), rng.poisson(self.vehicles, layouts))
        alarmed = np.repeat(np.arange(layouts), rng.poisson(self.alarms, layouts))
        seen = rng.random(len(holder)) > self.miss_rate
        boxes = np.zeros((len(holder), 4)) + 10
        boxes[:, 0] = 20 * (np.arange(len(holder)) - np.searchsorted(holder, holder))
        found = np.vstack([boxes[seen], np.tile([0.0, 500, 10, 10], (len(alarmed), 1))])
        scores = np.concatenate([skill[holder[seen]], np.zeros(len(alarmed))]) + rng.normal(size=len(found))

        def in_copies(layout):
            return (layout[:, None] * copies + np.arange(copies)).ravel()

        names = [str(number) for number in range(layouts * copies)]
        scenes = Attribute(tuple(map(str, range(len(skills)))), scene.repeat(copies))
        families = Attribute(tuple(names[:layouts]), np.arange(layouts).repeat(copies))
        images = Images(names, names, np.zeros((len(names), 2), np.int64), families, {"scene": scenes})
        zeros = np.zeros(len(holder) * copies, np.int64)
        labels = Labels(in_copies(holder), zeros, boxes.repeat(copies, 0), zeros > 0, zeros + 100.0)
        scores = scores.repeat(copies) + rng.normal(0, 0.1, len(scores) * copies)
        image = in_copies(np.concatenate([holder[seen], alarmed]))
        detections = Detections(image, np.zeros_like(image), found.repeat(copies, 0), scores)
        return Dataset("simulated", ("vehicle",), (1,), images, labels, Path()), detections

    def result(self, rng, skills, groups, copies=1, resamples=200):
        return score_detections(*self.simulate(rng, skills, groups, copies), Scoring(resamples))

    @functools.cache  # noqa: B019
    def true_ap50(self, skill):
        return self.result(np.random.default_rng(0), [skill], 30_000, resamples=0).overall.ap50
