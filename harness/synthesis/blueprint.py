"""What a rendered set tells the code that builds, checks and supplies every such set."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from harness.data.benchmark import Generator
from harness.data.records import Rules, Task
from harness.errors import InputError

Mix = Mapping[str, Mapping[str, float]]
"""For some factors, the weight of each value that may be drawn."""
Fields = dict[str, Any]


class _Named(Protocol):
    @property
    def file(self) -> str: ...


Shoot = TypeVar("Shoot")
"""Work that twins share."""
Shot = TypeVar("Shot", bound=_Named)
"""One image of a shoot."""
Note = TypeVar("Note")
"""What the renderer knows of a shot."""


@dataclass(frozen=True, kw_only=True)
class Blueprint(Generic[Shoot, Shot, Note]):
    name: str
    version: int
    task: Task
    noun: str
    """What its images are called."""
    classes: tuple[str, ...]
    rules: Rules
    taxonomy: dict[str, tuple[str, ...]]
    splits: tuple[str, ...]
    factors: Mapping[str, tuple[str, ...]]
    """What a mix may ask of `train`."""
    split_shots: Callable[[str, int], list[tuple[Shoot, Shot]]]
    train_shots: Callable[[int, Mix], Iterator[tuple[Shoot, Shot]]]
    """Endless, so that a smaller training set is the start of a larger one."""
    render: Callable[[Shoot, Sequence[Shot]], list[tuple[bytes, Note]]]
    note_type: type[Note]
    image_fields: Callable[[Shoot, Shot, Note], Fields]
    annotations: Callable[[Shot, Note], list[Fields]]
    """COCO's, without ids. Categories count from 1."""

    def generator(self, seed: int) -> Generator:
        return Generator(self.name, self.version, seed)

    def shots_of(self, split: str, seed: int) -> list[tuple[Shoot, Shot]]:
        if split not in self.splits:
            raise InputError(f"--split {split}: the {self.name} generator builds {', '.join(self.splits)}.")
        return self.split_shots(split, seed)


AnyBlueprint = Blueprint[Any, Any, Any]
