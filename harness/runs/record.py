"""`run.json`: where a run's predictions came from."""

import hashlib
import platform
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, Self

import msgspec

from harness.data.claims import Track
from harness.data.machine import device_name, processor_name, usable_cores
from harness.data.rasters.records import Look
from harness.data.records import Rules, Task
from harness.version import __version__

FORMAT_VERSION = 1
NOT_RECORDED = "(not recorded)"

_SECRET_WORD = (
    r"(key|token|secret|passw(or)?d|passphrase|pwd|credentials?|auth(orization)?|cookie|sig(nature)?)(?![a-z])"
)
_SECRET_NAME = re.compile(_SECRET_WORD, re.IGNORECASE)
_SECRET_VALUE = re.compile(rf"""{_SECRET_WORD}["']?\s*[:=]|://[^/]*@|\bbearer\s""", re.IGNORECASE)


class ModelRecord(msgspec.Struct):
    spec: str
    args: dict[str, str]
    weights_sha256: str
    cap: int | None


class DataRecord(msgspec.Struct):
    name: str
    source: str
    """The image folder, or a benchmark's version and split."""
    benchmark: str | None
    split: str | None
    listing_sha256: str
    """Of the file names, sizes and classes before any `--limit`."""
    labels_sha256: str
    images: int
    images_before_limit: int
    rules: Rules
    notes: tuple[str, ...]
    images_sha256: str | None = None
    """Of the image files' contents; set when the run is complete."""
    image_folder: str | None = None
    """Where a benchmark's images were, so that a later report can show them."""


class Captions(msgspec.Struct):
    """How a captioner was shown the drones."""

    view: Literal["frames", "detected crops", "given crops"]
    alpha: float | None = None
    beta: float | None = None
    occlusion: dict[str, Any] | None = None
    least_score: float | None = None
    """Detected drones under it were not captioned."""
    given_boxes_sha256: str | None = None


class Settings(msgspec.Struct, omit_defaults=True):
    """What changes predictions. The batch size does not."""

    class_map: dict[str, str]
    tile: tuple[int, int] | None
    overlap: int
    keep_scale: bool
    device: str
    libraries: dict[str, str]
    captions: Captions | None = None
    rasters: dict[str, Look] | None = None


class Environment(msgspec.Struct):
    libraries: dict[str, str]
    python: str
    system: str
    processor: str
    cores: int
    device: str
    batch_size: int

    @classmethod
    def here(cls, libraries: Iterable[str], device: str, batch_size: int) -> Self:
        return cls(
            library_versions(["numpy", "pillow", "pyarrow", *libraries]),
            platform.python_version(),
            f"{platform.system()} {platform.machine()}",
            processor_name(),
            usable_cores(),
            device_name(device),
            batch_size,
        )


class RunRecord(msgspec.Struct, kw_only=True):
    format_version: int
    task: Task = "detection"
    track: Track | None = None
    threshold: float | None = None
    """On the payload task, the score from which boxes count."""
    complete: bool = False
    created: str
    seconds: float = 0.0
    """Spent on decoding and inference, over all attempts."""
    stage_seconds: dict[str, float] = {}
    """Of that, what detecting, captioning and pointing took."""
    model: ModelRecord
    data: DataRecord
    settings: Settings
    environment: Environment

    def identity(self) -> dict[str, Any]:
        """Two runs may share predictions only if all of this is equal. Labels are absent: models never see them."""
        settings = msgspec.structs.asdict(self.settings)
        if looks := settings.pop("rasters"):
            settings["rasters' bands, stretch or resolution"] = looks
        return {
            "model": self.model.spec,
            "model arguments": self.model.args,
            "weights": self.model.weights_sha256,
            "data": (self.data.source, self.data.listing_sha256),
            **{name.replace("_", " "): value for name, value in settings.items()},
        }

    def differences(self, other: Self) -> Iterator[str]:
        mine, theirs = self.identity(), other.identity()
        return (name for name in mine | theirs if mine.get(name) != theirs.get(name))


def library_versions(names: Iterable[str]) -> dict[str, str]:
    """The harness's version, and those of the libraries that are installed under these names."""
    from importlib.metadata import distributions  # slow to import, and opening a run does not need it

    found = {name: entry.version for name in names for entry in distributions(name=name)}
    return {"aerial-harness": __version__} | found


def without_secrets(args: dict[str, str]) -> dict[str, str]:
    """Runs get shared. A key may be an option of its own, or lie within an address or a header."""
    return {
        name: NOT_RECORDED if _SECRET_NAME.search(name) or _SECRET_VALUE.search(value) else value
        for name, value in args.items()
    }


def sha256_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
