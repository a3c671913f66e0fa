"""`python:MODULE_OR_FILE:NAME`: any function or class that turns an RGB array into boxes."""

import ast
import contextlib
import hashlib
import importlib
import importlib.util
import inspect
import json
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.classes import class_by_name
from harness.data.files import files_sha256
from harness.data.records import Pixels
from harness.errors import InputError, listing
from harness.models.detector import LEAST_TILE, Found, ModelInfo, Request, batches_of_one_size

_SHAPES = (
    "Return rows of x1, y1, x2, y2, score and, with several classes, the class; "
    "or a dict with boxes (x1, y1, x2, y2), scores and labels."
)


class PythonDetector:
    def __init__(self, model: Any, request: Request) -> None:
        self._name = f"python:{request.target}"
        self._options = {key: _typed(value) for key, value in request.args.items()}
        if not callable(model) and not hasattr(model, "predict_batch"):
            raise InputError(f"{self._name}: is not a function or a class. {_SHAPES}")
        with contextlib.suppress(ValueError, TypeError):  # not everything has a signature
            if request.device != "auto" and "device" in inspect.signature(model).parameters:
                self._options["device"] = request.device
        if inspect.isclass(model):
            with _blamed_on(self._name):
                model, self._options = model(**self._options), {}
        self._model = model
        declared = getattr(model, "classes", None)
        if isinstance(declared, Mapping) and declared and all(isinstance(key, int) for key in declared):
            declared = [declared.get(index, str(index)) for index in range(max(declared) + 1)]
        if declared is not None and not (isinstance(declared, list | tuple | np.ndarray) and len(declared)):
            raise InputError(f"{self._name}: its `classes` is {declared!r}. Make it a list of names.")
        tile = self._count("tile", LEAST_TILE)
        self._declares_classes = declared is not None
        self.info = ModelInfo(
            [str(name) for name in (request.data_classes if declared is None else declared)],
            _fingerprint(model, request),
            request.device,
            tile=None if tile is None else (tile, tile),
            cap=self._count("max_det", 1),
            hash_is_complete=False,
        )

    def detect(self, images: Sequence[Pixels], wanted: Sequence[int]) -> list[Found]:
        return [found for batch in batches_of_one_size(images) for found in self._detect(batch)]

    def _count(self, attribute: str, least: int) -> int | None:
        value = getattr(self._model, attribute, None)
        if value is not None and not (isinstance(value, int | np.integer) and value >= least):
            raise InputError(f"{self._name}: its `{attribute}` is {value!r}. Make it a whole number from {least} up.")
        return None if value is None else int(value)

    def _detect(self, images: list[Pixels]) -> list[Found]:
        images = [image.copy() for image in images]  # tiles share their pixels, and a model may draw on its input
        with _blamed_on(self._name):
            if hasattr(self._model, "predict_batch"):
                replies = list(self._model.predict_batch(images, **self._options))
            else:
                replies = [self._model(image, **self._options) for image in images]
        if len(replies) != len(images):
            raise InputError(f"{self._name}: gave {len(replies)} replies for {len(images)} images. Give one for each.")
        try:
            return [self._found(reply) for reply in replies]
        except InputError:
            raise
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"{self._name}: its reply cannot be read ({error}). {_SHAPES}") from error

    def _found(self, reply: Any) -> Found:
        if isinstance(reply, Mapping):
            corners, scores, labels = _listed(reply["boxes"]), _listed(reply["scores"]), reply.get("labels")
            labels = None if labels is None else _listed(labels)
        else:
            rows = _listed(reply)
            if not ({len(row) for row in rows} <= {5} or {len(row) for row in rows} == {6}):
                raise ValueError(f"a row has {len(rows[0])} values")
            corners, scores = [row[:4] for row in rows], [row[4] for row in rows]
            labels = [row[5] for row in rows] if rows and len(rows[0]) == 6 else None
        if labels is None:
            if scores and len(self.info.classes) > 1:
                raise ValueError(f"it names no class, and there are {len(self.info.classes)}")
            labels = [0] * len(scores)
        if (scores or corners) and (np.shape(corners), np.shape(scores)) != ((len(labels), 4), (len(labels),)):
            raise ValueError(f"boxes {np.shape(corners)}, scores {np.shape(scores)} and {len(labels)} labels")
        index = {label: self._class(label) for label in set(labels)}
        return Found.from_corners(corners, scores, [index[label] for label in labels])

    def _class(self, label: str | float) -> int:
        classes = self.info.classes
        if not isinstance(label, str):
            found = int(label) if label in range(len(classes)) else None
        elif self._declares_classes:
            found = classes.index(label) if label in classes else None
        else:
            found = class_by_name(label, classes)
        if found is None:
            raise InputError(
                f"{self._name}: returned the class {label!r}, which is not a name or a position (from 0) among: "
                f"{listing(classes, 20)}. List the model's class names in its `classes` attribute."
            )
        return found


def load(request: Request) -> PythonDetector:
    source, _, name = request.target.rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(
            f"--model python:{request.target}: name a file or module and what is in it: python:my.py:detect"
        )
    module = _from_file(Request(source).file()) if source.endswith(".py") else _from_name(source)
    if not hasattr(module, name):
        public = (key for key, value in vars(module).items() if callable(value) and not key.startswith("_"))
        raise InputError(f"{source}: has nothing named {name!r}. Use one of: {listing(public)}.")
    return PythonDetector(getattr(module, name), request)


def _from_file(path: Path) -> Any:
    sys.path.insert(0, str(path.absolute().parent))  # as `python FILE` does, so that it can import its neighbours
    spec = importlib.util.spec_from_file_location(f"_harness_model_{path.stem}", path)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    with _blamed_on(str(path)):
        # Compiled afresh: cached bytecode misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _from_name(name: str) -> Any:
    sys.path.insert(0, str(Path.cwd()))  # as `python -m` does
    with _blamed_on(f"python:{name}"):
        return importlib.import_module(name)


@contextlib.contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    """Report a failure by the last line of the user's own code, without a traceback through the harness."""
    try:
        yield
    except (Exception, SystemExit) as error:
        others = (__file__, contextlib.__file__, "<", sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(others)]
        place = f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
        raise InputError(f"{name}: raised {type(error).__name__}{place}: {error}. Fix it and run again.") from error


def _fingerprint(model: Any, request: Request) -> str:
    """Covers the model's source, files named by its options or its `weights`, and a torch model's tensors."""
    module = sys.modules.get(getattr(model, "__module__", ""))
    named = [getattr(module, "__file__", None), getattr(model, "weights", None), *request.args.values()]
    paths = (Path(name) for name in named if isinstance(name, str | Path))
    parts = [files_sha256(filter(os.path.isfile, paths))]
    with contextlib.suppress(OSError, TypeError):  # a notebook's function has source but no file
        parts.append(inspect.getsource(model))
    if hasattr(model, "state_dict"):
        from harness.models.torch_tools import tensors_sha256

        parts.append(tensors_sha256(model.state_dict()))
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def _typed(text: str) -> Any:
    """JSON, or Python's spelling, in which the API passes False and None; else the text itself."""
    for parse in (json.loads, ast.literal_eval):
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            return parse(text)
    return text


def _listed(values: Any) -> list[Any]:
    """Arrays and tensors, on any device, as plain lists."""
    return list(values.tolist() if hasattr(values, "tolist") else values)
