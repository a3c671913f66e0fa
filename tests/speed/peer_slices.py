"""The slices that the harness scores, for the peers to loop over."""

import math

ATTRIBUTES = ("scene", "season", "weather")
MOST_CELLS = 500


def is_crossed(images):
    return math.prod(len({image[name] for image in images}) for name in ATTRIBUTES) <= MOST_CELLS


def slices_of(images, crossed):
    slices = {}
    for image in images:
        values = [f"{name}={image[name]}" for name in ATTRIBUTES]
        for name in [*values, ",".join(values)] if crossed else values:
            slices.setdefault(name, []).append(image["id"])
    return slices
