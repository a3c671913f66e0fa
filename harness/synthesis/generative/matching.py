"""From a model's own words to a value of the taxonomy, which grows where nothing matches."""

from dataclasses import dataclass
from typing import Literal

from harness.data.records import UNKNOWN
from harness.synthesis.generative.taxonomy import OTHER, Taxonomy, plain

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
THRESHOLD = 0.75


@dataclass(frozen=True)
class Match:
    value: str
    said: str
    how: Literal["exact", "alias", "similar", "new", "unknown"]
    similarity: float | None = None

    @property
    def needs_review(self) -> bool:
        return self.how not in ("exact", "alias")


class Matcher:
    """What has grown depends on what came before, so match in a fixed order, from one thread."""

    def __init__(self, taxonomy: Taxonomy, encoder: str = ENCODER, threshold: float = THRESHOLD) -> None:
        self.taxonomy = self._given = taxonomy

    def match(self, attribute: str, said: str) -> Match:
        if value := self._given.named(attribute, said):
            return Match(value, said, "exact" if plain(value) == plain(said) else "alias")
        if plain(said) in ("", OTHER, UNKNOWN):
            return Match(UNKNOWN, said, "unknown")
        self.taxonomy = self.taxonomy.grown(attribute, plain(said))
        return Match(plain(said), said, "new")
