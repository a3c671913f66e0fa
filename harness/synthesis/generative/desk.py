"""Where the steps put their calls, and where the calls are counted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.data.progress import Progress
from harness.models.captioner import Unanswered
from harness.synthesis.generative.calls import Call, Caller, Tally
from harness.synthesis.generative.cast import Cast, Role
from harness.synthesis.generative.config import Job
from harness.synthesis.generative.journal import Journal, Reply
from harness.synthesis.generative.samples import Sample


@dataclass(frozen=True)
class Desk:
    job: Job
    cast: Cast
    journal: Journal
    caller: Caller
    progress: Progress
    only_counts: bool
    """A dry run, which loads no annotator and writes nothing."""
    tallies: dict[tuple[str, Role[Any, Any]], Tally] = field(default_factory=dict)

    def ask(
        self, step: str, role: Role[Any, Any], samples: Sequence[Sample], calls: Sequence[Call | None]
    ) -> list[tuple[Sample, Call, Reply | Unanswered]]:
        """The calls that have a reply. The other samples are marked as due, and count as a call in each later step."""
        tally = self.tallies.setdefault((step, role), Tally(step, role.config.model, role.config.is_paid))
        return list(_settled(samples, calls, self.caller.replies(tally, calls)))

    def count_as_refused(self, step: str, role: Role[Any, Any], reason: str) -> None:
        """For a reply that came, and proved to be cut off or unreadable."""
        tally = self.tallies[step, role]
        tally.answered -= 1
        tally.refused[reason] += 1


def in_words(text: str | Unanswered) -> Reply | Unanswered:
    if isinstance(text, Unanswered):
        return text
    return Reply(text) if text.strip() else Unanswered("an empty reply", final=True)


def _settled(
    samples: Sequence[Sample], calls: Sequence[Call | None], replies: Sequence[Reply | Unanswered | None]
) -> Iterator[tuple[Sample, Call, Reply | Unanswered]]:
    for sample, call, reply in zip(samples, calls, replies, strict=True):
        if call and reply:
            yield sample, call, reply
        else:
            sample.is_due = True
