"""Opens a pool of candidate images, which need not be labelled yet."""

from pathlib import Path

from harness.data.formats.hints import Hints
from harness.data.image_folder import unlabelled
from harness.data.load import holds_labels, load_dataset, with_attributes
from harness.data.records import Dataset
from harness.errors import InputError


def load_pool(source: str | Path, attributes: Path | None, hints: Hints) -> Dataset:
    """Labels as for `--data`, or else a folder of images."""
    if not (path := Path(source)).is_dir() or holds_labels(path):
        return load_dataset(source, attributes, to_train=True, hints=hints)
    data = unlabelled(path)
    if not len(data.images):
        raise InputError(f"{path}: holds neither labels nor images. Check the path of the pool.")
    return with_attributes(data, attributes)
