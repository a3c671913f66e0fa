"""Models small enough to run by the hundred. An image's first pixel holds its attributes, and its boat is white.

Each notes its calls in `calls.log`, and reads what it is to get wrong from the environment.
"""

import os
import random
import re
from pathlib import Path

import numpy as np
from PIL import Image

from harness.models.captioner import Unanswered

WATERS, TIMES = ["calm", "choppy", "icy", "foggy"], ["noon", "dusk"]


def make(prompt, seed, skew=0.0):
    _note("make", seed)
    if seed % 100 < int(os.environ.get("TOY_BUSY", 0)):
        return Unanswered("HTTP 503: busy")
    water, time = re.search(r"the water is (\w+), the time of day is (\w+)", prompt).groups()
    if random.Random(seed).random() < skew:
        water = "calm"
    image = np.random.default_rng(seed).integers(0, 99, (48, 64, 3), np.uint8)
    image[0, 0] = WATERS.index(water), TIMES.index(time), 1
    image[10:20, 10 + seed % 30 : 30 + seed % 30] = 255
    return image


def edit(image, prompt, seed, never=None):
    _note("edit", seed)
    target = re.search(r"is (\w+) instead", prompt)[1]
    if target != never:
        image[0, 0, int(target in TIMES)] = (TIMES if target in TIMES else WATERS).index(target)
    image[-1] = np.random.default_rng(seed).integers(0, 99, (64, 3))
    return Image.fromarray(image)


def read(image):
    _note("read", image.sum())
    water, time, top_down = image[0, 0].tolist()
    return {"top_down": bool(top_down), "water": WATERS[water], "time of day": ["Midday", "dusk"][time]}


def find(image, shift=0, score=0.9):
    _note(f"find{shift or ''}", image.sum())
    rows, columns = np.nonzero(image.min(axis=2) > 200)
    return [[columns.min() + shift, rows.min(), columns.max() + 1 + shift, rows.max() + 1, score]]


def _note(role, about):
    with Path("calls.log").open("a") as log:
        log.write(f"{role} {about}\n")
