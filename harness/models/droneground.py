"""The file behind `droneground:FILE.toml`: a detector, the crop's margins, a captioner and the occlusion."""

import dataclasses
import os
from pathlib import Path
from typing import Annotated, Any

import msgspec

from harness.data.crops import Cropping
from harness.data.formats.toml_file import decode_toml_file
from harness.errors import InputError, listing
from harness.models.detector import Request
from harness.models.occlusion import Occlusion
from harness.models.spec import REFERENCE, Spec

Margin = Annotated[float, msgspec.Meta(ge=0, le=10)]
_STAGES = ("detector", "captioner")
_EXAMPLE = 'The least that works is a [captioner] table with a line such as model = "vlm:ID".'
_KEYS = "It takes threshold, alpha, beta and occlusion. A model's own option is written as in captioner.adapter."


class Stage(msgspec.Struct, forbid_unknown_fields=True):
    model: str
    args: dict[str, str | bool | int | float] = {}

    def texts(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.args.items()}


class Pipeline(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    detector: Stage = msgspec.field(default_factory=lambda: Stage(REFERENCE))
    captioner: Stage
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    alpha: Margin | None = None
    beta: Margin | None = None
    occlusion: Occlusion | None = Occlusion()

    def cropping(self, default: Cropping) -> Cropping:
        return Cropping(
            default.alpha if self.alpha is None else self.alpha, default.beta if self.beta is None else self.beta
        )

    def flattened(self) -> dict[str, str]:
        """As a run records it: the `--model-arg` options that would make the same stages, crops and heatmaps."""
        settings: dict[str, object] = {"alpha": self.alpha, "beta": self.beta}
        if self.occlusion is None:
            settings["occlusion"] = "false"
        elif self.occlusion != Occlusion():
            settings |= {f"occlusion.{key}": value for key, value in dataclasses.asdict(self.occlusion).items()}
        return {key: str(value) for key, value in settings.items() if value is not None} | {
            f"{name}.{key}": value
            for name, stage in zip(_STAGES, (self.detector, self.captioner), strict=True)
            for key, value in ({"model": stage.model} | stage.texts()).items()
        }


def read_pipeline(request: Request) -> Pipeline:
    """A `--model-arg` such as `beta=1.5` or `captioner.adapter=DIR` overrides the file."""
    path = request.file()
    try:
        document: dict[str, Any] = decode_toml_file(path)
        for stage in _STAGES:
            if isinstance(table := document.get(stage), dict | str):
                document[stage] = beside(path, {"model": table} if isinstance(table, str) else table)
        for key, value in request.args.items():
            _override(document, key, value)
        for stage in set(_STAGES) & set(document):
            if isinstance(table := document[stage], dict):
                document[stage] = {
                    "model": table.pop("model", REFERENCE if stage == "detector" else None),
                    "args": table,
                }
        return msgspec.convert(_with_occlusion(document, path), Pipeline, strict=False)
    except msgspec.DecodeError as error:
        source = f"{path} with its --model-arg" if request.args else path
        problem = str(error).replace("`$.", "`").replace(". - at", " - at")
        raise InputError(f"{source}: {problem}. {_KEYS if 'unknown field' in problem else _EXAMPLE}") from error


def _override(document: dict[str, Any], key: str, value: str) -> None:
    table, dot, name = key.partition(".")
    if dot and not isinstance(document.get(table), dict):
        document[table] = {}
    if dot:
        document[table][name] = value
    else:
        document[key] = {"model": value} if key in _STAGES else value


def _with_occlusion(document: dict[str, Any], path: Path) -> dict[str, Any]:
    """`occlusion` is a table of settings, or true or false."""
    asked = document.get("occlusion", {})
    known = [field.name for field in dataclasses.fields(Occlusion)]
    if isinstance(asked, dict) and (unknown := sorted(set(asked) - set(known))):
        raise InputError(f"{path}: occlusion has no setting {unknown[0]!r}. It takes: {listing(known)}.")
    switches: dict[str, Any] = {"true": {}, "false": None}
    return document | {"occlusion": switches.get(str(asked).lower(), asked)}


def beside(path: Path, table: dict[str, Any]) -> dict[str, Any]:
    """Paths in the file start from its own folder, so that it works from anywhere."""

    def located(name: str) -> str:
        beside = path.parent / name
        return str(beside) if name and os.path.exists(beside) else name  # noqa: PTH110  # a long text is no error

    if isinstance(model := table.get("model"), str) and model != REFERENCE:
        spec = Spec.parse(model)
        file, colon, name = spec.target.rpartition(":") if spec.backend == "python" else (spec.target, "", "")
        table = table | {"model": f"{spec.backend}:{located(file)}{colon}{name}"}
    return table | {key: located(str(table[key])) for key in ("adapter", "weights") if key in table}
