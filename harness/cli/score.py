"""`harness score`."""

import gc
import os
from typing import Any

import harness
from harness.cli.options import (
    ERRORS_HELP,
    Commands,
    add_command,
    add_data_options,
    add_label_options,
    add_prediction_options,
    add_scoring_options,
)
from harness.cli.output import show, show_report


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "score", run, "score a run, or predictions made elsewhere")
    add = parser.add_argument_group("predictions").add_argument
    add(
        "predictions",
        metavar="PREDICTIONS",
        help="a run folder, a file of predictions or captions, or a folder of text files",
    )
    add("--heatmaps", metavar="DIR", help="save each payload heatmap of a run over its crop here")
    add("--errors", metavar="FILE", help=ERRORS_HELP)
    add("--report", metavar="FILE", help="write a self-contained HTML report, such as report.html")
    add_prediction_options(parser)
    add_data_options(parser)
    add_label_options(parser)
    add_scoring_options(parser)


def run(json: bool = False, **options: Any) -> None:
    tune_for_scoring()
    show(harness.score(**options), json)
    if "report" in options:
        show_report(options["report"], json)


def tune_for_scoring() -> None:
    # Scoring uses no linear algebra, and OpenBLAS's idle threads would spin on the cores that it does use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports and labels make many objects, and no garbage
