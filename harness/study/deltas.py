"""From every arm's and seed's predictions to paired gains. It reads no file."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from harness.data.formats import coco
from harness.data.records import Dataset, Detections, Flags
from harness.errors import InputError, listing
from harness.scoring.bootstrap import Resamples
from harness.scoring.comparison.paired import Measured
from harness.scoring.comparison.sides import DetectorSide
from harness.scoring.detection import Scoring
from harness.scoring.entry import Entry
from harness.scoring.slices import slice_name
from harness.scoring.statistics import defined
from harness.scoring.verdicts import LEAST_GROUPS
from harness.study.balance import Budget, balanced_arms
from harness.study.intervals import gain_interval, score_interval, values
from harness.study.needs import ap50_on
from harness.study.result import Arm, Contrast, Gain, Score, StudyResult
from harness.study.supplements import BASE, CONTINUED, RANDOM, TARGETED

_POOLED = 3
"""The whole set, the targets together and the other images come before the slices."""


@dataclass(frozen=True)
class _Subset:
    where: dict[str, str]
    targeted: bool
    images: Flags
    labels: int
    labelled_groups: int


def measure_study(
    name: str,
    budgets: Sequence[Budget],
    predictions: Callable[[Budget], tuple[Dataset, Detections]],
    targets: Sequence[str],
    scoring: Scoring,
) -> StudyResult:
    """`predictions` is asked once for each budget, so that one model's boxes are in memory at a time.

    `targets` name slices, as in "scene=urban". Raises `InputError` on unequal budgets and on different test sets.
    """
    arms, seeds = balanced_arms(budgets)
    estimates: dict[Budget, list[Measured]] = {}
    seen: dict[bytes, Budget] = {}
    notes = []
    for budget in budgets:
        own, detections = predictions(budget)
        if not estimates:
            data, resamples = own, Resamples.draw(own.images, scoring.resamples, scoring.seed)
            subsets = _subsets(data, resamples, targets)
        _refuse_another_test_set(budgets[0], data, budget, own)
        twin = seen.setdefault(_digest(detections), budget)
        if twin != budget and twin.arm == budget.arm:
            notes.append(f"{twin} and {budget} predict the same. If they are one model, intervals are too narrow.")
        side = DetectorSide(Entry(str(budget), data, detections), resamples)
        estimates[budget] = [ap50_on(side, subset.images) for subset in subsets]

    runs = {arm: sorted((one for one in budgets if one.arm == arm), key=lambda one: one.seed or 0) for arm in arms}
    # For each arm and subset, an estimate for each seed.
    table = {arm: [*zip(*(estimates[budget] for budget in runs[arm]), strict=True)] for arm in arms}
    return StudyResult(
        name=name,
        data=data.name,
        protocol=data.rules.protocol,
        images=len(data.images),
        groups=len(resamples.weights),
        labels=subsets[0].labels,
        resamples=scoring.resamples,
        seeds=seeds,
        targets=[slice_name(one.where) for one in subsets[_POOLED:] if one.targeted],
        arms=[_arm(runs[arm], subsets, table[arm]) for arm in arms],
        contrasts=[_contrast(arm, other, subsets, table[arm], table[other]) for arm, other in _pairs(arms)],
        notes=[*_cautions(arms, seeds, subsets), *notes],
    )


def _subsets(data: Dataset, resamples: Resamples, targets: Sequence[str]) -> list[_Subset]:
    label_image, wanted = data.labels.image[~data.labels.ignored], {target.casefold() for target in targets}

    def subset(where: dict[str, str], images: Flags) -> _Subset:
        labelled = label_image[images[label_image]]
        groups = len(np.unique(resamples.group[labelled]))
        return _Subset(where, slice_name(where).casefold() in wanted, images, len(labelled), groups)

    slices = [
        subset({name: value}, attribute.codes == code)
        for name, attribute in data.images.attributes.items()
        if name not in data.rules.by_recall
        for code, value in enumerate(attribute.values)
    ]
    names = [slice_name(one.where).casefold() for one in slices]
    if unknown := [target for target in targets if target.casefold() not in names]:
        raise InputError(f"the target {unknown[0]} is no slice of {data.name}. It has {listing(names, 20)}.")
    on_target = np.any([np.zeros(len(data.images), bool), *(one.images for one in slices if one.targeted)], axis=0)
    return [subset({}, on_target | ~on_target), subset({}, on_target), subset({}, ~on_target), *slices]


def _refuse_another_test_set(first: Budget, data: Dataset, budget: Budget, own: Dataset) -> None:
    if own is data:
        return
    differences = {
        "images": list(own.images.files) != list(data.images.files),
        "scoring rules": own.rules != data.rules,
        "labels or attributes": coco.labels_json(own) != coco.labels_json(data),
    }
    if any(differences.values()):
        what = next(name for name, differs in differences.items() if differs)
        raise InputError(
            f"the test sets differ in their {what}: {first} was scored on {data.name}, and {budget} on {own.name}. "
            "Evaluate every arm on the same set."
        )


def _pairs(arms: Sequence[str]) -> Iterator[tuple[str, str]]:
    randoms = [arm for arm in arms if arm.startswith(RANDOM)]
    yield from ((TARGETED, arm) for arm in randoms)
    for control in (CONTINUED, BASE):
        if control in arms:
            yield from ((arm, control) for arm in (TARGETED, *randoms))
    if BASE in arms and CONTINUED in arms:
        yield CONTINUED, BASE


def _arm(runs: Sequence[Budget], subsets: Sequence[_Subset], estimates: Sequence[Sequence[Measured]]) -> Arm:
    scores = [
        Score(
            where=subset.where,
            ap50=defined(float(values(by_seed).mean())),
            interval=score_interval(by_seed, subset.labels),
            by_seed=[defined(one) for one in values(by_seed).tolist()],
        )
        for subset, by_seed in zip(subsets, estimates, strict=True)
    ]
    return Arm(
        name=runs[0].arm,
        images=runs[0].images,
        boxes=[run.boxes for run in runs],
        on_target=[run.on_target for run in runs],
        steps=runs[0].steps,
        overall=scores[0],
        slices=scores[_POOLED:],
    )


def _contrast(
    arm: str,
    against: str,
    subsets: Sequence[_Subset],
    ours: Sequence[Sequence[Measured]],
    theirs: Sequence[Sequence[Measured]],
) -> Contrast:
    gains = []
    for subset, after, before in zip(subsets, ours, theirs, strict=True):
        by_seed = values(after) - values(before)
        gain = Gain(
            where=subset.where,
            targeted=subset.targeted,
            delta=defined(float(by_seed.mean())),
            interval=gain_interval(before, after),
            by_seed=[defined(one) for one in by_seed.tolist()],
        )
        gains.append(gain)
    overall, on_targets, elsewhere, *slices = gains
    on_targets.targeted = True
    worse = sorted((gain for gain in slices if (gain.delta or 0) < 0), key=lambda gain: gain.delta or 0)
    return Contrast(
        arm=arm,
        against=against,
        overall=overall,
        on_targets=on_targets,
        elsewhere=elsewhere,
        slices=slices,
        worse=worse,
    )


def _cautions(arms: Sequence[str], seeds: Sequence[int], subsets: Sequence[_Subset]) -> Iterator[str]:
    if len(seeds) == 1:
        yield "One seed: the intervals cover the choice of test images, but not the luck of training."
    if not any(arm.startswith(RANDOM) for arm in arms):
        yield "There is no random arm, so any other images might have gained as much."
    if CONTINUED not in arms:
        yield "There is no arm trained on without new data, so gains over the base may come from longer training."
    if small := [one for one in (subsets[0], *subsets[_POOLED:]) if 0 < one.labelled_groups < LEAST_GROUPS]:
        names = listing(slice_name(one.where) or "the whole set" for one in small)
        yield f"With fewer than {LEAST_GROUPS} labelled groups, these intervals may be too narrow: {names}."


def _digest(detections: Detections) -> bytes:
    return hashlib.sha256(detections.scores.tobytes() + detections.boxes.tobytes()).digest()
