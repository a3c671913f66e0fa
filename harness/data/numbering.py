"""What the class numbers of a file of predictions may mean, where they need not be the labels' ids."""

from collections.abc import Sequence
from dataclasses import replace

from harness.data.predictions import Predictions
from harness.data.records import Dataset


def numberings(predictions: Predictions, data: Dataset, by_file_name: bool) -> list[Predictions]:
    """The predictions with their classes named in each likely way, the usual way first.

    YOLO's text files count from 0, along classes that in a Roboflow export follow a parent without labels.
    Ultralytics' JSON, which names images by their files, counts from 1, or from 0 in old versions.
    """
    first, listed = predictions.first_class, predictions.listed_classes
    if first == "ids" or predictions.class_names or not all(isinstance(key, int) for key in predictions.class_keys):
        return [predictions]
    if listed:
        ways = [(listed, start) for start in ([0, 1] if first is None else [first])]
    elif not all(isinstance(key, int) for key in data.class_ids):
        ways = [(data.classes, start) for start in (0, 1) if len(data.classes) == len(predictions.class_keys) == 1]
    elif first is not None:
        may_have_parent = isinstance(data.images.ids[0], int) and 0 not in data.labelled_classes()
        ways = [(data.classes, first), *[(data.classes[1:], first)] * may_have_parent]
    else:
        counts_from_0 = data.class_ids == tuple(range(len(data.classes)))
        ways = [(data.classes, start) for start in (0, 1) if by_file_name and counts_from_0]
    named = (_named(predictions, names, start) for names, start in ways)
    return [way for way in named if way] or [predictions]


def _named(predictions: Predictions, names: Sequence[str], first: int) -> Predictions | None:
    numbered: dict[int | str, str] = dict(enumerate(names, first))
    if not all(key in numbered for key in predictions.class_keys):
        return None
    return replace(predictions, class_names={key: numbered[key] for key in predictions.class_keys}, first_class=first)
