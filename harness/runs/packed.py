"""One model's predictions in few bytes, for submissions and studies: whole numbers in Parquet, joined by row.

As in a run's table, there is a row for each box, a row for each claim, and one row of nulls for an image with neither.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from harness.data.claims import HEAT_SIDE, MOST_CAPTION_CHARACTERS, Claim, FrameClaims, Heat
from harness.data.crops import Window
from harness.data.files import replacing
from harness.data.records import Dataset, Detections, Flags, Ints
from harness.errors import InputError, counted, listing
from harness.runs.parquet_pages import refuse_expansion

STEPS_A_PIXEL, STEPS_A_SCORE = 10, 100_000
_BOX = ("x_tenths", "y_tenths", "width_tenths", "height_tenths")
_NUMBERS = ("image_row", "class_row", *_BOX, "score_e5")
_BOXES = pa.schema(dict.fromkeys(_NUMBERS, pa.int32()))
_CLAIMS = pa.schema([*_BOXES, ("caption", pa.string()), ("points", pa.binary()), ("heat", pa.binary())])
_LISTING_KEY = b"listing_sha256"
_WINDOW_BYTES = 16
_MOST_FOOTER_ITEMS, _MOST_FOOTER_TEXT = 5000, 1 << 14


class Problems(InputError):
    """Everything that is wrong with an input, so that it can be mended in one go."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problems,)


@dataclass(frozen=True)
class Limits:
    boxes_an_image: int = 10_000
    claims_an_image: int = 300
    mean_claims_an_image: int = 10
    rows: int = 50_000_000
    unpacked_bytes: int = 2 << 30


@dataclass(frozen=True)
class Packed:
    detections: Detections
    claims: FrameClaims | None = None


def write_packed(path: Path, data: Dataset, detections: Detections, claims: FrameClaims | None = None) -> None:
    boxes, scores = _steps(detections.boxes, STEPS_A_PIXEL), _steps(detections.scores, STEPS_A_SCORE)
    columns = [detections.image, detections.category, *boxes.T, scores]
    rows = [_claim_row(image, claim) for image, frame in enumerate(claims or []) for claim in frame]
    blank = np.setdiff1d(np.arange(len(data.images)), np.append(detections.image, [row["image_row"] for row in rows]))
    schema = _BOXES if claims is None else _CLAIMS
    parts = [
        pa.table(dict(zip(_NUMBERS, columns, strict=True))).cast(_BOXES).sort_by([("score_e5", "descending")]),
        pa.Table.from_pylist([*rows, *({"image_row": image} for image in blank.tolist())], schema),
    ]
    table = pa.concat_tables(parts, promote_options="default").sort_by("image_row")
    with replacing(path) as scratch:
        pq.write_table(
            table.replace_schema_metadata({_LISTING_KEY: _listing(data)}),
            scratch,
            row_group_size=len(table),
            data_page_size=1 << 22,
            data_page_version="1.0",
            compression="zstd",
            compression_level=15,
            use_dictionary=False,
            column_encoding=dict.fromkeys(_NUMBERS, "BYTE_STREAM_SPLIT"),
            write_statistics=False,
            write_page_checksum=True,
        )


def read_packed(path: Path, data: Dataset, limits: Limits = Limits()) -> Packed:
    """Trusts nothing in the file. Raises `Problems`."""
    try:
        table = _table(path.read_bytes(), data, limits)
    except MemoryError:  # Arrow's is an ArrowException too, but no fault of the file
        raise
    except (OSError, ValueError, pa.ArrowException) as error:
        raise Problems([f"{path}: cannot be read: {str(error).strip()[:200]}. Pack it again."]) from error
    known = {name: table[name].is_valid().to_numpy() for name in table.column_names}
    numbers = np.column_stack([table[name].fill_null(-1).to_numpy() for name in _NUMBERS]).astype(np.int64)
    is_box, is_claim = known["class_row"], known.get("caption", np.zeros(len(table), bool))
    if problems := [
        *_row_problems(table, numbers, known, is_claim, len(data.classes)),
        *_image_problems(numbers[:, 0], is_box, is_claim, ~known["x_tenths"], data, limits),
    ]:
        raise Problems([f"{path}: {problem}" for problem in problems])
    found = numbers[is_box]
    detections = Detections(found[:, 0], found[:, 1], found[:, 2:6] / STEPS_A_PIXEL, found[:, 6] / STEPS_A_SCORE)
    if "caption" not in known:
        return Packed(detections)
    frames: list[list[Claim]] = [[] for _ in data.images.files]
    for row in table.filter(is_claim).to_pylist():
        frames[image := row["image_row"]].append(claim := _claim(row))
        if claim.heat and not _lies_within(claim.heat.window, *data.images.sizes[image]):
            raise Problems([f"{path}: has a heatmap that does not lie within {data.images.files[image]}."])
    return Packed(detections, [tuple(frame) for frame in frames])


def _table(content: bytes, data: Dataset, limits: Limits) -> pa.Table:
    with pq.ParquetFile(
        pa.BufferReader(content),
        page_checksum_verification=True,
        thrift_string_size_limit=_MOST_FOOTER_TEXT,
        thrift_container_size_limit=_MOST_FOOTER_ITEMS,
    ) as file:
        schema = file.schema_arrow
        if not (schema.equals(_BOXES) or schema.equals(_CLAIMS)):
            raise ValueError(f"its columns are not {listing(_NUMBERS)} as 32-bit integers")
        if schema.equals(_CLAIMS) and data.task != "payload":
            raise ValueError("it has captions, which only the payload task scores")
        most_rows = len(data.images) * (limits.boxes_an_image + limits.mean_claims_an_image * schema.equals(_CLAIMS))
        # A little room, so that a few boxes too many are reported with their images.
        refuse_expansion(content, file.metadata, min(most_rows + 1000, limits.rows), limits.unpacked_bytes)
        if (schema.metadata or {}).get(_LISTING_KEY) != _listing(data):
            raise ValueError(f"it was packed for another test set than {data.name}")
        table = file.read(use_threads=False)
    table.validate(full=True)
    return table


def _row_problems(
    table: pa.Table, numbers: Ints, known: dict[str, Flags], is_claim: Flags, classes: int
) -> Iterator[str]:
    is_box, sides = known["class_row"], np.sum([known[name] for name in _BOX], axis=0)
    is_whole = np.where(
        is_box | is_claim,
        known["score_e5"] & (is_box != is_claim) & ((sides == len(_BOX)) | (is_claim & (sides == 0))),
        ~known["score_e5"] & (sides == 0),
    )
    wrong = {
        "a missing value": ~is_whole,
        "a class that the test set does not have": is_box & ((numbers[:, 1] < 0) | (numbers[:, 1] >= classes)),
        "a negative width or height": (sides == len(_BOX)) & (numbers[:, 4:6] < 0).any(axis=1),
    }
    if "caption" in known:
        import pyarrow.compute as pc

        letters = pc.utf8_length(table["caption"]).fill_null(0).to_numpy()
        points, heat = (pc.binary_length(table[name]).fill_null(0).to_numpy() for name in ("points", "heat"))
        wrong[f"a caption of over {MOST_CAPTION_CHARACTERS:,} characters"] = letters > MOST_CAPTION_CHARACTERS
        wrong["points that are not pairs"] = points % 8 != 0
        wrong["a heatmap of the wrong size"] = known["heat"] & (heat != _WINDOW_BYTES + HEAT_SIDE**2)
    for what, flags in wrong.items():
        if len(rows := np.flatnonzero(flags)):
            yield f"has {what} in {counted(len(rows), 'row')}, first in row {rows[0]}."


def _image_problems(
    image: Ints, is_box: Flags, is_claim: Flags, has_no_box: Flags, data: Dataset, limits: Limits
) -> Iterator[str]:
    total = len(data.images)
    inside = (image >= 0) & (image < total)
    if not inside.all():
        yield f"names an image that {data.name} does not have, first in row {inside.argmin()}."
    if is_claim.sum() > limits.mean_claims_an_image * total:
        yield f"has {is_claim.sum():,} captions. The limit is {limits.mean_claims_an_image} an image on average."

    def count(rows: Flags) -> Ints:
        return np.bincount(image[rows & inside], minlength=total)

    rows, stretches = count(inside), count(np.diff(image, prepend=-1) != 0)
    wrong = {
        "no answer": rows == 0,
        "more than one answer": (stretches > 1)
        | ((count(~is_box & ~is_claim) > 0) & (rows > 1))
        | (count(is_claim & has_no_box) > 1),
        f"more than {limits.boxes_an_image:,} boxes": count(is_box) > limits.boxes_an_image,
        f"more than {limits.claims_an_image:,} captions": count(is_claim) > limits.claims_an_image,
    }
    for what, flags in wrong.items():
        if files := [data.images.files[row] for row in np.flatnonzero(flags).tolist()]:
            yield f"has {what} for {counted(len(files), 'image')} of {data.name} ({listing(files, 3)})."


def _claim_row(image: int, claim: Claim) -> dict[str, Any]:
    """Points and heat levels are stored as differences from the one before, which compress far better."""
    row: dict[str, Any] = dict(zip(_BOX, _steps(claim.box or (), STEPS_A_PIXEL).tolist(), strict=False))
    if claim.points is not None:
        row["points"] = np.diff(_steps(claim.points, STEPS_A_PIXEL), axis=0, prepend=0).astype("<i4").tobytes()
    if claim.heat:
        levels = np.diff(claim.heat.levels, axis=0, prepend=np.uint8(0))
        row["heat"] = np.array(claim.heat.window, "<i4").tobytes() + levels.tobytes()
    caption = claim.caption[:MOST_CAPTION_CHARACTERS].encode(errors="replace").decode()
    return row | {"image_row": image, "score_e5": int(_steps(claim.score, STEPS_A_SCORE)), "caption": caption}


def _claim(row: dict[str, Any]) -> Claim:
    x, y, width, height = ((row[name] or 0) / STEPS_A_PIXEL for name in _BOX)
    points = heat = None
    if row["points"] is not None:
        points = np.frombuffer(row["points"], "<i4").reshape(-1, 2).cumsum(axis=0) / STEPS_A_PIXEL
    if row["heat"] is not None:
        levels = np.frombuffer(row["heat"], np.uint8, offset=_WINDOW_BYTES).reshape(HEAT_SIDE, HEAT_SIDE)
        heat = Heat(tuple(np.frombuffer(row["heat"], "<i4", 4).tolist()), levels.cumsum(axis=0, dtype=np.uint8))
    box = None if row["x_tenths"] is None else (x, y, width, height)
    return Claim(row["caption"], box, row["score_e5"] / STEPS_A_SCORE, points, heat)


def _lies_within(window: Window, width: int, height: int) -> bool:
    left, top, right, bottom = window
    return 0 <= left < right <= width and 0 <= top < bottom <= height


def _steps(values: ArrayLike, steps: int) -> Ints:
    scaled = np.round(np.asarray(values, np.float64) * steps)
    if not (np.abs(scaled) < 2**30).all():
        raise InputError("A score or coordinate is too large to pack. Scale scores to lie between 0 and 1.")
    return np.asarray(scaled, np.int64)


def _listing(data: Dataset) -> bytes:
    return hashlib.sha256("\n".join([*data.images.files, "", *data.classes]).encode()).hexdigest().encode()
