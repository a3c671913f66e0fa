"""Asking a language model for boxes, and reading them from its raw reply."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from harness.data.classes import class_by_name, plain
from harness.data.records import Floats, Pixels
from harness.errors import InputError, listing, printable
from harness.models.captioner import Unanswered
from harness.models.detector import Found, ModelInfo, Request, name_list

SCORE = 1.0
"""Of every box. These models give no confidence, and the order of a list is not one."""
MOST_CLASSES = 100
_USUAL_SCALE: float | None = 1000.0
_ORDERS = ("yxyx", "xyxy")
_LOCATION_STEPS = 1024
_LOCATED = re.compile(r"<loc(\d{4})>\s*" * 4 + r"(?:<seg\d+>\s*)*([^;<\n]*)")
_LIST_START = re.compile(r"\[\s*(?=[{\[\]]|$)")
_FULL_LIST_START = re.compile(r"\[\s*(?=[{\[])")
_BOX_KEYS = ("box_2d", "bbox_2d", "bbox", "box", "bounding_box")
_LABEL_KEYS = ("label", "class", "name", "category")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")

Box = tuple[Sequence[float], str]
"""Four numbers as the model wrote them, and its label."""


class CutOff(Found):
    """The finished boxes of a list that the model did not finish, or partly garbled."""


@runtime_checkable
class BoxAsker(Protocol):
    """A detector whose raw replies can be stored before they are read."""

    info: ModelInfo

    def ask(self, image: Pixels) -> str | Unanswered: ...

    def parse(self, reply: str, width: int, height: int) -> Found | Unanswered: ...


@dataclass(frozen=True)
class BoxQuestion:
    classes: tuple[str, ...]
    prompt: str
    order: str = "yxyx"
    scale: float | None = _USUAL_SCALE
    """What the image's whole width or height counts as. None is pixels."""
    in_tokens: bool = False
    """Whether the model answers in <loc> tokens, and so says nothing where it finds nothing."""

    @classmethod
    def of(cls, request: Request, order: str = "yxyx", in_tokens: bool = False) -> Self:
        classes = tuple(request.arg("classes", name_list, list(request.data_classes)))
        if not 1 <= len(classes) <= MOST_CLASSES:
            raise InputError(
                f"{request.target}: can look for 1 to {MOST_CLASSES} classes, not {len(classes)}. "
                "Name them with --model-arg classes=A,B,…"
            )
        order, scale = request.arg("box_order", _order, order), request.arg("box_scale", _scale, _USUAL_SCALE)
        prompt = f"detect {' ; '.join(classes)}" if in_tokens else _json_prompt(classes, order, scale)
        return cls(classes, request.arg("prompt", str, prompt), order, scale, in_tokens)

    def parse(self, reply: str, width: int, height: int) -> Found | Unanswered:
        """Only a reply that says so has found nothing. One that was cut off keeps its finished boxes."""
        order, scale = self.order, self.scale
        boxes: list[Box] = [([*map(float, match[:4])], match[4]) for match in _LOCATED.findall(reply)]
        is_whole = not is_cut_off(reply)
        if boxes:
            order, scale = "yxyx", _LOCATION_STEPS
        else:
            items, is_closed = _items(reply)
            if (is_closed and not items) or (self.in_tokens and not reply.strip()):
                return Found.nothing()
            boxes = [box for item in items if (box := _box(item))]
            is_whole &= len(boxes) == len(items)
        if not boxes:
            return _unusable("the reply is no list of boxes, or ends before its first", reply)
        rows = np.array([[*numbers, at] for numbers, label in boxes if (at := self._class_of(label)) is not None])
        if not len(rows):
            return _unusable(f"no box is labelled as one of {listing(self.classes, 3)}", reply)
        if (scale or math.inf) > 1 and rows[:, :4].max() <= 1 and (rows % 1).any():
            return _unusable("the boxes are fractions of the image: set --model-arg box_scale=1", reply)
        rows[:, :4] = _in_pixels(rows[:, [1, 0, 3, 2] if order == "yxyx" else slice(4)], scale, width, height)
        rows = rows[(rows[:, 2:4] > rows[:, :2]).all(axis=1)]
        if not len(rows):
            return _unusable("no box has an area inside the image: check box_order and box_scale", reply)
        # A model that is stuck repeats one box until it runs out of tokens.
        rows = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]
        return (Found if is_whole else CutOff).from_corners(rows[:, :4], np.full(len(rows), SCORE), rows[:, 4])

    def _class_of(self, label: str) -> int | None:
        """Models add words of their own, as in "red car". Asked for one class, they can mean no other."""
        if len(self.classes) == 1:
            return 0
        words = plain(label).split()
        phrases = (" ".join(words[start : start + n]) for n in range(8, 0, -1) for start in range(len(words) - n + 1))
        found = (class_by_name(phrase, self.classes) for phrase in (label, *phrases))
        return next((position for position in found if position is not None), None)


def is_cut_off(reply: str) -> bool:
    """Whether a list of boxes stops part of the way."""
    if "<loc" in reply:
        return bool(re.search(r"(<loc\d*>?|;)\s*$", reply))
    return bool(_LIST_START.search(reply)) and not _items(reply)[1]


def _in_pixels(corners: Floats, scale: float | None, width: int, height: int) -> Floats:
    """Within the image, and with the top left corner first."""
    size = np.array([width, height] * 2)
    pixels = corners.clip(0, scale) * size / scale if scale else corners.clip(0, size)
    return np.sort(pixels.reshape(-1, 2, 2), axis=1).reshape(-1, 4)


def _json_prompt(classes: Sequence[str], order: str, scale: float | None) -> str:
    box = '"box_2d": [ymin, xmin, ymax, xmax]' if order == "yxyx" else '"bbox_2d": [xmin, ymin, xmax, ymax]'
    unit = f"normalised to 0-{scale:g}" if scale else "in pixels"
    return (
        f"Detect every object of these classes in the image: {json.dumps(classes, ensure_ascii=False)}. "
        f'Answer with a JSON list only, one {{{box}, "label": class}} for each object, with coordinates {unit}. '
        "If there is none, answer []."
    )


def _items(reply: str) -> tuple[list[Any], bool]:
    """The finished items of the first JSON list of objects or lists, and whether it is closed."""
    start = _FULL_LIST_START.search(reply) or _LIST_START.search(reply)
    lone = next(_values(reply, reply.find("{")), (None, 0))[0] if "{" in reply else None
    if _box(lone) and not (start and start.start() < reply.find("{")):
        return [item for item, _ in _values(reply, reply.find("{"))], True
    if start is None:
        return [], False
    values = list(_values(reply, start.end()))
    return [item for item, _ in values], reply.startswith("]", values[-1][1] if values else start.end())


def _values(text: str, position: int) -> Iterator[tuple[Any, int]]:
    """JSON values in a row, each with the position of what follows it."""
    decoder = json.JSONDecoder(parse_int=float)
    while True:
        try:
            value, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            return
        position = gap.end() if (gap := _BETWEEN_ITEMS.match(text, end)) else end
        yield value, position


def _box(item: Any) -> Box | None:
    numbers, label = item, ""
    if isinstance(item, dict):
        numbers = next((item[key] for key in _BOX_KEYS if key in item), None)
        label = next((str(item[key]) for key in _LABEL_KEYS if key in item), "")
    is_box = isinstance(numbers, list) and len(numbers) == 4
    return (numbers, label) if is_box and all(isinstance(n, float) and math.isfinite(n) for n in numbers) else None


def _unusable(reason: str, reply: str) -> Unanswered:
    return Unanswered(f"{reason}: {printable(' '.join(reply.split()))[:80]!r}", final=True)


def _order(text: str) -> str:
    if text not in _ORDERS:
        raise ValueError(f"must be one of {listing(_ORDERS)}")
    return text


def _scale(text: str) -> float | None:
    if text != "pixels" and not 0 < float(text) < math.inf:
        raise ValueError("must be a number above 0, or pixels")
    return None if text == "pixels" else float(text)
