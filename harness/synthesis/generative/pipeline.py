"""From a config to a benchmark. Every run goes through all the steps, and the journal answers what it can."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import filelock

from harness.data.benchmark_writer import check_destination
from harness.data.progress import Progress
from harness.errors import InputError, counted, listing
from harness.synthesis.generative.annotating import annotate
from harness.synthesis.generative.calls import Caller
from harness.synthesis.generative.cast import Cast
from harness.synthesis.generative.config import Job
from harness.synthesis.generative.desk import Desk
from harness.synthesis.generative.imaging import Imaging
from harness.synthesis.generative.journal import opened
from harness.synthesis.generative.outcome import Outcome
from harness.synthesis.generative.publishing import confirm_frozen, publish
from harness.synthesis.generative.samples import Sample


def generate(
    config: str | Path,
    *,
    dry_run: bool = False,
    freeze: bool = False,
    partial: bool = False,
    budget: int | None = None,
    quiet: bool = False,
) -> Outcome:
    """Make the calls that a config still needs, and write its draft benchmark.

    `dry_run` only counts those calls. `freeze` makes none either: it takes in the review's decisions and freezes the
    version, with `partial` even if calls are due. `budget` replaces the config's.

    >>> outcome = generate("streets.toml")
    >>> harness.evaluate("best.pt", benchmark=outcome.folder)
    """
    if (dry_run and freeze) or (partial and not freeze):
        raise InputError("--freeze cannot go with --dry-run, and --partial goes only with --freeze.")
    job, progress = Job.read(Path(config), budget), Progress(quiet)
    cast = Cast(job)
    with nullcontext() if dry_run else _locked(job.out):
        is_frozen = _check_folder(job, freeze)
        with opened(job.journal, create=not dry_run) as journal:
            desk = Desk(job, cast, journal, Caller(journal, job.config.calls, progress, sends=False), progress, dry_run)
            samples, outcome = _pass(desk)
            if dry_run:
                return outcome
            if is_frozen:
                confirm_frozen(desk, samples, outcome)
            elif freeze:
                _check_ready_to_freeze(job, samples, outcome, partial)
                publish(desk, samples, outcome, "frozen")
            else:
                return _draft(desk, samples, outcome)
            outcome.status = "frozen"
            return outcome


def _pass(desk: Desk) -> tuple[list[Sample], Outcome]:
    imaging = Imaging(desk)
    generated = imaging.generated()
    edited = imaging.edited(generated)
    annotate(desk, [*generated, *edited])
    return [*generated, *edited], Outcome.of(desk, generated, edited, "dry-run")


def _draft(desk: Desk, samples: list[Sample], outcome: Outcome) -> Outcome:
    job = desk.job
    if outcome.paid_calls_due and outcome.budget is None:
        raise InputError(
            f"{job.file}: needs up to {counted(outcome.paid_calls_due, 'paid call')}, and has no budget. "
            f"Set `budget` in [calls], or pass --budget {outcome.spent + outcome.paid_calls_due}."
        )
    if outcome.budget is not None and 0 < (left := outcome.budget - outcome.spent) < outcome.paid_calls_due:
        desk.progress.say(
            f"The budget has {left:,} left, and up to {outcome.paid_calls_due:,} paid calls are due. Each step is done "
            "for all images before the next, so to get a smaller finished set, lower `images` instead."
        )
    if outcome.calls_due:
        for (_, role), tally in desk.tallies.items():
            if tally.due:
                _ = role.model  # a model that cannot load must be found before any other is paid
        desk = replace(desk, caller=Caller(desk.journal, job.config.calls, desk.progress, sends=True), tallies={})
        samples, outcome = _pass(desk)
    if any(sample.is_kept for sample in samples):
        publish(desk, samples, outcome, "draft")
        outcome.status = "draft"
    else:
        outcome.status = "stopped"
    return outcome


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """The lock lies beside the folder, which must be empty until it is a benchmark."""
    folder = out.resolve()
    try:
        with filelock.FileLock(folder.parent / f".{folder.name}.lock", timeout=0):
            yield
    except filelock.Timeout as error:
        raise InputError(f"{out}: another `harness data generate` is writing here. Wait for it to end.") from error


def _check_folder(job: Job, freeze: bool) -> bool:
    """Whether it holds a frozen version."""
    earlier = check_destination(job.out, job.config.name, job.config.version)
    if earlier and not job.journal.exists():
        raise InputError(
            f"{job.out}: holds {earlier.name}@{earlier.version}, but {job.journal} is missing, so every call would be "
            f"made again. Set `work` in {job.file} to the folder that has it, or `out` to a new folder."
        )
    if freeze and not earlier:
        raise InputError(f"{job.out}: has no draft to freeze. Run the command without --freeze first.")
    return earlier is not None and earlier.status == "frozen"


def _check_ready_to_freeze(job: Job, samples: list[Sample], outcome: Outcome, partial: bool) -> None:
    if outcome.calls_due and not partial:
        steps = dict.fromkeys(one.step for one in outcome.calls if one.due)
        raise InputError(
            f"{job.file}: has calls still due, for {listing(steps)}. "
            "Run the command without --freeze to make them, or add --partial to leave those images out."
        )
    if not any(sample.is_kept for sample in samples):
        raise InputError(f"{job.file}: gives no image to freeze. Run the command without --freeze to see why.")
