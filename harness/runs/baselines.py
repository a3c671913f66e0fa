"""`baseline:NAME`: the payload task's trivial answers, run and stored as a model's are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.data.drones import Drones
from harness.data.records import Dataset
from harness.errors import InputError, listing
from harness.models.detector import Found, ModelInfo
from harness.runs.answer import Answer
from harness.runs.decoding import digest_of
from harness.runs.record import sha256_of
from harness.scoring.payload.baselines import BASELINES, baseline_claims


@dataclass(frozen=True)
class Baseline:
    name: str

    def __post_init__(self) -> None:
        if self.name not in BASELINES:
            raise InputError(f"--model baseline:{self.name}: there is no such baseline. Use {listing(BASELINES)}.")

    @property
    def info(self) -> ModelInfo:
        return ModelInfo((), sha256_of(self.name), "cpu")

    def answers(self, data: Dataset, rows: Iterable[int]) -> Iterator[Answer]:
        claims = baseline_claims(self.name, data, Drones.of(data))
        for row in rows:
            yield Answer(data.images.files[row], digest_of(data, row), Found.nothing(), None, claims[row])
