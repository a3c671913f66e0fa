"""`harness study`: plan, run and report a supplementation study."""

import argparse
from typing import TYPE_CHECKING, Any

from harness.cli.options import (
    Commands,
    Pairs,
    add_command,
    add_data_options,
    add_label_options,
    add_prediction_options,
)
from harness.cli.output import chatter_to_stderr

if TYPE_CHECKING:
    from harness.study.result import StudyResult


def add_to(commands: Commands) -> None:
    summary = "find what data to add, and test it against random data"
    parent = commands.add_parser("study", help=summary, description=f"{summary.capitalize()}.")
    actions = parent.add_subparsers(title="commands", metavar="COMMAND", required=True)

    parser = _with_output(add_command(actions, "plan", plan, "rank weak slices and draw supplements from a pool"))
    add = parser.add_argument
    add("predictions", metavar="RUN", help="a run on val or on your own data, or predictions made elsewhere")
    add("--out", metavar="DIR", help="a new or empty folder for the lists and training sets")
    add = parser.add_argument_group("images").add_argument
    add("--pool", required=True, metavar="PATH", help="the candidates: labels, or a folder of unlabelled images")
    add("--pool-attributes", metavar="CSV", help="their attributes and groups, if the labels lack them")
    add("--other-pool", dest="other_pools", action=Pairs, metavar="NAME=PATH", help="one more random arm; repeatable")
    add("--train", metavar="PATH", help="the base set, to join each supplement to")
    add("--test", metavar="PATH", help="your own test set, so that its images are refused too")
    add = parser.add_argument_group("supplements").add_argument
    add(
        "--images",
        type=_image_count,
        metavar="N",
        help="in each (default: up to a tenth of --train, or else of the pool)",
    )
    add("--target", dest="targets", action="append", metavar="ATTRIBUTE=VALUE", help="repeatable (default: the weak)")
    add("--weakest", type=int, metavar="N", help="target the N slices with the most to gain, weak or not")
    add("--by", metavar="ATTRIBUTE", help="choose targets among this attribute's values")
    add("--seeds", type=int, metavar="N", help="how many draws (default 3)")
    add("--repeat", type=int, metavar="N", help="list each new image N times in the training sets (default 1)")
    add_data_options(parser)
    add_label_options(parser, with_images=False)
    add_prediction_options(parser)
    add = parser.add_argument_group("scoring").add_argument
    add("--protocol", type=str.casefold, metavar="NAME", help="box, centre or coco (default: the run's)")
    add("--metres-per-px", type=float, metavar="M", help="the images' resolution, which sizes centre's squares")

    parser = _with_output(add_command(actions, "run", run, "diagnose, plan, train and evaluate every arm, and report"))
    parser.add_argument("file", metavar="FILE", help="a study file in TOML; docs/study.md describes it")
    parser.add_argument("--out", metavar="DIR", help="default: a folder beside the file, of the same name")

    add = _with_output(add_command(actions, "report", report, "measure the gains of trained arms")).add_argument
    add("study", metavar="STUDY", help="an arms.toml, or its folder")
    add("--html", metavar="FILE", help="write a self-contained page")
    add("--pack", metavar="DIR", help="write a compact copy of all predictions, which this command reads too")
    add("--least-score", type=float, metavar="SCORE", help="leave lower boxes out of that copy, if no AP50 minds")


def plan(predictions: str, json: bool = False, **options: Any) -> None:
    from harness.study import plan_study
    from harness.study.terminal import print_plan

    planned = plan_study(predictions, **options)
    print(planned.to_json()) if json else print_plan(planned)


def run(json: bool = False, **options: Any) -> None:
    from harness.study import run_study

    with chatter_to_stderr():
        result = run_study(**options)
    _show(result, json)


def report(json: bool = False, **options: Any) -> None:
    from harness.study import report_study

    _show(report_study(**options), json)


def _image_count(word: str) -> int:
    """Readers of labels name --images DIR, which could serve only one of a study's sets."""
    if not word.removeprefix("-").isdecimal():
        raise argparse.ArgumentTypeError(
            "here it is the number of images in a supplement. Link a set's images as images/ beside its labels."
        )
    return int(word)


def _show(result: "StudyResult", json: bool) -> None:
    from harness.study.terminal import print_study

    print(result.to_json()) if json else print_study(result)


def _with_output(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--resamples", type=int, metavar="N", help="bootstrap resamples (default 1000)")
    parser.add_argument("--json", action="store_true", help="print one JSON document on stdout, and nothing else")
    return parser
