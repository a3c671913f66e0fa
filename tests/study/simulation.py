"""Simulated studies whose true gains are known."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.data.records import Attribute, Dataset, Detections, Images, Labels
from harness.scoring.detection import Scoring, score_detections
from harness.study.balance import Budget
from harness.study.deltas import measure_study

SCENES = ("rural", "urban")


@dataclass(frozen=True)
class World:
    """Hits score `skill` above false alarms. Targeting adds `gain` in urban scenes, and each training has its luck."""

    skill: float = 1.5
    gain: float = 0.4
    luck: float = 0.15
    own_noise: float = 0.4
    """How far two models' scores for one box differ."""

    def test_set(self, rng, groups):
        """The labels, and a function from a skill for each scene to a model's detections."""
        layouts = len(SCENES) * groups
        scene = np.arange(layouts) // groups
        holder, alarmed = (np.repeat(np.arange(layouts), rng.poisson(mean, layouts)) for mean in (5, 2))
        boxes = np.zeros((len(holder), 4)) + 10
        boxes[:, 0] = 20 * (np.arange(len(holder)) - np.searchsorted(holder, holder))
        names = [str(number) for number in range(layouts)]
        images = Images(names, names, np.zeros((layouts, 2), np.int64), None, {"scene": Attribute(SCENES, scene)})
        zeros = np.zeros(len(holder), np.int64)
        data = Dataset(
            "simulated", ("vehicle",), (1,), images, Labels(holder, zeros, boxes, zeros > 0, zeros + 1.0), Path()
        )
        image, hit = np.append(holder, alarmed), np.arange(len(holder) + len(alarmed)) < len(holder)
        found = np.vstack([boxes, np.tile([0.0, 500, 10, 10], (len(alarmed), 1))])
        shared = hit * rng.normal(0, 0.7, layouts)[image] + rng.normal(size=len(image))

        def detect(skills):
            taste = rng.normal(0, self.own_noise / 2, layouts)
            scores = (
                shared + hit * (np.asarray(skills)[scene] + taste)[image] + rng.normal(0, self.own_noise, len(image))
            )
            return Detections(image, np.zeros_like(image), found, scores).take(~hit | (scores > self.skill - 3))

        return data, detect

    def skills(self, arm, luck):
        return self.skill + luck + np.array([0, self.gain * (arm == "targeted")])

    def study(self, rng, groups, seeds, arms=("targeted", "random"), resamples=200):
        data, detect = self.test_set(rng, groups)
        budgets = [
            Budget(arm, seed, 0 if arm in ("base", "continued") else 10, 5) for arm in arms for seed in range(seeds)
        ]

        def predictions(budget):
            return data, detect(self.skills(budget.arm, rng.normal(0, self.luck)))

        return measure_study("simulated", budgets, predictions, ["scene=urban"], Scoring(resamples))

    @functools.cache  # noqa: B019
    def true_gains(self):
        """Targeted minus random, overall and in each scene, averaged over luck by Gauss-Hermite quadrature."""
        data, detect = self.test_set(np.random.default_rng(0), 5_000)
        lucks, weights = np.polynomial.hermite_e.hermegauss(5)

        def scores(arm, luck):
            result = score_detections(data, detect(self.skills(arm, luck * self.luck)), Scoring(0))
            return np.array([entry.ap50 for entry in (result.overall, *result.slices)])

        return np.average([scores("targeted", luck) - scores("random", luck) for luck in lucks], 0, weights)
