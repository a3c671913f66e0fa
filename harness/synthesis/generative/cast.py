"""The config's models in their roles. One is loaded only when it has a call to answer."""

import importlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from harness.data.classes import map_model_classes
from harness.data.files import expanded, files_sha256
from harness.data.progress import Progress
from harness.errors import InputError, listing
from harness.models.box_replies import BoxAsker
from harness.models.detector import Request
from harness.models.droneground import beside
from harness.models.spec import Spec
from harness.runs.inference import Predictor
from harness.runs.loading import load_model
from harness.runs.options import RunOptions
from harness.synthesis.generative.calls import key_of
from harness.synthesis.generative.config import Annotator, Job, Model, in_config_terms
from harness.synthesis.generative.extraction import AttributeReader
from harness.synthesis.generative.readers import load_reader, reader_spec
from harness.synthesis.generative.roles import Editor, ImageMaker, PromptWriter
from harness.synthesis.generative.samples import unlabelled

T = TypeVar("T")
M = TypeVar("M", bound=Model)

_PAINTERS = {"gemini": "gemini_roles", "python": "python_roles"}
_WRITERS = _PAINTERS | {"vlm": "local_writer"}


class Role(Generic[M, T]):
    def __init__(self, job: Job, table: str, config: M, load: Callable[["Role[M, T]"], T]) -> None:
        self.config, self._job, self._load, self._place = config, job, load, f"{job.file}, {table}"
        try:
            located = beside(job.file, {**config.texts(), "model": config.model})
            self.spec: str = located.pop("model")
            self._args: dict[str, str] = located
            self.identity = key_of(config.model, config.texts(), self._checksum())
        except InputError as error:
            raise self.refusal(error) from error

    @cached_property
    def model(self) -> T:
        try:
            return self._load(self)
        except InputError as error:
            raise self.refusal(error) from error

    @property
    def request(self) -> Request:
        config = self._job.config
        args = self._args | config.calls.model_args(self.config.backend)
        return Request(Spec.parse(self.spec).target, args, config.device, 1, config.objects.classes)

    def refusal(self, problem: object) -> InputError:
        return InputError(f"{self._place}: {in_config_terms(str(problem))}")

    def _checksum(self) -> str | None:
        """Of a free model's files. A paid one goes by its name, or a new comment in its code would cost money."""
        spec = Spec.parse(self.spec)
        file = spec.target.rpartition(":")[0] if spec.backend == "python" else spec.target
        if file.endswith((".py", ".onnx")):
            Request(file).file()
        files = [expanded(name) for name in (file, self._args.get("weights", ""))]
        return None if self.config.is_paid else files_sha256(filter(Path.is_file, files))


class Cast:
    def __init__(self, job: Job) -> None:
        config = job.config
        self._job = job
        self.writer: Role[Model, PromptWriter] | None = self._role("writer", config.writer, _WRITERS, "load_writer")
        self.maker: Role[Model, ImageMaker] = self._role("generator", config.generator, _PAINTERS, "load_maker")
        self.editor: Role[Model, Editor] | None = self._role("editor", config.editor, _PAINTERS, "load_editor")
        self.reader: Role[Model, AttributeReader] = Role(
            job, "[reader]", config.reader, lambda role: load_reader(role.spec, role.request)
        )
        try:
            reader_spec(config.reader.model)
        except InputError as error:
            raise self.reader.refusal(error) from error
        self.annotators = [Role(job, "[[annotators]]", one, self._annotator) for one in config.annotators]
        for role in self.annotators:
            if not (role.config.answers_in_words or Spec.parse(role.spec).detects):
                raise role.refusal(f"{role.config.model} is not a detector. Name one that `harness eval` takes.")

    def _role(self, table: str, config: Model | None, modules: dict[str, str], loader: str) -> Any:
        if config is None:
            return None
        if config.backend not in modules:
            prefixes = listing(f"{name}:" for name in modules)
            raise InputError(
                f"{self._job.file}, [{table}]: {config.model} cannot play this role. Use one of {prefixes}"
            )
        module = f"{__package__}.{modules[config.backend]}"
        return Role(
            self._job, f"[{table}]", config, lambda role: getattr(importlib.import_module(module), loader)(role.request)
        )

    def _annotator(self, role: "Annotating") -> BoxAsker | Predictor:
        config, request = role.config, role.request
        if config.answers_in_words:
            asker = Spec.parse(role.spec).load(request)
            assert isinstance(asker, BoxAsker)
            class_map(self._job, role, asker)  # refused now, and not after the calls
            return asker
        options = RunOptions(request.args, config.class_map, request.device, tile=config.tile)
        return load_model(role.spec, unlabelled(self._job, []), options, Progress(quiet=True), None).predictor


Annotating = Role[Annotator, BoxAsker | Predictor]


def class_map(job: Job, role: Annotating, asker: BoxAsker) -> list[int | None]:
    """With `args.classes`, a language model is asked for other names than those of the benchmark."""
    return map_model_classes(asker.info.classes, unlabelled(job, []), role.config.class_map)
