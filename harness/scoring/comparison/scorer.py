"""Compares two models on one data set: overall, on every slice, and object by object."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from harness.data.records import Flags, Ints
from harness.errors import counted
from harness.scoring import slices
from harness.scoring.bootstrap import Resamples, threads
from harness.scoring.comparison.paired import LEAST_PAIRED_GROUPS, Measured, Paired
from harness.scoring.comparison.result import Change, ChangedObject, ChangeVerdict, Comparison, Rival, SliceChange
from harness.scoring.comparison.sides import Side, recall_measures, side_of
from harness.scoring.detection import Scoring
from harness.scoring.entry import Entry
from harness.scoring.ordering import rows_by
from harness.scoring.statistics import ALPHA, defined

_Measures = dict[str, Measured]


def compare_entries(a: Entry, b: Entry, scoring: Scoring) -> Comparison:
    """B minus A. Both must be joined to the same `Dataset`, as `aligned` makes them."""
    data = a.data
    resamples = Resamples.draw(data.images, scoring.resamples, scoring.seed)
    with threads() as pool:
        first, second = pool.map(side_of, (a, b), (resamples, resamples))
        pair = _Pair(first, second, resamples, _same_predictions(a, b), data.file_numbers())
        partitions = [slices.whole(data), *slices.image_partitions(data)]
        overall, *sliced = (row for rows in pool.map(pair.of_images, partitions) for row in rows)
    classes = pair.of_classes()
    if len(resamples):
        _judge(overall, [row for row in sliced if len(row.change.where) == 1] + classes)
    verdicts = [row.change.verdict for row in (*sliced, *classes) if row.change.labels]

    is_payload = data.task == "payload"
    return Comparison(
        task=data.task,
        protocol=None if is_payload else data.rules.protocol,
        track=a.track if is_payload else None,
        data=data.name,
        a=_rival(a, first),
        b=_rival(b, second),
        resamples=scoring.resamples,
        seed=scoring.seed,
        regression="worse" in (overall.change.verdict, *verdicts) if overall.paired.has_interval else None,
        overall=overall.change,
        slices=[row.change for row in (*sliced, *pair.of_objects())],
        classes=[row.change for row in classes],
        gained=_listed(a, first, pair.gained),
        lost=_listed(a, first, pair.lost),
        notes=[*data.notes, *_notes((a, b), pair, verdicts.count("too-few"))],
    )


class _Row(NamedTuple):
    change: SliceChange
    paired: Paired


class _Pair:
    def __init__(self, a: Side, b: Side, resamples: Resamples, same: Flags, file_numbers: Ints) -> None:
        self.file_numbers = file_numbers
        self.a, self.b, self.resamples, self.same = a, b, resamples, same
        self.targets = a.targets
        both = a.targets.judged & b.targets.judged
        self.gained, self.lost = both & b.targets.found & ~a.targets.found, both & a.targets.found & ~b.targets.found

    def of_images(self, partition: slices.Partition) -> list[_Row]:
        count, codes = len(partition.wheres), partition.codes
        members = rows_by(codes, count), rows_by(codes[self.targets.image], count)
        measures = self.a.measures(partition), self.b.measures(partition)
        rows = [self._row(*fields) for fields in zip(partition.wheres, *members, *measures, strict=True)]
        alarms = (np.bincount(codes[side.false_alarms], minlength=count).tolist() for side in (self.a, self.b))
        for row, of_a, of_b in zip(rows, *alarms, strict=True):
            row.change.false_alarms = of_a, of_b
        return rows

    def of_classes(self) -> list[_Row]:
        name, everywhere = self.targets.name, np.arange(len(self.same))
        if self.a.metric != "ap50" or len(np.unique(name.codes)) < 2:
            return []
        measures = self.a.class_measures(), self.b.class_measures()
        return [
            self._row({"class": value}, everywhere, labels, of_a, of_b)
            for value, labels, of_a, of_b in zip(
                name.values, rows_by(name.codes, len(name.values)), *measures, strict=True
            )
            if len(labels)
        ]

    def of_objects(self) -> Iterator[_Row]:
        """A false alarm has no colour or type, so these slices have recall alone."""
        for name, attribute in self.targets.attributes.items():
            members = rows_by(attribute.codes, len(attribute.values))
            recalls = (recall_measures(side.targets, attribute, self.resamples) for side in (self.a, self.b))
            for value, labels, of_a, of_b in zip(attribute.values, members, *recalls, strict=True):
                images = np.unique(self.targets.image[labels])
                yield self._row({name: value}, images, labels, {"recall": of_a}, {"recall": of_b})

    def _row(self, where: dict[str, str], images: Ints, labels: Ints, a: _Measures, b: _Measures) -> _Row:
        """The first of the measures is the slice's own."""
        same = bool(self.same[images].all())
        paired = {name: Paired.of(a[name], b[name]) for name in a}
        paired = {name: replace(one, exact=same and one.never_differs) for name, one in paired.items()}
        changes = {
            name: Change(
                a=defined(a[name].estimate.value),
                b=defined(b[name].estimate.value),
                delta=defined(one.delta),
                interval=one.interval(),
            )
            for name, one in paired.items()
        }
        metric = next(iter(paired))
        change = SliceChange(
            **msgspec.structs.asdict(changes.pop(metric)),
            where=where,
            metric=metric,
            images=len(np.unique(self.file_numbers[images])),
            groups=paired[metric].groups,
            labels=len(labels),
            gained=int(self.gained[labels].sum()),
            lost=int(self.lost[labels].sum()),
            metrics=changes,
        )
        return _Row(change, paired[metric])


def _judge(overall: _Row, family: list[_Row]) -> None:
    """A false `worse` has a chance of `ALPHA` in all: half overall, and half shared out among the family."""
    overall.change.verdict = _verdict(overall.paired, ALPHA)
    tests = max(1, sum(row.paired.has_interval for row in family))
    for row in family:
        row.change.verdict = _verdict(row.paired, ALPHA / tests)


def _verdict(paired: Paired, alpha: float) -> ChangeVerdict:
    if (interval := paired.interval(alpha)) is None:
        return "too-few"
    return "worse" if interval[1] < 0 else "better" if interval[0] > 0 else "unclear"


def _same_predictions(a: Entry, b: Entry) -> Flags:
    """The images on which the two look like one model. Scores tell that, but captions often agree by chance."""
    count = len(a.data.images)
    scores = [np.bincount(entry.detections.image, entry.detections.scores, count) for entry in (a, b)]
    same = np.isclose(scores[0], scores[1], rtol=1e-12, atol=0)
    if a.claims is None and b.claims is None:
        return same
    words = [[[claim.caption for claim in frame] for frame in entry.claims or []] for entry in (a, b)]
    return np.full(count, same.all() and words[0] == words[1])


def _rival(entry: Entry, side: Side) -> Rival:
    return Rival(entry.model, None if entry.run is None else str(entry.run), side.threshold)


def _listed(entry: Entry, side: Side, chosen: Flags) -> list[ChangedObject]:
    data, targets = entry.data, side.targets
    rows = np.flatnonzero(chosen)
    rows = rows[np.argsort(targets.image[rows], kind="stable")]
    columns = (column[rows].tolist() for column in (targets.image, targets.boxes, targets.name.codes))

    def listed(image: int, box: list[float], name: int) -> ChangedObject:
        file, key = data.images.files[image], data.images.ids[image]
        if part := data.parts.get(file):  # named and placed as in the labels, not by its block
            file, key, box = part.file, part.file, (box / np.tile(part.scale, 2)).tolist()
        left, top, width, height = box
        return ChangedObject(file, key, (left, top, width, height), targets.name.values[name])

    return list(map(listed, *columns))


def _notes(entries: tuple[Entry, Entry], pair: _Pair, untested: int) -> Iterator[str]:
    of_a, of_b = ([*entry.notes, *side.notes()] for entry, side in zip(entries, (pair.a, pair.b), strict=True))
    yield from (f"{'A and B' if note in of_b else 'A'}: {note}" for note in of_a)
    yield from (f"B: {note}" for note in of_b if note not in of_a)
    if one_sided := int(np.sum(pair.a.targets.judged != pair.b.targets.judged)):
        yield (
            f"One model captions whole frames, so {counted(one_sided, 'further loaded drone')} in them "
            "count for the other alone, and are neither gained nor lost."
        )
    if untested:
        yield f"Not tested, with labels in fewer than {LEAST_PAIRED_GROUPS} groups: {counted(untested, 'slice')}."
