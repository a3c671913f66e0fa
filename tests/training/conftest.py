from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from harness.data.records import Dataset, Images, Labels


@pytest.fixture(scope="session")
def make_shapes(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Dataset]:
    """Sets of white blocks and discs on dark noise, in images of several sizes."""

    def make(seed: int, images: int = 12, classes: tuple[str, str] = ("block", "disc")) -> Dataset:
        root: Path = tmp_path_factory.mktemp("shapes")
        random = np.random.default_rng(seed)
        sizes = random.integers(96, 140, (images, 2))
        rows, categories, boxes = [], [], []
        for row, (width, height) in enumerate(sizes):
            image = Image.fromarray(random.integers(20, 60, (height, width, 3), np.uint8))
            for corner in (4, 4), (50, 4), (4, 50), (50, 50):
                category = int(random.integers(2))
                x, y = corner + random.integers(0, 12, 2)
                w, h = random.permutation((28, 12)) if category == 0 else (16, 16)
                draw = ImageDraw.Draw(image)
                (draw.ellipse if category else draw.rectangle)((x, y, x + w - 1, y + h - 1), "white")
                rows.append(row)
                categories.append(category)
                boxes.append((x, y, w, h))
            image.save(root / f"{row}.png")
        table = np.array(boxes, float)
        labels = Labels(np.array(rows), np.array(categories), table, np.zeros(len(rows), bool), table[:, 2:].prod(1))
        files = [f"{row}.png" for row in range(images)]
        return Dataset("shapes", classes, (1, 2), Images(list(range(images)), files, sizes), labels, root)

    return make


@pytest.fixture(scope="session")
def shapes(make_shapes: Callable[..., Dataset]) -> Dataset:
    return make_shapes(0)


@pytest.fixture(scope="session")
def make_flights(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Dataset]:
    """Dark frames with a white bar for a drone. Under two in three hangs a red box or a green bag."""

    def make(seed: int, widths: tuple[int, ...] = (8, 12, 20, 32, 48, 100), images: int = 24) -> Dataset:
        root: Path = tmp_path_factory.mktemp("flights")
        random = np.random.default_rng(seed)
        rows = []
        for row in range(images):
            pixels = random.integers(20, 40, (160, 224, 3), np.uint8)
            width, (x, y) = widths[row // 3 % len(widths)], random.integers(10, 90, 2)
            parts = [(0, x, y, width, width // 4 + 1, (255, 255, 255))]
            load = (x + width // 4, y + width // 2, width // 2, width // 4 + 1)
            parts += [[], [(2, *load, (255, 0, 0))], [(3, *load, (0, 255, 0))]][row % 3]
            for category, left, top, across, down, colour in parts:
                pixels[top : top + down, left : left + across] = colour
                rows.append((row, category, left, top, across, down))
            Image.fromarray(pixels).save(root / f"{row}.png")
        table = np.array(rows)
        boxes = table[:, 2:].astype(float)
        labels = Labels(table[:, 0], table[:, 1], boxes, np.zeros(len(rows), bool), boxes[:, 2:].prod(1))
        frames = Images(list(range(images)), [f"{row}.png" for row in range(images)], np.tile((224, 160), (images, 1)))
        return Dataset("flights", ("drone", "gun", "box", "bag"), (1, 2, 3, 4), frames, labels, root)

    return make


@pytest.fixture(scope="session")
def flights(make_flights: Callable[..., Dataset]) -> Dataset:
    return make_flights(0)


@pytest.fixture(scope="module")
def one_thread():
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
