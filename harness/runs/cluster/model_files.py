"""Which of this machine's files a model is loaded from, and how a worker's copy of them is named."""

import ast
import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness.data.files import expanded
from harness.errors import InputError
from harness.models import droneground
from harness.models.detector import Request
from harness.models.spec import PIPELINE, REFERENCE, Spec
from harness.runs.cluster.shipping import mirrored
from harness.runs.record import without_secrets

_OF_THE_NODE = ("python",)
"""Options that name something installed on each node, such as mmdet's interpreter."""


@dataclass(frozen=True)
class Named:
    """A model as the command line names it."""

    spec: str
    args: dict[str, str]

    @classmethod
    def of(cls, spec: str, args: dict[str, str]) -> Self:
        """A pipeline's stages become options, so that their paths can be found and moved like any other."""
        if (parsed := Spec.parse(spec)).backend == PIPELINE:
            return cls(spec, args | droneground.read_pipeline(Request(parsed.target, args)).flattened())
        return cls(spec, args)

    def paths(self) -> Iterator[Path]:
        for key, value in [("model", self.spec), *self.args.items()]:
            if text := _path_in(key, value):
                yield from _with_companions(expanded(text))

    def under(self, root: Path | None) -> tuple[Self, dict[str, str]]:
        """For a worker with that mirror; and for each text that this changes, the original."""

        def moved(key: str, value: str) -> str:
            text = _path_in(key, value)
            if not text or not (path := expanded(text)).is_absolute():
                return value
            return value.replace(text, str(mirrored(root, path)), 1)

        there = type(self)(moved("model", self.spec), {key: moved(key, value) for key, value in self.args.items()})
        pairs = zip([there.spec, *there.args.values()], [self.spec, *self.args.values()], strict=True)
        return there, dict(pairs)


def _path_in(key: str, value: str) -> str | None:
    """The part of the value that names a file or folder here."""
    name = key.rpartition(".")[2]
    if name in _OF_THE_NODE or (name == "model" and value == REFERENCE):
        return None
    if without_secrets({name: ""})[name]:  # a key's file is never copied
        return None
    if name == "model":
        with contextlib.suppress(InputError):
            spec = Spec.parse(value)
            value = spec.target.rpartition(":")[0] if spec.backend == "python" else spec.target
            if spec.backend == "python" and not value.endswith(".py"):
                return next(map(str, _modules(Path(), value)), None)
    return value if value and os.path.exists(os.path.expanduser(value)) else None  # noqa: PTH110, PTH111 (any text)


def _with_companions(path: Path) -> Iterator[Path]:
    if path.suffix.lower() == ".onnx" and path.is_file():
        from harness.models.onnx_session import weight_files

        yield from weight_files(path)
    elif path.suffix == ".py" and path.is_file():
        found = [path]
        for file in found:
            found += [one for one in dict.fromkeys(_imported(file, path.parent)) if one not in found]
        yield from found
    else:
        yield path


def _imported(file: Path, top: Path) -> Iterator[Path]:
    """The user's own modules that the file imports, and the files that an OpenMMLab config inherits from."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # loading it will say where
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix, level = (node.module or "", node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
            for folder in file.absolute().parents[level - 1 : level] if level else (top, Path()):
                for alias in node.names:
                    yield from _modules(folder, f"{prefix}.{alias.name}".strip("."))
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "_base_":
            names = (one.value for one in ast.walk(node.value) if isinstance(one, ast.Constant))
            yield from filter(Path.is_file, (Path(os.path.normpath(file.parent / str(name))) for name in names))


def _modules(folder: Path, name: str) -> Iterator[Path]:
    """The files that importing `name` runs, innermost first."""
    parts = name.split(".")
    for depth in range(len(parts), 0, -1):
        stem = folder.joinpath(*parts[:depth])
        yield from filter(Path.is_file, (Path(f"{stem}.py"), stem / "__init__.py"))
