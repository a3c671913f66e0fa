"""From a model's own words to a value of the taxonomy, which grows where nothing matches."""

import functools
from dataclasses import dataclass
from typing import Any, Literal

from harness.data.records import UNKNOWN, Floats
from harness.errors import InputError, needs_extra
from harness.synthesis.generative.matching_guards import contradict, denied
from harness.synthesis.generative.taxonomy import MOST_CHARACTERS, MOST_VALUES, OTHER, Taxonomy, plain

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
THRESHOLD = 0.75
MARGIN = 0.1
"""By which the nearest value must beat the next."""
_NO_ANSWERS = {
    *("", OTHER, UNKNOWN, "n/a", "na", "none", "null", "unclear", "uncertain", "unsure", "undetermined"),
    *("indeterminate", "not sure", "not applicable", "not visible", "cannot tell", "can't tell", "i don't know"),
}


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
        if not 0 < threshold <= 1:
            raise InputError(f"The similarity threshold must be above 0 and at most 1, not {threshold}.")
        self.taxonomy = self._given = taxonomy
        self._encoder, self._threshold = encoder, threshold
        self._embeddings: dict[str, Floats] = {}
        self._earlier: dict[tuple[str, str], Match] = {}

    def match(self, attribute: str, said: str) -> Match:
        """The same words always get the same value, whatever has grown in between."""
        if (attribute, said) not in self._earlier:
            self._earlier[attribute, said] = self._match(attribute, said)
        return self._earlier[attribute, said]

    def _match(self, attribute: str, said: str) -> Match:
        words = plain("".join(character if character.isprintable() else " " for character in said))
        for form in (words, words.removesuffix(f" {plain(attribute)}")):
            if value := self._given.named(attribute, form):
                return Match(value, said, "exact" if plain(value) == form else "alias")
        if words in _NO_ANSWERS or len(words) > MOST_CHARACTERS or not any(map(str.isalnum, words)):
            return Match(UNKNOWN, said, "unknown")
        if value := self.taxonomy.named(attribute, words):
            return Match(value, said, "new")
        value, similarity = self._nearest(attribute, words)
        if value:
            return Match(value, said, "similar", similarity)
        if len(self.taxonomy.values(attribute)) >= len(self._given.values(attribute)) + MOST_VALUES:
            return Match(UNKNOWN, said, "unknown")
        self.taxonomy = self.taxonomy.grown(attribute, words)
        return Match(words, said, "new")

    def _nearest(self, attribute: str, words: str) -> tuple[str | None, float | None]:
        spellings = [
            (value, plain(text))
            for value, others in self.taxonomy.aliases[attribute].items()
            for text in (value, *others)
        ]
        if (subject := denied(words)) is not None:  # embeddings all but ignore a "not"
            return next((value for value, text in spellings if subject and denied(text) == subject), None), None
        if len({value for value, text in spellings if text == plain(value) and f" {text} " in f" {words} "}) > 1:
            return None, None
        scored = [
            (self._similarity(attribute, words, text), value, text) for value, text in spellings if denied(text) is None
        ]
        if not scored:
            return None, None
        similarity, value, text = max(scored)
        runner_up = max((score for score, other, _ in scored if other != value), default=-1.0)
        is_near = similarity >= max(self._threshold, runner_up + MARGIN)
        if not is_near or contradict(words, text):
            return None, None
        return value, round(similarity, 3)

    def _similarity(self, attribute: str, first: str, second: str) -> float:
        """The mean with and without the attribute's name, which tells a word's sense but makes all pairs look alike."""
        tails = "", f" {attribute}"
        return sum(float(self._embedding(first + tail) @ self._embedding(second + tail)) for tail in tails) / 2

    def _embedding(self, text: str) -> Floats:
        if text not in self._embeddings:
            model = _loaded(self._encoder)
            self._embeddings[text] = model.encode(text, normalize_embeddings=True, show_progress_bar=False)
        return self._embeddings[text]


@functools.cache
def _loaded(encoder: str) -> Any:
    with needs_extra("tag"):
        from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(encoder, device="cpu", trust_remote_code=False)
    except Exception as error:  # the Hub, safetensors and transformers each raise their own
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{encoder}: cannot be loaded ({reason}). Check the name and the network.") from error
