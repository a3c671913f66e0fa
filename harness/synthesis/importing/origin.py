"""Where the labels of a source are, be it a file, a folder or a zip."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.data.progress import Progress
from harness.errors import InputError
from harness.synthesis.importing import paper_set
from harness.synthesis.importing.archive import is_zip, unpacked, wrapped

_PATH_OPTIONS = ("attributes", "images", "image_size", "classes")


@dataclass(frozen=True)
class Origin:
    root: Path
    labels: Path
    """A file, or the folder in which to look."""
    archive: Path | None
    """The zip from which `root` was unpacked."""
    is_papers: bool

    def located(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options, of which a path that is not on this computer may be one within the zip."""
        paths = {key: options[key] for key in _PATH_OPTIONS if isinstance(options.get(key), str | Path)}
        absent = {key: path for key, path in paths.items() if self.archive and not os.path.exists(path)}  # noqa: PTH110
        return {**options, **{key: _within(self.root, path) or path for key, path in absent.items()}}

    def shown(self, note: str) -> str:
        """Without the folders of this computer, as notes go into the card."""
        for place in (self.root.resolve(), self.root.absolute()):
            note = note.replace(str(place), (self.archive or place).name)
        return note


@contextmanager
def opened(source: Path, labels: str | Path | None, progress: Progress) -> Iterator[Origin]:
    archive = source if is_zip(source) else None
    with unpacked(source, progress) if archive else nullcontext(source) as top:
        inner = wrapped(top) if top.is_dir() else top
        is_papers = paper_set.has_layout(inner)
        root = inner if archive or is_papers else top
        if labels is None:
            yield Origin(root, paper_set.labels_file(root) if is_papers else root, archive, is_papers)
        elif found := _within(root, labels) or _within(top, labels):
            yield Origin(root, found, archive, is_papers)
        else:
            raise InputError(f"--labels {labels}: is not in {source}. Give its path within that zip or folder.")


def _within(folder: Path, path: str | Path) -> Path | None:
    place = folder / path
    return place if os.path.exists(place) and place.resolve().is_relative_to(folder.resolve()) else None  # noqa: PTH110
