"""Options that several commands share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from harness.errors import InputError

if TYPE_CHECKING:
    from harness.data.records import Dataset

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

ERRORS_HELP = "write the misses and false alarms on georeferenced rasters for QGIS, such as errors.geojson"
BENCHMARK_FORMS = "aerial, payload, NAME@VERSION, a folder or hf://ORG/NAME@REV"


def add_command(commands: Commands, name: str, run: Callable[..., None], summary: str) -> argparse.ArgumentParser:
    """Options that are not given are not passed to `run`, so that their defaults stand once, in the Python API."""
    parser = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", argument_default=argparse.SUPPRESS
    )
    parser.set_defaults(run=run)
    return parser


def add_data_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("data").add_argument
    add("--benchmark", metavar="NAME", help=BENCHMARK_FORMS)
    add("--split", help="mini (default, else test), val, test, or guns of payload; or a split of your own data")
    add("--data", metavar="PATH", help="your own labels: a file, a data set's folder or hf://datasets/ORG/NAME")
    add(
        "--task",
        type=str.casefold,
        help="detection or payload (default: payload if the labels have drones and payloads)",
    )
    add("--attributes", metavar="CSV", help="a file_name column, an optional group column, and columns to slice by")
    add(
        "--class-map",
        action=Pairs,
        metavar="FROM=TO",
        help="map a predicted class to a labelled one, or to 'ignore'; repeatable",
    )


def add_label_options(parser: argparse.ArgumentParser, with_images: bool = True) -> None:
    """The `HintOptions` that say how --data is read. Some commands have an --images of their own, for a number."""
    add = parser.add_argument_group("what your labels leave out").add_argument
    if with_images:
        add("--images", metavar="DIR", help="the images' folder (default: beside the labels, or in images/)")
    add("--image-size", metavar="WxH|LABELS", help="of every image, or other labels that give each image's size")
    add("--classes", metavar="A,B|FILE", help="names for numbered classes, from 0; or a data.yaml or classes.txt")
    add(
        "--format",
        type=str.casefold,
        metavar="NAME",
        help="coco, yolo, dota, voc, cvat, visdrone, linz, text, csv, geojson or hub (default: told from the files)",
    )
    add("--class-property", metavar="NAME", help="of GeoJSON features (default: class, category, label or type)")
    add("--label-box-format", metavar="FORMAT", help="xywh, xyxy or cxcywh, with a final n for fractions of the image")
    add("--ignore-difficult", action="store_true", help="ignore the objects that VOC and DOTA labels mark as difficult")


def add_training_data_options(parser: argparse.ArgumentParser, data: str, rendered: str) -> None:
    """What `training_data` takes."""
    add = parser.add_argument
    add("--data", metavar="PATH", help=data)
    add("--split", help="of --data (default train)")
    add("--images", metavar="N|DIR", help=f"{rendered}; with --data, the images' folder")
    add_label_options(parser, with_images=False)


def training_data(options: dict[str, Any]) -> tuple["Dataset | None", int | None]:
    """The user's labels, or else how many images they want rendered. Removes those options from `options`."""
    from harness.data.formats.hints import Hints, taken_hints
    from harness.data.load import load_dataset
    from harness.data.progress import Progress

    path, split, hints = options.pop("data", None), options.pop("split", None), taken_hints(options)
    images = str(hints.get("images") or "")
    if path is None:
        is_count = images.removeprefix("-").isdecimal()
        if stray := [name for name in hints if not (name == "images" and is_count)] + ["split"] * bool(split):
            raise InputError(
                f"--{min(stray).replace('_', '-')} says how to read your own labels. Pass them with --data."
            )
        return None, int(images) if is_count else None
    if images.isdecimal() and not Path(images).is_dir():
        raise InputError("--data brings its own images, and --images N renders some. Pass one of them.")
    data = load_dataset(path, split=split, to_train=True, hints=Hints.of(**hints))
    for note in data.notes:
        Progress().say(note)
    return data, None


def add_prediction_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    group = parser.add_argument_group("predictions made elsewhere")
    add = group.add_argument
    add(
        "--predictions-format",
        type=str.casefold,
        metavar="NAME",
        help="coco, ultralytics, yolo, dota, visdrone, text, csv, parquet or geojson (default: told from the files)",
    )
    add(
        "--box-format",
        metavar="FORMAT",
        help="xywh (default), xyxy or cxcywh, with a final n for fractions of the image",
    )
    add("--image-key", metavar="KEY", help="whether image_id holds the labels' id or a file name: id or name")
    add("--assume-score", type=float, metavar="SCORE", help="for boxes that were saved without scores, such as 1")
    return group


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("scoring").add_argument
    add("--protocol", type=protocol_name, metavar="NAME", help="box (default on your own data), centre or coco")
    add("--metres-per-px", type=float, metavar="M", help="the images' resolution, which sizes centre's squares")
    add("--resamples", type=int, metavar="N", help="bootstrap resamples (default 1000); 0 turns intervals off")
    add("--seed", type=int, metavar="N", help="of the resampling (default 0)")
    add(
        "--threshold",
        type=float,
        metavar="SCORE",
        help="the score from which boxes count (default: that of the best F1; for payloads, the model's own or 0.25)",
    )
    add("--track", type=str.casefold, metavar="NAME", help="for payloads: end-to-end (default) or given-crop")
    add("--json", action="store_true", help="print one JSON document on stdout, and nothing else")


def protocol_name(word: str) -> str:
    return word.casefold().replace("center", "centre")


class Pairs(argparse.Action):
    """Collects repeated KEY=VALUE options in a dict."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: str | Sequence[Any] | None,
        option_string: str | None = None,
    ) -> None:
        key, equals, value = (part.strip() for part in str(values).partition("="))
        pairs = vars(namespace).setdefault(self.dest, {})
        if not (key and equals):
            raise argparse.ArgumentError(self, f"write it as {self.metavar}")
        if pairs.setdefault(key, value) != value:
            raise argparse.ArgumentError(self, f"{key} is given twice, with different values")
