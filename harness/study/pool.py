"""Opens a pool of candidate images, which need not be labelled yet."""

from pathlib import Path

from harness.data.formats.sheet import with_sheet
from harness.data.image_folder import unlabelled
from harness.data.load import load_dataset
from harness.data.records import Dataset
from harness.errors import InputError

_SIGNS_OF_LABELS = ("*.json*", "annotations/*.json*", "*.yaml", "*.yml", "classes.txt")


def load_pool(path: Path, attributes: Path | None) -> Dataset:
    """Labels as for `--data`, or else a folder of images."""
    if not path.is_dir() or any(any(path.glob(pattern)) for pattern in _SIGNS_OF_LABELS):
        return load_dataset(path, attributes, to_train=True)
    data = unlabelled(path)
    if not len(data.images):
        raise InputError(f"{path}: holds neither labels nor images. Check the path of the pool.")
    return data if attributes is None else with_sheet(data, attributes)
