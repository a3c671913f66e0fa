"""The options that say which labels to score against, and how."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from harness.data.benchmark import DEFAULT_BENCHMARK, DEFAULT_SPLIT, Benchmark
from harness.data.catalogue import find_benchmark
from harness.data.claims import TRACKS, Track
from harness.data.drones import for_payloads, has_drone_class, is_about_payloads
from harness.data.formats.sheet import with_sheet
from harness.data.load import load_dataset
from harness.data.records import PROTOCOLS, TASKS, Dataset, ProtocolName, Task
from harness.errors import InputError, listing

AnyPath = str | Path


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    data: AnyPath | None = None
    benchmark: AnyPath | None = None
    split: str | None = None
    attributes: AnyPath | None = None
    task: Task | None = None
    track: Track | None = None
    protocol: ProtocolName | None = None
    metres_per_px: float | None = None

    def __post_init__(self) -> None:
        check_choice("protocol", self.protocol, PROTOCOLS)
        check_choice("task", self.task, TASKS)
        check_choice("track", self.track, TRACKS)

    @property
    def names_labels(self) -> bool:
        return (self.data, self.benchmark, self.split) != (None, None, None)

    def source(self) -> Dataset | Benchmark:
        if self.data is None:
            return find_benchmark(str(self.benchmark or DEFAULT_BENCHMARK))
        if self.benchmark is not None:
            raise InputError("--data names your own labels, so it cannot go with --benchmark. Pass one of them.")
        return load_dataset(self.data, split=self.split)

    def labels(self, source: Dataset | Benchmark) -> Dataset:
        return source.split(self.split or DEFAULT_SPLIT) if isinstance(source, Benchmark) else source

    def adjusted(self, data: Dataset, for_captions: bool = False) -> Dataset:
        """The labels with the task, protocol and attributes that were asked for."""
        rules = msgspec.structs.replace(data.rules, protocol=self.protocol or data.rules.protocol)
        if self.metres_per_px is not None:
            if not 1e-6 < self.metres_per_px < math.inf:
                raise InputError(f"--metres-per-px must be above 0, not {self.metres_per_px}.")
            if rules.protocol != "centre":
                raise InputError("--metres-per-px sizes the squares of the centre protocol. Add --protocol centre.")
            rules = msgspec.structs.replace(rules, metres_per_px=self.metres_per_px)
        data = replace(data, rules=rules)
        data = for_payloads(data) if self._task(data, for_captions) == "payload" else replace(data, task="detection")
        return data if self.attributes is None else with_sheet(data, Path(self.attributes))

    def _task(self, data: Dataset, for_captions: bool) -> Task:
        """A protocol is one of detection and a track one of payloads, so each says which task is meant."""
        stated = {self.task, "payload" if self.track else None, "detection" if self.protocol else None} - {None}
        if len(stated) > 1:
            raise InputError("--protocol belongs to the detection task, and --track to the payload task. Pass one.")
        if task := next(iter(stated), None):
            return "payload" if task == "payload" else "detection"
        return "payload" if is_about_payloads(data) or (for_captions and has_drone_class(data)) else "detection"


def check_choice(option: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"--{option} must be one of {listing(choices)}, not {value!r}.")


def as_texts(pairs: Mapping[Any, object] | None) -> dict[str, str]:
    """Options as the command line would give them."""
    return {
        str(key): ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for key, value in (pairs or {}).items()
    }


def as_path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)
