"""A folder of images that have no labels."""

from pathlib import Path

import numpy as np
from PIL import Image

from harness.data.records import Dataset, Images, Labels


def unlabelled(folder: Path) -> Dataset:
    """The images at any depth, named by their path in the folder. Hidden files and folders are left out."""
    kinds = Image.registered_extensions().items()
    suffixes = {suffix for suffix, kind in kinds if Image.MIME.get(kind, "").startswith("image/")}
    found = (file for file in folder.rglob("*") if file.suffix.lower() in suffixes and file.is_file())
    paths = (file.relative_to(folder) for file in found)
    files = sorted(path.as_posix() for path in paths if not any(part.startswith(".") for part in path.parts))
    none = np.zeros(0, np.int64)
    images = Images(files, files, np.zeros((len(files), 2), np.int64))
    labels = Labels(none, none, np.zeros((0, 4)), none > 0, np.zeros(0))
    return Dataset(folder.resolve().name, (), (), images, labels, folder.absolute())
