"""`harness data generate`: build a diagnostic set with generative models."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.cli.options import Commands, add_command
from harness.cli.output import CHECK_FAILED, chatter_to_stderr
from harness.errors import InputError, counted, printable

if TYPE_CHECKING:
    from rich.text import Text

    from harness.synthesis.generative.outcome import Outcome


def add_to(actions: Commands) -> None:
    add = add_command(actions, "generate", run, "build a benchmark with generative models").add_argument
    add("config", type=Path, metavar="CONFIG.toml", help="docs/generate.md describes it")
    add("--init", action="store_true", help="write a starter config to that file")
    add("--dry-run", action="store_true", help="count the calls that are still to be made, and make none")
    add("--budget", type=int, metavar="N", help="the most paid calls over all runs together (default: the config's)")
    add("--freeze", action="store_true", help="take in the review's decisions and freeze the version")
    add("--partial", action="store_true", help="with --freeze: leave out the images that still wait for a call")
    add("--json", action="store_true", help="print one JSON document on stdout, and nothing else")


def run(config: Path, init: bool = False, json: bool = False, **options: Any) -> None:
    command = f"harness data generate {shlex.quote(str(config))}"
    if init:
        from harness.synthesis.generative.config import write_starter

        if options or json:
            raise InputError("--init takes no other option. Write the config first, and then run it.")
        write_starter(config)
        print(f"Wrote {config}. Edit it, and count its calls with: {command} --dry-run")
        return
    from harness.report.text import print_lines
    from harness.synthesis.generative.pipeline import generate

    with chatter_to_stderr():
        outcome = generate(config, **options)
    if json:
        print(outcome.to_json())
    else:
        print_lines(_summary(outcome))
        for line in _next_steps(outcome, command):
            print(printable(line))
    if outcome.status == "stopped" or (outcome.status == "draft" and outcome.calls_due):
        raise SystemExit(CHECK_FAILED)


def _summary(outcome: "Outcome") -> Iterator["Text"]:
    from rich.text import Text

    from harness.report.text import cell
    from harness.synthesis.generative.config import in_config_terms

    yield Text(f"{outcome.benchmark}: {outcome.status.replace('-', ' ')}\n", "bold")
    yield Text(f"{'Calls':<12}{'Model':<32}{'':<5}{'Answered':>9}{'Refused':>8}{'New':>7}{'Due':>7}", "bold")
    for one in outcome.calls:
        counts = f"{one.answered:>9,}{one.refused.total():>8,}{one.new:>7,}{one.due:>7,}"
        yield Text.assemble(f" {one.step:<11}", cell(one.model, 31), f" {'paid' if one.paid else '':<5}{counts}")
        for reason, count in one.failed.most_common(3):
            yield Text(printable(f"   {count:,} failed: {reason}"), "yellow")
        for reason, count in one.refused.most_common(3) if one.step in ("prompts", "boxes") else ():
            yield Text(printable(f"   {count:,} refused: {in_config_terms(reason)}"))  # other steps reject the image
    if any(one.paid for one in outcome.calls):
        budget = "and there is no budget" if outcome.budget is None else f"of a budget of {outcome.budget:,}"
        due = f" Up to {outcome.paid_calls_due:,} more are due." if outcome.paid_calls_due else ""
        yield Text(f"Paid calls so far: {outcome.spent:,}, {budget}.{due}")
    for kind, made in (("Generated", outcome.generated), ("Edited", outcome.edited)):
        if made.kept or made.rejected:
            yield Text(f"\n{kind}: {made.kept:,} kept, {sum(made.rejected.values()):,} rejected", "bold")
            yield from (Text(printable(f" {count:>6,} {reason}")) for reason, count in made.rejected.items())
    if outcome.generated.kept:
        yield from _histograms(outcome)
    if outcome.review:
        yield Text(f"\n{outcome.review.summary()}")
    yield from (Text(printable(f"Note: {note}"), "yellow") for note in outcome.notes)


def _histograms(outcome: "Outcome") -> Iterator["Text"]:
    from rich.text import Text

    from harness.report.text import BAR, NAME, bar, cell, percent

    for name, balance in outcome.histograms.items():
        spreads = f"spread {percent(balance.spread_before)}%", f"spread {percent(balance.spread_after)}%"
        yield Text.assemble(
            "\n", cell(name, NAME + 1), f" {f'before, {spreads[0]}':<{BAR + 10}}after, {spreads[1]}", style="bold"
        )
        most = max(*balance.after.values(), 1)
        for value, after in balance.after.items():
            before = balance.before[value]
            halves = bar(before / most, "dim"), f"{before:>7,}   ", bar(after / most, "cyan"), f"{after:>7,}"
            yield Text.assemble(" ", cell(value, NAME), " ", *halves)


def _next_steps(outcome: "Outcome", command: str) -> Iterator[str]:
    folder = shlex.quote(outcome.folder)
    if outcome.status == "dry-run":
        if outcome.paid_calls_due and (needed := outcome.spent + outcome.paid_calls_due) > (outcome.budget or 0):
            yield f"\nTo be sure of finishing, set a budget of {needed:,}."
        return
    yield ""
    if outcome.status != "frozen" and outcome.remedy:
        yield outcome.remedy
    if outcome.status == "stopped":
        yield "No image is ready, so no benchmark was written."
        return
    images = counted(outcome.generated.kept + outcome.edited.kept, "image")
    yield f"{outcome.folder} holds {images}."
    yield f"Evaluate: harness eval --model SPEC --benchmark {folder}"
    if outcome.status == "draft":
        yield f"Review:   harness data review {folder}"
        yield f"Freeze:   {command} --freeze"
