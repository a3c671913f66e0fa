"""`python:MODULE_OR_FILE:NAME`: any function or class that turns an RGB array into boxes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from harness.data.classes import class_by_name
from harness.data.records import Pixels
from harness.errors import InputError, listing
from harness.models.detector import LEAST_TILE, Found, ModelInfo, Request, batches_of_one_size
from harness.models.user_code import UserCode, imported

_SHAPES = (
    "Return rows of x1, y1, x2, y2, score and, with several classes, the class; "
    "or a dict with boxes (x1, y1, x2, y2), scores and labels."
)


class PythonDetector:
    def __init__(self, code: UserCode, request: Request) -> None:
        self._code, self._name, model = code, code.name, code.model
        declared = getattr(model, "classes", None)
        if isinstance(declared, Mapping) and declared and all(isinstance(key, int) for key in declared):
            declared = [declared.get(index, str(index)) for index in range(max(declared) + 1)]
        if declared is not None and not (isinstance(declared, list | tuple | np.ndarray) and len(declared)):
            raise InputError(f"{self._name}: its `classes` is {declared!r}. Make it a list of names.")
        tile = self._count("tile", LEAST_TILE)
        self._declares_classes = declared is not None
        self.info = ModelInfo(
            [str(name) for name in (request.data_classes if declared is None else declared)],
            code.fingerprint,
            request.device,
            tile=None if tile is None else (tile, tile),
            cap=self._count("max_det", 1),
            hash_is_complete=False,
        )

    def detect(self, images: Sequence[Pixels], wanted: Sequence[int]) -> list[Found]:
        return [found for batch in batches_of_one_size(images) for found in self._detect(batch)]

    def _count(self, attribute: str, least: int) -> int | None:
        value = getattr(self._code.model, attribute, None)
        if value is not None and not (isinstance(value, int | np.integer) and value >= least):
            raise InputError(f"{self._name}: its `{attribute}` is {value!r}. Make it a whole number from {least} up.")
        return None if value is None else int(value)

    def _detect(self, images: list[Pixels]) -> list[Found]:
        replies = self._code.replies(images)
        try:
            return [self._found(reply) for reply in replies]
        except InputError:
            raise
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"{self._name}: its reply cannot be read ({error}). {_SHAPES}") from error

    def _found(self, reply: Any) -> Found:
        if isinstance(reply, Mapping):
            corners, scores, labels = _listed(reply["boxes"]), _listed(reply["scores"]), reply.get("labels")
            labels = None if labels is None else _listed(labels)
        else:
            rows = _listed(reply)
            if not ({len(row) for row in rows} <= {5} or {len(row) for row in rows} == {6}):
                raise ValueError(f"a row has {len(rows[0])} values")
            corners, scores = [row[:4] for row in rows], [row[4] for row in rows]
            labels = [row[5] for row in rows] if rows and len(rows[0]) == 6 else None
        if labels is None:
            if scores and len(self.info.classes) > 1:
                raise ValueError(f"it names no class, and there are {len(self.info.classes)}")
            labels = [0] * len(scores)
        if (scores or corners) and (np.shape(corners), np.shape(scores)) != ((len(labels), 4), (len(labels),)):
            raise ValueError(f"boxes {np.shape(corners)}, scores {np.shape(scores)} and {len(labels)} labels")
        index = {label: self._class(label) for label in set(labels)}
        return Found.from_corners(corners, scores, [index[label] for label in labels])

    def _class(self, label: str | float) -> int:
        classes = self.info.classes
        if not isinstance(label, str):
            found = int(label) if label in range(len(classes)) else None
        elif self._declares_classes:
            found = classes.index(label) if label in classes else None
        else:
            found = class_by_name(label, classes)
        if found is None:
            raise InputError(
                f"{self._name}: returned the class {label!r}, which is not a name or a position (from 0) among: "
                f"{listing(classes, 20)}. List the model's class names in its `classes` attribute."
            )
        return found


def load(request: Request) -> PythonDetector:
    return PythonDetector(UserCode(imported(request.target), request), request)


def _listed(values: Any) -> list[Any]:
    """Arrays and tensors, on any device, as plain lists."""
    return list(values.tolist() if hasattr(values, "tolist") else values)
