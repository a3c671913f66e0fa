"""Opens a pool of candidate images, which need not be labelled yet."""

from pathlib import Path

import numpy as np
from PIL import Image

from harness.data.formats.sheet import with_sheet
from harness.data.load import load_dataset
from harness.data.records import Dataset, Images, Labels
from harness.errors import InputError

_SIGNS_OF_LABELS = ("*.json*", "annotations/*.json*", "*.yaml", "*.yml", "classes.txt")


def load_pool(path: Path, attributes: Path | None) -> Dataset:
    """Labels as for `--data`, or else a folder of images."""
    if not path.is_dir() or any(any(path.glob(pattern)) for pattern in _SIGNS_OF_LABELS):
        return load_dataset(path, attributes, to_train=True)
    suffixes = Image.registered_extensions()
    found = (file.relative_to(path) for file in path.rglob("*") if file.suffix.lower() in suffixes and file.is_file())
    files = sorted(file.as_posix() for file in found if not any(part.startswith(".") for part in file.parts))
    if not files:
        raise InputError(f"{path}: holds neither labels nor images. Check the path of the pool.")
    none = np.zeros(0, np.int64)
    images = Images(files, files, np.zeros((len(files), 2), np.int64))
    labels = Labels(none, none, np.zeros((0, 4)), none > 0, np.zeros(0))
    data = Dataset(path.resolve().name, (), (), images, labels, path.absolute())
    return data if attributes is None else with_sheet(data, attributes)
