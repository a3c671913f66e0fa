"""Which column of a table of boxes is which, by the headings that people and tools give them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from harness.data.formats.csv_file import NAME_HEADERS, Header, find_header, heading, names_an_image
from harness.data.geometry import BoxFormat
from harness.errors import InputError, listing

EXAMPLE = "file_name,xmin,ymin,xmax,ymax,class"
_FILES = (*(name for name in NAME_HEADERS if name != "name"), "img", "imgname", "imgpath", "imagefile", "photo", "tile")
_IMAGE_IDS = ("imageid", "imgid", "frame", "frameid")
_CLASSES = (
    *("classname", "categoryname", "labelname", "class", "category", "label", "cls"),
    *("classes", "categories", "labels", "classid", "categoryid", "labelid", "name", "type"),
)
_SCORES = ("score", "confidence", "conf", "probability", "prob", "confidencescore", "detectionscore")
_IGNORED = ("iscrowd", "isgroupof", "ignored", "ignore")
_LISTS = ("bbox", "box", "bboxes", "boxes", "boundingbox")
_NAMED_LISTS: tuple[BoxFormat, ...] = ("xyxy", "xywh", "cxcywh")
_BOX_PREFIX = re.compile(r"^(bbox|boundingbox|bndbox|box|bb)(?=.)")
_UNIT = re.compile(r"[\s_]*[(\[].*[)\]]$|[\s_]+(px|pixels?|norm|normali[sz]ed|rel)$")

_STARTS = (("xmin", "ymin"), ("minx", "miny"), ("left", "top"), ("xtl", "ytl"), ("x0", "y0"), ("x1", "y1"))
_ENDS = (("xmax", "ymax"), ("maxx", "maxy"), ("right", "bottom"), ("xbr", "ybr"), ("x1", "y1"), ("x2", "y2"))
_CENTRES = (
    *(("cx", "cy"), ("xc", "yc"), ("xcenter", "ycenter"), ("xcentre", "ycentre")),
    *(("centerx", "centery"), ("centrex", "centrey")),
)
_EXTENTS = (("w", "h"), ("width", "height"))
_IMAGE_SIZES = (("imagewidth", "imageheight"), ("imgwidth", "imgheight"), ("imgw", "imgh"), ("imagew", "imageh"))
_LAYOUTS: tuple[tuple[Sequence[tuple[str, str]], Sequence[tuple[str, str]], BoxFormat | None], ...] = (
    (_STARTS, _ENDS, "xyxy"),
    (_CENTRES, _EXTENTS, "cxcywh"),
    (_STARTS, _EXTENTS, "xywh"),
    ((("x", "y"),), _EXTENTS, None),
)
_OF_ONE_BOX = re.compile(
    r"id|index|unnamed\d*|area|segmentation|difficult|truncated|occluded|pose|xclick.*|.*url|license"
    r"|is(occluded|truncated|depiction|inside)|(annotation|object|track)id|datecaptured|depth"
)
_KERAS_RETINANET = ["file_name", "xmin", "ymin", "xmax", "ymax", "class"]


@dataclass(frozen=True)
class Columns:
    file: str | None
    image_id: str | None
    classes: list[str]
    """Those that may hold a class's name or number, the likeliest first."""
    box: tuple[str, ...]
    """Four columns of numbers, or one of lists."""
    box_format: BoxFormat | None
    """Without regard to fractions. None if the headings do not tell."""
    size: tuple[str, ...]
    """The image's width and height, or what may be those."""
    score: str | None
    ignored: str | None
    others: list[str]
    """Those that may describe the image."""


def columns_of(source: Path, names: Iterable[str]) -> Columns:
    names = list(names)
    found = _by_heading(names)
    box, box_format = _box(found)
    if not box:
        raise InputError(
            f"{source}: has no box among its columns ({listing(names, 12)}). Name them as in {EXAMPLE}, "
            "or x,y,width,height, or cx,cy,width,height, or bbox for a list."
        )
    if "x3" in found and "y3" in found:
        raise InputError(f"{source}: has the four corners of turned boxes. Give the upright ones, as in {EXAMPLE}.")

    def named(headings: Iterable[str]) -> list[str]:
        return [found[one] for one in headings if one in found and found[one] not in box]

    file, image_id, score, ignored = (next(iter(named(role)), None) for role in (_FILES, _IMAGE_IDS, _SCORES, _IGNORED))
    classes = named(_CLASSES)
    if not (file or image_id) and "name" in found and len(classes) > 1:
        classes.remove(file := found["name"])
    size = next((tuple(pair) for pair in map(named, (*_IMAGE_SIZES, *_EXTENTS[::-1])) if len(pair) == 2), ())
    known = {*box, *size, *classes, *named([*_FILES, *_IMAGE_IDS, *_SCORES, *_IGNORED, *_LISTS, "w", "h"])}
    known |= set(named(["source"] if "labelname" in found else []))  # in Open Images, who drew the box
    others = [name for name in names if name not in known and describes_an_image(name)]
    return Columns(file, image_id, classes, box, box_format, size, score, ignored, others)


def describes_an_image(name: str) -> bool:
    return not _OF_ONE_BOX.fullmatch(heading(name))


def has_boxes(names: Iterable[str]) -> bool:
    return bool(_box(_by_heading(names))[0])


def holds_labels(path: Path) -> bool:
    """Whether a CSV file has boxes without scores. Sheets of attributes and lists of classes have none."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            header = boxes_header(file.read(1 << 16))
    except OSError:
        return False
    headings = set(map(heading, header.cells if header else ()))
    # Open Images gives its labels a Confidence.
    return bool(headings) and ("labelname" in headings or not headings & {*_SCORES, "caption"})


def boxes_header(text: str) -> Header | None:
    """The row that names the columns. For keras-retinanet's files, which have none, one above the first box."""
    if header := find_header(text, lambda header: any(header.cells[1:]) and has_boxes(header.cells)):
        return header
    if not (sound := find_header(text, lambda header: _is_keras_row(header.cells), widest=False)):
        return None
    # A faulty row above it is no title, and must not be passed over as one.
    first = find_header(text, lambda row: row.separator == sound.separator and names_an_image(row.cells[0]), False)
    first = first or sound
    return Header(first.separator, first.line - 1 - "".join(first.cells).count("\n"), _KERAS_RETINANET, first.cells)


def _is_keras_row(cells: list[str]) -> bool:
    return (
        len(cells) >= 6
        and not any(cells[6:])
        and names_an_image(cells[0])
        and not any(re.search(r"[^\W\deE]", cell) for cell in cells[1:5])
    )


def _by_heading(names: Iterable[str]) -> dict[str, str]:
    """`bbox_width` is also found as `w`, so that a `width` beside it is left for the image."""
    found: dict[str, str] = {}
    for name in names:
        plain = heading(_UNIT.sub("", name.casefold()))
        short = plain if plain in _LISTS else _BOX_PREFIX.sub("", plain)
        found.setdefault({"width": "w", "height": "h"}.get(short, short) if short != plain else plain, name)
    return found


def _box(found: dict[str, str]) -> tuple[tuple[str, ...], BoxFormat | None]:
    for firsts, seconds, box_format in _LAYOUTS:
        for first, second in product(firsts, seconds):
            if first != second and all(one in found for one in (*first, *second)):
                return tuple(found[one] for one in (*first, *second)), box_format
    if box_format := next((one for one in _NAMED_LISTS if one in found), None):
        return (found[box_format],), box_format
    return tuple(found[one] for one in _LISTS if one in found)[:1], None
