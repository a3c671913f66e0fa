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
