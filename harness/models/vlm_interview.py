"""Several questions about one image, which is encoded once."""

import itertools
from collections.abc import Sequence

import numpy as np

from harness.data.records import Floats, Pixels
from harness.models.vlm_dialogue import Dialogue, Inputs


class Interview:
    def __init__(self, dialogue: Dialogue, image: Pixels) -> None:
        self._dialogue, self._image = dialogue, image
        self._encoded: Inputs = {}
        self._asked: dict[str, Inputs] = {}

    def likelihoods(self, prompt: str, answers: Sequence[str]) -> Floats:
        """The log-probability of each answer, from where they part up to the token that only it has.

        One pass scores all that part at the same token, and a long word is not punished for its length.
        """
        rows = [(*self._dialogue.tokens(answer)[0], *self._dialogue.end) for answer in answers]
        shared = sum(1 for _ in itertools.takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False)))
        logs = np.zeros(len(rows))
        for start in dict.fromkeys(row[:end] for row in rows for end in range(shared, len(row))):
            rivals = [at for at, row in enumerate(rows) if row[: len(start)] == start and len(row) > len(start)]
            if len(rivals) > 1:
                following, encoded = self._dialogue.next_token(self._inputs(prompt), start)
                self._encoded = self._encoded or encoded
                logs[rivals] += following[[rows[at][len(start)] for at in rivals]].cpu().numpy()
        return logs

    def reply(self, prompt: str, most_tokens: int) -> str:
        return self._dialogue.reply(self._inputs(prompt), most_tokens)[0]

    def _inputs(self, prompt: str) -> Inputs:
        if prompt not in self._asked:
            self._asked[prompt] = self._dialogue.ask([self._image], [prompt])
        if not self._encoded:
            return self._asked[prompt]
        return {key: value for key, value in self._asked[prompt].items() if "pixel" not in key} | self._encoded
