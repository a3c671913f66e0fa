"""What a worker does for a run: it loads the model as a local run would, and answers shards."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness.data.progress import Progress
from harness.data.records import Dataset
from harness.errors import InputError
from harness.models.captioner import NoReplies, Unanswered
from harness.models.detector import ModelInfo
from harness.runs.answer import Answer
from harness.runs.loading import Loaded, load_model
from harness.runs.options import RunOptions
from harness.runs.record import Environment, Settings
from harness.runs.runner import environment_of


@dataclass(frozen=True)
class Description:
    """All of a loaded model but the model."""

    args: dict[str, str]
    info: ModelInfo
    settings: Settings
    threshold: float | None
    environment: Environment
    messages: list[str]


@dataclass
class Reply:
    answers: list[Answer] = field(default_factory=list)
    stage_seconds: dict[str, float] = field(default_factory=dict)
    messages: list[str] = field(default_factory=list)
    unanswered: Mapping[str, Unanswered] = field(default_factory=dict)
    error: str | None = None
    """What ended the shard after these answers."""


class _Kept(Progress):
    def say(self, message: str) -> None:
        _messages.append(message)


# A worker is a process of its own, and serves one model.
_loaded: Loaded
_messages: list[str] = []


def load(spec: str, data: Dataset, options: RunOptions, cwd: Path) -> Description:
    global _loaded
    os.chdir(cwd)
    _loaded = load_model(spec, data, options, _Kept(), None)
    info = _loaded.predictor.info
    environment = environment_of(info, options.batch_size)
    return Description(_loaded.args, info, _loaded.settings, _loaded.threshold, environment, _said())


def answer(shard: Dataset) -> Reply:
    reply = Reply()
    _loaded.clock.seconds = reply.stage_seconds
    try:
        for one in _loaded.predictor.answers(shard, range(len(shard.images))):
            reply.answers.append(one)
    except NoReplies as error:
        reply.unanswered = error.failures
    except InputError as error:
        reply.error = str(error)
    reply.messages = _said()
    return reply


def _said() -> list[str]:
    messages = _messages.copy()
    _messages.clear()
    return messages
