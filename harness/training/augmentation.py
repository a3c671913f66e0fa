"""Changes of light, colour and camera that leave every object where it is."""

import io
import math

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from harness.data.records import Pixels

LUMA = np.array([0.299, 0.587, 0.114])
RESAMPLERS = (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS)


def log_uniform(random: Generator, factor: float) -> float:
    """A number between 1 / factor and factor."""
    return float(factor ** random.uniform(-1, 1))


def rephotograph(image: Image.Image, random: Generator) -> Pixels:
    """The same view as another camera might have recorded it."""
    if random.random() < 0.3:
        image = _cross_with_lines(image, random)
    if random.random() < 0.3:
        image = _shade(image, random)
    image = _retone(_recolour(image, random), random)
    if random.random() < 0.6:
        image = _soften(image, random)
    if random.random() < 0.4:
        image = _add_noise(image, random)
    if random.random() < 0.25:
        image = image.filter(ImageFilter.UnsharpMask(random.uniform(0.7, 2), int(random.integers(40, 180)), 0))
    if random.random() < 0.4:
        image = _compress(image, random)
    return np.asarray(image)


def _cross_with_lines(image: Image.Image, random: Generator) -> Image.Image:
    """Wires, poles and branches."""
    image = image.copy()
    draw = ImageDraw.Draw(image)
    for _ in range(random.integers(1, 5)):
        ends = random.uniform(-0.2, 1.2, (2, 2)) * image.size
        draw.line(ends.ravel().tolist(), (int(random.integers(20, 240)),) * 3, int(random.integers(1, 3)))
    return image


def _shade(image: Image.Image, random: Generator) -> Image.Image:
    """The bluish shadow of something out of view."""
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).polygon((random.uniform(-0.6, 1.6, (4, 2)) * image.size).ravel().tolist(), 255)
    gains = random.uniform(0.3, 0.75) * random.uniform(1, 1.2) ** np.array([-1, 0, 1])
    shaded = image.point(np.outer(gains, np.arange(256)).round().astype(int).ravel().tolist())
    return Image.composite(shaded, image, mask.filter(ImageFilter.BoxBlur(random.uniform(0.5, 2))))


def _recolour(image: Image.Image, random: Generator) -> Image.Image:
    hue = random.uniform(-math.pi, math.pi) if random.random() < 0.25 else random.normal(0, 0.15)
    saturation = 0.0 if random.random() < 0.05 else log_uniform(random, 2)
    about_grey = np.cross(np.eye(3), np.full(3, 1 / math.sqrt(3)))
    grey = np.tile(LUMA, (3, 1))
    turn = math.cos(hue) * np.eye(3) + math.sin(hue) * about_grey + (1 - math.cos(hue)) / 3
    white_balance = np.exp(random.normal(0, 0.04, (3, 1)))
    matrix = white_balance * (grey + saturation * (np.eye(3) - grey) @ turn)
    return image.convert("RGB", tuple(np.pad(matrix, ((0, 0), (0, 1))).ravel()))


def _retone(image: Image.Image, random: Generator) -> Image.Image:
    levels = np.linspace(0, 1, 256) ** log_uniform(random, 1.6)
    levels = ((levels - 0.45) * log_uniform(random, 1.5) + 0.45) * log_uniform(random, 1.35)
    return image.point((levels.clip(0, 1) * 255).round().astype(int).tolist() * 3)


def _soften(image: Image.Image, random: Generator) -> Image.Image:
    if random.random() < 0.5:
        return image.filter(ImageFilter.GaussianBlur(random.uniform(0.3, 1.5)))
    width, height = (round(side * random.uniform(0.4, 0.9)) for side in image.size)
    down, up = (RESAMPLERS[choice] for choice in random.integers(len(RESAMPLERS), size=2))
    return image.resize((width, height), down).resize(image.size, up)


def _add_noise(image: Image.Image, random: Generator) -> Image.Image:
    channels = 3 if random.random() < 0.3 else 1
    noise = random.standard_normal((image.height, image.width, channels), np.float32) * random.uniform(1, 8)
    return Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))


def _compress(image: Image.Image, random: Generator) -> Image.Image:
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=int(random.integers(30, 95)))
    return Image.open(encoded)
