"""`harness compare`."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import harness
from harness.cli.options import (
    Commands,
    add_command,
    add_data_options,
    add_label_options,
    add_prediction_options,
    add_scoring_options,
)
from harness.cli.output import CHECK_FAILED
from harness.cli.score import tune_for_scoring
from harness.errors import InputError, printable

if TYPE_CHECKING:
    from harness.scoring.comparison.result import Comparison


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "compare", run, "compare two models on the same images: B minus A")
    add = parser.add_argument_group("predictions").add_argument
    add("a", metavar="A", help="the baseline: a run folder, or predictions as in `harness score`")
    add("b", metavar="B", help="the candidate, likewise")
    add(
        "--fail-on-regression",
        action="store_true",
        help="exit 1 if B is worse beyond noise: overall, or on a slice or class",
    )
    add_prediction_options(parser)
    add_data_options(parser)
    add_label_options(parser)
    add_scoring_options(parser)


def run(json: bool = False, fail_on_regression: bool = False, **options: Any) -> None:
    tune_for_scoring()
    if fail_on_regression and options.get("resamples") == 0:
        raise InputError("--fail-on-regression needs intervals to tell a regression from noise. Drop --resamples 0.")
    comparison = harness.compare(**options)
    if not fail_on_regression or comparison.regression is False:
        _show(comparison, json)
        return
    if comparison.regression is None:
        from harness.scoring.comparison.paired import LEAST_PAIRED_GROUPS

        raise InputError(
            f"{comparison.data}: --fail-on-regression needs labels in at least {LEAST_PAIRED_GROUPS} groups to tell a "
            f"regression from noise, and there are {comparison.overall.groups}. Compare on more independent images."
        )
    with suppress(BrokenPipeError):  # a reader such as `head` must not turn the failure into a success
        _show(comparison, json)
    raise SystemExit(CHECK_FAILED)


def _show(comparison: "Comparison", json: bool) -> None:
    from harness.report.comparison_terminal import comparison_finding, print_comparison

    if not json:
        print_comparison(comparison)
        return
    print(comparison.to_json())
    for line in (comparison_finding(comparison), *(f"Note: {note}" for note in comparison.notes)):
        print(printable(line), file=sys.stderr)
