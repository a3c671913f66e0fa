"""Heaps of random shapes: busy patches of about the size of an object that are none."""

import math

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from harness.data.records import Floats

SUPERSAMPLING = 2
RECTANGLE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
ELLIPSE = np.exp(2j * math.pi * np.arange(14) / 14)


def add_clutter(image: Image.Image, keep_clear: Floats, random: Generator) -> None:
    """Paint a few heaps into the image, outside the boxes of `keep_clear` (x1, y1, x2, y2)."""
    for _ in range(3):
        side = int(random.integers(28, 80))
        corner = random.integers(-side // 4, np.subtract(image.size, side // 2).clip(1))
        if not ((keep_clear[:, :2] < corner + side) & (keep_clear[:, 2:] > corner)).all(1).any():
            heap = _heap(side * SUPERSAMPLING, random).reduce(SUPERSAMPLING)
            image.paste(heap, (int(corner[0]), int(corner[1])), heap)


def _heap(side: int, random: Generator) -> Image.Image:
    """Points are complex numbers, so that a product turns them."""
    heap = Image.new("RGBA", (side, side))
    draw = ImageDraw.Draw(heap)
    heading, sun = np.exp(2j * math.pi * random.random(2))
    disorder, narrowness = random.choice((0, 0.2, 2)), random.uniform(0.3, 1)
    tint, shadow = random.normal(0, 0.12, 3), (10, 12, 18, int(random.integers(100, 240)))
    for share in np.sort(random.uniform(0.03, 0.26, random.integers(2, 16)))[::-1]:
        shape = (RECTANGLE, RECTANGLE, ELLIPSE, ELLIPSE * random.uniform(0.4, 1.2, len(ELLIPSE)))[random.integers(4)]
        shape = (
            (shape.real + 1j * shape.imag * random.uniform(0.1, 1)) * share * np.exp(1j * random.normal(0, disorder))
        )
        place = complex(*random.uniform(-1, 1, 2) * (1, narrowness)) * (0.36 - share)
        points = ((shape + place) * heading + 0.5 + 0.5j) * side
        colour = random.uniform(15, 255) * np.exp(tint * random.uniform(0, 2) + random.normal(0, 0.03, 3))
        paint = (*colour.clip(0, 255).astype(int).tolist(), 255)
        draw.polygon((points + sun * random.uniform(1, 7)).view(float).tolist(), shadow)
        if random.random() < 0.25:
            draw.line(np.append(points, points[0]).view(float).tolist(), paint, int(random.integers(2, 5)))
        else:
            draw.polygon(points.view(float).tolist(), paint)
    return heap
