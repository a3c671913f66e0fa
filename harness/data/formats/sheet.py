"""Attribute sheets: CSV files with a row for each image."""

import csv
import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from harness.data.attributes import GROUP, with_columns
from harness.data.formats.csv_file import NAME_HEADERS, Row, read_table
from harness.data.names import FileIndex
from harness.data.records import Dataset, Images
from harness.errors import InputError, counted, listing

_KEY_HEADERS = (*NAME_HEADERS, "img", "photo", "picture", "tile", "imageid")


def with_sheet(data: Dataset, path: Path) -> Dataset:
    header, key, rows = read_table(path, "file_name,scene,group", _KEY_HEADERS)
    if not rows:
        raise InputError(f"{path}: has a header but no rows. Add one for each image.")
    find = _finder(data.images, header[key], [cells[key] for _, cells in rows])
    sliced = [at for at, name in enumerate(header) if name and at != key and not name.startswith("unnamed: ")]
    if not sliced:
        raise InputError(f"{path}: has no column beside the file names. Add one for each attribute, such as scene.")
    given: dict[int, Row] = {}
    strangers = []
    for line, cells in rows:
        found = find(cells[key])
        if len(found) > 1:
            files = listing(data.images.files[row] for row in found)
            raise InputError(f"{path}, line {line}: {cells[key]!r} could be any of {files}. Write the whole name.")
        if not found:
            strangers.append(cells[key])
            continue
        first_line, first = given.setdefault(found[0], (line, cells))
        if any(first[at].casefold() != cells[at].casefold() for at in sliced):
            # Where a sheet covers more than the labels, a loose match must give way to the exact name.
            exact = [row for row in ((first_line, first), (line, cells)) if row[1][key] == data.images.files[found[0]]]
            if len(exact) != 1:
                raise InputError(f"{path}, lines {first_line} and {line}: disagree about {cells[key]!r}. Keep one.")
            given[found[0]] = exact[0]
    if not given:
        raise InputError(
            f"{path}: names none of the labelled images. It has {listing(strangers, 3)}; "
            f"the labels have {listing(data.images.files, 3)}. Use the labels' file names."
        )

    notes = list(data.notes)
    if missing := [file for row, file in enumerate(data.images.files) if row not in given]:
        notes.append(
            f"{path.name} has no row for {counted(len(missing), 'image')} ({listing(missing, 3)}): see 'unknown'."
        )
    if strangers:
        notes.append(
            f"{path.name} has {counted(len(strangers), 'row')} for no labelled image: {listing(strangers, 3)}."
        )
    images = range(len(data.images))
    columns = {header[at]: [given[row][1][at] if row in given else "" for row in images] for at in sliced}
    return with_columns(replace(data, notes=tuple(notes)), columns)


def _finder(images: Images, header: str, keys: list[str]) -> Callable[[str], list[int]]:
    """An `image_id` column holds the labels' ids, unless more of its cells are file names."""
    by_name = FileIndex(images.files).find
    by_id = {str(key): [row] for row, key in enumerate(images.ids)}
    if header.endswith("id") and sum(key in by_id for key in keys) >= sum(bool(by_name(key)) for key in keys):
        return lambda key: by_id.get(key, [])
    return by_name


def attributes_csv(images: Images) -> str:
    columns = images.attributes | ({GROUP: images.groups} if images.groups else {})
    rows = zip(images.files, *(column.to_list() for column in columns.values()), strict=True)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["file_name", *columns], *rows])
    return text.getvalue()
