"""Importing and calling a model that the user wrote in Python."""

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
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from harness.data.files import files_sha256
from harness.data.records import Pixels
from harness.errors import InputError, listing
from harness.models.detector import Request


class UserCode:
    def __init__(self, model: Any, request: Request) -> None:
        self.name = f"python:{request.target}"
        self._options = {key: _typed(value) for key, value in request.args.items()}
        if not callable(model) and not hasattr(model, "predict_batch"):
            raise InputError(f"{self.name}: is not a function or a class. Name one that takes an RGB array.")
        with contextlib.suppress(ValueError, TypeError):  # not everything has a signature
            if request.device != "auto" and "device" in inspect.signature(model).parameters:
                self._options["device"] = request.device
        if inspect.isclass(model):
            with blamed_on(self.name):
                model, self._options = model(**self._options), {}
        self.model = model
        self.fingerprint = _fingerprint(model, request)

    def replies(self, images: Sequence[Pixels]) -> list[Any]:
        images = [image.copy() for image in images]  # tiles share their pixels, and a model may draw on its input
        with blamed_on(self.name):
            if hasattr(self.model, "predict_batch"):
                replies = list(self.model.predict_batch(images, **self._options))
            else:
                replies = [self.model(image, **self._options) for image in images]
        if len(replies) != len(images):
            raise InputError(f"{self.name}: gave {len(replies)} replies for {len(images)} images. Give one for each.")
        return replies

    def call(self, *arguments: Any, **offered: Any) -> Any:
        """One call of the model. Of `offered`, it gets what its signature names."""
        named: Collection[str] = ()
        with contextlib.suppress(ValueError, TypeError):
            named = inspect.signature(self.model).parameters
        with blamed_on(self.name):
            return self.model(*arguments, **{key: offered[key] for key in offered if key in named} | self._options)


def imported(target: str) -> Any:
    source, _, name = target.rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(f"--model python:{target}: name a file or module and what is in it: python:my.py:detect")
    module = _from_file(Request(source).file()) if source.endswith(".py") else _from_name(source)
    if not hasattr(module, name):
        public = (key for key, value in vars(module).items() if callable(value) and not key.startswith("_"))
        raise InputError(f"{source}: has nothing named {name!r}. Use one of: {listing(public)}.")
    return getattr(module, name)


def _from_file(path: Path) -> Any:
    sys.path.insert(0, str(path.absolute().parent))  # as `python FILE` does, so that it can import its neighbours
    spec = importlib.util.spec_from_file_location(f"_harness_model_{path.stem}", path)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    with blamed_on(str(path)):
        # Compiled afresh: cached bytecode misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _from_name(name: str) -> Any:
    sys.path.insert(0, str(Path.cwd()))  # as `python -m` does
    with blamed_on(f"python:{name}"):
        return importlib.import_module(name)


@contextlib.contextmanager
def blamed_on(name: str) -> Iterator[None]:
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
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):  # deep nesting
            return parse(text)
    return text
