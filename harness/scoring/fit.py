"""Catches predictions that would score low only because they were read the wrong way."""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from harness.data.classes import classes_by_name
from harness.data.formats.hints import LAYOUT_WORDS, Hints
from harness.data.formats.image_sizes import filled_sizes
from harness.data.geometry import BOX_FORMATS, LARGEST_FRACTION, BoxFormat, to_xywh
from harness.data.numbering import numberings
from harness.data.predictions import ImageKey, Predictions, image_readings, join, refuse_bad_boxes
from harness.data.records import Dataset, Detections, Floats, Ints, Labels
from harness.errors import InputError, listing
from harness.scoring.matching import UNMATCHED, find_overlaps
from harness.scoring.protocols import shaped

_SAMPLE = 500
_PLENTY = 10
"""So many boxes do not all fit by chance."""
_FRACTIONS = "All boxes lie between 0 and 1, like fractions of the image, but they are read as pixels."

_Reading = tuple[ImageKey, BoxFormat]


class _Fit(NamedTuple):
    closeness: float
    """About the number of boxes that sit well on a label."""
    hits: int


@dataclass(frozen=True)
class _Probe:
    """Tries the best-scored boxes against the labels, whatever their classes."""

    data: Dataset
    labels: Labels
    rows: Ints
    expected: int
    """How many of the rows a good model would have on a label."""

    @classmethod
    def of(cls, data: Dataset, scores: Floats) -> Self:
        labels = replace(data.labels, boxes=shaped(data.labels.boxes, data.rules)).take(~data.labels.ignored)
        expected = min(_SAMPLE, len(scores), len(labels))
        rows = np.flatnonzero(scores >= np.partition(scores, -expected)[-expected]) if expected else np.empty(0, int)
        if len(rows) > _SAMPLE:  # tied scores
            rows = np.random.default_rng(0).choice(rows, _SAMPLE, replace=False)
        return cls(data, labels, rows, expected)

    def nearest(self, sample: Detections) -> tuple[Floats, Ints]:
        """For each box, its best overlap and the class of that label."""
        labels = self.labels.take(np.isin(self.labels.image, sample.image))
        boxes = np.where(sample.boxes[:, 2:].min(axis=1, keepdims=True) < 0, 0, shaped(sample.boxes, self.data.rules))
        pairs = find_overlaps(
            replace(labels, category=0 * labels.category), replace(sample, boxes=boxes, category=0 * sample.category)
        )
        order = np.argsort(pairs.overlap)  # of repeated positions, NumPy assigns the last
        overlap, category = np.zeros(len(sample)), np.full(len(sample), UNMATCHED)
        overlap[pairs.detection[order]] = pairs.overlap[order]
        category[pairs.detection[order]] = labels.category[pairs.label[order]]
        return overlap, category

    def fit(self, sample: Detections, box_format: BoxFormat) -> _Fit:
        boxes = to_xywh(sample.boxes, box_format, self.data.images.sizes[sample.image])
        overlap, _ = self.nearest(replace(sample, boxes=boxes))
        return _Fit(float(np.sum(overlap**2)), int(np.count_nonzero(overlap)))

    def better_classes(self, detections: Detections, source: Ints) -> dict[int, int]:
        """If the classes are shuffled rather than just often wrong, the labels' class for each `source` class."""
        sample = detections.take(self.rows)
        _, truth = self.nearest(sample)
        hit = truth != UNMATCHED
        source, given, truth = source[self.rows][hit], sample.category[hit], truth[hit]
        usual = {int(kind): int(np.bincount(truth[source == kind]).argmax()) for kind in np.unique(source)}
        consistent = np.mean([usual[kind] for kind in source.tolist()] == truth) if len(truth) else 0
        if len(truth) < max(_PLENTY, self.expected / 4) or consistent < 0.8 or np.mean(given == truth) > consistent / 2:
            return {}
        return usual


def read_against(
    data: Dataset,
    predictions: Predictions,
    class_map: dict[str, str],
    box_format: BoxFormat | None,
    image_key: ImageKey | None,
) -> tuple[Detections, list[str]]:
    """Join predictions to the data, with any notes. What the user did not state is checked against the labels."""
    readings, box_format = image_readings(predictions, data, image_key), box_format or predictions.box_format
    usual = next(iter(readings)), box_format or "xywh"
    if usual[1].endswith("n"):
        data = _with_sizes(data, predictions, readings[usual[0]])
    by_file_name = usual[0] == "name" or not any(str(key).isdecimal() for key in predictions.image_keys)
    predictions = _best_numbered(numberings(predictions, data, by_file_name), data, readings[usual[0]], usual[1])
    raw, kept, stated = join(predictions, data, readings[usual[0]], class_map)
    probe = _Probe.of(data, raw.scores)

    def fit(reading: _Reading) -> _Fit:
        image = readings[reading[0]][predictions.image[kept[probe.rows]]]
        return probe.fit(replace(raw.take(probe.rows), image=image), reading[1])

    notes = list(predictions.notes)
    fits = {usual: fit(usual)}
    if fits[usual].closeness * 1.5 < probe.expected:
        fits = {other: fit(other) for other in itertools.product(readings, [box_format] if box_format else BOX_FORMATS)}
        if predictions.score_may_lead:
            _refuse_leading_scores(probe, raw, fits[usual], predictions.source)
    best = max(fits, key=lambda reading: fits[reading])
    if strength := _evidence(fits[usual], fits[best], probe.expected):
        notes.append(f"{predictions.source}: {' '.join(_advice(usual, best))}")
        if strength == "proof" or (usual[1] == "xywh" and (raw.boxes[:, 2:] < 0).any()):
            raise InputError(notes[-1])
    elif box_format is None and _look_like_fractions(raw.boxes, data):
        raise InputError(
            f"{predictions.source}: {_FRACTIONS} Pass --box-format xywhn, xyxyn or cxcywhn, "
            "and --images or --image-size if the labels lack the images' sizes."
        )
    elif probe.expected >= _PLENTY and 50 * fits[best].hits < probe.expected:
        notes.append(
            f"{predictions.source}: hardly any of its best boxes is on a label. Unless the model is that poor, check "
            "the order of the numbers in a row, and that the boxes are of the whole images at the labels' size."
        )

    sizes = data.images.sizes[raw.image] if usual[1].endswith("n") else None
    detections = replace(raw, boxes=to_xywh(raw.boxes, usual[1], sizes))
    refuse_bad_boxes(detections.boxes, lambda row: predictions.place(int(kept[row])))
    labelled = np.unique(probe.labels.image)
    if len(raw) and (bare := np.count_nonzero(~np.isin(labelled, readings[usual[0]]))) > max(
        _PLENTY, len(labelled) / 2
    ):
        notes.append(f"{bare:,} of {len(labelled):,} labelled images have no predictions. Did the model see them all?")
    _refuse_shuffled_classes(probe, detections, predictions, predictions.category[kept], stated)
    return detections, notes


def notes_on_a_run(data: Dataset, detections: Detections) -> Iterator[str]:
    """A model's adapter fixes how its answers are read, so what looks amiss can only be pointed out."""
    if _look_like_fractions(detections.boxes, data):
        yield f"{_FRACTIONS} Make the model return pixels."
    if better := _Probe.of(data, detections.scores).better_classes(detections, detections.category):
        pairs = ", ".join(f"{data.classes[a]} on {data.classes[b]}" for a, b in better.items() if a != b)
        yield f"The boxes sit on labels of other classes: {pairs}. Check the model's class numbers and --class-map."


def _with_sizes(data: Dataset, predictions: Predictions, images: Ints) -> Dataset:
    """Labels in pixels need not say how large the images are, but fractions need that."""
    sizes, used = data.images.sizes.copy(), images[np.unique(predictions.image)]
    files = [data.images.files[row] for row in used]
    sizes[used], _ = filled_sizes(Path(predictions.source), data.image_root, files, sizes[used], Hints(), needed=True)
    return replace(data, images=replace(data.images, sizes=sizes))


def _best_numbered(ways: list[Predictions], data: Dataset, images: Ints, box_format: BoxFormat) -> Predictions:
    """The usual numbering, unless another puts over twice as many of the best boxes on a label of their class."""
    best = ways[0]
    if len(ways) > 1:
        probe = _Probe.of(data, best.scores)
        sample = Detections(images[best.image], best.category, best.boxes, best.scores).take(probe.rows)
        _, truth = probe.nearest(
            replace(sample, boxes=to_xywh(sample.boxes, box_format, data.images.sizes[sample.image]))
        )
        classes = (classes_by_name([way.class_names[key] for key in way.class_keys], data) for way in ways)
        hits = [np.count_nonzero(np.array(own, object)[sample.category] == truth) for own in classes]
        best = ways[1] if hits[1] > 2 * hits[0] else best
    ids = dict(zip(data.classes, data.class_ids, strict=True))
    moved = [f"{key} as {name}" for key, name in best.class_names.items() if ids.get(name, key) != key]
    if best.first_class not in (0, 1) or not moved:
        return best
    note = (
        f"{best.source}: its classes count from {best.first_class}, as ultralytics writes them, so it is read with "
        f"{listing(moved, 3)}. If that is wrong, see --classes and --class-map."
    )
    return replace(best, notes=(*best.notes, note))


def _refuse_leading_scores(probe: _Probe, raw: Detections, usual: _Fit, source: str) -> None:
    sample = raw.take(probe.rows)
    moved = replace(sample, boxes=np.column_stack([sample.boxes[:, 1:], sample.scores]))
    for other in ("cxcywhn", "xywhn", "xyxyn"):
        if _evidence(usual, probe.fit(moved, other), probe.expected):
            raise InputError(
                f"{source}: the boxes fit the labels far better if the score stands before them, not last as in YOLO. "
                f"Pass --predictions-format text --box-format {other}, or --predictions-format yolo to keep them."
            )


def _evidence(usual: _Fit, best: _Fit, expected: int) -> Literal["proof", "hint"] | None:
    """In a full car park any reading hits something, so another one must fit well, or vastly better."""
    if best.closeness <= 1.5 * usual.closeness or best.hits <= 1.05 * usual.hits:
        return None
    fits_well, vastly_better = best.closeness >= 0.6 * expected, best.closeness > 5 * usual.closeness
    if (fits_well and best.hits > 1) or (vastly_better and best.closeness >= _PLENTY):
        return "proof"
    return "hint" if fits_well or (vastly_better and best.closeness > 0.05 * expected) else None


def _look_like_fractions(boxes: Floats, data: Dataset) -> bool:
    return bool(0 < boxes.max(initial=0) <= LARGEST_FRACTION < data.labels.boxes.max(initial=0) / 2)


def _refuse_shuffled_classes(
    probe: _Probe, detections: Detections, predictions: Predictions, source: Ints, stated: Collection[int]
) -> None:
    better = probe.better_classes(detections, source)
    if any(kind not in stated and detections.category[source == kind][0] != better[kind] for kind in better):
        pairs = sorted(f"{predictions.class_keys[a]}={probe.data.class_ids[b]}" for a, b in better.items())
        raise InputError(
            f"{predictions.source}: the boxes sit on labels of other categories, as if these were numbered otherwise. "
            f"Pass {' '.join(f'--class-map {pair}' for pair in pairs)}, and likewise for any others. "
            "If the model is really that wrong, map each category to itself."
        )


def _advice(usual: _Reading, better: _Reading) -> Iterator[str]:
    if better[0] != usual[0]:
        yield (
            "The image ids are ambiguous: the boxes fit the labels far better if they are taken as file names. "
            "Pass --image-key name, or --image-key id to keep them as ids."
        )
    if better[1] != usual[1]:
        unit = "fractions of the image" if better[1].endswith("n") else "pixels"
        yield (
            f"The boxes fit the labels far better as {better[1]} ({LAYOUT_WORDS[better[1].removesuffix('n')]}, in "
            f"{unit}) than as xywh. Pass --box-format {better[1]}, or --box-format xywh to keep them as they are."
        )
