"""Plays Google's models on the loopback server, with the renders of `mini` as its images.

It gets 30% of generations and edits wrong, and wrong images lean towards one scene, season and weather. Each reply
follows from its request alone, so two runs of one config must come out the same.
"""

import base64
import hashlib
import io
import json
import random
import re
import threading
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from PIL import Image

from harness.data.catalogue import find_benchmark
from harness.data.images import read_image
from tests.gemini_server import failure, image_in, reply

WRONG_SHARE = 0.3
FAVOURITES = {"scene": "residential", "season": "summer", "weather": "sunny"}
BLOCKED = 200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}


@dataclass(frozen=True)
class Truth:
    values: dict
    boxes: np.ndarray
    """As shares of the image's side."""
    top_down: bool


class Service:
    def __init__(self, side=384, fault_share=0.04):
        self.side, self.fault_share = side, fault_share
        self.mini = find_benchmark("aerial").split("mini")
        self.cells = defaultdict(list)
        for row, cell in enumerate(
            zip(*(self.mini.images.attributes[name].to_list() for name in FAVOURITES), strict=True)
        ):
            self.cells[cell].append(row)
        self.truths, self.faults = {}, Counter()
        self.asked, self.answered = Counter(), Counter()
        """By step and request."""
        self._lock = threading.Lock()

    def __call__(self, body):
        step, request = step_of(body), hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
        draw = random.Random(request)
        busy, spoilt = (draw.random() < 2 * self.fault_share for _ in range(2))
        status, is_blocked = draw.choice([429, 500]), draw.random() < 0.5
        with self._lock:
            self.asked[step, request] += 1
            if busy and self.asked[step, request] == 1:
                self.faults[status] += 1
                return failure(status, "Try again later.", "RESOURCE_EXHAUSTED" if status == 429 else "INTERNAL")
            self.answered[step, request] += 1
            if spoilt:
                self.faults["blocked" if is_blocked else "cut off"] += 1
        if spoilt and is_blocked:
            return BLOCKED
        part = getattr(self, f"_{step}")(body, draw)
        if spoilt:
            return reply({"text": part.get("text", "")[: -len(part.get("text", "")) // 3]}, ending="MAX_TOKENS")
        return reply(part)

    def truth_of(self, pixels):
        return self.truths[hashlib.sha256(pixels.tobytes()).digest()]

    def _prompts(self, body, _):
        return {"text": f"Crisp and detailed. {text_in(body).splitlines()[-1]}"}

    def _images(self, body, draw):
        values, top_down = dict(re.findall(r"the (scene|season|weather) is (\w+)", text_in(body))), True
        if draw.random() < WRONG_SHARE:
            top_down, values = draw.random() > 0.2, FAVOURITES
        return self._render(values, top_down, draw)

    def _edits(self, body, draw):
        before = self.truth_of(image_in(body)).values
        attribute, target = re.search(r"its (\w+) is (\w+) instead", text_in(body)).groups()
        values, top_down = before | {attribute: target}, True
        if draw.random() < WRONG_SHARE:
            other = draw.choice([name for name in values if name != attribute])
            strayed = values | {
                other: draw.choice(sorted({*self.mini.images.attributes[other].values} - {values[other]}))
            }
            values, top_down = draw.choice([(before, True), (strayed, True), (values, False)])
        return self._render(values, top_down, draw)

    def _attributes(self, body, draw):
        truth = self.truth_of(image_in(body))
        said = {"season": "other", "season_other": "Autumn"} if truth.values["season"] == "fall" else {}
        return {"text": json.dumps({"top_down": truth.top_down} | truth.values | said)}

    def _boxes(self, body, draw):
        boxes = [
            box + [draw.gauss(0, 0.002) for _ in box]
            for box in self.truth_of(image_in(body)).boxes
            if draw.random() < 0.9
        ]
        boxes += [[draw.random() * 0.9, draw.random() * 0.9, 0.08, 0.08]] if draw.random() < 0.3 else []
        corners = [np.clip([y, x, y + height, x + width], 0, 1) * 1000 for x, y, width, height in boxes]
        return {"text": json.dumps([{"box_2d": box.astype(int).tolist(), "label": "vehicle"} for box in corners])}

    def _render(self, values, top_down, draw):
        row = draw.choice(self.cells[tuple(values[name] for name in FAVOURITES)])
        pixels = np.array(Image.fromarray(read_image(self.mini.image_path(row))).resize((self.side,) * 2))
        pixels[0, :8] = np.frombuffer(draw.randbytes(24), np.uint8).reshape(8, 3)  # a cell has only two renders
        labels = self.mini.labels.take((self.mini.labels.image == row) & ~self.mini.labels.ignored)
        self.truths[hashlib.sha256(pixels.tobytes()).digest()] = Truth(dict(values), labels.boxes / 384, top_down)
        png = io.BytesIO()
        Image.fromarray(pixels).save(png, "PNG", compress_level=0)
        return {"inlineData": {"mimeType": "image/png", "data": base64.b64encode(png.getvalue()).decode()}}


def text_in(body):
    return "".join(part.get("text", "") for part in body["contents"][0]["parts"])


def step_of(body):
    has_image = any("inlineData" in part for part in body["contents"][0]["parts"])
    if body["generationConfig"].get("responseModalities") == ["IMAGE"]:
        return "edits" if has_image else "images"
    return "prompts" if not has_image else "boxes" if "box_2d" in text_in(body) else "attributes"
