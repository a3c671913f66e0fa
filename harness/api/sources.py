"""The options that say which labels to score against, and how."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from harness.data.benchmark import DEFAULT_BENCHMARK, Benchmark
from harness.data.catalogue import find_benchmark
from harness.data.claims import TRACKS, Track
from harness.data.drones import for_payloads, has_drone_class, is_about_payloads
from harness.data.formats.hints import LABEL_OPTIONS, Hints
from harness.data.formats.hints import check_choice as check_choice
from harness.data.load import load_dataset, with_attributes
from harness.data.rasters.finding import with_rasters
from harness.data.records import PROTOCOLS, TASKS, Dataset, ProtocolName, Task
from harness.errors import InputError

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
    hints: Hints = field(default_factory=Hints)

    @classmethod
    def of(cls, **options: Any) -> Self:
        """From the keywords of the Python API, among which the `HintOptions` stand one by one."""
        own = {name: options.pop(name) for name in options.keys() & cls.__dataclass_fields__.keys() - {"hints"}}
        return cls(**own, hints=Hints.of(**options))

    def __post_init__(self) -> None:
        check_choice("protocol", self.protocol, PROTOCOLS)
        check_choice("task", self.task, TASKS)
        check_choice("track", self.track, TRACKS)

    @property
    def names_labels(self) -> bool:
        return (self.data, self.benchmark, self.split) != (None, None, None)

    def source(self) -> Dataset | Benchmark:
        if self.data is None:
            self.refuse_label_hints()
            return find_benchmark(str(self.benchmark or DEFAULT_BENCHMARK))
        if self.benchmark is not None:
            raise InputError("--data names your own labels, so it cannot go with --benchmark. Pass one of them.")
        return with_rasters(load_dataset(self.data, split=self.split, hints=self.hints))

    def refuse_label_hints(self) -> None:
        """A benchmark's labels and a run's lack nothing, so such an option would be dropped without a word."""
        for name in LABEL_OPTIONS:
            if getattr(self.hints, name):
                raise InputError(f"--{name.replace('_', '-')} says how to read your own labels. Pass them with --data.")

    def labels(self, source: Dataset | Benchmark) -> Dataset:
        return source.split(self.split or source.default_split) if isinstance(source, Benchmark) else source

    def adjusted(self, data: Dataset, for_captions: bool = False) -> Dataset:
        """The labels with the task, protocol and attributes that were asked for."""
        rules = msgspec.structs.replace(data.rules, protocol=self.protocol or data.rules.protocol)
        if self.metres_per_px is not None:
            if not 1e-6 < self.metres_per_px < math.inf:
                raise InputError(f"--metres-per-px must be above 0, not {self.metres_per_px}.")
            if rules.protocol != "centre" and not data.rasters:
                raise InputError("--metres-per-px sizes the squares of the centre protocol. Add --protocol centre.")
            rules = msgspec.structs.replace(rules, metres_per_px=self.metres_per_px)
        data = replace(data, rules=rules)
        data = for_payloads(data) if self._task(data, for_captions) == "payload" else replace(data, task="detection")
        return with_attributes(data, self.attributes)

    def _task(self, data: Dataset, for_captions: bool) -> Task:
        """A protocol is one of detection and a track one of payloads, so each says which task is meant."""
        stated = {self.task, "payload" if self.track else None, "detection" if self.protocol else None} - {None}
        if len(stated) > 1:
            raise InputError("--protocol belongs to the detection task, and --track to the payload task. Pass one.")
        if task := next(iter(stated), None):
            return "payload" if task == "payload" else "detection"
        return "payload" if is_about_payloads(data) or (for_captions and has_drone_class(data)) else "detection"


def as_texts(pairs: Mapping[Any, object] | None) -> dict[str, str]:
    """Options as the command line would give them."""
    return {
        str(key): ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for key, value in (pairs or {}).items()
    }


def as_path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)
