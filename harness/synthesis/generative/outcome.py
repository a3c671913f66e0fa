"""What a run of the pipeline has to report."""

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

import msgspec

from harness.errors import counted
from harness.synthesis.generative.annotating import ANSWERED
from harness.synthesis.generative.balance import histogram
from harness.synthesis.generative.calls import MOST_FAILURES_IN_A_ROW, Cause, Tally
from harness.synthesis.generative.desk import Desk
from harness.synthesis.generative.imaging import hopeless
from harness.synthesis.generative.samples import Sample
from harness.synthesis.review.rates import Rates

Status = Literal["dry-run", "stopped", "draft", "frozen"]


class Yield(msgspec.Struct, frozen=True):
    kept: int
    due: int
    rejected: dict[str, int]
    """By reason."""

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> Self:
        reasons = Counter(sample.rejection for sample in samples if sample.rejection)
        return cls(sum(one.is_kept for one in samples), sum(one.is_due for one in samples), dict(reasons.most_common()))


class Balance(msgspec.Struct, frozen=True):
    """One attribute's histogram, without and with the edits."""

    before: dict[str, int]
    after: dict[str, int]
    spread_before: float | None
    """The standard deviation of the configured values' counts, as a share of their mean."""
    spread_after: float | None

    @classmethod
    def of(cls, attribute: str, values: Sequence[str], kept: Sequence[Sample]) -> Self:
        after = histogram(values, attribute, [sample.values for sample in kept])
        before = histogram(list(after), attribute, [sample.values for sample in kept if not sample.edit])
        return cls(before, after, *(_spread([counts[value] for value in values]) for counts in (before, after)))


class Outcome(msgspec.Struct, kw_only=True):
    benchmark: str
    folder: str
    status: Status
    """`stopped` is a run that had no image ready, and so wrote no benchmark."""
    calls: list[Tally]
    paid_calls_due: int
    """An upper bound: a rejected image needs no further call."""
    calls_due: int
    spent: int
    budget: int | None
    stopped_by: Cause | None
    generated: Yield
    edited: Yield
    histograms: dict[str, Balance]
    review: Rates | None = None
    notes: list[str]

    @classmethod
    def of(cls, desk: Desk, generated: Sequence[Sample], edited: Sequence[Sample], status: Status) -> Self:
        job, calls = desk.job, list(desk.tallies.values())
        kept = [sample for sample in (*generated, *edited) if sample.is_kept]
        order = ("prompts", "images", "edits", "attributes", "boxes")
        return cls(
            benchmark=job.title,
            folder=str(job.out),
            status=status,
            calls=sorted(calls, key=lambda tally: order.index(tally.step)),
            paid_calls_due=sum(tally.due for tally in calls if tally.paid),
            calls_due=sum(tally.due for tally in calls),
            spent=desk.journal.spent,
            budget=job.config.calls.budget,
            stopped_by=desk.caller.stopped_by,
            generated=Yield.of(generated),
            edited=Yield.of(edited),
            histograms={name: Balance.of(name, values, kept) for name, values in job.taxonomy.table().items()},
            notes=_notes(kept, edited, job.config.edits),
        )

    @property
    def remedy(self) -> str | None:
        """What to do about the calls that are due."""
        if not self.calls_due:
            return None
        if self.stopped_by == "budget":
            return (
                f"The budget of {self.budget:,} is spent. Raise it to {self.spent + self.paid_calls_due:,} to finish."
            )
        stopped = (
            f"Stopped after {MOST_FAILURES_IN_A_ROW} failed or refused calls in a row. " if self.stopped_by else ""
        )
        return f"{stopped}Up to {counted(self.calls_due, 'call')} to go: run the command again."

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode()


def _spread(counts: Sequence[int]) -> float | None:
    return statistics.pstdev(counts) / statistics.fmean(counts) if any(counts) else None


def _notes(kept: Sequence[Sample], edited: Sequence[Sample], edits: int) -> list[str]:
    notes = [f"No edit reached {attribute} = {target}, so it was given up." for attribute, target in hopeless(edited)]
    if len(edited) < edits:
        notes.append(f"{len(edited):,} of the {counted(edits, 'edit')} were made: no other could even out the set.")
    if unsure := sum(any(match.needs_review for match in sample.matches.values()) for sample in kept):
        notes.append(
            f"Images with an attribute that is unknown, new or matched by similarity: {unsure:,}. "
            "provenance.jsonl has the reader's own words."
        )
    if partial := sum(set(sample.annotations.values()) != {ANSWERED} for sample in kept):
        notes.append(f"Images that lack the whole answer of an annotator: {partial:,}.")
    return notes
