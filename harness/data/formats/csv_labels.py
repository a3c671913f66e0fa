"""Labels in a table with a row for each box: keras-retinanet's, Open Images', Roboflow's or one's own."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.data.attributes import with_columns
from harness.data.formats.class_lists import read_class_list
from harness.data.formats.csv_file import Header, rows_below, table_text
from harness.data.formats.hints import Hints
from harness.data.formats.image_files import locate
from harness.data.formats.image_sizes import filled_sizes
from harness.data.formats.rows import Key, Rows, build_dataset, coded
from harness.data.formats.table_boxes import Boxes, as_key, one_spelling, open_table, read_boxes
from harness.data.formats.table_cells import Table
from harness.data.formats.table_columns import Columns
from harness.data.formats.table_layout import checked_layout
from harness.data.records import Dataset, Floats, Ints
from harness.errors import InputError

_CLASS_LISTS = ("class_mapping.csv", "classes.csv", "class_map.csv", "class_names.csv", "classes.txt")


def read_labels(path: Path, hints: Hints) -> Dataset:
    table, columns = open_table(path)
    cells, codes = table.texts(columns.file or columns.image_id or "")
    cells = one_spelling([cell.replace("\\", "/") for cell in cells], codes)
    files, position = coded(cells)
    image = position[codes]
    boxes = read_boxes(table, columns, files, image)
    used = [at for at in np.unique(image).tolist() if files[at]]
    if not used:
        raise InputError(f"{path}: has a header but no rows. Add one for each box.")
    notes = [] if columns.classes else [f"{path.name} has no class column, so every box is an 'object'."]
    if columns.score and len(np.unique(np.nan_to_num(table.numbers([columns.score])[boxes.kept], nan=1))) > 2:
        notes.append(f"{path.name} has scores, as predictions do. Every row counts as a label.")

    sizes = _image_sizes(table, columns, boxes, image, len(files))
    rows = _described(boxes.rows)
    if box_format := hints.label_box_format or rows.box_format:
        rows = replace(rows, box_format=box_format)
    else:
        root, found = locate(path, [files[at] for at in used], hints)
        sizes[used], _ = filled_sizes(path, root, found, sizes[used].astype(np.int64), hints, needed=False)
        rows, note = _with_layout(table, columns, boxes, rows, sizes[image[boxes.kept]].astype(np.int64))
        notes += note
    data = build_dataset(
        rows,
        hints,
        files=[files[at] for at in used],
        sizes={files[at]: (sizes[at, 0], sizes[at, 1]) for at in used},
        names=boxes.names or _listed_classes(path, rows),
        notes=notes,
    )
    of_images = {
        name: [own[at] for at in used]
        for name in [*columns.others, *filter(None, [columns.file and columns.image_id])]
        if (own := _of_each_image(table, name, image, len(files)))
    }
    return with_columns(with_ids(data, of_images.pop(columns.image_id or "", [])), of_images)


def with_ids(data: Dataset, cells: list[str]) -> Dataset:
    """Predictions may go by the `image_id` that stands beside the file names."""
    if len(set(cells) - {""}) < len(data.images):
        return data
    return replace(data, images=replace(data.images, ids=[as_key(cell) for cell in cells]))


def _with_layout(table: Table, columns: Columns, boxes: Boxes, rows: Rows, sizes: Ints) -> tuple[Rows, list[str]]:
    area = table.numbers(["area"])[boxes.kept, 0] if "area" in table.columns else None
    box_format, note = checked_layout(table.source, rows.boxes, sizes, area, may_be_corners=len(columns.box) == 1)
    is_as_headed = len(columns.box) == 4 and box_format == "xywh"
    return replace(rows, box_format=box_format), [note] if note and not is_as_headed else []


def _image_sizes(table: Table, columns: Columns, boxes: Boxes, image: Ints, count: int) -> Floats:
    """`width` and `height` are the image's beside two corners, unless they repeat the box's own."""
    sizes, numbers = np.zeros((count, 2)), boxes.rows.boxes
    if not columns.size:
        if columns.box[2:] == ("width", "height") and _look_like_images(numbers, image[boxes.kept]):
            raise InputError(
                f"{table.source}: width and height look like the image's, as they are the same for all its rows and "
                "hold every position. Name the box's own size box_width and box_height."
            )
        return sizes
    written = table.numbers(columns.size)
    own = numbers[:, 2:] - numbers[:, :2] if columns.box_format == "xyxy" else numbers[:, 2:]
    if len(own) and np.mean(np.abs(written[boxes.kept] - own) <= 1) > 0.9 and numbers[:, :2].any():
        return sizes
    given = np.flatnonzero(~np.isnan(written := table.numbers(columns.size, whole=True)).any(axis=1))
    sizes[image[given[::-1]]] = written[given[::-1]]
    if (differs := (sizes[image[given]] != written[given]).any(axis=1)).any():
        row = int(given[np.argmax(differs)])
        raise InputError(
            f"{table.place(row)}: {' and '.join(columns.size)} are neither the box's nor the "
            f"{sizes[image[row]].tolist()} of the image's first row. Fix them, or remove the two columns."
        )
    return sizes


def _look_like_images(boxes: Floats, image: Ints) -> bool:
    """Points, each with its image's size."""
    sizes = np.zeros((image.max(initial=0) + 1, 2))
    sizes[image] = boxes[:, 2:]
    repeats = len(image) - len(np.unique(image))
    return repeats >= 3 and bool((sizes[image] == boxes[:, 2:]).all() and (boxes[:, :2] <= boxes[:, 2:]).all())


def _of_each_image(table: Table, name: str, image: Ints, count: int) -> list[str] | None:
    """A column's value for each image, unless some image has two."""
    if not table.is_flat(name):
        return None
    cells, codes = table.texts(name)
    values, position = coded(one_spelling(cells, codes), [""])
    codes, chosen = position[codes], np.zeros(count, np.int64)
    given = np.flatnonzero(codes)
    chosen[image[given]] = codes[given]
    return [values[code] for code in chosen.tolist()] if (chosen[image[given]] == codes[given]).all() else None


def _listed_classes(path: Path, rows: Rows) -> tuple[str, ...]:
    """keras-retinanet numbers the classes in a second file, and its models' predictions go by those numbers."""
    lists = [file for name in _CLASS_LISTS if (file := path.with_name(name)).is_file()]
    names = read_class_list(lists[0]) if lists else ()
    return names if all(isinstance(key, int) or key in names for key in set(rows.classes)) else ()


def _described(rows: Rows) -> Rows:
    """Open Images names its classes, such as /m/0k4j, in a second file."""
    files = sorted(rows.source.parent.glob("*class-descriptions*.csv"))
    if not files:
        return rows
    header = Header(",", 0, ["LabelName", "DisplayName"], [])
    names: dict[Key, str] = {key: name for _, (key, name) in rows_below(files[0], table_text(files[0]), header)}
    return replace(rows, classes=[names.get(key, key) for key in rows.classes])
