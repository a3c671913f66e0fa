"""A submission's `run.json`: where its predictions came from, with nothing of the machine that made them."""

import re
import shlex
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from harness.data.benchmark import Sha256, Word
from harness.data.claims import Track
from harness.data.records import Task
from harness.runs.record import NOT_RECORDED, Environment, ModelRecord, RunRecord, Settings, without_secrets

RUN_FILE = "run.json"
FORMAT_VERSION = 1
_LOCAL_FOLDERS = re.compile(
    r"(?<![^\s:=,'\"\[(])(?:[A-Za-z]:[\\/]|/(?![/\s])|\\\\|~\w*[\\/]|\.\.?[\\/])(?:[^:=,]*[\\/])?"
)
_FILE_BACKENDS = ("onnx", "ultralytics", "mmdet", "mmyolo", "python", "droneground")

Share = Annotated[float, Meta(ge=0, le=1)]


class Packing(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What packing lost. A shift is the largest of any score, overall or on a slice, on every split covered."""

    boxes_before: int
    boxes: int
    least_score: float | None
    """Boxes that scored less were dropped."""
    cut_shift: Share
    rounding_shift: Share
    cell_shift: Share = 0.0
    """Of the cut, on the cells that cross several attributes. The other two are on single attributes."""


class Provenance(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format_version: Annotated[int, Meta(ge=FORMAT_VERSION, le=FORMAT_VERSION)]
    origin: Literal["eval", "file", "study"]
    """`harness eval`, predictions that were made elsewhere, or a supplementation study."""
    submitted: Annotated[datetime, Meta(tz=True)]
    harness_version: str
    benchmark: str
    split: Word
    labels_sha256: Sha256
    """As in the benchmark's manifest."""
    files: dict[str, Sha256]
    """The checksums of the predictions."""
    task: Task = "detection"
    track: Track | None = None
    threshold: Annotated[float, Meta(ge=-1e9, le=1e9)] | None = None
    packing: Packing | None = None
    created: str | None = None
    """This and the rest are known only of `harness eval`."""
    seconds: Annotated[float, Meta(ge=0, le=1e10)] | None = None
    stage_seconds: dict[str, Annotated[float, Meta(ge=0, le=1e10)]] = {}
    images_sha256: Sha256 | None = None
    model: ModelRecord | None = None
    settings: Settings | None = None
    environment: Environment | None = None

    def command(self, spec: str | None) -> str:
        """Safe to paste into a POSIX shell, whatever the submitter wrote."""
        words = ["harness", "eval"] if spec else ["harness", "score", "predictions.json"]
        options = [("model", spec)] if spec else []
        if spec and self.model:
            options += [("model-arg", f"{name}={value}") for name, value in self.model.args.items()]
        options += [("benchmark", self.benchmark), ("split", self.split)]
        if self.track == "given-crop":
            options.append(("track", self.track))
        if self.threshold is not None:
            options.append(("threshold", repr(self.threshold)))
        if spec and (settings := self.settings):
            options += [("class-map", f"{own}={ours}") for own, ours in settings.class_map.items() if own != ours]
            if settings.tile and settings.tile[0] == settings.tile[1]:
                options.append(("tile", str(settings.tile[0])))
            elif settings.class_map and settings.keep_scale != (self.task == "detection"):
                options.append(("tile", "on" if settings.keep_scale else "off"))
            if settings.tile:
                options.append(("overlap", str(settings.overlap)))
        for name, value in options:
            words += [f"--{name}={value}"] if value.startswith("-") else [f"--{name}", value]
        return shlex.join(words)


def hash_of_weights(model: ModelRecord | None) -> str | None:
    """Python code can load weights that the harness never sees, so a run's hash of it says nothing of them."""
    if model is None or any(spec.lower().startswith("python:") for spec in (model.spec, *model.args.values())):
        return None
    return model.weights_sha256


def shareable_model(record: RunRecord) -> ModelRecord:
    """The model without this machine's folders, and without anything that may be a key."""
    model = record.model
    args = {
        name: _shareable_spec(value) if name.endswith(".model") else without_folders(value)
        for name, value in without_secrets(model.args).items()
        if value != NOT_RECORDED
    }
    return ModelRecord(_shareable_spec(model.spec), args, model.weights_sha256, model.cap)


def _shareable_spec(spec: str) -> str:
    prefix, colon, target = spec.partition(":")
    if prefix.lower() in _FILE_BACKENDS:
        return f"{prefix}:{_file_name(target)}"
    if not colon or not prefix.isalpha() or len(prefix) == 1:  # a bare file, perhaps on a Windows drive
        return _file_name(spec)
    return f"{prefix}:{without_folders(without_secrets({'model': target})['model'])}"


def without_folders(text: str) -> str:
    return _LOCAL_FOLDERS.sub("", text.rstrip("/\\")) if _LOCAL_FOLDERS.search(text) else text


def _file_name(path: str) -> str:
    return re.split(r"[\\/]", path)[-1]
