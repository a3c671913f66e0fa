"""`harness eval`."""

from pathlib import Path
from typing import Any

import harness
from harness.cli.options import (
    ERRORS_HELP,
    Commands,
    Pairs,
    add_command,
    add_data_options,
    add_label_options,
    add_scoring_options,
)
from harness.cli.output import chatter_to_stderr, show, show_report


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "eval", run, "run a model and show where it is weak")
    add = parser.add_argument_group("model").add_argument
    add(
        "--model",
        required=True,
        metavar="SPEC",
        help="reference, best.pt, model.onnx, onnx:FILE, ultralytics:FILE, hf:ID[@REV], python:MODULE_OR_FILE:NAME, "
        "vlm:ID, gemini:MODEL, droneground:FILE.toml or baseline:NAME",
    )
    add("--model-arg", dest="model_args", action=Pairs, metavar="KEY=VALUE", help="an option of the model; repeatable")
    add("--device", help="cpu, cuda, cuda:1, mps, or several: cuda:0,cuda:1 (default: a GPU if there is one)")
    add("--ray", metavar="ADDRESS", help="render and predict on this Ray cluster: auto or HOST:PORT")
    add("--workers", type=int, metavar="N", help="how many render and, with --ray, predict (default: as many as fit)")
    add("--batch-size", type=int, metavar="N", help="default 8")
    add(
        "--tile",
        type=lambda word: int(word) if word.isdecimal() else word,
        metavar="PIXELS",
        help="cut large images into tiles: on, off or a size (default: on under centre and for rasters)",
    )
    add("--overlap", type=int, metavar="PIXELS", help="between tiles; make it larger than your objects")
    add = parser.add_argument_group("GeoTIFFs and other rasters").add_argument
    add("--bands", metavar="R,G,B", help="counted from 1, or one for grey (default: as the file says, or 1,2,3)")
    add("--stretch", metavar="LOW,HIGH", help="the values of black and white (default: the scene's, if over 8 bits)")
    add("--resolution", metavar="M", help="metres a pixel to resample to (default: 0.125 for reference, else native)")
    add("--errors", metavar="FILE", help=ERRORS_HELP)
    add_data_options(parser)
    add_label_options(parser)
    add_scoring_options(parser)
    add = parser.add_argument_group("run").add_argument
    add("--limit", type=int, metavar="N", help="use only the first N images")
    add("--out", metavar="DIR", help="the run folder (default: one under runs/)")
    add("--overwrite", action="store_true", help="discard what the run folder holds and start again")
    add("--heatmaps", metavar="DIR", help="save each payload heatmap over its crop here")
    add("--no-report", dest="report", action="store_false", help="write no report.html into the run folder")
    add("--quiet", action="store_true", help="show no progress")


def run(json: bool = False, **options: Any) -> None:
    from harness.runs.folder import RunFolder

    with chatter_to_stderr():
        result = harness.evaluate(**options)
    show(result, json)
    if result.run and (report := RunFolder(Path(result.run)).report_file).is_file():
        show_report(report, json)
