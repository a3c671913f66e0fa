"""Draws a claim's heatmap over its crop."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from harness.data.claims import Claim
from harness.data.images import read_image
from harness.data.records import Pixels
from harness.errors import InputError
from harness.scoring.entry import Entry

_GLOW, _OPACITY = (255, 70, 0), 0.6
_SIDE = 384


def overlay(frame: Pixels, claim: Claim, side: int = _SIDE) -> Image.Image:
    """The crop, enlarged until its longer side is `side`, with the heat as a glow and a ring at each peak."""
    assert claim.heat is not None
    left, top, right, bottom = claim.heat.window
    scale = side / max(right - left, bottom - top)
    size = max(1, round((right - left) * scale)), max(1, round((bottom - top) * scale))
    picture = Image.fromarray(frame[top:bottom, left:right]).resize(size)
    picture.paste(_GLOW, mask=Image.fromarray((claim.heat.levels * _OPACITY).astype(np.uint8)).resize(size))
    draw = ImageDraw.Draw(picture)
    for x, y in [] if claim.points is None else ((claim.points - (left, top)) * scale).tolist():
        draw.circle((x, y), side / 60, outline="white", width=2)
    return picture


def save_heatmaps(entry: Entry, folder: Path) -> int:
    """One picture for each claim that has a heatmap, named after its frame. Returns their number."""
    if not any(claim.points is not None for frame in entry.claims or () for claim in frame):
        raise InputError(
            "--heatmaps: this model made none. They come from a droneground: model with occlusion. "
            "Leave it out to see the scores; no prediction is lost."
        )
    folder.mkdir(parents=True, exist_ok=True)
    saved = 0
    for row, claims in enumerate(entry.claims or ()):
        if heated := [claim for claim in claims if claim.heat]:
            frame, name = read_image(entry.data.image_path(row)), entry.data.images.files[row].replace("/", "__")
            for number, claim in enumerate(heated, 1):
                overlay(frame, claim).save(folder / f"{name}.heat{number}.png")
            saved += len(heated)
    return saved
