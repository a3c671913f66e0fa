"""Pascal VOC: an XML file for each image."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from harness.data.files import read_text
from harness.data.formats.hints import Hints
from harness.data.formats.rows import Rows, build_dataset, of_present_images, with_difficult
from harness.data.formats.sniffing import head
from harness.data.formats.splits import chosen_split, split_of
from harness.data.formats.text_lines import image_files
from harness.data.formats.xml_file import numbers, read_xml
from harness.data.geometry import around, turned
from harness.data.names import FileIndex
from harness.data.records import Dataset
from harness.errors import InputError

_SHAPES = {
    "robndbox": ("cx", "cy", "w", "h", "angle"),
    "bndbox": ("xmin", "ymin", "xmax", "ymax"),
    "polygon": ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"),
}
"""VOC's own, between roLabelImg's and DroneVehicle's oriented boxes."""


def read_labels(source: Path, hints: Hints) -> Dataset:
    """An image goes by its file's name: the `filename` inside is often that from before a renaming."""
    files, notes = _of_split(source, image_files(source, ".xml"), hints)
    images, classes, boxes, difficult, places, sizes = [], [], [], [], [], {}
    for image, path in files.items():
        root = read_xml(path)
        if root.tag != "annotation":
            raise InputError(f"{path}: starts with <{root.tag}>, not Pascal VOC's <annotation>. Move it elsewhere.")
        sides = ((side, (root.findtext(f"size/{side}") or "").strip() or "0") for side in ("width", "height"))
        width, height = numbers(f"{path}, size", sides)
        sizes[image] = width, height
        for at, entry in enumerate(root.findall("object"), 1):
            places.append(place := f"{path}, object {at}")
            images.append(image)
            classes.append((entry.findtext("name") or "").strip())
            boxes.append(_corners(place, entry))
            difficult.append((entry.findtext("difficult") or "").strip().lower() in ("1", "true"))
    rows = Rows(
        source=source,
        images=images,
        classes=classes,
        boxes=np.array(boxes, np.float64).reshape(-1, 4),
        box_format="xyxy",
        place=places.__getitem__,
    )
    rows, more = with_difficult(rows, np.array(difficult, bool), hints)
    return of_present_images(build_dataset(rows, hints, files=files, sizes=sizes, notes=[*notes, *more]), hints)


def _corners(place: str, entry: Element) -> list[float]:
    for tag, fields in _SHAPES.items():
        if (shape := entry.find(tag)) is not None:
            values = numbers(place, ((field, shape.findtext(field)) for field in fields))
            if tag == "robndbox":
                x, y, width, height, angle = values
                box = np.array([[x - width / 2, y - height / 2, width, height]])
                x, y, width, height = turned(box, np.array([angle]))[0].tolist()
                return [x, y, x + width, y + height]
            return values if tag == "bndbox" else around(np.array([values]))[0].tolist()
    raise InputError(f"{place}: has no bndbox. Give it one, or remove it.")


def _of_split(source: Path, files: dict[str, Path], hints: Hints) -> tuple[dict[str, Path], list[str]]:
    """The lists in ImageSets/Main say which images are in a split."""
    lists = sorted((source.absolute().parent / "ImageSets/Main").glob("*.txt")) if source.is_dir() else []
    splits = {
        path.stem: path
        for path in lists
        if path.stem == hints.split or ("_" not in path.stem and split_of(path.stem) and head(path))
    }
    if not (splits or hints.split):
        return files, []
    name, notes = chosen_split(source, list(splits), hints)
    stems, chosen = list(files), {}
    index = FileIndex(stems)
    for line in filter(str.strip, read_text(splits[name]).splitlines()):
        # A class's own list has a flag after each name, and some tools write whole paths.
        found = index.find(line) or index.find(line.split()[0])
        if len(found) != 1:
            raise InputError(
                f"{splits[name]}: lists {line.strip()}, which has {'several files' if found else 'no file'} in "
                f"{source}. Fix the name, or take it out."
            )
        chosen[stems[found[0]]] = files[stems[found[0]]]
    return chosen, notes
