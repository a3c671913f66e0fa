"""Pairs of simulated models on the same images, whose true difference is known."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness.data.claims import Claim
from harness.data.drones import for_payloads
from harness.data.records import Attribute, Dataset, Detections, Images, Labels
from harness.scoring.bootstrap import Resamples
from harness.scoring.comparison.paired import Paired
from harness.scoring.comparison.sides import side_of
from harness.scoring.entry import Entry
from harness.scoring.slices import crossed
from tests.scoring.simulation import Detector

KINDS = ("box", "camera", "gun")
KEEN = Detector(miss_rate=0.005)


class Rivals:
    def differences(self, rng, scenes, groups, copies=1, resamples=200):
        """For each scene, the `Paired` of every metric."""
        a, b = self.entries(rng, scenes, groups, copies)
        shared, partition = Resamples.draw(a.data.images, resamples, 0), crossed(a.data.images.attributes)
        first, second = (side_of(entry, shared).measures(partition) for entry in (a, b))
        return [{name: Paired.of(x[name], y[name]) for name in x} for x, y in zip(first, second, strict=True)]

    @functools.cache  # noqa: B019
    def truth(self, groups):
        (found,) = self.differences(np.random.default_rng(0), 1, groups, resamples=0)
        return {name: paired.delta for name, paired in found.items()}


@dataclass(frozen=True)
class Detectors(Rivals):
    """Each adds its own noise and misses to one detector's answers, the same on all copies of an image."""

    skill: float
    noise: float = 0.7
    misses: tuple[float, float] = (0.01, 0.01)
    lead: float = 0.0
    """Of B's hits over A's, in score."""
    shared: Detector = KEEN

    def entries(self, rng, scenes, groups, copies=1):
        data, found = self.shared.simulate(rng, [self.skill] * scenes, groups, copies)
        count, hit = len(found) // copies, found.boxes[:, 1] < 500

        def entry(name, misses, lead):
            scores = found.scores + rng.normal(0, self.noise, count).repeat(copies) + lead * hit
            kept = ~hit | (rng.random(count) >= misses).repeat(copies)
            return Entry(name, data, replace(found, scores=scores).take(kept))

        return entry("a", self.misses[0], 0), entry("b", self.misses[1], self.lead)


@dataclass(frozen=True)
class Captioners(Rivals):
    """A group is a loaded drone and its unloaded twin. A model is right where its skill beats the frame's hardness."""

    skills: tuple[float, float]
    agreement: float = 0.5
    """The share of a frame's hardness that both models meet."""

    def entries(self, rng, scenes, groups, copies=1):
        count = 2 * scenes * groups
        loaded, kind = np.arange(count) % 2 == 0, rng.integers(len(KINDS), size=count // 2).repeat(2)
        common = (rng.normal(size=count) + rng.normal(size=count // 2).repeat(2)) / 2**0.5
        data = _frames(loaded.repeat(copies), kind.repeat(copies), scenes, 2 * copies)
        nothing = Detections(np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 4)), np.empty(0))

        def entry(name, skill):
            hardness = self.agreement**0.5 * common + (1 - self.agreement) ** 0.5 * rng.normal(size=count)
            says, sure = loaded == (hardness < skill), hardness < skill - 0.5
            claims = [
                (Claim(f"a drone with a {KINDS[named]}" if present else "no payload", points=_POINTS[int(on)]),)
                for present, named, on in zip(says, np.where(sure, kind, kind - 1), sure, strict=True)
            ]
            return Entry(name, data, nothing, claims=[frame for frame in claims for _ in range(copies)])

        return entry("a", self.skills[0]), entry("b", self.skills[1])


_POINTS = np.array([[[0.0, 0.0]], [[120.0, 130.0]]])


def _frames(loaded, kind, scenes, group_size):
    rows = np.arange(len(loaded))
    names = [str(row) for row in rows]
    groups = Attribute(tuple(names[: len(rows) // group_size]), rows // group_size)
    scene = Attribute(tuple(names[:scenes]), rows * scenes // len(rows))
    images = Images(names, names, np.zeros((len(rows), 2), np.int64), groups, {"scene": scene})
    image, category = np.append(rows, rows[loaded]), np.append(0 * rows, 1 + kind[loaded])
    boxes = np.where(category[:, None] == 0, [100.0, 100, 40, 20], [115.0, 125, 10, 10])
    labels = Labels(image, category, boxes, category < 0, boxes[:, 2:].prod(axis=1))
    return for_payloads(Dataset("simulated", ("drone", *KINDS), (0, 1, 2, 3), images, labels, Path()))
