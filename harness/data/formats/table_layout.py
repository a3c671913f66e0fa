"""What the four numbers of a label mean where no heading says. Labels have nothing else to be checked against."""

from typing import cast

import numpy as np

from harness.data.formats.hints import LAYOUT_WORDS
from harness.data.formats.table_boxes import are_fractions
from harness.data.geometry import BoxFormat, areas, to_xywh, to_xyxy
from harness.data.records import Floats, Ints
from harness.errors import InputError

_SLACK_PX = 1.5
_ENOUGH = 3
"""Fewer boxes than this may leave the image by a labeller's slip."""


def checked_layout(
    source: object, boxes: Floats, sizes: Ints, area: Floats | None = None, may_be_corners: bool = True
) -> tuple[BoxFormat, str]:
    """The one layout that fits, and a note that says why. `sizes` are of each box's image, or zeros."""
    if not len(boxes) or not np.isfinite(boxes).all():
        return "xywh", ""
    unit = "n" if are_fractions(boxes) else ""
    is_ordered = may_be_corners and np.mean((boxes[:, 2:] >= boxes[:, :2]).all(axis=1)) >= 0.95
    layouts = [cast(BoxFormat, name + unit) for name in LAYOUT_WORDS if name != "xyxy" or is_ordered]
    # Fractions show which boxes leave the image without its size.
    scale = np.where(sizes > 0, sizes, 1000) if unit else sizes
    pixels = {layout: to_xywh(boxes, layout, scale) for layout in layouts}
    reason = "that fits the images"

    if area is not None:
        agree = [layout for layout in layouts if np.mean(np.isclose(areas(pixels[layout]), area, rtol=0.02)) > 0.8]
        if 0 < len(agree) < len(layouts):
            layouts, reason = agree, "that gives their stated areas"
    outside = {layout: _leaving(pixels[layout], scale) for layout in layouts}
    fewest = min(outside.values())
    layouts = [layout for layout in layouts if outside[layout] < 2 * fewest + min(_ENOUGH, len(boxes))]
    if layouts == ["xywh", "cxcywh"]:  # centres in pixels are rare, so they need evidence
        layouts = ["xywh"]
    if fewest > len(boxes) / 2 and len(boxes) >= _ENOUGH:
        raise InputError(
            f"{source}: {fewest:,} of {len(boxes):,} boxes, such as {boxes[0].tolist()}, leave their images however "
            "they are read. Check the images' sizes, or state the layout with --label-box-format."
        )
    if len(layouts) > 1:
        choices = " or ".join(f"{layout} ({LAYOUT_WORDS[layout.removesuffix('n')]})" for layout in layouts)
        raise InputError(
            f"{source}: boxes such as {boxes[0].tolist()} could be {choices}. "
            f"Say which, as in --label-box-format {layouts[0]}."
        )
    read_as = f"{layouts[0]} ({LAYOUT_WORDS[layouts[0].removesuffix('n')]})"
    return layouts[0], f"Labels are read as {read_as}, as {reason}. --label-box-format states another layout."


def _leaving(boxes: Floats, sizes: Ints) -> int:
    corners, limit = to_xyxy(boxes), np.where(sizes > 0, sizes, np.inf)
    return int(np.count_nonzero(((corners[:, :2] < -_SLACK_PX) | (corners[:, 2:] > limit + _SLACK_PX)).any(axis=1)))
