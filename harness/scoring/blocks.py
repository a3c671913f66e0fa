"""Deals the predictions on rasters out to blocks, without changing what matches what."""

from dataclasses import replace

import msgspec
import numpy as np

from harness.errors import counted
from harness.scoring.entry import Entry
from harness.scoring.matching import UNMATCHED, find_overlaps
from harness.scoring.protocols import rank


def in_blocks(entry: Entry) -> Entry:
    """The entry with a row for each block of its rasters, or the entry itself if it has none."""
    if not entry.data.rasters or entry.data.task != "detection":
        return entry
    from harness.data.rasters.blocks import NO_BLOCK, Blocks  # plain images are scored without loading these
    from harness.scoring.errors import Errors

    blocks, found = Blocks(entry.data), entry.detections
    data, notes = blocks.data, list(entry.notes)
    found = replace(found, boxes=blocks.scaled(found.image, found.boxes))
    row = blocks.row_at(found.image, found.boxes)
    if data.is_cut:
        # A car on an edge can have its label in one block and its box in the next. So each raster is first matched
        # whole, and a box follows the label that it took or came near. Areas carry the labels' blocks through.
        labels = replace(data.labels, image=blocks.source[data.labels.image], area=data.labels.image.astype(np.float64))
        rules = msgspec.structs.replace(data.rules, protocol="centre" if data.rules.protocol == "centre" else "box")
        ranked = rank(replace(entry.data, labels=labels, rules=rules), found)
        found, label = ranked.detections, Errors.of(ranked, find_overlaps(ranked.labels, ranked.detections)).label
        row = blocks.row_at(found.image, found.boxes)
        row[label != UNMATCHED] = ranked.labels.area[label[label != UNMATCHED]]
        if data.rules.protocol == "coco":
            notes.append("COCO's cap of 100 boxes is lifted for rasters this large. AR1 to AR100 count by block.")
    if lost := int(np.sum(row == NO_BLOCK)):
        notes.append(f"Left out, for lying in blocks that are all nodata: {counted(lost, 'prediction')}.")
    return replace(entry, data=data, detections=replace(found, image=row).take(row != NO_BLOCK), notes=tuple(notes))
